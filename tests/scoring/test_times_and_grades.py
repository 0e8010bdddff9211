"""Times to an event and ordered grades, as users give them."""

import numpy as np
import pandas as pd
import pytest

import pyfut
from pyfut.errors import InputError

WORDS = np.array(["none", "mild", "moderate", "severe"])
QUICK = {"permutations": 19, "threads": 1}


def cohort(seed, n=400):
    """snp1 and snp2 interact."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.binomial(2, 0.4, (n, 4)), columns=[f"snp{j}" for j in range(1, 5)])
    table = table.assign(age=rng.normal(size=n), site=rng.choice(["north", "south"], n))
    predictor = 0.5 * table["age"] + 1.2 * (table["snp1"] - 0.8) * (table["snp2"] - 0.8)
    times, ends = 30 * rng.exponential(size=n) / np.exp(predictor), rng.uniform(0, 90, n)
    grades = np.digitize(1.5 * predictor + rng.logistic(size=n), [0, 1.5, 3])
    return table.assign(months=np.minimum(times, ends), died=(times <= ends) * 1, grade=WORDS[grades])


TABLE = cohort(0)
DIED, GRADES = TABLE["died"].to_numpy(), pd.Categorical(TABLE["grade"], WORDS).codes


def scores(trait, **options):
    return pyfut.scores(TABLE, trait, covariates="age", **options)


@pytest.mark.parametrize(
    "coding",
    [(1, 2), (False, True), ("alive", "Dead"), ("event-free", "relapse"), ("0:LIVING", "1:DECEASED")],
)
def test_codings_of_the_event_agree(coding):
    assert scores("months", event=np.array(coding)[DIED]).equals(scores("months", event="died"))


@pytest.mark.parametrize(
    "labels", [WORDS, ["low", "medium", "high", "very high"], ["Stage I", "Stage II", "Stage IV", "Stage IX"]]
)
def test_evident_grades_are_ordinal(labels):
    found = scores(np.array(labels)[GRADES])
    assert found.attrs["family"] == "ordinal"
    assert found.equals(scores(GRADES, family="ordinal"))


def test_other_grades_take_the_order_that_is_given():
    labels, wanted = ["d", "a", "c", "b"], scores("grade")
    assert scores(pd.Categorical.from_codes(GRADES, labels, ordered=True)).equals(wanted)
    assert scores(np.array(labels)[GRADES], levels=labels).equals(wanted)
    assert scores(GRADES, levels=[3, 2, 1, 0]).to_numpy() == pytest.approx(-wanted.to_numpy())


def test_two_grades_are_a_logistic_regression():
    assert scores("died", family="ordinal").to_numpy() == pytest.approx(scores("died").to_numpy())


@pytest.mark.parametrize(
    ("trait", "options", "message"),
    [
        ("months", {"family": "cox"}, "needs `event`"),
        ("months", {"event": "died", "family": "gamma"}, "Leave one of them out"),
        ("months", {"event": "site"}, "not clear which values"),
        ("months", {"event": np.arange(400) % 3}, "not clear which values"),
        ("months", {"event": np.array(["dead", "relapse"])[DIED]}, "not clear which values"),
        ("months", {"event": TABLE["died"].rename("censored")}, "may mark those without the event"),
        ("months", {"event": 0 * DIED}, "every time is censored"),
        ("months", {"event": "months"}, "cannot also be in `event`"),
        ("months", {"event": "died", "strata": np.arange(400)}, "Nobody else was at risk"),
        ("months", {"event": "died", "rank_normal": True}, "is taken as cox"),
        ("months", {"family": "ordinal"}, "at most 100 grades"),
        (TABLE["months"] - 5, {"event": "died"}, "is negative"),
        ("grade", {"event": "died"}, "holds labels"),
        ("grade", {"levels": WORDS[:3]}, "which `levels` lacks"),
        (np.array(list("abcd"))[GRADES], {"family": "ordinal"}, "List them in `levels`"),
    ],
)
def test_doubtful_input_is_refused(trait, options, message):
    with pytest.raises(InputError, match=message):
        scores(trait, **options)


@pytest.mark.parametrize("given", [{"trait": "months", "event": "died"}, {"trait": "grade"}])
def test_a_covariate_that_is_the_trait_is_refused(given):
    copy = TABLE["months"] if "event" in given else pd.Series(GRADES + 0.5)
    with pytest.raises(InputError, match=r"fully explain|did not converge"):
        pyfut.scores(TABLE, **given, covariates=copy.rename("copy"))


@pytest.mark.parametrize("given", [{"trait": "months", "event": "died"}, {"trait": "grade"}])
def test_a_level_without_events_scores_zero(given, engine):
    is_spared = ((DIED == 0) if "event" in given else (GRADES == 0)) & (np.arange(400) < 60)
    centre = pd.Series(np.where(is_spared, "quiet", "usual"), name="centre")
    found = pyfut.scores(TABLE, **given, covariates=centre, engine=engine)
    assert found[is_spared].abs().max() < 1e-6
    assert any("at 'quiet'" in note for note in found.attrs["notes"])


@pytest.mark.parametrize(
    ("given", "scale"),
    [
        ({"trait": "months", "event": "died", "strata": "site"}, "log hazard"),
        ({"trait": "grade"}, "log odds"),
    ],
)
def test_a_saved_interaction_replicates(given, scale, tmp_path):
    fit = pyfut.scan(TABLE, **given, covariates="age", markers="snp*", **QUICK)
    assert (fit.factors, fit.interacting, fit.scale) == (["snp1", "snp2"], "yes", scale)
    assert fit.additive_interaction_p_value is None
    assert "additive\n" not in str(fit)
    fit.save(tmp_path / "fit.json")
    loaded = pyfut.load(tmp_path / "fit.json")
    assert loaded == fit
    again = loaded.replicate(cohort(1), **QUICK)
    assert (again.event, again.levels, again.interacting) == (fit.event, fit.levels, "yes")
    assert again.p_value <= 0.05


def test_a_replication_keeps_the_order_of_the_grades():
    labels, second = dict(zip(WORDS, "dacb", strict=True)), cohort(1)
    fit = pyfut.scan(TABLE.replace(labels), "grade", levels=list("dacb"), markers="snp*", **QUICK)
    assert fit.replicate(second.replace(labels), **QUICK).z == fit.replicate(second, **QUICK).z > 3
    with pytest.raises(InputError, match="order them otherwise"):
        fit.replicate(second.replace(labels), levels=list("abcd"))


def test_each_of_several_times_has_its_own_event():
    table = TABLE.assign(free=TABLE["months"] / 2, relapsed=1 - DIED)
    found = pyfut.gmdr(table, traits=["months", "free"], event=["died", "relapsed"], orders=2, **QUICK)
    assert [(one.event, one.n_markers) for one in found.results] == [("died", 4), ("relapsed", 4)]


def test_stepwise_refuses_them():
    with pytest.raises(InputError, match='`family="cox"` is not one'):
        pyfut.stepwise(TABLE, "months", event="died", markers="snp*")


def test_curves_are_kaplan_meiers_at_round_times():
    fit = pyfut.gmdr(TABLE, "months", event="died", model=["snp1", "snp2"], permutations=0)
    assert [curve.label for curve in fit.survival_curves] == [
        one.label for one in fit.groups if one.size >= 10
    ]
    own, curve = TABLE.query("snp1 == 0 and snp2 == 0"), fit.survival_curves[0]
    assert curve.times == [5.0 * step for step in range(len(curve.times))]
    assert curve.at_risk == [(own["months"] >= time).sum() for time in curve.times]
    assert min(curve.at_risk) >= 5
    deaths = own.query("died == 1")["months"]
    spared = deaths.map(lambda time: 1 - 1 / (own["months"] >= time).sum())
    assert curve.survival == pytest.approx([spared[deaths <= time].prod() for time in curve.times], abs=5e-4)


def test_listeria_leads_on_chromosome_5_or_13(outside_data):
    study = pyfut.read(outside_data / "formats" / "rqtl" / "listeria.csv")
    fit = pyfut.scan(study, "T264", event=study.phenotypes["T264"].to_numpy() < 264, **QUICK)
    assert fit.loci[0].chromosome in ("5", "13")
