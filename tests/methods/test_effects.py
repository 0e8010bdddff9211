"""Effects agree with R's regressions, and hide what the saved figures must not show."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import pyfut
from tests.methods import studies

IN_R = """
d <- read.csv(commandArgs(TRUE)[1])
d$cell <- interaction(d$smoke, d$snp1)
tight <- glm.control(1e-14, 100)
fit <- function(family, right) {
  formula <- reformulate(c(right, "age", "site"), family)
  switch(family,
    gaussian = , binomial = , poisson = glm(formula, family, d, control = tight),
    gamma = glm(formula, Gamma("log"), d, control = tight),
    negbin = MASS::glm.nb(formula, d, control = glm.control(1e-12, 100)),
    cox = survival::coxph(update(formula, survival::Surv(cox, event) ~ .), d, eps = 1e-11),
    ordinal = MASS::polr(update(formula, factor(.) ~ .), d, Hess = TRUE, control = list(reltol = 1e-15))
  )
}
own <- function(model) {
  names <- grep("snp|smoke|cell", names(coef(model)), value = TRUE)
  unname(cbind(coef(model)[names], sqrt(diag(vcov(model)))[names]))
}
families <- commandArgs(TRUE)[-1]
found <- sapply(families, simplify = FALSE, function(family) list(
  terms = own(fit(family, "snp1 * smoke")), cells = own(fit(family, "cell")),
  within = own(fit(family, "factor(smoke) / snp1"))[-1, ]
))
test <- function(family, how) anova(fit(family, "snp1 + smoke"), fit(family, "snp1 * smoke"), test = how)
found$p <- c(test("binomial", "Rao")$`Pr(>Chi)`[2], test("gaussian", "F")$`Pr(>F)`[2])
found$added <- test("gaussian", "F")$Deviance[2] / deviance(fit("gaussian", "1"))
cat(jsonlite::toJSON(found, digits = NA))
"""
FAMILIES = ["gaussian", "binomial", "poisson", "gamma", "negbin", "cox", "ordinal"]
PAIR = {"factors": ["snp1", "smoke"]}


@pytest.fixture(scope="module")
def frame():
    frame, rng = studies.table(1, 600, 3), np.random.default_rng(1)
    frame["smoke"] = rng.integers(2, size=600)
    predictor = 0.3 * frame.snp1 * (1 + frame.smoke) + 0.2 * frame.smoke + 0.02 * (frame.age - 50)
    rate, noise = np.exp(predictor), rng.logistic(size=600)
    frame = frame.assign(
        gaussian=predictor + noise,
        binomial=(predictor + noise > 1) * 1,
        ordinal=np.digitize(predictor + noise, [-1, 0.5, 2]),
        poisson=rng.poisson(rate),
        negbin=rng.poisson(rate * rng.gamma(2, 1, 600)),
        gamma=rng.gamma(3, rate),
        cox=np.ceil(20 * rng.exponential(1 / rate)),
        event=(rng.random(600) < 0.7) * 1,
    )
    frame.loc[::25, "snp1"] = np.nan
    return frame


@pytest.fixture(scope="module")
def in_r(needs_r, frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    frame.dropna().to_csv(folder / "d.csv")
    (folder / "fit.R").write_text(IN_R)
    return json.loads(subprocess.check_output(["Rscript", folder / "fit.R", folder / "d.csv", *FAMILIES]))


def adjusted(frame, family, **options):
    options |= {"event": "event"} if family == "cox" else {}
    return pyfut.effects(frame, family, family=family, covariates=["age", "site"], **PAIR, **options)


@pytest.mark.parametrize("family", FAMILIES)
def test_estimates_are_those_of_r_on_the_observed_calls(frame, in_r, family):
    fit, theirs = adjusted(frame, family), {name: np.array(rows) for name, rows in in_r[family].items()}
    # polr's own optimiser and numerical Hessian go no further.
    close, link = {"atol": 1e-4 if family == "ordinal" else 1e-6, "rtol": 0}, np.log
    link = np.asarray if family == "gaussian" else link
    np.testing.assert_allclose([(one.estimate, one.std_error) for one in fit.terms], theirs["terms"], **close)
    for name, ours in (("cells", fit.cells[1:]), ("within", fit.within[:2])):
        values, low, high = link([[one.estimate, one.ci_low, one.ci_high] for one in ours]).T
        np.testing.assert_allclose(values, theirs[name][:, 0], **close)
        np.testing.assert_allclose((high - low) / 2 / 1.96, theirs[name][:, 1], rtol=3e-3)
    assert [cell.size for cell in fit.cells] == frame.groupby(["snp1", "smoke"]).size().tolist()
    assert (fit.n_samples, fit.left_out.drawn_calls, fit.selected) == (576, 0, False)


def test_the_interaction_s_test_and_variance_are_those_of_r(frame, in_r):
    binary, normal = adjusted(frame, "binomial"), adjusted(frame, "gaussian")
    assert [binary.interaction_p_value, normal.interaction_p_value] == pytest.approx(in_r["p"], rel=1e-5)
    assert [normal.interaction_r_squared] == pytest.approx(in_r["added"])


def from_counts(counts):
    """Cases and controls by the levels of two factors."""
    rows = [
        (*levels, 1 - status)
        for levels, pair in counts.items()
        for status in (0, 1)
        for _ in range(pair[status])
    ]
    return pd.DataFrame(rows, columns=["snp1", "smoke", "ill"])


def test_additive_measures_follow_their_formulas():
    counts = {(0, 0): (30, 200), (0, 1): (40, 120), (2, 0): (35, 110), (2, 1): (90, 60)}
    fit = pyfut.effects(from_counts(counts), "ill", **PAIR)
    odds, variances = np.array([[a / b, 1 / a + 1 / b] for a, b in counts.values()]).T
    (_, one, other, both), covariance = odds / odds[0], np.diag(variances[1:]) + variances[0]
    slopes, reri = np.array([-one, -other, both]), both - one - other + 1
    assert [(cell.events, cell.size - cell.events) for cell in fit.cells] == list(counts.values())
    assert (fit.reri.estimate, fit.reri.std_error) == pytest.approx(
        (reri, (slopes @ covariance @ slopes) ** 0.5)
    )
    assert fit.attributable_share.estimate == pytest.approx(reri / both)
    assert fit.synergy_index.estimate == pytest.approx((both - 1) / (one + other - 2))
    errors = np.sqrt(covariance.diagonal())
    r, reach = covariance / np.outer(errors, errors), np.exp(1.959964 * errors)
    a, b, c = one * reach[0] - one, other * reach[1] - other, both - both / reach[2]
    spread = a * a + b * b + c * c + 2 * r[0, 1] * a * b - 2 * r[0, 2] * a * c - 2 * r[1, 2] * b * c
    assert fit.reri.ci_low == pytest.approx(reri - spread**0.5)
    assert fit.reri.ci_low > 0 and fit.reri.p_value < 0.05


def test_empty_and_separated_cells_have_no_estimate():
    counts = {(0, 0): (30, 60), (0, 1): (40, 50), (1, 0): (20, 25), (1, 1): (0, 30), (2, 0): (9, 7)}
    fit = pyfut.effects(from_counts(counts), "ill", coding="genotypes", **PAIR)
    assert [cell.status for cell in fit.cells] == ["reference", None, None, "only controls", None, "empty"]
    assert [cell.estimate for cell in fit.cells] == pytest.approx([1, 1.6, 1.6, None, 18 / 7, None])
    assert [term.estimate is None for term in fit.terms] == [False, False, False, True, True]
    assert fit.reri is None and fit.interaction_p_value < 1e-4
    moved = pyfut.effects(from_counts(counts | {(0, 0): (0, 20)}), "ill", **PAIR)
    assert "reference" in moved.note_codes and moved.cells[1].status == "reference"


def test_a_cell_without_events_has_no_hazard_ratio(frame):
    fit = adjusted(frame.assign(event=frame.event * ((frame.snp1 < 2) | (frame.smoke < 1))), "cox")
    assert [cell.estimate is None for cell in fit.cells] == [False] * 5 + [True]
    assert (fit.measure, fit.cells[-1].status) == ("hazard ratio", "only censored times")


def with_lone_subject(frame):
    """The first is alone in the last cell."""
    frame = frame.dropna().query("snp1 < 2 or smoke == 0").reset_index(drop=True)
    frame.loc[0, ["snp1", "smoke"]] = [2, 1]
    return frame


@pytest.mark.parametrize("trait", ["binomial", "gaussian"])
@pytest.mark.parametrize("alone_in", ["term", "site"])
def test_nothing_saved_depends_on_a_subject_with_a_coefficient_of_their_own(frame, trait, alone_in):
    frame = with_lone_subject(frame) if alone_in == "term" else frame.dropna().reset_index(drop=True)
    if alone_in == "site":
        frame.loc[0, "site"] = "remote"
    first, second = (
        adjusted(
            frame.assign(**{trait: frame[trait].mask(frame.index == 0, value)}), trait, coding="genotypes"
        )
        for value in (0, 1)
    )
    assert first.to_json() == second.to_json()
    assert "too-few" in first.note_codes and "person" not in first.to_json()
    assert (first.cells[-1].status == "too few") == (alone_in == "term")


def figures(record):
    if isinstance(record, dict | list):
        return [
            one for part in (record.values() if isinstance(record, dict) else record) for one in figures(part)
        ]
    return [record] if isinstance(record, float) else []


def test_terms_count_a_lone_subject_whose_trait_no_figure_tells(frame):
    frame = with_lone_subject(frame)
    fit, whole = (pyfut.effects(frame, "gaussian", show_small_cells=shown, **PAIR) for shown in (False, True))
    design = np.column_stack([np.ones(len(frame)), frame.snp1, frame.smoke, frame.snp1 * frame.smoke])
    exact = np.linalg.lstsq(design, frame.gaussian)[0][1:]
    assert [term.estimate for term in fit.terms] == pytest.approx(exact, abs=1e-9)
    assert fit.terms == whole.terms and fit.n_samples == len(frame)
    assert [cell.status for cell in fit.cells] == ["reference", "withheld", None, "withheld", None, "too few"]
    assert [cell.estimate for cell in fit.cells[::2]] == pytest.approx(
        [one.estimate for one in whole.cells[::2]]
    )
    assert [one.withheld for one in fit.within] == [False, False, True, True, True]
    assert whole.cells[-1].mean == frame.gaussian[0] and "withheld" in str(fit)
    # Mirrored in the direction that the terms cannot see, the trait keeps its sum of squares too.
    cells = frame.groupby(["snp1", "smoke"]).gaussian
    unseen = frame.smoke * frame.snp1.map({0: 1, 1: -2, 2: 1}) / cells.transform("size")
    mirrored = frame.gaussian - 2 * unseen * (unseen @ frame.gaussian) / (unseen @ unseen)
    other = pyfut.effects(frame.assign(gaussian=mirrored), "gaussian", **PAIR)
    assert abs(mirrored[0] - frame.gaussian[0]) > 1
    assert figures(other.to_dict()) == pytest.approx(figures(fit.to_dict()), abs=1e-8)


def test_codings_and_references(frame):
    frame = studies.in_letters(frame.dropna()).assign(carrier=(frame.snp1 > 0) * 1.0)
    options = {"covariates": "age", "reference": {"snp1": "AA"}}
    dominant = pyfut.effects(frame, "binomial", coding="dominant", **PAIR, **options)
    plain = pyfut.effects(frame, "binomial", covariates="age", factors=["carrier", "smoke"])
    assert [cell.levels[0] for cell in dominant.cells[::2]] == ["A/A", "A/G or G/G"]
    assert [one.estimate for one in dominant.terms] == pytest.approx([one.estimate for one in plain.terms])
    recessive = pyfut.effects(frame, "binomial", coding="recessive", reference=["G/G", 0], **PAIR)
    assert [cell.levels[0] for cell in recessive.cells[::2]] == ["G/G or A/G", "A/A"]
    lowest = pyfut.effects(frame, "binomial", reference="lowest", factors=["snp2", "site"])
    assert min(cell.estimate for cell in lowest.cells) == 1
    assert pyfut.effects(frame, "binomial", factors="snp2").factor_details[0].frequency <= 0.5


def test_a_measured_exposure_is_binned_in_the_cells_alone(frame):
    frame = frame.dropna()
    fit = pyfut.effects(frame, "gaussian", factors=["snp2", "age"], covariates="age")
    design = np.column_stack([np.ones(len(frame)), frame.snp2, frame.age, frame.snp2 * frame.age])
    assert [term.estimate for term in fit.terms] == pytest.approx(
        np.linalg.lstsq(design, frame.gaussian)[0][1:]
    )
    assert len(fit.cells) == 9 and not fit.covariates


def test_overdispersed_counts_get_wider_intervals(frame):
    fit = pyfut.effects(frame, "negbin", family="poisson", **PAIR)
    proper = pyfut.effects(frame, "negbin", family="negbin", **PAIR)
    assert "overdispersed" in fit.note_codes
    assert fit.terms[0].std_error == pytest.approx(proper.terms[0].std_error, rel=0.3)


def test_clusters_get_generalised_least_squares():
    calls, family, trait = studies.sibships(0, 60, 2)
    trait = trait + 2 * np.random.default_rng(0).normal(size=60)[family]
    fit = pyfut.effects(calls, trait, factors=["snp1", "snp2"], clusters=family)
    [share] = fit.random_effects.values()
    inverse = np.linalg.inv(share * (family[:, None] == family) + (1 - share) * np.eye(len(family)))
    design = np.column_stack([np.ones(len(family)), calls, calls.prod(axis=1)])
    covariance = np.linalg.inv(design.T @ inverse @ design)
    residuals = trait - design @ (estimates := covariance @ design.T @ inverse @ trait)
    errors = np.sqrt(covariance.diagonal() * (residuals @ inverse @ residuals) / (len(trait) - 4))
    found = [(term.estimate, term.std_error) for term in fit.terms]
    np.testing.assert_allclose(found, np.column_stack([estimates, errors])[1:], rtol=1e-3, atol=1e-5)


def test_a_fit_s_effects_keep_its_choices_and_say_who_chose(frame):
    fit = pyfut.gmdr(
        studies.in_letters(frame),
        "binomial",
        covariates="site",
        environment="age",
        model=["snp1", "age"],
        permutations=0,
    )
    own, other = fit.effects(studies.in_letters(frame)), studies.in_letters(frame[:400], "TC")
    assert own.selected and "chose the model" in str(own) and own.covariates == ["site"]
    assert own.high_risk == fit.high_risk and own.high_risk.held_out
    assert fit.effects(studies.in_letters(frame), "event").high_risk is None
    again = fit.effects(other, independent=True)
    assert not again.selected and not again.high_risk.held_out and "alleles-matched" in again.note_codes
    assert [cell.levels for cell in again.cells] == [cell.levels for cell in own.cells]
    is_high = fit.predict(other)["high_risk"]
    assert (again.high_risk.n_high, again.high_risk.n_low) == (is_high.sum(), (~is_high).sum())


def test_gmdr_s_odds_ratio_is_that_of_the_held_out_labels(frame):
    frame = frame.dropna().assign(fold=lambda rows: np.arange(len(rows)) % 5)
    fit = pyfut.gmdr(frame, "binomial", markers="snp*", orders=1, folds="fold", permutations=0)
    labels = pd.Series(False, frame.index)
    for fold, winner in enumerate(fit.models[0].folds):
        [name], held = winner.factors, frame.fold == fold
        labels[held] = frame[name][held].map(
            frame[~held].groupby(name).binomial.mean() >= frame.binomial.mean()
        )
    (a, b), (c, d) = pd.crosstab(labels, frame.binomial).to_numpy()
    assert (fit.high_risk.estimate, fit.high_risk.n_high) == (pytest.approx(a * d / b / c), c + d)
    assert (
        fit.high_risk.ci_low is fit.high_risk.p_value is None
        and "needs an independent cohort" in " ".join(str(fit).split())
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Name the `factors`"),
        ({"factors": ["snp1", "smok"]}, "Did you mean 'smoke'"),
        ({"factors": ["snp1", "snp1"]}, "different names"),
        ({"factors": "smoke", "coding": "dominant"}, "not read as a marker"),
        (PAIR | {"reference": "snp1=7"}, "which has 0, 1, 2"),
        (PAIR | {"reference": [0]}, "a level for each"),
        (PAIR | {"markers": "snp*"}, "`factors` decides"),
    ],
)
def test_bad_requests_are_refused(frame, options, words):
    with pytest.raises(pyfut.InputError, match=words):
        pyfut.effects(frame, "binomial", **options)
