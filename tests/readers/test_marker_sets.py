import gzip

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.readers.marker_sets import read_sets

NAMES = ["a1", "a2", "a3", "b1", "b2", "x1"]
MAP = pd.DataFrame({"marker": NAMES, "chr": [1, 1, 1, 2, 2, "X"], "bp": [100, 200, 300, 100, 200, 100]})
STUDY = pyfut.read(np.random.default_rng(0).integers(0, 3, (30, 6)), marker_names=NAMES, map=MAP)
WANTED = {"A": [1, 2], "B": [3, 5]}
FILES = {
    "genes.bed": "track name=g\nchr1\t100\t300\tA\t0\t+\nchr2\t99\t199\tB\nchrX\t0\t100\tB\n",
    "glist-hg19": "1 101 300 A\n2  100 100 B\n23 1 100 B\n",
    "ranges.csv": "chr,start,end,gene\n1,200,300,A\n2,1,150,B\nX,1,150,B\n",
    "genes.loc": "A 1 200 300 + OR4F5\nB 2 1 150 - NOC2L\nB X 1 150 - NOC2L\n",
    "mart.txt": "Gene stable ID\tGene start (bp)\tGene end (bp)\tChromosome/scaffold name\tGene name\n"
    "E1\t200\t300\t1\tA\nE2\t1\t150\t2\tB\nE3\t1\t150\tX\tB\n",
    "capitals.txt": "# build 37\n#GENE CHR START END\nA 1 200 300\nB 2 1 150\nB X 1 150\n",
    "genes.set": "A\na2\na3\nEND\n\nB b1 rs9\nx1 END\n",
    "pairs.tsv": "gene\tsnp\nA\ta2\nB\tb1\nA\ta3\nB\tx*\n",
    "turned.txt": "a2 A\na3 A\nb1 B\nx1 B\n",
}


def read(given, flank=0):
    return {name: rows.tolist() for name, rows in read_sets(given, STUDY, flank)[0].items()}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_gives_the_same_sets(name, tmp_path):
    (path := tmp_path / name).write_text(FILES[name])
    (packed := tmp_path / f"{name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read(path) == read(str(packed)) == WANTED and path in read_sets(path, STUDY, 0)[1].sources


def test_values_give_them_too():
    ranges = pd.DataFrame([[1, 250.0, 250, "A"], [2, 50, 50, "B"], ["X", 50, 50, "B"]])
    assert read({"A": "a[23]", "B": ("b1", "x1")}) == read(ranges, flank=50) == WANTED
    by_marker = pd.Series(list("AABB"), ["a2", "a3", "b1", "x1"])
    assert read(by_marker) == read(by_marker.index.to_series().groupby(by_marker).agg(list)) == WANTED
    assert read([["a1"], "b*"]) == {"set1": [0], "set2": [3, 4]}
    assert read_sets({"A": ["a1", "rs9"]}, STUDY, 0)[1].notes[-1].code == "absent-from-sets"


def test_neither_a_width_nor_a_numbered_gene_is_taken_for_something_else():
    columns = {
        "seqnames": ["chr1", "chr2"],
        "start": [200, 50],
        "end": [300, 150],
        "width": 101,
        "strand": "+",
    }
    assert read(pd.DataFrame(columns | {"gene_id": [7, 8]})) == {"7": [1, 2], "8": [3]}
    assert list(read(pd.DataFrame(columns))) == ["chr1:200-300", "chr2:50-150"]
    assert read(pd.DataFrame([[2, 1, 200, 300], [503538, 2, 50, 150]])) == {"2": [1, 2], "503538": [3]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no set|not a table"),
        ("1 100 300 A\n2 300 100 B\n", "Line 2 of sets.txt has no start"),
        ("A a1\nB\n", "Line 2 of sets.txt does not have two"),
        ("A a1 END\nB b1\n", "'B', is not closed"),
        ("7 1 1000 A\n", "genome build"),
        ("A rs1\nB rs2\n", "No marker of sets.txt"),
        ("\x6c\x1b\x01", "PLINK's genotypes"),
    ],
)
def test_a_faulty_file_is_refused(text, message, tmp_path):
    (tmp_path / "sets.txt").write_text(text)
    with pytest.raises(pyfut.InputError, match=message):
        read(tmp_path / "sets.txt")


def test_options_that_cannot_apply_are_refused():
    with pytest.raises(pyfut.InputError, match="`flank` widens ranges"):
        read({"A": "a1"}, flank=10)
    with pytest.raises(pyfut.InputError, match="must hold the names"):
        read({"A": [0, 1]})
    with pytest.raises(pyfut.InputError, match="Give a `map`"):
        read_sets(pd.DataFrame([[1, 1, 9, "A"]]), pyfut.read(np.eye(30, 4, dtype=int) * 2), 0)
