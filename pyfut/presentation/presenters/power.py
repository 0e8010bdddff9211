"""Power estimates as a table and a plot."""

from dataclasses import replace
from typing import ClassVar

import pandas as pd

from pyfut.errors import counted
from pyfut.presentation.plots.data import PlotData
from pyfut.presentation.presenters.base import Presenter
from pyfut.presentation.presenters.forward_u import ForwardUPresenter
from pyfut.presentation.presenters.gmdr import GMDRPresenter
from pyfut.presentation.presenters.scan import ScanPresenter
from pyfut.simulation.result import PowerEstimate, PowerFindings

_TITLES = {
    "scan": ScanPresenter.title,
    "forward_u": ForwardUPresenter.title,
    "gmdr": GMDRPresenter.title,
    "single_snp": "Single SNP",
}
_LEVELS = {
    "search": "The level is for the search of all the simulated markers.",
    "test": "The level is for each test of the causal factors, whatever else is searched. Power is that of\n"
    "finding any of them.",
}
_INFERENCES = {
    "pooled": "Pooled: judged against the permutations of all the replicates together.",
    "extrapolated": "Extrapolated: the level lies beyond the permutations, on a curve fitted to their tail.\n"
    "The interval allows for that level to be 30 times off, or more with few permutations.",
}


def power(result: PowerFindings) -> PlotData:
    curves = []
    for method, table in result.to_frame().groupby("method", sort=False):
        name = _TITLES[str(method)]
        for column, series in (("power", name), ("interaction_power", f"{name}, interaction")):
            if table[column].notna().all():
                curve = table[["n_samples", column, f"{column}_low", f"{column}_high"]]
                curve = curve.set_axis(["x", "y", "low", "high"], axis="columns")
                curves.append(curve.assign(series=series, method=name, is_interaction=column != "power"))
    data = PlotData("power", pd.concat(curves, ignore_index=True), "Subjects", "Power (95% interval)")
    level = f"Level {result.alpha:g}" + (" per test" if result.alpha_for == "test" else "")
    return replace(data, limits=(0.0, 1.02), reference=result.alpha, reference_label=level, note=result.model)


class PowerPresenter(Presenter[PowerFindings]):
    title = "Power"
    plots: ClassVar = {"power": power}

    def summary(self) -> str:
        result = self.result
        table = pd.DataFrame(map(_cells, result.estimates))
        table = table.loc[:, (table != "").any()]
        inferences = {row.inference for row in result.estimates}
        size = counted(result.replicates, "replicate")
        if inferences <= {"permutation", None}:
            table = table.drop(columns="P-values", errors="ignore")
            size += f", {counted(result.permutations, 'permutation')}"
        lines = [
            f"Power at {result.alpha:g} under the simulated model {result.model} ({size})",
            "",
            *(line.rstrip() for line in table.to_string(index=False).splitlines()),
            "",
            "Brackets hold 95% Monte Carlo intervals.",
            _LEVELS[result.alpha_for],
            *(text for name, text in _INFERENCES.items() if name in inferences),
        ]
        if "Interaction power" in table and result.interaction != "pairs":
            lines.append(f"Interaction power is that of {result.interaction}.")
        if "Refused" in table:
            lines.append("Refused replicates could not be analysed, and count as not significant.")
        return "\n".join(lines)


def _cells(row: PowerEstimate) -> dict[str, str]:
    def share(value: float | None, *interval: float | None) -> str:
        if value is None:
            return ""
        return f"{value:.3f}" + (f" [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else "")

    return {
        "Method": row.method,
        "Subjects": f"{row.n_samples:,}",
        "Cases": f"{row.n_cases:,}" if row.n_cases else "",
        "Power": share(row.power, row.power_low, row.power_high),
        "Interaction power": share(
            row.interaction_power, row.interaction_power_low, row.interaction_power_high
        ),
        "Sensitivity": share(row.sensitivity),
        "Specificity": share(row.specificity),
        "Refused": f"{row.refused:,}" if row.refused else "",
        "P-values": row.inference or "",
    }
