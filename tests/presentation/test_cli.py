import io
import json
from inspect import signature
from pathlib import Path

import pandas as pd
import pytest

import pyfut
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.presentation.spelling import flag, respelled
from pyfut.shell.arguments import parse

FIT = "forward-u first.csv --trait trait --covariates covariate --permutations 19"


@pytest.mark.parametrize(
    ("command", "function"),
    [
        *((name, name.replace("-", "_")) for name in ("forward-u", "gmdr", "scan", "stepwise")),
        ("simulate", "simulate_study"),
        ("power", "estimate_power"),
    ],
)
def test_every_python_option_has_a_flag(command, function, shell):
    names = set(signature(getattr(pyfut, function)).parameters) - {"data", "marker_names", "ids"}
    assert set(map(flag, names)) <= set(shell(f"{command} --help")[1].split())


def test_lists_numbers_and_ranges_are_read():
    words = [
        "gmdr",
        "d",
        "--trait",
        "y",
        "--covariates",
        'a, "b,c"',
        "--covariates",
        "d",
        "--orders",
        "1-2,4",
    ]
    _, given = parse([*words, "--threshold", "-1e-3", "--region", "6:25,000,000-34,000,000,7,X"])
    assert given["covariates"] == ["a", "b,c", "d"]
    assert (GMDROptions(**given).orders, given["threshold"]) == ([1, 2, 4], -0.001)
    assert given["region"] == ["6:25,000,000-34,000,000", "7", "X"]


def test_options_in_messages_are_respelled():
    message = "`max_missing`, `family=\"poisson\"`, `clusters=False`, `flip=['a', 'b']`, `executor`, 'a_b'"
    assert (
        respelled(message) == "--max-missing, --family poisson, --no-clusters, --flip a,b, --scheduler, 'a_b'"
    )


@pytest.mark.parametrize("command", ["forward-u", "gmdr", "scan"])
def test_an_analysis_gives_pythons_result_in_every_form(shell, command):
    outputs = "--json --out fit.json --tsv fit.tsv --table groups --plot fit.png --kind null"
    status, out, err = shell(f"{FIT.replace('forward-u', command)} {outputs}")
    fit = getattr(pyfut, command.replace("-", "_"))(
        "first.csv", "trait", covariates="covariate", permutations=19
    )
    assert status == 0
    assert out == Path("fit.json").read_text() == fit.to_json() + "\n"
    assert len(pd.read_csv("fit.tsv", sep="\t")) == len(fit.groups)
    assert Path("fit.png").read_bytes()[1:4] == b"PNG"
    assert all(respelled(note) in err for note in fit.notes)


def test_notes_are_said_once_and_apart_from_the_result(shell):
    _, out, err = shell(FIT)
    assert "Associated?" in out and "Associated?" not in err
    assert (out + err).count("first.csv") == err.count("first.csv") >= 1


def test_fit_replicate_predict_and_report(shell):
    assert shell(f"{FIT} --out fit.json")[0] == 0
    status, out, _ = shell("replicate fit.json second.bed --pheno second.phe --out again.json")
    assert status == 0 and "Replicated?   Yes." in out
    table = pd.read_csv(io.StringIO(shell("predict fit.json second")[1]), sep="\t")
    assert list(table) == ["id", "group", "mean", "response"] and len(table) == 800
    Path("fit.html").write_text("mine")
    assert shell("report fit.json --replication again.json")[0] == 0
    assert Path("fit.html").read_text() == "mine"
    assert "Replicated?" in Path("fit-2.html").read_text(encoding="utf-8")
    assert "holds no model" in shell("predict again.json second.bed")[2]


def test_scores_can_be_analysed_as_ready_made_ones(shell):
    assert shell("scores first.csv --trait trait --covariates covariate --out scores.tsv")[0] == 0
    ready = shell(
        "forward-u first.csv --pheno scores.tsv --trait score --family score --permutations 0 --json"
    )
    assert json.loads(ready[1])["u"] == pytest.approx(json.loads(shell(f"{FIT} --json")[1])["u"])


def test_inspect_says_what_a_run_would(shell):
    assert "800 subjects" in shell("inspect second.bed --pheno second.phe")[1]
    _, out, _ = shell("inspect first.csv --trait trait --covariates covariate")
    said = [line.removeprefix("pyfut: ") for line in shell(FIT)[2].splitlines() if "compiling" not in line]
    assert out.splitlines()[:-1] == said


def test_fold_column(shell):
    table = pd.read_csv("first.csv")
    table.assign(part=table.index % 4).to_csv("parts.csv", index=False)
    out = shell("forward-u parts.csv --trait trait --fold-column part --no-clusters --permutations 0 --json")[
        1
    ]
    assert json.loads(out)["n_folds"] == 4


def test_simulate_and_power(shell):
    assert shell("simulate --cells -1,0,1 --n-samples 50 --out own.csv")[0] == 0
    assert len(pd.read_csv("own.csv")) == 50
    assert "give --overwrite" in shell("simulate --out own.csv")[2]
    power = "power --n-samples 100,200 --methods forward-u --replicates 3 --permutations 19"
    status, out, _ = shell(f"{power} --json --out power.json --tsv power.tsv --plot power.svg")
    assert status == 0 and out == Path("power.json").read_text()
    assert pd.read_csv("power.tsv", sep="\t")["n_samples"].tolist() == [100, 200]


def test_the_demo_finds_the_truth_and_keeps_a_users_file(shell):
    Path("pyfut-demo.html").write_text("mine")
    status, out, err = shell("demo")
    assert status == 0 and "simulated" in out and out.count("Yes.") == 3
    assert Path("pyfut-demo.html").read_text() == "mine" and "pyfut-demo-2.html" in err
    page = Path("pyfut-demo-2.html").read_text(encoding="utf-8")
    assert all(phrase in page for phrase in ("Simulated data", "Discovery", "Replication"))


def test_a_dask_scheduler_gives_the_same_result(shell):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with distributed.LocalCluster(dashboard_address=None, **options) as cluster:
        assert (
            shell(f"{FIT} --json --scheduler {cluster.scheduler_address}")[:2] == shell(f"{FIT} --json")[:2]
        )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("forwrd-u", "Did you mean 'forward-u'"),
        ("scan first.csv", "give --trait"),
        ("scan first.csv --trait trat", "Did you mean 'trait'"),
        ("scan frist.csv --trait trait", "no file frist.csv"),
        (f"{FIT} --covariate age", "Did you mean '--covariates'"),
        (f"{FIT} --environment a b", "commas"),
        (f"{FIT} --max-missing 7", "--max-missing must be"),
        (f"{FIT} --seed many", "not a number"),
        (f"{FIT} --folds 5 --fold-column part", "not both"),
        (f"{FIT} --kind cv", "give --plot"),
        ("replicate first.csv second.bed", "not a pyfut result"),
        ("inspect first.csv --covariates covariate", "Give --trait"),
    ],
)
def test_bad_input_exits_with_2_and_a_remedy(shell, words, message):
    status, out, err = shell(words)
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ("--out absent/fit.json", "Cannot write"),
        ("--tsv second.phe", "is an input"),
        ("--report ./second.fam", "is an input"),
        ("--out same --report same", "both name"),
        ("--out same --checkpoint same", "both name"),
        ("--plot fit.doc", ".png"),
        ("--plot fit.png --kind cells", "groups, interaction"),
        ("--tsv fit.tsv --table pairs", "groups, steps"),
    ],
)
def test_outputs_are_checked_before_the_work(shell, monkeypatch, outputs, message):
    monkeypatch.setattr("pyfut.api.forward_u", lambda **_: pytest.fail("the work began"))
    status, _, err = shell(f"forward-u second --pheno second.phe --trait trait {outputs}")
    assert status == 2 and message in err


def test_one_failed_output_loses_no_other(shell):
    status, out, err = shell(
        f"{FIT} --permutations 0 --plot fit.png --kind null --out fit.json --report fit.html"
    )
    assert status == 2 and "--plot fit.png was not written" in err and "Associated?" in out
    assert sorted(path.name for path in Path().glob("*fit.*")) == ["fit.html", "fit.json"]


def test_a_result_that_cannot_be_saved_is_kept_elsewhere(shell, folder, monkeypatch, results):
    def losing_the_folder(**_):
        Path("gone").rmdir()
        return results["forward-u"]

    Path("gone").mkdir()
    monkeypatch.setattr("pyfut.api.forward_u", losing_the_folder)
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    status, _, err = shell(f"{FIT} --out gone/fit.json")
    [spare] = folder.glob("pyfut-*.json")
    assert status == 2 and str(spare) in err and pyfut.load(spare) == results["forward-u"]


def test_notes_on_reading_come_once_and_before_the_search(shell, monkeypatch, capsys):
    from pyfut.methods.run import Run

    permute, heard = Run.permute, []
    monkeypatch.setattr(
        Run,
        "permute",
        lambda *given, **named: heard.append(capsys.readouterr().err) or permute(*given, **named),
    )
    status, _, later = shell(FIT)
    assert status == 0 and "from first.csv" in heard[0] and "from first.csv" not in later


@pytest.mark.parametrize("command", ["scan", "scores", "inspect"])
def test_notes_on_reading_come_before_an_error(shell, command):
    status, _, errors = shell(f"{command} first.csv --trait absent")
    assert status == 2 and errors.index("from first.csv") < errors.index("error:")
