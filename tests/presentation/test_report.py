import html
import json
import os
import re
import shlex
import shutil
from importlib.util import find_spec

import pandas as pd
import pytest

import pyfut
from pyfut.presentation.report.page import _tables
from pyfut.presentation.report.reproduce import command
from pyfut.results.tsv import tsv_text
from tests.presentation.studies import HOSTILE, HOSTILE_TRAIT


def commands_in(path):
    return [html.unescape(line) for line in re.findall("<pre>(.*?)</pre>", path.read_text(encoding="utf-8"))]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (program and find_spec("playwright")):
        in_ci = os.environ.get("CI", "").lower() in ("true", "1")
        (pytest.fail if in_ci else pytest.skip)("needs Chromium on the PATH, and playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched


def opened(browser, path):
    """The page, once it has loaded with no error, dialogue or request."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")
    return page


def test_the_report_works_offline_in_a_browser(browser, results, tmp_path):
    results["forward-u"].report(tmp_path / "fit.html", replication=results["forward replicate"])
    page = opened(browser, tmp_path / "fit.html")
    assert page.locator("img").count() >= 6
    for phrase in ("Associated? Yes.", "Replicated? Yes.", "Simulated data", "Genetic Epidemiology 35"):
        assert phrase in page.inner_text("main")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_hostile_names_stay_text_in_a_browser(browser, hostile, tmp_path):
    hostile[0].report(tmp_path / "fit.html")
    (tmp_path / "cell.html").write_text(hostile[1]._repr_html_(), encoding="utf-8")
    for name in ("fit.html", "cell.html"):
        page = opened(browser, tmp_path / name)
        assert page.locator("script, [onerror]").count() == 0
        assert all(name in page.inner_text("body") for name in (*HOSTILE, HOSTILE_TRAIT))


def test_hostile_names_are_quoted_in_the_command(hostile):
    words = shlex.split(command(hostile[0].shown()))
    assert words[words.index("--trait") + 1] == HOSTILE_TRAIT
    assert words[words.index("--model") + 1].split(",") == HOSTILE


def test_a_python_fit_is_reproduced_by_its_command(shell, folder):
    study = pyfut.read(folder / "second.bed", pheno=folder / "second.phe")
    fit = pyfut.gmdr(study, "trait", covariates=["covariate"], orders=[1, 2], threshold=-0.1, permutations=9)
    fit.report("fit.html")
    [line] = commands_in(folder / "fit.html")
    assert str(folder) not in (folder / "fit.html").read_text(encoding="utf-8")
    status, out, _ = shell([*shlex.split(line)[1:], "--json"])
    assert status == 0
    assert json.loads(out)["models"] == fit.to_dict()["models"]


def test_discovery_and_replication_are_reproduced_by_their_commands(shell, folder):
    fit = pyfut.forward_u("first.csv", "trait", covariates="covariate", permutations=9)
    replication = fit.replicate("second.bed", pheno="second.phe")
    fit.report("both.html", replication=replication)
    *_, (status, out, _) = [
        shell([*shlex.split(line)[1:], "--json"]) for line in commands_in(folder / "both.html")
    ]
    assert status == 0 and json.loads(out)["z"] == replication.z


def test_a_shell_report_names_no_folder_and_no_subject(shell, folder):
    (folder / "markers.txt").write_text("snp1\nsnp2\nsnp3\n")
    words = ["forward-u", f"{folder}/first.csv", "--trait", "trait", "--markers", f"{folder}/markers.txt"]
    assert shell([*words, "--exclude-subjects", "c1_s001,c1_s002", "--report", "fit.html"])[0] == 0
    assert commands_in(folder / "fit.html") == [
        "pyfut forward-u first.csv --trait trait --markers markers.txt --exclude-subjects ..."
    ]
    assert not re.search(
        f"{re.escape(str(folder))}|c1_s001", (folder / "fit.html").read_text(encoding="utf-8")
    )


def test_the_replication_of_another_fit_is_refused(results, tmp_path):
    with pytest.raises(pyfut.InputError, match="another fit"):
        results["forward-u"].report(tmp_path / "fit.html", replication=results["replicate"])
    assert not list(tmp_path.iterdir())


def test_no_output_replaces_an_input(folder):
    fit, before = pyfut.forward_u("first.csv", "trait", permutations=0), (folder / "first.csv").read_bytes()
    for write in (fit.report, fit.to_tsv):
        with pytest.raises(pyfut.InputError, match="is an input"):
            write("first.csv")
    assert (folder / "first.csv").read_bytes() == before


def test_every_table_exports_in_full(results, tmp_path):
    for result in results.values():
        assert all(table.equals(result.to_frame(name)) for name, table in result.tables().items())
        result.to_tsv(tmp_path / "table.tsv", "groups")
        table = pd.read_csv(tmp_path / "table.tsv", sep="\t")
        assert table["mean"].tolist() == pytest.approx([group.mean for group in result.groups], rel=1e-12)


def test_formulas_stay_text_and_negative_numbers_stay_numbers(hostile, tmp_path):
    cells = ["=SUM(A1)", "+1+1", "-2+3", "@cmd", " =1", "-1.5", -2.5, "a=b", None]
    assert tsv_text(pd.DataFrame({"=name": cells})).splitlines() == [
        *("'=name", "'=SUM(A1)", "'+1+1", "'-2+3", "'@cmd", "' =1", "-1.5", "-2.5", "a=b", "NA")
    ]
    hostile[1].to_tsv(tmp_path / "markers.tsv", "markers")
    assert set(pd.read_csv(tmp_path / "markers.tsv", sep="\t")["marker"]) == {
        name.replace("=", "'=") for name in HOSTILE
    }


def test_the_report_leads_with_the_findings_and_folds_the_other_tests(results):
    fit = results["scan"]
    leading, rest = _tables(fit.shown())
    assert [(table.title, len(table.rows)) for table in leading] == [
        ("Independent loci", sum(locus.p_value <= 0.05 for locus in fit.loci)),
        ("Best pairs for interaction", sum(pair.interacting != "no" for pair in fit.pairs)),
    ]
    assert {table.title for table in rest if table.n_found is None} == {"Groups", "The model's factors"}


def test_a_null_study_s_report_shows_no_table_of_tests_unfolded(tmp_path):
    fit = pyfut.scan(pyfut.simulate_study("null", n_samples=200, n_markers=5), "trait", permutations=0)
    fit.report(tmp_path / "fit.html")
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    in_view = re.sub("<details>.*?</details>", "", page)
    assert "Best pairs" in page and "Best pairs" not in in_view and "Best single" not in in_view
    assert in_view.index("trend test") < in_view.index("In detail") < in_view.index("<caption>Groups")


def test_the_methods_say_what_the_mixed_model_and_the_scan_did():
    study = pyfut.simulate_study(
        "null", n_samples=200, n_markers=4, sibship_size=5, family_sd=2.0, missing=0.02
    )
    scan = pyfut.scan(study, "trait", inference="analytic").shown().paragraph()
    for phrase in (
        "restricted maximum likelihood",
        "observed calls",
        "product of the two trends",
        "analytic",
    ):
        assert phrase in scan
    assert not any(phrase in scan for phrase in ("Permutations shuffled", "given the independent", "kinship"))
    searched = pyfut.forward_u(study, "trait", permutations=9).shown().paragraph()
    assert "shuffled the whitened" in searched and "observed calls" not in searched
