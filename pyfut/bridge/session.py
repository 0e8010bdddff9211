"""What the R package calls. Every request goes through `call`, and every answer is plain data."""

import io
import json
import re
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from pyfut import api
from pyfut.bridge.values import frame_to_r, from_r
from pyfut.errors import InputError, OptionError, SetupError
from pyfut.presentation.options import PlotOptions
from pyfut.readers.assemble import read
from pyfut.readers.options import ReadOptions
from pyfut.readers.variables import gather
from pyfut.readers.words import R_MISSING_INTEGER
from pyfut.results.base import Stored
from pyfut.results.storage import from_json
from pyfut.simulation.simulate import simulate_study
from pyfut.study import Study

_R_SPELLINGS = {
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    "pyfut.read": "read_study()",
    "pyfut.load": "load_fit()",
}
_R_PHRASES = {"a Series indexed by ID": "a vector named by ID", "the DataFrame": "the data frame"}
_LARGEST_R_INTEGER = 2**31 - 1
_OF_FORMULA = ("trait", "event", "covariates", "strata")
_TRUTH = ("model", "causal_markers", "traits", "genes", "causal_sets", "covariates", "environment", "files")


def call(
    request: str, arguments: dict[str, Any], notify: Callable[[str], None], interactive: bool
) -> dict[str, Any]:
    """Answer with the `value`, or with the `error` that a user can mend, its `code` and any `package`."""
    answer = _REQUESTS.get(request) or (lambda **given: _packed(getattr(api, request)(**given)))
    try:
        # R's NA is a signalling NaN, of which NumPy would warn at each sum.
        with redirect_stderr(_Messages(notify, interactive)), np.errstate(invalid="ignore"):
            return {"value": answer(**{name: from_r(item) for name, item in arguments.items()})}
    except InputError as error:
        return {"error": respell(str(error)), "kind": "input", "code": error.code}
    except SetupError as error:
        return {"error": respell(str(error)), "kind": "setup", "code": error.code, "package": error.package}


def respell(message: str) -> str:
    """Write the options that stand between backticks as R users type them."""

    def in_r(match: re.Match[str]) -> str:
        return f"`{' = '.join(_R_SPELLINGS.get(part, part) for part in match.groups() if part)}`"

    for python, r in _R_PHRASES.items():
        message = message.replace(python, r)
    return re.sub(r"`([\w.]+)(?:=([^`]+))?`", in_r, message)


class _Messages(io.TextIOBase):
    """Standard error as R messages. It passes for a terminal in an interactive R, so that the bar shows."""

    def __init__(self, notify: Callable[[str], None], interactive: bool) -> None:
        self._notify, self._interactive, self._original = notify, interactive, sys.stderr
        self._pending = ""

    def isatty(self) -> bool:
        return self._interactive

    def write(self, text: str) -> int:
        if threading.current_thread() is not threading.main_thread():  # R serves no other thread.
            return self._original.write(text)
        self._pending += text
        if text.endswith("\n"):
            self.flush()
        return len(text)

    def flush(self) -> None:
        if self._pending and threading.current_thread() is threading.main_thread():
            text, self._pending = self._pending, ""
            self._notify(respell(text))


def _packed(result: Stored) -> dict[str, Any]:
    """The fields for R's user, and the JSON from which the result is rebuilt exactly."""
    text = json.dumps(result.to_dict(), allow_nan=False)
    fields = json.loads(text, parse_int=lambda digits: _r_number(int(digits)))
    paths = [str(Path(path).resolve()) for path in result.sources]
    each = [json.dumps(one) for one in json.loads(text).get("results", ())]
    return {"fields": fields, "json": text, "sources": paths, "each_json": each}


def _r_number(number: int) -> int | float:
    return number if abs(number) <= _LARGEST_R_INTEGER else float(number)


def _rebuilt(fit: list[str]) -> Any:
    text, *sources = fit
    return replace(from_json(text, "`fit`", api.RESULTS), sources=tuple(map(Path, sources)))


def _one_model(fit: list[str]) -> api.ModelResult:
    if not isinstance(model := api.as_model(_rebuilt(fit)), api.ModelResult):
        raise OptionError("This result is of several traits. Take one from its `results`.")
    return model


def _tables(fit: list[str]) -> dict[str, Any]:
    return {name: frame_to_r(table) for name, table in _rebuilt(fit).tables().items()}


def _plot(fit: list[str], kind: str | None = None, **options: Any) -> dict[str, Any]:
    """With `data`, a formula's trait and covariates come as values."""
    computed = {name: options.pop(name) for name in _OF_FORMULA if {name, "data"} <= options.keys()}
    data = _rebuilt(fit).plotted(PlotOptions(kind, **options), **computed)
    layers = {name: frame_to_r(layer) for name, layer in data.layers.items()}
    return asdict(data) | {"rows": frame_to_r(data.rows), "layers": layers}


def _report(fit: list[str], path: str, replication: list[list[str]], **options: Any) -> None:
    _rebuilt(fit).report(path, replication=list(map(_rebuilt, replication)), **options)


def _described(study: Study) -> dict[str, Any]:
    truth = {name: getattr(study, name) for name in _TRUTH if hasattr(study, name)}
    parents = study.parents
    fathers, mothers = ([], []) if parents is None or (parents == "0").all() else parents.T.tolist()
    return {
        "handle": study,
        "phenotypes": frame_to_r(study.phenotypes),
        "text": {
            "markers": study.markers.names.tolist(),
            "ids": [] if study.ids is None else study.ids.tolist(),
            "family_ids": [] if study.family_ids is None else study.family_ids.tolist(),
            "fathers": fathers,
            "mothers": mothers,
            "notes": list(map(str, study.notes)),
            "description": str(study),
        }
        | {name: value if isinstance(value, str) else list(map(str, value)) for name, value in truth.items()},
    }


def _genotypes(data: Study) -> np.ndarray:
    loaded = data.genotypes.load(np.arange(len(data.markers)))
    if loaded.expected is not None:
        return loaded.expected.T.astype(float)
    return np.where(loaded.calls < 0, np.int32(R_MISSING_INTEGER), loaded.calls).T


def _scores(**arguments: Any) -> dict[str, Any]:
    from pyfut.methods.null_scores import scores

    found = scores(**arguments)
    table = found if found.ndim > 1 else found.to_frame()
    return {"table": frame_to_r(table), **json.loads(json.dumps(found.attrs))}


_REQUESTS: dict[str, Callable[..., Any]] = {
    "scores": _scores,
    "read": lambda **arguments: _described(read(**arguments)),
    "simulate_study": lambda **arguments: _described(simulate_study(**arguments)),
    "reading_options": lambda: [name for name in ReadOptions.declared if name != "data"],
    "genotypes": _genotypes,
    "columns": lambda data, names: frame_to_r(gather(ReadOptions(data), covariates=names).covariates),
    "replicate": lambda fit, **arguments: _packed(api.as_model(_rebuilt(fit)).replicate(**arguments)),
    "fit_effects": lambda fit, **arguments: _packed(api.as_model(_rebuilt(fit)).effects(**arguments)),
    "meta": lambda results, **arguments: _packed(
        api.meta([_rebuilt(one) if isinstance(one, list) else one for one in results], **arguments)
    ),
    "predict": lambda fit, **arguments: frame_to_r(api.as_model(_rebuilt(fit)).predict(**arguments)),
    "fitted": lambda fit, **arguments: frame_to_r(_one_model(fit).fitted(**arguments)),
    "text": lambda fit: str(_rebuilt(fit)),
    "tables": _tables,
    "plot": _plot,
    "save": lambda fit, path: _rebuilt(fit).save(path),
    "report": _report,
    "tsv": lambda fit, path, table=None: _rebuilt(fit).to_tsv(path, table),
}
