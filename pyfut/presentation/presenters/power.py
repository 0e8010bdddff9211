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
    level = f"Level {result.alpha:g}"
    return replace(data, limits=(0.0, 1.02), reference=result.alpha, reference_label=level, note=result.model)


class PowerPresenter(Presenter[PowerFindings]):
    title = "Power"
    plots: ClassVar = {"power": power}

    def summary(self) -> str:
        result = self.result
        table = pd.DataFrame(map(_cells, result.estimates))
        table = table.loc[:, (table != "").any()]
        lines = [
            f"Power at {result.alpha:g} under the simulated model {result.model} "
            f"({counted(result.replicates, 'replicate')}, {counted(result.permutations, 'permutation')})",
            "",
            *(line.rstrip() for line in table.to_string(index=False).splitlines()),
            "",
            "Brackets hold 95% Monte Carlo intervals.",
        ]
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
        "Power": share(row.power, row.power_low, row.power_high),
        "Interaction power": share(
            row.interaction_power, row.interaction_power_low, row.interaction_power_high
        ),
        "Sensitivity": share(row.sensitivity),
        "Specificity": share(row.specificity),
        "Refused": f"{row.refused:,}" if row.refused else "",
    }
