"""Lou et al. (2007): Tables 1 and 2."""

from math import inf, nan, sqrt

import pandas as pd

from pyfut.simulation.models import MODELS
from validation.measures.papers import lou_table
from validation.rows import Estimate, Outcome, Row, gaps, mean
from validation.trials import HERE, Suite

REPLICATES = 200
LABELS = {"yes": "GMDR with the covariate", "no": "GMDR without it"}
MISPRINT = ("digenic_diagonal", "yes", 9)


def tables_1_2(suite: Suite) -> Outcome:
    """200 replicates of 1,000 subjects and 10 SNPs, at orders 1 to 9, with scores from R. The models named
    `_binary` are those of Table 1. With the covariate, accuracy must lie within 0.01 of the print at the true
    order and 0.05 elsewhere, and consistency within 1.2; one row, which repeats the row above it in the
    print, is exempt. The printed "SEM" is set beside our standard deviation over replicates.
    """
    printed = pd.read_csv(HERE / "printed" / "lou2007_tables.csv")
    names = printed["model"].where(printed["table"] == 2, printed["model"] + "_binary")
    rows = []
    for model in suite.scenarios(names.unique()):
        found = suite.run(lou_table, {"model": model}, REPLICATES)
        for _, figures in printed[names == model].iterrows():
            rows += _rows(model, figures, found)
    return Outcome(
        rows, [gaps(rows, label, name) for label in LABELS.values() for name in ("accuracy", "consistency")]
    )


def _rows(model: str, figures: pd.Series, found: pd.DataFrame) -> list[Row]:
    adjusted, order = figures["covariate_adjusted"], figures["order"]
    is_misprint = (model, adjusted, order) == MISPRINT
    margins = {"accuracy": 0.01 if order == MODELS[model].pattern.ndim else 0.05, "consistency": 1.2}
    where, note = (f"{model}, order {order}", LABELS[adjusted]), "misprint" if is_misprint else ""
    rows = []
    for quantity, margin in margins.items():
        values, printed, spread = (
            found[f"{adjusted} {order} {quantity}"],
            figures[quantity],
            figures[f"{quantity}_sd"],
        )
        allowed = margin if adjusted == "yes" and not is_misprint else inf
        error = nan if is_misprint else spread / sqrt(REPLICATES)
        rows += [
            Row(*where, quantity, mean(values), printed, error, printed - allowed, printed + allowed, note),
            Row(*where, f"SD of {quantity}", Estimate(values.std()), spread, note=note),
        ]
    return rows
