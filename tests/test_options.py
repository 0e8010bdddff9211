"""An option is declared once: signatures, checks and the R package all follow."""

import json
import pickle
import pydoc
import subprocess
import sys
from inspect import signature
from typing import Any, get_type_hints

import pytest

import pyfut
from tests.conftest import ROOT
from tests.methods import studies

FIT = pyfut.load(ROOT / "tests" / "saved" / "v1-scan.json")
NAMES = ["read", "scores", "scan", "forward_u", "gmdr", "stepwise", "simulate_study", "estimate_power"]
NAMES += ["qc", "effects", "meta"]
FUNCTIONS = {name: getattr(pyfut, name) for name in NAMES}
FUNCTIONS |= {name: getattr(FIT, name) for name in ("replicate", "predict", "plot", "report")}
IN_R = {
    "scan": "scan_loci",
    "read": "read_study",
    "replicate": "replicate_fit",
    "effects": "estimate_effects",
}


def options_of(function):
    return {name: one for name, one in signature(function).parameters.items() if name != "data"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_every_option_with_its_type(name):
    function = FUNCTIONS[name]
    page = pydoc.plain(pydoc.render_doc(function))
    for key, one in options_of(function).items():
        assert one.kind is not one.VAR_KEYWORD and one.annotation not in (one.empty, Any)
        assert page.count(f"{key}: ") >= 2 and key in get_type_hints(function)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_option_of_the_wrong_type_is_refused(name):
    for key, one in options_of(FUNCTIONS[name]).items():
        wrong = [object(), 1j]
        wrong += ["no", 1] if one.annotation in (bool, bool | None) else [True]
        wrong += ["3", [3]] if one.annotation in (int, float, int | None, float | None) else []
        wrong += [2.5] if one.annotation in (int, int | None, str, str | None) else []
        for value in wrong:
            with pytest.raises(pyfut.InputError, match=f"`{key}` must") as caught:
                FUNCTIONS[name](**{key: value})
            assert caught.value.code == "option"


def test_an_option_of_another_function_is_refused_with_its_remedy():
    with pytest.raises(pyfut.InputError, match="name that in `environment`"):
        pyfut.scan(studies.table(), "trait", covariates="age", target_by="age")
    with pytest.raises(TypeError, match="data, trait"):
        pyfut.scan(studies.table(), "trait", "age")


def test_notes_and_errors_carry_codes(tmp_path):
    frame = studies.table().assign(flat=1.0)
    fit = pyfut.forward_u(frame, "trait", markers="snp*", covariates=["age", "flat"], permutations=0)
    assert fit.note_codes[-3:] == ["selected-by-markers", "covariate-dropped", "strata"]
    assert len(fit.note_codes) == len(fit.notes)
    failures = {
        "no-match": (frame, "absent"),
        "null-model": (frame, "flat"),
        "file": (tmp_path / "a.csv", "y"),
    }
    for code, arguments in failures.items():
        with pytest.raises(pyfut.InputError) as caught:
            pyfut.scan(*arguments)
        assert caught.value.code == code


def test_a_result_keeps_its_verbs_in_a_process_that_never_ran_a_method():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).to_json())"
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(FIT))
    assert json.loads(printed) == FIT.to_dict()


def test_the_r_functions_have_pythons_options_and_defaults(needs_r):
    script = """
    for (file in Sys.glob("r_bridge/R/*.R")) source(file)
    defaults <- function(name) lapply(Filter(Negate(is.symbol), as.list(formals(name))), eval)
    found <- sapply(commandArgs(TRUE), defaults, simplify = FALSE)
    cat(jsonlite::toJSON(found, auto_unbox = TRUE, null = "null"))
    """
    names = {IN_R.get(name, name): name for name in [*NAMES, "replicate"]}
    found = json.loads(subprocess.check_output(["Rscript", "-e", script, *names], cwd=ROOT))
    for in_r, name in names.items():
        parameters = signature(FUNCTIONS[name]).parameters
        theirs = {key: value for key, value in found[in_r].items() if key != "formula"}
        assert theirs and theirs == {key: json.loads(json.dumps(parameters[key].default)) for key in theirs}
