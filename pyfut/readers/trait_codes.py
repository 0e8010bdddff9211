"""Values of a trait that may be codes for a missing one, which only the user can know."""

import numpy as np

from pyfut.errors import InputError, counted

_HIGH_CODES = (
    77,
    88,
    97,
    98,
    99,
    99.9,
    99.99,
    777,
    888,
    997,
    998,
    999,
    999.9,
    999.99,
    8888,
    9998,
    9999,
    99999,
    999999,
)
_MOST_NEGATIVE_CODES, _NEGATIVE_SHARE = 3, 0.2
_HIGHEST_RATING = 5


def refuse_doubtful_codes(name: str, values: np.ndarray, family: str | None, is_plinks: bool) -> None:
    """`is_plinks` says that the trait comes from one of PLINK's phenotype files."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(levels) < 3 or family == "score":
        return
    is_whole, may_be_status = not (levels % 1).any(), family in (None, "binomial")
    is_code = (levels < 0) | np.isin(levels, (7, 8, 9, *_HIGH_CODES))
    rest = levels[~is_code].tolist()
    if may_be_status and is_plinks and levels.tolist() == [0, 1, 2]:
        is_code, what = levels == 0, "is 1 or 2, as PLINK writes a status"
    elif may_be_status and is_whole and rest in ([0, 1], [1, 2]) and is_code.sum() <= 2:
        what = f"is {rest[0]:g} or {rest[1]:g}"
    elif is_whole and _are_few(counts, is_code := levels < 0):
        what = "is a count"
    elif (is_code := _far_codes(levels, counts)).any():
        what = f"is at most {levels[~is_code].max():g}"
    else:
        return
    codes = [f"{code:g}" for code in levels[is_code]]
    given = codes[0] if len(codes) == 1 else f"[{', '.join(codes)}]"
    raise InputError(
        f"The trait {name!r} {what}, but for {counted(int(counts[is_code].sum()), 'value')} of "
        f"{' or '.join(codes)}. If that means missing, give `missing={given}`. If it is a measurement, give "
        '`missing="NA"`, which takes every number as it is.'
    )


def _are_few(counts: np.ndarray, is_negative: np.ndarray) -> bool:
    few = 0 < is_negative.sum() <= min(_MOST_NEGATIVE_CODES, (~is_negative).sum() / 2)
    return bool(few and counts[is_negative].sum() <= _NEGATIVE_SHARE * counts.sum())


def _far_codes(levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The usual codes that lie over twice the others' range above them, and repeated 9s beside ratings."""
    is_code = np.isin(levels, _HIGH_CODES) | ((levels == 9) & (counts >= 3))
    if is_code.sum() > len(levels) - 2:
        return np.zeros(len(levels), bool)
    rest = levels[~is_code]
    is_rating = rest.max() <= _HIGHEST_RATING and not (rest % 1).any()
    return is_code & (is_rating | (levels - rest.max() > 2 * np.ptp(rest)))
