"""A Forward U-Test in words, tables and plots."""

from typing import ClassVar

import pandas as pd

from pyfut.errors import counted
from pyfut.methods.forward_u.options import ForwardUOptions
from pyfut.methods.forward_u.result import ForwardUFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter
from pyfut.presentation.sentences import LI
from pyfut.presentation.wording import first_few, number


def forward_cv(result: ForwardUFindings) -> PlotData:
    points = [("Test folds", step, u) for step, u in enumerate(result.cv_curve, 1)]
    points.append(("Chosen", len(result.steps), result.cv_u))
    return PlotData("cv", pd.DataFrame(points, columns=["series", "x", "y"]), "Steps", "Cross-validated U")


class ForwardUPresenter(AnalysisPresenter[ForwardUFindings]):
    title, article, options = "Forward U-Test", "The ", ForwardUOptions
    plots: ClassVar = {
        "groups": data.groups,
        "interaction": data.interaction,
        "cv": forward_cv,
        "survival": data.survival,
        "null": data.null,
    }
    fixed_statistic = f"U, with the groups in their discovery order ({LI})"

    def tables(self) -> list[Exhibit]:
        result = self.result
        rows = [
            {
                "Step": str(at),
                "Split": step.label,
                "U": number(step.u),
                "Folds": f"{step.folds}/{result.n_folds}",
            }
            for at, step in enumerate(result.steps, 1)
        ]
        return [Exhibit("Splits", rows), group_table(result)]

    def figures(self) -> list[tuple[str, str]]:
        result = self.result
        curve = [number(value) for value in result.cv_curve]
        curve[len(result.steps) - 1] += " (chosen)"
        stop = counted(len(result.steps), "step")
        if result.reached_max_steps:
            stop = f"at the cap of {stop}; more steps might fit better"
        else:
            stop = f"after {stop}, when the cross-validated U failed to rise"
        counts = [f"{name} {count}/{result.n_folds}" for name, count in result.fold_counts.items()]
        return [
            variance_explained(result),
            ("Cross-validated U", f"by step: {'; '.join(curve)}"),
            ("Search stopped", stop),
            ("Folds that chose", ", ".join(first_few(counts))),
        ]

    def search_sentences(self) -> list[str]:
        options = self.result.provenance["options"]
        repeats = options["repeats"]
        return [
            f"We searched for jointly associated factors with the Forward U-Test ({LI}), and chose the "
            f"number of steps, at most {options['max_steps']}, by {self.result.n_folds // repeats}-fold "
            f"cross-validation{f', repeated {repeats} times' if repeats > 1 else ''}."
        ]
