"""A long table gives what it would if every cell were read as a word, as in a short one."""

import numpy as np
import pandas as pd
import pytest

from pyfut.errors import InputError
from pyfut.readers import tall_tables
from pyfut.readers.assemble import read

N = 1000
NAMES = ["id", "height", "rs1", "rs2", "rs3", "smoker", "income", "bmi"]
STRAYS = [
    *("", " ", "NA", "Na", "nan", "-", "?", "-9", "-999", "999", "inf", "1e400", "1e-320", "-0", "1e", "+.5"),
    *("<0.1", "True", "1_0", "0x1A", "1,", "1.", "1,5", "1.5", "1,234", "1.234", "1 234,5", "\u22121.5"),
    *(
        " 2 ",
        '"7"',
        '"a,b;c"',
        '"a\nb"',
        '"open',
        "5'3\"",
        "2\xa0",
        "1\x002",
        "007",
        "AG",
        "2.01E+11",
        "9" * 25,
    ),
]


def rows_of(generator, ids="s{}"):
    columns = [
        [ids.format(row) for row in range(N)],
        list(map(repr, generator.normal(size=N).tolist())),
        *generator.integers(3, size=(2, N)).astype(str),
        generator.uniform(0, 2, N).round(3).astype(str),
        generator.choice(["yes", "no", "No"], N),
        [f"{value / 1000:.3f}" if value > 999 else str(value) for value in generator.integers(800, 1200, N)],
        np.where(generator.random(N) < 0.2, "NA", generator.normal(25, 3, N).round(1).astype(str)),
    ]
    return [list(NAMES), *map(list, zip(*columns, strict=True))]


def write(path, rows, separator=","):
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def outcome(*data, **options):
    try:
        study = read(*data, **options)
    except InputError as error:
        return str(error)
    columns = {
        name: column.to_numpy().tobytes() if column.dtype == float else list(map(str, column))
        for name, column in study.phenotypes.apply(lambda one: one + 0 if one.dtype == float else one).items()
    }
    calls = study.genotypes.read(np.arange(study.n_markers)).tobytes()
    return str(study), list(study.ids if study.ids is not None else ()), study.faults, columns, calls


def assert_same_as_short(monkeypatch, *data, **options):
    found = outcome(*data, **options)
    with monkeypatch.context() as patch:
        patch.setattr(tall_tables, "FEWEST_LINES", np.inf)
        assert found == outcome(*data, **options)
    return found


@pytest.mark.parametrize("ids", ["s{}", "{:05}", "{}.10"])
@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_decimals_skip_the_words_and_change_nothing(tmp_path, monkeypatch, separator, ids):
    rows = rows_of(np.random.default_rng(0), ids)
    if separator == ";":
        rows[1:] = [[row[0], *(cell.replace(".", ",") for cell in row[1:])] for row in rows[1:]]
    rows = [["Cohort"], *rows[:500], [], ["# remark"], *rows[500:], ["Total", *["1"] * 7]]
    path = write(tmp_path / "long.txt", rows, separator)
    measured = set(tall_tables.read_table_grid(path, None, "").measured)
    # Points in the IDs and commas elsewhere: it takes every cell to settle the decimal mark.
    assert not measured if (separator, ids) == (";", "{}.10") else measured >= {1, 4, 6, 7}
    names = [ids.format(row) for row in range(N)]
    assert assert_same_as_short(monkeypatch, path)[1] == names
    genotypes = pd.DataFrame({"IID": names[::-1], "rs9": np.arange(N) % 3})
    assert "1,000 subjects of long.txt" in assert_same_as_short(monkeypatch, genotypes, pheno=path)[0]


@pytest.mark.parametrize("seed", range(2 * len(STRAYS)))
def test_a_damaged_table_is_read_or_refused_as_a_short_one(tmp_path, monkeypatch, seed):
    generator = np.random.default_rng(seed)
    rows, separator = rows_of(generator), str(generator.choice([",", ";", "\t", " "]))
    if separator != "," and generator.random() < 0.4:
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    column = generator.choice([1, 2, 4, 7]) if seed % 2 else generator.integers(len(NAMES))
    rows[generator.integers(1, N)][column] = STRAYS[seed // 2 % len(STRAYS)]
    at = generator.choice([199, 200, 600, N - 50, N - 49])
    damaged = [rows[at][:-1], [*rows[at], "1"], [*rows[at], ""], [""] * 8, ["", "NA", *[""] * 6], NAMES]
    rows[at] = [*damaged, *[rows[at]] * 12][generator.integers(18)]
    missing = [None, None, [999, "AG"], []][generator.integers(4)]
    assert_same_as_short(monkeypatch, write(tmp_path / "long.txt", rows, separator), missing=missing)


@pytest.mark.parametrize("stray", ["1", "1.0", "NA", "x"])
def test_alleles_in_digits_pair_up_as_in_a_short_table(tmp_path, monkeypatch, stray):
    rows = [
        [*row[:2], str(1 + at % 2), str(1 + at % 3 % 2)]
        for at, row in enumerate(rows_of(np.random.default_rng(0)))
    ]
    rows[0][2:], rows[600][2] = ["rs1_1", "rs1_2"], stray
    found = assert_same_as_short(monkeypatch, write(tmp_path / "long.csv", rows))
    assert ("Joined 1 pair" in str(found)) == (stray in ("1", "NA"))
