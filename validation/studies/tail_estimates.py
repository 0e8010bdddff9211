"""Whether `tail_p_value` can be believed."""

from typing import Any

from validation.measures.tail_estimates import HIGHEST, LOWEST, real_over_estimated
from validation.rows import Estimate, Outcome, Row
from validation.trials import Suite

POOL, EXPECTED = 200_000, 20
_SMALLEST_POOL = 3_000
_SCENARIOS: dict[str, dict[str, Any]] = {
    "normal, 250 x 12": {"n_samples": 250, "n_markers": 12},
    "skewed, with a covariate, 150 x 16": {
        "n_samples": 150,
        "n_markers": 16,
        "distribution": "skewed",
        "covariate_effects": 0.5,
    },
    "25% cases, 400 x 8": {"n_samples": 400, "n_markers": 8, "distribution": "binary", "baseline": 0.25},
    "overdispersed count, 200 x 10": {"n_samples": 200, "n_markers": 10, "distribution": "negbin"},
}
_TESTS = {
    "Forward U": ("forward_u", False),
    "GMDR": ("gmdr", False),
    "scan": ("scan", False),
    "Forward U, replication": ("forward_u", True),
    "GMDR, replication": ("gmdr", True),
}


def against_permutations(suite: Suite) -> Outcome:
    """One null study of each kind is permuted 200,000 times, and that pool is cut into 200 sets of 999. Each
    set's fitted tail says which statistics have a p-value of 0.0001, and the pool gives their real one. The
    median of real over estimated must lie from 1/3 to 2. The notes give the spread between the sets, which is
    that of one user's estimate. The error is that of the pool's own count, of about 20. GMDR searches orders
    1 and 2. The usual shapes of the tails were chosen on other simulated studies.
    """
    pool, rows, shares = max(_SMALLEST_POOL, round(POOL * suite.fraction)), [], []
    for name, simulation in suite.scenarios(_SCENARIOS.items()):
        for label, (method, replicated) in _TESTS.items():
            options = {"method": method, "replicated": replicated, "pool": pool, "level": EXPECTED / pool}
            found = suite.run(real_over_estimated, {"model": "null"} | simulation, 1, **options).iloc[0]
            note = (
                f"80% of sets from {found['low']:.2f} to {found['high']:.2f}; {found['within']:.0%} within "
                f"the limits, {found['above']:.0%} above"
            )
            estimate = Estimate(found["median"], (found["median"] / EXPECTED) ** 0.5)
            rows.append(Row(name, label, "real / estimated", estimate, low=LOWEST, high=HIGHEST, note=note))
            shares.append(found["within"])
    spread = f"by row from {min(shares):.0%} to {max(shares):.0%}"
    return Outcome(
        rows, [f"{sum(shares) / len(shares):.0%} of single estimates lie within the limits, {spread}."]
    )
