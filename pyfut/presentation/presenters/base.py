"""What every presenter gives the summary, the report and the plots."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from pyfut.errors import counted
from pyfut.options.declaration import Options
from pyfut.presentation.display import Exhibit, factor_table
from pyfut.presentation.plots.data import Offered
from pyfut.presentation.sentences import (
    exclusion_sentences,
    note_with,
    random_terms,
    relatedness_sentences,
    score_sentences,
    significance_sentences,
    study_size,
    tail_text,
)
from pyfut.presentation.wording import first_few, is_significant, joined, p_text
from pyfut.results.base import Analysis, Stored
from pyfut.scoring.families.catalogue import family_named

Shown = TypeVar("Shown", bound=Stored)
ShownAnalysis = TypeVar("ShownAnalysis", bound=Analysis)
Answer = tuple[str, str]
"""A few words, and the grounds for them."""

_HIGH_INFLATION = 1.1


class Presenter(Generic[Shown]):
    """`plots` gives each kind's data, the default first."""

    title: ClassVar[str]
    plots: ClassVar[Offered]

    def __init__(self, result: Shown) -> None:
        self.result = result


class SummaryPresenter(Presenter[Shown], ABC):
    """What a printed summary, a notebook and the head of a report are made of."""

    @abstractmethod
    def heading(self) -> str: ...

    @abstractmethod
    def setting(self) -> str:
        """Who and what was analysed."""

    @abstractmethod
    def finding(self) -> list[tuple[str, str, str]]:
        """Each question, with its answer and the grounds."""

    @abstractmethod
    def all_tables(self) -> list[Exhibit]: ...

    @abstractmethod
    def all_figures(self) -> list[tuple[str, str]]: ...

    @abstractmethod
    def notes(self) -> list[str]: ...


class AnalysisPresenter(SummaryPresenter[ShownAnalysis]):
    """Its command is rebuilt from the method's `options`, and the `inputs` that come before the data."""

    options: ClassVar[type[Options]]
    inputs: ClassVar[tuple[str, ...]] = ()
    article = ""
    question = "Associated?"
    fixed_statistic = "the covariance of the scores with the model's predictions"
    without_permutations = "analytic, adjusted for the search"

    @abstractmethod
    def tables(self) -> list[Exhibit]:
        """Some may be empty."""

    @abstractmethod
    def figures(self) -> list[tuple[str, str]]:
        """The single numbers that describe the model, each with its name."""

    @abstractmethod
    def search_sentences(self) -> list[str]:
        """The method's own part of the methods paragraph."""

    def heading(self) -> str:
        return f"{self.title} of {self.result.trait}"

    def setting(self) -> str:
        result = self.result
        parts = [study_size(result), counted(result.n_markers, "marker")]
        if result.environment:
            parts.append(f"environment {joined(result.environment)}")
        if family_named(result.family).regression is None:
            parts.append("ready-made scores")
        else:
            coding = (f" ({name}: {result[name]})" for name in ("case", "event") if result[name])
            parts.append(f"{result.family} trait{''.join(coding)}")
        if result.covariates:
            parts.append(f"{'' if result.is_adjusted else 'not '}adjusted for {joined(result.covariates)}")
        if modelled := random_terms(result):
            parts.append(f"mixed model of {joined(modelled)}")
        if result.relatedness in ("unknown", "ignored"):
            parts.append("assumes unrelated subjects" + (" otherwise" if modelled else ""))
        return "; ".join(parts)

    def finding(self) -> list[tuple[str, str, str]]:
        association, interaction = self.association(), self.interaction()
        if cause := note_with(self.result, "withheld"):
            association = "Withheld.", cause
            interaction = (
                ("Withheld.", "For the same cause.") if self.result.relatedness == "withheld" else interaction
            )
        return [(self.question, *association), ("Interacting?", *interaction)]

    def association(self) -> Answer:
        result, names = self.result, joined(first_few(self.result.factors))
        if result.p_value is None:
            advice = "A search finds some model even in noise; ask for permutations to get a p-value."
            return "Not tested.", f"The model holds {names}. {advice}"
        how = (
            counted(result.permutations, "permutation") if result.permutations else self.without_permutations
        )
        if result.permutations and round(result.p_value * (result.permutations + 1)) == 1:
            how = f"the smallest that {how} can give"
        if estimate := tail_text(result):
            how += f"; their fitted tail gives an estimate {estimate}"
        grounds = self.grounds(names, f"p = {p_text(result.p_value)}, {how}")
        return "Yes." if is_significant(result.p_value) else "No evidence.", grounds

    def grounds(self, names: str, evidence: str) -> str:
        """The p-value is the whole search's, and no factor's. Only confirmed ones are credited."""
        result, confirmed = self.result, self.result.confirmed_factors
        if not is_significant(result.p_value):
            return f"The best model, of {names}, is within the reach of chance ({evidence})."
        found = f"The search finds association with {result.trait} ({evidence})."
        if confirmed is None:
            return f"{found} Its model holds {names}."
        others = [name for name in result.factors if name not in confirmed]
        if not confirmed:
            return f"{found} It confirms no single factor of its model, which holds {names}."
        found += (
            f" Confirmed{', each given the others' if len(confirmed) > 1 else ''}: "
            f"{joined(first_few(confirmed))}."
        )
        if set(confirmed) <= set(result.environment):
            found += " That is the environment's own effect, and no marker is confirmed."
        elif others:
            found += f" Not confirmed: {joined(first_few(others))}."
        return found

    def interaction(self) -> Answer:
        caveat = "tests joint association only, which main effects alone can give"
        return (
            "Not tested.",
            f"{self.article}{self.title} {caveat}. A scan or a replication tests interaction.",
        )

    def all_tables(self) -> list[Exhibit]:
        return [table for table in (*self.tables(), factor_table(self.result.factor_details)) if table.rows]

    def all_figures(self) -> list[tuple[str, str]]:
        rows, inflation = self.figures(), self.result.inflation
        shares = {name: share for name, share in self.result.random_effects.items() if name != "kinship"}
        if self.result.heritability is not None:
            rows.append(("Heritability", f"{self.result.heritability:.2f}"))
        if shares:
            rows.append(
                ("Shared variance", ", ".join(f"{name} {share:.2f}" for name, share in shares.items()))
            )
        if inflation is not None:
            rows.append(("Inflation factor", f"{inflation:.2f}{self.inflation_remark(inflation)}"))
        return rows + [
            ("Identical markers", f"{factor.name} stands for {joined(first_few(factor.identical))} too")
            for factor in self.result.factor_details[:8]
            if factor.identical
        ]

    def notes(self) -> list[str]:
        return self.result.notes

    def inflation_remark(self, inflation: float) -> str:
        remark = "; relatives or ancestry can raise it and make p-values too small, as can many true loci"
        if self.result.relatedness in ("kinship", "unrelated"):
            remark = "; relatedness was allowed for, so this points to many true loci"
        return remark if inflation >= _HIGH_INFLATION else ""

    def paragraph(self) -> str:
        """The methods, for a paper."""
        result = self.result
        parts = [
            self.cohort_sentence(),
            *exclusion_sentences(result),
            *score_sentences(result, self.null_sentence),
        ]
        parts += [*relatedness_sentences(result), *self.search_sentences(), *self.significance_sentences()]
        return " ".join([*parts, f"The analysis used pyfut {result.provenance['pyfut']}."])

    def cohort_sentence(self) -> str:
        result, factors = self.result, counted(self.result.n_markers, "marker")
        if result.environment:
            factors += f" and the environment ({joined(result.environment)})"
        return f"We analysed {result.trait} against {factors} in {study_size(result)}."

    def null_sentence(self, regression: str) -> str:
        return f"Each subject's score was the response residual of {regression}."

    def significance_sentences(self) -> list[str]:
        repeated = ", each of which repeated the whole search"
        return significance_sentences(self.result, "is analytic, and adjusted for the search", repeated)
