"""What each command does."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from pyfut import api
from pyfut.cohort.options import ScoreOptions, Seeded
from pyfut.errors import OptionError, PyfutError, SetupError, counted, listing
from pyfut.options.kinds import name_list
from pyfut.presentation.spelling import command_line, flag, respelled
from pyfut.presentation.text import summary
from pyfut.readers.assemble import read
from pyfut.readers.listening import listening
from pyfut.readers.options import Reading, ReadOptions
from pyfut.readers.selection import as_list
from pyfut.results.tsv import tsv_text
from pyfut.shell.arguments import COMMANDS
from pyfut.shell.options import Drawing
from pyfut.shell.outputs import Outputs, say_notes, unused_path
from pyfut.simulation.simulate import simulate_study

_SECONDS_TO_CONNECT = 10
_ONLY_WITH_A_FIT = ("independent", "flip", "keep")


def execute(command: str, given: dict[str, Any]) -> None:
    _OTHERS.get(command, partial(_analyse, command))(given)


def _analyse(command: str, given: dict[str, Any]) -> None:
    files = [file for name in COMMANDS[command].positionals for file in as_list(given[name])]
    line = command_line(command, files, given, COMMANDS[command].declared(slice(1)))
    for name in () if "fit" in given or command != "effects" else given.keys() & _ONLY_WITH_A_FIT:
        raise OptionError(f"{flag(name)} is about the model of a saved fit. Give --fit too.")
    outputs = Outputs.take(command, given)
    model = api.as_model(api.load(given.pop("fit"))) if "fit" in given else None
    is_joint = given.get("joint") or getattr(model, "is_joint", False)
    outputs.check_choices(
        api.RESULTS[command], ("traits" in given and not is_joint) or isinstance(model, api.TraitsResult)
    )
    analysis = getattr(model or api, command.replace("-", "_"))
    with _saying_notes() as say_new, _connected(given) as options:
        result = analysis(**options)
    say_new(result.notes)
    if model and model.was_replicated_by(result):
        report = partial(model.report, replication=result, replication_command=line)
    else:
        report = partial(result.report, command=line)
    outputs.deliver(result, summary(result.shown(), notes=False), report)


@contextmanager
def _saying_notes() -> Iterator[Callable[[Iterable[str]], None]]:
    """Say the notes on reading as they are made. What is yielded says any others that are new."""
    said: set[str] = set()

    def say_new(notes: Iterable[str]) -> None:
        new = [note for note in notes if note not in said]
        said.update(new)
        say_notes(new)

    with listening(say_new):
        yield say_new


@contextmanager
def _saying_notes_on_error() -> Iterator[None]:
    """For a command whose output is the notes themselves."""
    heard: list[tuple[str, ...]] = [()]
    try:
        with listening(heard.append):
            yield
    except PyfutError:
        say_notes(heard[-1])
        raise


@contextmanager
def _connected(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The options with a Dask client in place of its scheduler's address."""
    with _connect(given["executor"]) if "executor" in given else nullcontext() as client:
        yield given | {"executor": client} if client else given


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SetupError(
            "`executor` needs Dask. Install it with: pip install distributed", "distributed"
        ) from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"No Dask scheduler answers at {address!r} ({error}). Give `executor` as tcp://HOST:PORT."
        ) from None


def _predict(given: dict[str, Any]) -> None:
    outputs = Outputs.take("predict", given)
    model = api.as_model(api.load(given.pop("fit")))
    with _saying_notes() as say_new:
        study = read(**{name: given.pop(name) for name in Reading.declared.keys() & given.keys()})
    say_new(study.notes)
    _deliver_subjects(model.predict(study, **given), outputs)


def _scores(given: dict[str, Any]) -> None:
    from pyfut.methods.null_scores import scores

    outputs = Outputs.take("scores", given)
    with _saying_notes() as say_new:
        found = scores(**given)
    notes = found.attrs["notes"]
    say_new(dict.fromkeys(note for some in notes.values() for note in some) if "traits" in given else notes)
    _deliver_subjects(found if found.ndim > 1 else found.to_frame(), outputs)


def _deliver_subjects(table: Any, outputs: Outputs) -> None:
    text = tsv_text(table.reset_index() if table.index.name else table)
    if not outputs.paths:
        print(text, end="")
    outputs.write("out", lambda draft: draft.write_text(text, encoding="utf-8"))
    outputs.finish()


@_saying_notes_on_error()
def _inspect(given: dict[str, Any]) -> None:
    if "trait" in given:
        from pyfut.cohort.cohort import adjust, with_markers

        options = ScoreOptions(**given)
        cohort = with_markers(adjust(options, takes_vectors=True), options)
        panel, family = cohort.factors.panel, cohort.trait.null.family.name
        unit = "record" if cohort.variables.study.has_repeats else "subject"
        size = f"{counted(cohort.is_real.sum(), unit)} and {counted(panel.usable.sum(), 'marker')}"
        notes = [
            *cohort.notes,
            *cohort.marker_notes(options.max_missing),
            f"{size} would be analysed, in the {family} family.",
        ]
    else:
        for name in sorted(given.keys() - ReadOptions.declared.keys()):
            raise OptionError(f"{flag(name)} applies to the analysis of a trait. Give --trait too.")
        notes = [str(read(**given))]
    print("\n".join(map(respelled, notes)))


def _saved_analysis(path: str) -> api.Reported:
    result = api.load(path)
    if not isinstance(result, api.Reported):
        raise OptionError(f"{path} holds power estimates, which have no report. Give a saved analysis.")
    return result


def _report(given: dict[str, Any]) -> None:
    result = _saved_analysis(given["fit"])
    replication: Any = list(map(_saved_analysis, name_list(given.get("replication"))))
    if "out" in given:
        given["report"] = given.pop("out")
    elif not given.keys() & {"tsv", "plot"}:
        given["report"] = unused_path(Path(given["fit"]).expanduser().with_suffix(".html"))
    outputs = Outputs.take("report", given)
    outputs.check_choices(result)
    outputs.drawing = {name: given[name] for name in Drawing.declared.keys() & given.keys()}
    if outputs.drawing and "plot" not in outputs.paths:
        raise OptionError(f"{flag(min(outputs.drawing))} is for a figure, so give --plot FILE too.")
    text = "\n\n\n".join(summary(each.shown(), notes=False) for each in (result, *replication))
    outputs.deliver(result, text, partial(result.report, replication=replication))


def _simulate(given: dict[str, Any]) -> None:
    study = simulate_study(**given)
    print("\n".join([*study.notes, f"Wrote {listing(study.files)}."]))


def _power(given: dict[str, Any]) -> None:
    outputs = Outputs.take("power", given)
    outputs.check_choices(api.PowerResult)
    with _connected(given) as options:
        power = api.estimate_power(**options)
    outputs.deliver(power, str(power))


def _demo(given: dict[str, Any]) -> None:
    """Two markers raise the trait only in those who carry an allele of each."""
    given.setdefault("report", unused_path(Path("pyfut-demo.html")))
    outputs, line = Outputs.take("demo", given), command_line("demo", [], given, Seeded.declared)
    first, second = (
        simulate_study(
            cells=[[2, 2, 2], [2, 3, 3], [2, 3, 3]],
            frequencies=0.3,
            noise_frequencies=[0.25, 0.75],
            covariate_effects=0.3,
            n_markers=20,
            cohort=cohort,
            **given,
        )
        for cohort in (1, 2)
    )
    print(
        "A demonstration on simulated data: two cohorts, in which the trait is higher only in those who\n"
        f"carry an allele at both {' and '.join(first.causal_markers)}. Can the search find that?\n\n"
    )
    fit = api.forward_u(first, "trait", covariates=list(first.covariates))
    print(summary(fit.shown(), notes=False) + "\n\n")
    replication = fit.replicate(second)
    report = partial(
        fit.report,
        replication=replication,
        command=line,
        replication_command=line,
        title="Demonstration on simulated data",
    )
    outputs.deliver(replication, summary(replication.shown(), notes=False) + "\n", report)


_OTHERS = {
    "demo": _demo,
    "inspect": _inspect,
    "power": _power,
    "predict": _predict,
    "report": _report,
    "scores": _scores,
    "simulate": _simulate,
}
