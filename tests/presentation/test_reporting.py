"""Quality control, effects and their pooling from the shell: saved, loaded, drawn and reported."""

import html
import re
import shlex

import pytest

import pyfut
from pyfut.shell.cli import main
from tests.methods import studies


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        frame = studies.in_letters(studies.table(seed, n_markers=2))
        frame.assign(trait=(frame.trait > 2) * 1).to_csv(f"{seed}.csv", index=False)
    return tmp_path


def reproduced(command, folder):
    """The result, which the command in its report must give again."""
    assert main([*command.split(), "--out", "out.json"]) == 0
    result = pyfut.load("out.json")
    assert result.to_json() + "\n" == (folder / "out.json").read_text()
    result.report("out.html")
    page = (folder / "out.html").read_text(encoding="utf-8")
    assert "<figure>" in page and "person0" not in page
    [line] = re.findall(r"<pre>pyfut (.*?)</pre>", page)
    assert main([*shlex.split(html.unescape(line)), "--out", "again.json"]) == 0
    for name, table in pyfut.load("again.json").tables().items():
        assert table.equals(result.to_frame(name))
    return result


def test_qc(folder):
    assert reproduced("qc 1.csv --min-call-rate 0.9", folder).subjects[0].subject == "person00000"


def test_effects_and_meta(folder):
    options = (
        "--trait trait --factors snp1,snp2 --covariates age --coding dominant --reference snp1=GG,snp2=AA"
    )
    reproduced(f"effects 1.csv {options}", folder).save("north.json")
    assert main(f"effects 2.csv {options} --out south.json".split()) == 0
    pooled = reproduced("meta north.json south.json --between dl", folder)
    assert (pooled.studies, pooled.leading) == (["north", "south"], "snp1:snp2")
    assert pooled.plot(term="snp1").axes[1].get_xlabel().startswith("Odds ratio")
    assert main(["meta", "north.json", "south.json", "--out", "north.json"]) == 2


def test_the_effects_of_a_saved_fit(folder, capsys):
    pyfut.gmdr("1.csv", "trait", covariates="age", orders=2, permutations=0).save("fit.json")
    assert main(["effects", "2.csv", "--fit", "fit.json", "--independent"]) == 0
    assert re.search("adjusted for age.*High against low risk", capsys.readouterr().out, re.DOTALL)
    assert main(["effects", "2.csv", "--trait", "trait", "--factors", "snp1", "--independent"]) == 2
    assert "Give --fit too" in capsys.readouterr().err
