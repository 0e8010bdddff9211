"""What a released version saved must open, whole, in every later one. Never regenerate these files."""

import json

import pytest

import pyfut
from tests.conftest import ROOT

SAVED = ROOT / "tests" / "saved"


def assert_holds(now, saved):
    """Later versions may add fields, at any depth, and change none."""
    if isinstance(saved, dict):
        for name in saved:
            assert_holds(now[name], saved[name])
    elif isinstance(saved, list):
        for pair in zip(now, saved, strict=True):
            assert_holds(*pair)
    else:
        assert now == saved


@pytest.mark.parametrize("method", ["forward-u", "gmdr", "scan", "stepwise", "replicate", "power"])
def test_version_1_opens_whole(method, tmp_path):
    path = SAVED / f"v1-{method}.json"
    result = pyfut.load(path)
    assert_holds(result.to_dict(), json.loads(path.read_text(encoding="utf-8")) | {"format_version": 2})
    assert str(result)
    result.save(tmp_path / "again.json")
    assert pyfut.load(tmp_path / "again.json") == result


@pytest.mark.parametrize("method", ["forward-u", "gmdr", "scan", "stepwise"])
def test_a_version_1_model_predicts_and_replicates(method):
    study = pyfut.simulate_study(
        cells=[[0, 0, 0], [0, 2, 2], [0, 2, 2]], n_samples=200, n_markers=3, cohort=2
    )
    fit = pyfut.load(SAVED / f"v1-{method}.json")
    assert fit.replicate(study, permutations=99).p_value <= 0.01
    assert fit.predict(study)["mean"].corr(study.phenotypes["trait"].set_axis(study.ids)) > 0.3


def test_the_strata_of_version_1_reach_the_methods_paragraph(tmp_path):
    saved = json.loads((SAVED / "v1-forward-u.json").read_text(encoding="utf-8"))
    saved |= {
        "notes": ["Scores are shuffled within 4 strata.", "Another note."],
        "permutations": 9,
        "p_value": 0.1,
    }
    (tmp_path / "fit.json").write_text(json.dumps(saved))
    paragraph = pyfut.load(tmp_path / "fit.json").shown().paragraph()
    assert "within 4 strata" in paragraph and "Another" not in paragraph
