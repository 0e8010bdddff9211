"""Pooling agrees with metafor, however each study spelt its factors."""

import json
import subprocess

import numpy as np
import pytest

import pyfut
from pyfut.methods.meta.pooling import pool
from tests.methods import studies

IN_R = """
cases <- jsonlite::fromJSON(commandArgs(TRUE), simplifyDataFrame = FALSE)
fields <- function(case, method) {
  fit <- metafor::rma(case$y, case$v, method = method, control = list(threshold = 1e-12, maxiter = 1e4))
  unname(unlist(fit[c("beta", "se", "ci.lb", "ci.ub", "pval", "QE", "QEp", "tau2", "I2")]))
}
found <- lapply(cases, function(case) lapply(c("FE", "REML", "DL"), fields, case = case))
cat(jsonlite::toJSON(found, digits = NA))
"""
FIELDS = ("estimate", "std_error", "ci_low", "ci_high", "p_value")


def test_pooling_is_metafor_s(needs_r):
    rng, cases = np.random.default_rng(0), []
    for count, spread in ((2, 0.5), (5, 0), (5, 0.4), (12, 1)):
        variances = rng.uniform(0.01, 0.2, count)
        cases.append({"y": rng.normal(0.3, np.sqrt(variances + spread**2)).tolist(), "v": variances.tolist()})
    found = json.loads(subprocess.check_output(["Rscript", "-e", IN_R, json.dumps(cases)]))
    for case, (fixed, *randoms) in zip(cases, found, strict=True):
        for between, random in zip(("reml", "dl"), randoms, strict=True):
            ours = pool(np.array(case["y"]), np.array(case["v"]), between)[0]
            assert [ours[name] for name in FIELDS] == pytest.approx(fixed[:5], abs=1e-8)
            figures = [ours[f"random_{name}"] for name in FIELDS]
            figures += [
                ours["q"],
                ours["heterogeneity_p_value"],
                ours["tau_squared"],
                100 * ours["i_squared"],
            ]
            assert figures == pytest.approx(random, abs=1e-6)


def cohort(seed, frequency=0.35):
    rng, frame = np.random.default_rng(seed), studies.table(seed, 500, 2)
    frame[["snp1", "snp2"]] = rng.binomial(2, frequency, (500, 2))
    return frame.assign(trait=frame.trait + 0.4 * frame.snp1 * frame.snp2)


def sized(frame, factors=("snp1", "snp2"), **options):
    return pyfut.effects(frame, "trait", factors=list(factors), **options)


def figures(result):
    return np.array([(term.estimate, term.std_error, term.q) for term in result.terms], float)


@pytest.mark.parametrize("coding", ["additive", "genotypes"])
def test_alleles_strands_and_order_change_nothing(coding):
    first, second = sized(studies.in_letters(cohort(1)), coding=coding), cohort(2)
    expected = pyfut.meta([first, sized(studies.in_letters(second), coding=coding)])
    other = sized(studies.in_letters(second, "TC"), ["snp2", "snp1"], coding=coding, reference="snp1=CC")
    assert [one.counted for one in other.factor_details] == ["C", "T"]
    found = pyfut.meta({"here": first, "there": other})
    np.testing.assert_allclose(figures(found), figures(expected), atol=1e-8)
    assert found.note_codes == ["alleles-matched"] * 2 and found.studies == ["here", "there"]
    assert [term.studies[0].estimate for term in found.terms] == pytest.approx(
        [one.estimate for one in first.terms]
    )


def test_levels_are_matched_by_label_even_if_a_study_lacks_one():
    factors, second = ["snp1", "site"], cohort(2).query("site != 'south'")
    first = sized(cohort(1), factors)
    found = pyfut.meta([first, sized(second, factors, reference="site=west")])
    np.testing.assert_allclose(
        figures(found), figures(pyfut.meta([first, sized(second, factors)])), atol=1e-8
    )
    assert {term.term for term in found.terms if term.n_studies == 1} == {"site[south]", "snp1:site[south]"}


def test_ambiguous_alleles_need_the_user_s_word():
    first, second = sized(studies.in_letters(cohort(1), "AT")), cohort(2)
    expected = pyfut.meta([first, sized(studies.in_letters(second, "AT"))])
    results = {"a": first, "b": sized(studies.in_letters(second, "TA"))}
    with pytest.raises(pyfut.InputError, match="may be swapped"):
        pyfut.meta(results)
    np.testing.assert_allclose(figures(pyfut.meta(results, flip=["b:snp1", "snp2"])), figures(expected))
    halves = [sized(studies.in_letters(cohort(seed, 0.5), "CG")) for seed in (1, 2)]
    assert "ambiguous-alleles" in pyfut.meta(halves).note_codes


def test_replications_pool_their_products_with_the_discovery_s():
    fit = pyfut.gmdr(cohort(1), "trait", model=["snp1", "snp2"], permutations=0)
    replications = [fit.replicate(cohort(seed), permutations=0) for seed in (2, 3)]
    [term] = pyfut.meta(replications).terms
    products, errors = np.array(
        [(one.pairs[0].product, one.pairs[0].product_std_error) for one in replications]
    ).T
    assert (term.term, term.estimate) == (
        "snp1:snp2",
        pytest.approx(np.average(products, weights=errors**-2)),
    )
    found = pyfut.meta([fit.effects(cohort(1)), *replications])
    assert [term.n_studies for term in found.terms] == [1, 1, 3]
    assert found.selected == ["study 1"] and "flattered" in str(found)


def test_what_cannot_be_pooled_is_refused():
    first, second = sized(cohort(1)), cohort(2)
    refused = {
        "two or more": [],
        "same data": [first],
        "odds ratio": [sized(second.assign(trait=second.trait > 2))],
        "same `coding`": [sized(second, coding="dominant")],
        "It has snp1": [sized(second, ["snp1"])],
        "neither": [pyfut.scan(second, "trait", permutations=0)],
    }
    for words, others in refused.items():
        with pytest.raises(pyfut.InputError, match=words):
            pyfut.meta([first, *others])
