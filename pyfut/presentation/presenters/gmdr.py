"""GMDR in words, tables and plots."""

from dataclasses import replace
from typing import ClassVar

import pandas as pd

from pyfut.errors import OptionError, counted, listing
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.methods.gmdr.result import GMDRFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data, pair_data
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter
from pyfut.presentation.presenters.effects import risk_figure
from pyfut.presentation.sentences import LOU, restriction_sentences
from pyfut.presentation.within_families import ON_TRAINING
from pyfut.presentation.wording import joined, p_text


def gmdr_cells(result: GMDRFindings, order: int | None = None) -> PlotData:
    models = {model.order: model for model in result.models}
    if (model := models.get(result.best_order if order is None else order)) is None:
        raise OptionError(f"`order` must be one that this result searched: {listing(models)}.")
    return data.cells(replace(result, factor_details=model.factor_details, groups=model.cells))


def gmdr_cv(result: GMDRFindings) -> PlotData:
    points = [("Test folds", model.order, model.test_accuracy) for model in result.models]
    points += [("Training", model.order, model.train_accuracy) for model in result.models]
    points.append(("Chosen", result.best_order, result.test_accuracy))
    rows = pd.DataFrame(points, columns=["series", "x", "y"])
    return PlotData("cv", rows, "Order", "Balanced accuracy", reference=0.5)


class GMDRPresenter(AnalysisPresenter[GMDRFindings]):
    title, options = "GMDR", GMDROptions
    plots: ClassVar = {
        "cells": gmdr_cells,
        "groups": data.groups,
        "interaction": data.interaction,
        "information": pair_data.information,
        "cv": gmdr_cv,
        "survival": data.survival,
        "null": data.null,
    }
    fixed_statistic = f"the balanced accuracy of the cells' discovery labels ({LOU})"

    def tables(self) -> list[Exhibit]:
        result = self.result
        models = [
            {
                "Order": str(model.order),
                "Factors": ", ".join(model.factors),
                "Training": f"{model.train_accuracy:.3f}",
                "Test": f"{model.test_accuracy:.3f}",
                "Consistency": f"{model.consistency}/{result.n_folds}",
                "p": p_text(model.p_value),
            }
            for model in result.models
        ]
        ranked = [
            {
                "Order": str(model.order),
                "Rank": str(model.rank),
                "Factors": ", ".join(model.factors),
                "Accuracy": f"{model.accuracy:.3f}",
                "Consistency": f"{model.consistency}/{result.n_folds}",
            }
            for order in result.models
            for model in order.top
        ]
        note = "Balanced accuracies, averaged over the folds."
        note += " Consistency counts the folds that the model won."
        return [
            Exhibit("Best model of each order", models, note),
            Exhibit("Best combinations", ranked, "Balanced accuracy on the whole data.", 0, n_found=0),
            group_table(result),
        ]

    def figures(self) -> list[tuple[str, str]]:
        return [
            variance_explained(self.result),
            ("Test accuracy", f"{self.result.test_accuracy:.3f} at order {self.result.best_order}"),
            *risk_figure(self.result.high_risk),
            ("Combinations tried", f"{self.result.n_combinations:,}"),
        ]

    def search_sentences(self) -> list[str]:
        result, orders = self.result, joined([str(model.order) for model in self.result.models])
        return [
            f"We applied generalized multifactor dimensionality reduction (GMDR; {LOU}) to "
            f"{counted(result.n_combinations, 'combination')} of order {orders}, and chose the order with "
            f"the highest balanced test accuracy in {result.n_folds}-fold cross-validation.",
            *([ON_TRAINING] if result.transmission and result.permutations else []),
            *restriction_sentences(result.provenance["options"]),
        ]
