"""Each trait is analysed as if alone. The data are read once, and encoded once for the same subjects."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Any, TypeVar

from pyfut.cohort.options import CohortOptions
from pyfut.errors import FileError, InputError, OptionError
from pyfut.execution.progress import Progress
from pyfut.execution.reuse import reusing
from pyfut.methods.replication.options import ReplicateOptions
from pyfut.methods.traits.columns import split_events, split_traits, taken_for_markers
from pyfut.methods.traits.files import trait_files
from pyfut.methods.traits.result import RefusedTrait, TraitsFindings, holm
from pyfut.readers.assemble import load_once
from pyfut.readers.selection import as_list
from pyfut.results.base import Analysis
from pyfut.results.provenance import digest, provenance
from pyfut.study import Study

Asked = TypeVar("Asked", bound=CohortOptions)
Found = TypeVar("Found", bound=Analysis)
_READ_ONCE = ("pheno", "map", "marker_names", "ids")
_QUOTED = re.compile(r"""(?<![\w=])(['"])(?:\\.|.)*?\1""")


def options_of_each(options: Asked, known: list[str] | None = None) -> dict[str, Asked]:
    """By trait. The `known` traits are the default, and the data may lack some of them."""
    if options.trait is not None:
        raise OptionError("Leave out `trait` where there are several; `traits` names them.")
    study, given = load_once(options)
    given = {name: list(value) if isinstance(value, Iterator) else value for name, value in given.items()}
    traits = split_traits(study, given) if "traits" in given else {name: name for name in known or ()}
    searches = "exclude" in options.declared
    events, each = split_events(list(traits), given.get("event")), {}
    unsearched = (
        taken_for_markers(study, [*traits, *events.values()], given.get("markers")) if searches else []
    )
    for name, trait in traits.items():
        own: dict[str, Any] = given | {
            "trait": trait,
            "traits": None,
            "event": events.get(name, given.get("event")),
        }
        if others := [other for other in unsearched if other not in (name, events.get(name))]:
            own["exclude"] = [*as_list(given.get("exclude", [])), *others]
        each[name] = type(options)(**own)
    return each


def analyse_jointly(
    options: Asked, analyse: Callable[[Asked], Found], known: list[str] | None = None
) -> Found:
    """`analyse` is given the traits by name, and the study already read."""
    if options.given.get("traits") is None and not known:
        raise OptionError("`joint` is for several `traits`. Name them there, or leave it out.")
    first, *others = each = options_of_each(options, known).items()
    if split_events([name for name, _ in each], options.event):
        raise OptionError("`joint` takes one `event` for all its times. For one each, leave out `joint`.")
    given: dict[str, Any] = first[1].given | {"joint": bool(others)}
    if others:
        given |= {"trait": None, "traits": {name: own.trait for name, own in each}}
        excluded = [name for _, own in each for name in as_list(own.given.get("exclude", []))]
        given |= {"exclude": list(dict.fromkeys(excluded))} if excluded else {}
    return _as_read(analyse(type(options)(**given)), options)


def _as_read(result: Found, options: CohortOptions) -> Found:
    """With the options of reading back in its provenance."""
    on_reading = {name: value for name, value in options.record().items() if name in _READ_ONCE}
    return replace(
        result, provenance=result.provenance | {"options": result.provenance["options"] | on_reading}
    )


def analyse_each(
    options: Asked, each: dict[str, Asked], analyse: Callable[[str, Asked], Analysis]
) -> TraitsFindings:
    """A trait that is refused does not stop the others. A file that fails does."""
    study: Any = next(iter(each.values())).data
    recorded, results, errors = options.record(), [], {}
    with (
        trait_files(options.given, study.sources) as files,
        closing(Progress("traits", len(each))) as progress,
        # A replication recodes the markers for each trait's model.
        nullcontext() if isinstance(options, ReplicateOptions) else reusing(),
    ):
        for name, own in each.items():
            try:
                result = analyse(name, type(own)(**own.given | files.of(name)))
            except FileError:
                raise
            except InputError as error:
                errors[name] = error
            else:
                results.append(_as_read(result, options))
            progress.advance(1)
        if not results:
            raise _of_all(errors)
        sources = tuple(dict.fromkeys(source for result in results for source in result.sources))
        files.join([result.trait for result in results], sources)
    asked = {name: value for name, value in recorded.items() if name in options.given}
    asked |= {"data": [part.name for part in study.parts]} if study.parts else {}
    return TraitsFindings(
        method="traits",
        analysis=results[0].method,
        traits=list(each),
        p_value=min(filter(None, holm([result.p_value for result in results])), default=None),
        results=results,
        refused=[_refusal(name, error, study) for name, error in errors.items()],
        provenance=provenance(asked, sources, digest(*(one.provenance["data_digest"] for one in results))),
        sources=sources,
    )


def _refusal(trait: str, error: InputError, study: Study) -> RefusedTrait:
    """Results are shared, and whatever an error quotes but a column's name may be a subject's value or ID."""

    def shown(quoted: re.Match[str]) -> str:
        text = quoted[0][1:-1]
        is_name = text == trait or text in study.phenotypes or text in study.markers.names
        return quoted[0] if is_name else "[withheld]"

    return RefusedTrait(trait=trait, code=error.code, reason=_QUOTED.sub(shown, str(error)))


def _of_all(errors: dict[str, InputError]) -> InputError:
    """One message for all traits is about the call, and stays as it is."""
    (name, first), *_ = errors.items()
    if len(set(map(str, errors.values()))) == 1:
        return first
    return type(first)(f"None of the {len(errors):,} traits can be analysed. The first is {name!r}: {first}")
