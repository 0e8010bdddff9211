"""Error rates within families."""

from validation.measures.transmission import DESIGNS, main_effects, no_association
from validation.rows import Outcome, Row, rejections
from validation.studies.calibration import LABELS
from validation.trials import Suite

REPLICATES, LEAST, MOST = 2_000, 0.025, 0.065


def error_rates(suite: Suite) -> Outcome:
    """400 families from two populations, which differ in risk and in allele frequency (0.25 and 0.5), with
    10% of calls missing and two markers in linkage disequilibrium. For the interaction test there are 600,
    and each copy at either of two loci adds 0.6 to the log risk, the log odds or the trait. Every test must
    reject between 0.025 and 0.065.
    """
    rows = []
    for design in suite.scenarios(DESIGNS):
        for measure in (no_association, main_effects):
            found = suite.run(measure, {}, REPLICATES, design=design).drop(columns="seconds")
            rows += [
                Row(design, LABELS[str(test)], "type I error", rejections(p_values), low=LEAST, high=MOST)
                for test, p_values in found.items()
            ]
    return Outcome(rows)
