"""A stepwise regression in words, tables and plots."""

from typing import ClassVar

import pandas as pd

from pyfut.methods.stepwise.options import StepwiseOptions
from pyfut.methods.stepwise.result import StepwiseFindings
from pyfut.presentation.display import Exhibit, group_table, variance_explained
from pyfut.presentation.plots import data
from pyfut.presentation.plots.data import NothingToPlot, PlotData
from pyfut.presentation.presenters.base import AnalysisPresenter, Answer
from pyfut.presentation.wording import number
from pyfut.results.groups import Z_95


def aic(result: StepwiseFindings) -> PlotData:
    labels = ["No term", *(f"+\N{NO-BREAK SPACE}{term}" for term in result.terms)]
    return PlotData("terms", pd.DataFrame({"label": labels, "value": result.aic_path}), "AIC")


def coefficients(result: StepwiseFindings) -> PlotData:
    if not result.coefficients:
        raise NothingToPlot("The model is empty, so it has no coefficients to plot.")
    terms = pd.DataFrame(result.coefficients)
    value, reach = terms["estimate"].astype(float), Z_95 * terms["standard_error"].astype(float)
    rows = pd.DataFrame({"label": terms["term"], "value": value, "low": value - reach, "high": value + reach})
    return PlotData("terms", rows, f"Coefficient for {result.trait}", reference=0.0)


class StepwisePresenter(AnalysisPresenter[StepwiseFindings]):
    title, options = "Stepwise regression", StepwiseOptions
    plots: ClassVar = {
        "aic": aic,
        "coefficients": coefficients,
        "groups": data.groups,
        "interaction": data.interaction,
        "survival": data.survival,
        "null": data.null,
    }

    def association(self) -> Answer:
        if not self.result.factors:
            return "No evidence.", "No term lowered the AIC, so the model is empty."
        return super().association()

    def interaction(self) -> Answer:
        return "Not tested.", "A product term that lowers the AIC is no test of interaction; a scan is."

    def tables(self) -> list[Exhibit]:
        result = self.result
        terms = [
            {"Step": str(at), "Term": term, "AIC": f"{result.aic_path[at]:,.1f}"}
            for at, term in enumerate(result.terms, 1)
        ]
        coefficients = [
            {"Term": row.term, "Estimate": number(row.estimate), "Standard error": number(row.standard_error)}
            for row in result.coefficients
        ]
        note = "The standard errors take no account of the selection."
        return [
            Exhibit("Terms in order of entry", terms),
            Exhibit("Coefficients", coefficients, note),
            group_table(result),
        ]

    def figures(self) -> list[tuple[str, str]]:
        fall = f"{self.result.aic:,.1f}, from {self.result.aic_path[0]:,.1f} without any term"
        return [variance_explained(self.result), ("AIC", fall)]

    def null_sentence(self, regression: str) -> str:
        return f"We began with {regression}."

    def search_sentences(self) -> list[str]:
        options = self.result.provenance["options"]
        products = ", and products of those that had entered," if options["interactions"] else ""
        return [f"Factors in {options['coding']} coding{products} were added in R while the AIC fell."]
