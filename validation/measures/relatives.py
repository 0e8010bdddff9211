"""Whether each method makes a finding in a colony of relatives."""

import numpy as np

import pyfut
from validation.measures.colony import cohort, colony
from validation.measures.methods import settled
from validation.trials import Figures, Replicate

SEARCHED = ["17", "18", "19"]
OPTIONS = settled(99) | {"threads": 1}


def polygenic_background(replicate: Replicate, bed: str | None, cases: float | None) -> Figures:
    """No locus lies on the chromosomes searched. With `cases`, that share of the trait's top is affected."""
    whole, (first, rows, _), (second, others, _) = colony(bed), cohort(bed, 0, 5), cohort(bed, 1, 5)
    trait = whole.polygenic(np.random.default_rng(replicate.study_seed), SEARCHED)
    if cases:
        trait = (trait > np.quantile(trait, 1 - cases)).astype(int)
    options = OPTIONS | {"region": SEARCHED, "seed": replicate.seed}
    fit = pyfut.forward_u(first, trait[rows], **options)
    return {
        "forward_u": fit.p_value,
        "replication": fit.replicate(second, trait[others], keep=fit.factors, **OPTIONS).p_value,
        "gmdr": pyfut.gmdr(first, trait[rows], orders=[1, 2], **options).p_value,
        "scan": pyfut.scan(first, trait[rows], clusters=whole.cages[rows], **options).p_value,
    }


def locus_in_background(replicate: Replicate, bed: str | None) -> Figures:
    """One typed locus on the chromosomes searched adds 3% to the variance."""
    whole, (study, rows, columns) = colony(bed), cohort(bed, 0, 5)
    generator = np.random.default_rng(replicate.study_seed)
    locus = generator.choice(columns[whole.on(SEARCHED)[columns]])
    trait = whole.polygenic(generator, SEARCHED) + 0.03**0.5 * whole.standard(locus)
    return {"scan": pyfut.scan(study, trait[rows], region=SEARCHED, **OPTIONS).p_value}


def locus_in_a_region(replicate: Replicate, bed: str | None) -> Figures:
    """One additive locus explains a fifth of the variance, and only its chromosome is typed."""
    (study, rows, columns), generator = cohort(bed, 0, 8, "1"), np.random.default_rng(replicate.study_seed)
    trait = colony(bed).standard(generator.choice(columns))[rows] + 2 * generator.normal(size=len(rows))
    return {"interaction": pyfut.scan(study, trait, **OPTIONS).interaction_p_value}
