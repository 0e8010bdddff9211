"""What an analysis will take of `memory`, reckoned beforehand. The factors are from measured peaks."""

from dataclasses import dataclass, replace
from math import ceil

from pyfut.errors import LimitError, counted
from pyfut.options.kinds import byte_count
from pyfut.scoring.columns import has_many_levels
from pyfut.scoring.design import Size
from pyfut.scoring.mixed.model import MOST_DENSE_SUBJECTS

_MB = 1e6
# No analysis can promise less than this, so a smaller budget only sends the calls to disk sooner.
_LEAST = 500 * _MB
# The compiler and SciPy; R or statsmodels; a thread's blocks; the markers among which loci are chosen.
_LIBRARIES, _OTHER_ENGINE, _BLOCKS, _POOL = 200 * _MB, 120 * _MB, 25 * _MB, 145 * _MB
# What a thread holds for a batch of permutations that share a pass, at which time it tests nothing.
_BATCH = 80 * _MB
# How often each holds the whole design.
_COPIES = {"R": 17, "statsmodels": 6}


@dataclass(frozen=True)
class Budget:
    """Each step gives the budget with more taken from it, or refuses. Amounts are in bytes.

    Attributes:
        n_levels: Of the exposure that has most.
        held: For the whole run.
    """

    memory: str
    n_subjects: int
    n_levels: int
    design: Size = Size(1, 1)  # noqa: RUF009
    held: float = _LIBRARIES
    each_thread: float = _BLOCKS

    @property
    def _column(self) -> int:
        return 8 * self.n_subjects

    @property
    def _total(self) -> float:
        return max(byte_count("memory", self.memory), _LEAST)

    def _taking(self, held: float, each_thread: float, purpose: str, passing: float = 0) -> "Budget":
        taken = replace(self, held=self.held + held, each_thread=self.each_thread + each_thread)
        if (needed := taken.held + max(taken.each_thread, _POOL, passing)) > self._total:
            raise LimitError(
                f"For {counted(self.n_subjects, 'subject')}, {purpose} needs about "
                f"{ceil(needed / 1e8) / 10:g}G, and `memory` is {self.memory}. Raise `memory`, or use fewer "
                "subjects, `covariates` or levels."
            )
        return taken

    def with_design(self, design: Size) -> "Budget":
        """The covariates as read and as modelled, and one test at a time."""
        written = 4 if has_many_levels(self.n_levels, self.n_subjects) else self.n_levels
        matrices = 48 * (design.width + 3 * self.n_levels) ** 2
        return replace(self, design=design)._taking(
            (25 + 5 * design.plain) * self._column, (40 + 11 * written) * self._column + matrices, "the model"
        )

    def with_engine(self, engine: str, entering: int = 0, waiting: int = 0) -> "Budget":
        """Fits in R or statsmodels, with some columns `entering` the design, from among those `waiting`."""
        columns = 20 + _COPIES[engine] * (self.design.width + entering) + 4 * waiting
        return self._taking(_OTHER_ENGINE, 0, f"fitting in {engine}", columns * self._column)

    def with_sample(self, n_markers: int) -> "Budget":
        """The markers from which relatedness is judged."""
        calls, purpose = n_markers * self.n_subjects, "judging relatedness, which `kinship=False` skips,"
        return self._taking(calls, 0, purpose, 4 * calls + 7 * self.design.width * self._column)

    def with_random_effects(self, has_kinship: bool) -> "Budget":
        """Their tests write every level out."""
        matrix = 4 * self.n_subjects**2 * (has_kinship and self.n_subjects <= MOST_DENSE_SUBJECTS)
        return self._taking(
            (30 + 3 * self.design.width) * self._column + 4 * matrix,
            8 * (14 + 5 * self.n_levels) * self._column + matrix,
            "the mixed model",
        )

    @property
    def for_calls(self) -> int:
        """Calls that take more go to disk."""
        spare = self._total - self.held - max(self.each_thread, _POOL)
        return int(min(byte_count("memory", self.memory) / 2, spare))

    def most_threads(self, calls: int) -> int:
        """Beside calls that take so much."""
        room = self._total - self.held - calls * (calls <= self.for_calls)
        return max(1, int(room / max(self.each_thread, _BATCH)))
