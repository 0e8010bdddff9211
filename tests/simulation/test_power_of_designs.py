"""Each design, from the simulator through the methods that take it."""

import pytest

import pyfut
from pyfut import InputError, estimate_power

PRODUCT = {"odds_ratios": [1, 1], "interaction_ratio": 3}
EFFECT = {"effects": [0, 0], "interaction_effect": 1}
DESIGNS = {
    "cox": {"hazard_ratios": [1, 1], "interaction_ratio": 3, "censored": 0.5, "time_step": 0.1},
    "ordinal": PRODUCT | {"family": "ordinal", "interaction_ratio": 5},
    "multinomial": PRODUCT | {"family": "multinomial", "loadings": [1, -1], "frequencies": 0.3},
    "joint": EFFECT | {"n_traits": 3, "trait_correlation": 0.5, "loadings": [1, 0, -1]},
    "trios": PRODUCT | {"parents": True, "affected_children": 1, "prevalence": 0.01, "frequencies": 0.25},
    "sibships": EFFECT | {"sibship_size": 4, "transmission": True},
    "triples": {"effects": [0, 0, 0], "interaction_effect": 1},
    "sets": EFFECT | {"gene_size": 3, "causal_per_gene": 2, "ld": 0.5, "n_markers": 9},
}
QUICK = {"n_samples": 600, "n_markers": 4, "replicates": 2, "permutations": 19}


@pytest.mark.parametrize("alpha_for", ["search", "test"])
@pytest.mark.parametrize("name", DESIGNS)
def test_every_method_finds_a_strong_effect(name, alpha_for):
    result = estimate_power(alpha_for=alpha_for, **QUICK | DESIGNS[name])
    assert len(result.estimates) == (2 if name in ("multinomial", "joint") else 4)
    assert result.interaction == (name if name in ("triples", "sets") else "pairs")
    assert result.estimates[0].interaction_power == 1
    for row in result.estimates:
        assert (row.power, row.refused) == (1, 0), row
        assert row.interaction_power in (1, None), row


def test_a_method_that_cannot_take_the_design_is_refused():
    with pytest.raises(InputError, match="forward_u cannot"):
        estimate_power(methods="forward_u", **QUICK | DESIGNS["joint"])


def test_the_written_genes_serve_as_sets(tmp_path):
    study = pyfut.simulate_study(out=tmp_path / "genes.bed", **DESIGNS["sets"])
    fit = pyfut.scan(study.files[0], "trait", pheno=tmp_path / "genes.phe", sets=tmp_path / "genes.ranges")
    assert set(fit.set_pairs[0].factors) == set(study.causal_sets)


def test_a_lone_gene_with_many_calls_missing_is_still_tested():
    design = {"effects": 1, "gene_size": 2, "missing": 0.2, "methods": "scan", "alpha": 5e-8}
    [row] = estimate_power(**QUICK | design).estimates
    assert (row.power, row.interaction_power, row.refused) == (1, None, 0)
