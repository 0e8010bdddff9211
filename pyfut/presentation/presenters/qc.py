"""Quality control in words, tables and plots. None of them names a subject."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from pyfut.errors import counted
from pyfut.methods.qc.mendel import FEWEST_FLAGGED, MOST_ERRORS
from pyfut.methods.qc.options import QCOptions
from pyfut.methods.qc.result import MarkerQuality, QCFindings, SubjectQuality
from pyfut.presentation.display import Exhibit
from pyfut.presentation.plots.data import NothingToPlot, PlotData
from pyfut.presentation.presenters.base import SummaryPresenter
from pyfut.presentation.wording import first_few, joined, number, p_text

_BINS, _MOST_ROWS, _ALL_IN_SUMMARY = 40, 1_000, 20
_MATINGS = {
    "outbred": "outbred",
    "inbred": "inbred or haploid",
    "intercross": "an intercross",
    "backcross": "a backcross",
}


def _known(values: Iterable[float | None]) -> np.ndarray:
    return np.array([value for value in values if value is not None])


def _histogram(values: np.ndarray, name: str, unit: str, line: float | None = None) -> PlotData:
    """The `line` is a threshold; without one it marks the median."""
    if not len(values):
        raise NothingToPlot(f"No {unit} has a value for this plot.")
    label = "Median" if line is None else "Threshold"
    line = float(np.median(values)) if line is None else line
    counts, edges = np.histogram(values, _BINS, (min(values.min(), line), max(values.max(), line)))
    rows = pd.DataFrame(
        {"low": edges[:-1], "high": edges[1:], "count": counts, "series": counted(len(values), unit)}
    )
    return PlotData("null", rows, name, f"{unit.capitalize()}s", reference=line, reference_label=label)


def call_rates(result: QCFindings) -> PlotData:
    least = result.provenance["options"]["min_call_rate"]
    return _histogram(_known(row.call_rate for row in result.markers), "Call rate", "marker", least)


def frequencies(result: QCFindings) -> PlotData:
    return _histogram(_known(row.maf for row in result.markers), "Minor allele frequency", "marker")


def equilibrium(result: QCFindings) -> PlotData:
    """A few far values would squeeze all the others into one bar."""
    threshold = -np.log10(max(result.provenance["options"]["min_p_value"], 1e-300))
    values = np.minimum(-np.log10(_known(row.hwe_p_value for row in result.markers)), 2 * threshold)
    name = "Hardy-Weinberg -log10 p"
    if (values == 2 * threshold).any():
        name += f", up to {2 * threshold:.3g}"
    return _histogram(values, name, "marker", float(threshold))


def subject_call_rates(result: QCFindings) -> PlotData:
    least = result.provenance["options"]["min_call_rate"]
    return _histogram(_known(row.call_rate for row in result.subjects), "Call rate", "subject", least)


def heterozygosity(result: QCFindings) -> PlotData:
    return _histogram(_known(row.heterozygosity for row in result.subjects), "Heterozygosity", "subject")


def _verdict(rows: Sequence[MarkerQuality | SubjectQuality], unit: str, remedy: str) -> tuple[str, str]:
    failed = [row.flags for row in rows if row.flags]
    if not failed:
        return "All pass.", f"None of {counted(len(rows), unit)} is flagged."
    reasons = Counter(reason for flags in failed for reason in flags.split(", "))
    counts = joined([f"{reason} ({count:,})" for reason, count in reasons.most_common()])
    return f"{len(failed):,} of {len(rows):,} flagged.", f"For {counts}. {remedy}"


class QCPresenter(SummaryPresenter[QCFindings]):
    title, options, inputs = "Quality control", QCOptions, ()
    plots: ClassVar = {
        "call_rate": call_rates,
        "maf": frequencies,
        "hwe": equilibrium,
        "subject_call_rate": subject_call_rates,
        "heterozygosity": heterozygosity,
    }

    def heading(self) -> str:
        return self.title

    def setting(self) -> str:
        result = self.result
        parts = [
            counted(result.n_samples, "subject"),
            counted(result.n_markers, "marker"),
            _MATINGS[result.mating],
        ]
        if result.tested_in:
            parts.append(f"Hardy-Weinberg equilibrium tested in {result.n_tested:,} {result.tested_in}")
        return "; ".join(parts)

    def finding(self) -> list[tuple[str, str, str]]:
        result = self.result
        return [
            ("Markers?", *_verdict(result.markers, "marker", "The table of markers has them all.")),
            ("Subjects?", *_verdict(result.subjects, "subject", "The table of subjects names them.")),
            ("Relatives?", *self._relatives()),
        ]

    def _relatives(self) -> tuple[str, str]:
        result, least = self.result, self.result.least_kinship
        if result.relations is None:
            is_skipped = result.provenance["options"].get("skip_relatives")
            return "Not tested.", "As was asked." if is_skipped else "The markers cannot tell."
        reach = (
            "Only duplicates could be told."
            if least is None
            else f"Pairs count from a kinship of {least:.3f}."
        )
        if not result.relations:
            return "None found.", reach
        counts = joined([f"{relation} ({count:,})" for relation, count in result.relations.items()])
        total = sum(result.relations.values())
        listed = "them" if total == len(result.relatives) else f"the closest {len(result.relatives):,}"
        return (
            f"{counted(total, 'pair')}.",
            f"{counts.capitalize()}. {reach} The table of relatives names {listed}.",
        )

    def all_tables(self) -> list[Exhibit]:
        markers = self.result.markers
        failed = sorted(
            (row for row in markers if row.flags), key=lambda row: (row.hwe_p_value or 1, row.call_rate)
        )
        note = "Genotypes are those tested for equilibrium, with the minor homozygote last."
        note = note if self.result.tested_in else ""
        tables = [Exhibit("Flagged markers", list(map(self._row, failed)), note, 10)]
        if len(markers) <= _MOST_ROWS:
            most = _ALL_IN_SUMMARY if len(markers) <= _ALL_IN_SUMMARY else 0
            tables.append(Exhibit("Markers", list(map(self._row, markers)), note, most))
        return [table for table in tables if table.rows]

    def _row(self, row: MarkerQuality) -> dict[str, str]:
        genotypes = f"{row.n_major:,}/{row.n_heterozygous:,}/{row.n_minor:,}"
        return {
            "Marker": row.marker,
            "Alleles": "/".join(filter(None, (row.major, row.minor))),
            "Call rate": f"{row.call_rate:.1%}",
            "MAF": "" if row.maf is None else f"{row.maf:.3f}",
            "Genotypes": "" if row.hwe_p_value is None else genotypes,
            "HWE p": p_text(row.hwe_p_value),
            "Missing p": p_text(row.missing_p_value) if row.call_rate < 1 else "",
            "Mendelian errors": "" if row.mendelian_errors is None else f"{row.mendelian_errors:,}",
            "Flags": row.flags,
        }

    def all_figures(self) -> list[tuple[str, str]]:
        markers, subjects, rows = self.result.markers, self.result.subjects, []
        columns = {
            "Call rate by marker": _known(row.call_rate for row in markers),
            "Call rate by subject": _known(row.call_rate for row in subjects),
            "Minor allele frequency": _known(row.maf for row in markers),
            "Heterozygosity": _known(row.heterozygosity for row in subjects),
        }
        for name, values in columns.items():
            if len(values):
                rows.append(
                    (name, f"median {np.median(values):.3f}, from {values.min():.3f} to {values.max():.3f}")
                )
        if self.result.n_trios:
            n_errors = sum(row.mendelian_errors or 0 for row in markers)
            rows.append(("Mendelian errors", f"{n_errors:,} in {counted(self.result.n_trios, 'trio')}"))
        least = self.result.provenance["options"]["min_p_value"]
        tested = [row for row in markers if row.segregation_p_value is not None]
        if tested:
            distorted = [row.marker for row in tested if (row.segregation_p_value or 0) < least]
            rows.append(
                ("Distorted segregation", joined(first_few(distorted)) or f"none at p < {number(least, 1)}")
            )
        return rows

    def notes(self) -> list[str]:
        return self.result.notes

    def paragraph(self) -> str:
        result, options = self.result, self.result.provenance["options"]
        below = f"p < {options['min_p_value']:g}"
        checks = [f"a call rate under {100 * options['min_call_rate']:g}%"]
        if result.tested_in:
            checks.append(
                f"departure from Hardy-Weinberg equilibrium in the {result.tested_in} (exact {below})"
            )
        if any(row.missing_p_value is not None for row in result.markers):
            checks.append(f"a call rate that differed between cases and controls (Fisher's exact {below})")
        sentences = [
            f"We checked {counted(result.n_markers, 'marker')} in {counted(result.n_samples, 'subject')}.",
            f"Markers were flagged for {', or '.join(checks)}: {len(result.failed_markers):,} in all.",
            "Subjects were flagged for the same call rate and, where the markers could tell, for "
            "heterozygosity four standard deviations from the mean, a sex at odds with X, or being a "
            f"duplicate: {len(result.failed_subjects):,} in all.",
        ]
        if result.n_trios:
            sentences.append(
                f"These include markers, and the children of {counted(result.n_trios, 'trio')}, with "
                f"{FEWEST_FLAGGED} or more Mendelian errors in over {MOST_ERRORS:.0%} of those compared."
            )
        if result.least_kinship is not None:
            sentences.append(
                f"Relatives were pairs with a KING kinship of {result.least_kinship:.3f} or more."
            )
        return " ".join([*sentences, f"The analysis used pyfut {result.provenance['pyfut']}."])
