"""Error rates within families."""

from validation.measures.transmission import DESIGNS, main_effects, no_association
from validation.rows import Outcome, Row, rejections
from validation.studies.calibration import LABELS
from validation.trials import Suite

REPLICATES, LEAST, MOST = 2_000, 0.025, 0.065
# The quick form runs a tenth of these.
_QUICK = 100


def trios(suite: Suite) -> Outcome:
    """2,000 studies of 400 trios from two populations, which differ in risk and in allele frequency (0.25 and
    0.5), with 10% of calls missing and two markers in linkage disequilibrium. For the interaction test there
    are 600, and each copy at either of two loci adds 0.6 to the log risk, the log odds or the trait. Every
    test must reject between 0.025 and 0.065.
    """
    return _error_rates(suite, ["trios"])


def other_families(suite: Suite) -> Outcome:
    """As `null-trios`, for siblings with and without their parents, and for quantitative traits."""
    return _error_rates(suite, [design for design in DESIGNS if design != "trios"])


def _error_rates(suite: Suite, designs: list[str]) -> Outcome:
    rows = []
    for design in suite.scenarios(designs):
        for measure in (no_association, main_effects):
            found = suite.run(measure, {}, _QUICK if suite.quick else REPLICATES, design=design).drop(
                columns="seconds"
            )
            rows += [
                Row(design, LABELS[str(test)], "type I error", rejections(p_values), low=LEAST, high=MOST)
                for test, p_values in found.items()
            ]
    return Outcome(rows)
