"""Genotypes written as numbers."""

import numpy as np

from pyfut.errors import InputError

# PLINK 2's default for turning a dosage into a call, with room for single precision.
DOSAGE_MARGIN = 0.1 + 1e-6


def is_dosage(values: np.ndarray) -> np.ndarray:
    return (values >= -DOSAGE_MARGIN) & (values <= 2 + DOSAGE_MARGIN)


def as_dosages(values: np.ndarray) -> np.ndarray:
    """Within 0 and 2, which rounding may have overstepped, and NaN for the codes of a missing call."""
    return np.where(is_dosage(values), np.clip(values, 0, 2), np.nan)


def zero_can_be_heterozygous(low: np.ndarray, middle: np.ndarray, high: np.ndarray) -> bool:
    """Whether -1/0/1 is credible, from each marker's counts of them. If nearly all are 0, -1 is missing."""
    called = np.maximum(low + middle + high, 1)
    if called.sum() < 100 or middle.sum() > 0.75 * called.sum():
        return bool(called.sum() < 100)
    by_chance = ((2 * low + middle) * (2 * high + middle) / (2 * called)).sum()
    if low.sum() < 0.1 * called.sum() and middle.sum() > 1.05 * by_chance + 1.5 * np.sqrt(called.sum()):
        raise InputError(
            "The genotypes are -1, 0 and 1, with -1 too rare for a homozygote. If it marks a missing call, "
            'as in a backcross, give `missing=-1`; otherwise give `genotype_coding="-1/0/1"`.'
        )
    return True
