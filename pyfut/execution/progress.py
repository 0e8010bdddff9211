"""A bar on a terminal and one time estimate anywhere, both only once work has proved long."""

import sys
import time
from typing import Any, NamedTuple

from pyfut.errors import LimitError
from pyfut.execution.workers import inside_task
from pyfut.notices import duration, say

QUIET_SECONDS = 1.0
LONG_SECONDS = 20.0


class Forecast(NamedTuple):
    """A search that will be made in so many `passes`, and the ways to narrow it."""

    size: str
    remedies: str
    passes: float = 1

    def refuse_beyond(self, seconds_a_pass: float, max_hours: float) -> None:
        if (seconds := seconds_a_pass * self.passes) > 3600 * max_hours:
            raise LimitError(
                f"The search covers {self.size} and would take about {duration(seconds)} on one core; the "
                f"limit is {max_hours:g} hours. {self.remedies}, or raise `max_hours`."
            )

    def announce(self, seconds: float) -> None:
        if seconds >= LONG_SECONDS and not inside_task():
            say(f"searching {self.size}: about {duration(seconds)} to go. {self.remedies}.")


class Progress:
    """With a `forecast`, this stage is the first of its passes."""

    def __init__(self, stage: str, total: float, forecast: Forecast | None = None) -> None:
        self._stage, self._total, self._forecast = stage, total, forecast
        self._done = self._restored = 0.0
        self._started = self._first_result_at = time.monotonic()
        self._first_results = 0.0
        self._bar: Any = None
        self._silent = inside_task()
        self._estimated = False

    def skip(self, amount: float) -> None:
        """Count work that a checkpoint already holds."""
        self._done += amount
        self._restored += amount

    def advance(self, amount: float) -> None:
        now = time.monotonic()
        if self._done == self._restored:
            # The first chunk may include compiling, so the pace is taken from its end.
            self._first_result_at, self._first_results = now, self._done + amount
        self._done += amount
        if self._silent or now - self._started < QUIET_SECONDS or self._done >= self._total:
            return
        if not self._estimated and now - self._first_result_at >= QUIET_SECONDS:
            self._estimate((now - self._first_result_at) / (self._done - self._first_results))
        if sys.stderr.isatty():
            self._draw()

    def _estimate(self, pace: float) -> None:
        self._estimated = True
        remaining = pace * (self._total - self._done)
        if self._forecast:
            self.close()
            self._forecast.announce(remaining + pace * self._total * (self._forecast.passes - 1))
        elif remaining >= LONG_SECONDS:
            self.close()
            say(f"{self._stage}: about {duration(remaining)} to go.")

    def _draw(self) -> None:
        if self._bar is None:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = tqdm(
                desc=self._stage, total=self._total, initial=self._done, leave=False, bar_format=layout
            )
        self._bar.update(self._done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
