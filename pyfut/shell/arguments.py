"""The commands, and their arguments as Python values."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from pyfut.errors import suggestion
from pyfut.shell.values import LISTS, SINGLE_VALUES
from pyfut.version import __version__

if TYPE_CHECKING:
    from pyfut.options.declaration import Option


class Command(NamedTuple):
    """`classes` name its classes of options, which load only for the command that was asked for."""

    help: str
    positionals: tuple[str, ...]
    classes: tuple[str, ...]
    required: tuple[str, ...] = ()

    def declared(self, classes: slice = slice(None)) -> dict[str, "Option"]:
        found = map(resolve_name, self.classes[classes])
        return {
            name: one for each in found for name, one in each.declared.items() if one.kind.word is not None
        }


_SAVING, _REPORTING = "pyfut.shell.options:Saving", "pyfut.shell.options:Reporting"
_LISTING, _SCORES = "pyfut.shell.options:Listing", "pyfut.cohort.options:ScoreOptions"


def _analysis(purpose: str, options: str) -> Command:
    return Command(purpose, ("data",), (options, _SAVING, _REPORTING), ("trait",))


COMMANDS = {
    "demo": Command(
        "run discovery and replication on a simulated study", (), ("pyfut.cohort.options:Seeded", _REPORTING)
    ),
    "scan": _analysis(
        "test markers and pairs for association, and pairs for interaction",
        "pyfut.methods.scan.options:ScanOptions",
    ),
    "forward-u": _analysis(
        "find factors that act jointly, by the Forward U-Test",
        "pyfut.methods.forward_u.options:ForwardUOptions",
    ),
    "gmdr": _analysis(
        "find the best combination of factors, by GMDR", "pyfut.methods.gmdr.options:GMDROptions"
    ),
    "stepwise": _analysis(
        "select a regression by AIC (needs R)", "pyfut.methods.stepwise.options:StepwiseOptions"
    ),
    "replicate": Command(
        "test a saved model in an independent cohort, with the fit's trait and covariates unless given",
        ("fit", "data"),
        ("pyfut.methods.replication.options:ReplicateOptions", _SAVING, _REPORTING),
    ),
    "qc": Command(
        "check call rates, frequencies, Hardy-Weinberg equilibrium, duplicates and relatives",
        ("data",),
        ("pyfut.methods.qc.options:QCOptions", _SAVING, _REPORTING),
    ),
    "effects": Command(
        "estimate the effects of some factors, or those of a saved --fit, alone and together",
        ("data",),
        ("pyfut.methods.effects.options:SavedFitEffectsOptions", _SAVING, _REPORTING),
        ("trait", "factors"),
    ),
    "meta": Command(
        "pool saved effects or replications, with fixed and random effects",
        ("results",),
        ("pyfut.methods.meta.options:MetaOptions", _SAVING, _REPORTING),
    ),
    "predict": Command(
        "give each subject's group under a saved model",
        ("fit", "data"),
        ("pyfut.methods.replication.options:PredictOptions", _LISTING),
    ),
    "scores": Command(
        "give each subject's trait less what the covariates predict",
        ("data",),
        ("pyfut.cohort.options:ScoresOptions", _LISTING),
        ("trait",),
    ),
    "inspect": Command("say what would be read, matched, recoded and dropped", ("data",), (_SCORES,)),
    "report": Command(
        "write a report, table or figure from a saved result", ("fit",), ("pyfut.shell.options:FromSaved",)
    ),
    "simulate": Command(
        "write a simulated study", (), ("pyfut.simulation.options:SimulateOptions",), ("out",)
    ),
    "power": Command(
        "estimate power by method and sample size", (), ("pyfut.simulation.options:PowerOptions", _SAVING)
    ),
}
_POSITIONALS = {
    "data": "a genotype file or a table of traits and markers; or several, of the same subjects",
    "fit": "a result that --out saved",
    "results": "two or more files that effects or replicate saved with --out",
}
_ALIASES = {("report", "out"): ["--report"], ("predict", "out"): ["--tsv"], ("scores", "out"): ["--tsv"]}
_IN_PLACE_OF = {"trait": ("traits", "fit"), "factors": ("fit",)}
_NEEDS = {"table": "tsv", "kind": "plot"}
_EXAMPLES = """examples:
  pyfut demo
  pyfut scan cohort.bed --pheno cohort.phe --trait ftnd --covariates sex,age --report scan.html
  pyfut forward-u study.csv --trait ftnd --out fit.json
  pyfut scan cohort.bed --pheno cohort.phe --traits 'lipid_*' --tsv traits.tsv
  pyfut replicate fit.json second.csv
  pyfut effects study.csv --trait asthma --factors rs1,smoke --out first.json
  pyfut meta first.json second.json --plot forest.png

'pyfut COMMAND --help' lists a command's options."""


def parse(argv: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command's name and the arguments that were given. Help and mistakes end in SystemExit."""
    parser = ArgumentParser(
        prog="pyfut",
        description="Which loci and exposures act together on a trait, and do they really interact?",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pyfut {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND", required=True)
    parsers = {name: _add_command(commands, name, command) for name, command in COMMANDS.items()}
    name = argv[0] if argv else "--help"
    if name in COMMANDS:
        _add_options(parsers[name], name)
    elif not name.startswith("-"):
        parser.error(f"there is no command {name!r}.{suggestion(name, COMMANDS)} See pyfut --help.")
    else:
        parser.parse_args([name])
    parsed, unknown = parser.parse_known_args(_negatives_attached(argv))
    given = {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value
        for key, value in vars(parsed).items()
        if key != "command"
    }
    if mistake := _mistake(COMMANDS[name], given, unknown):
        parsers[name].error(mistake)
    for key, one in COMMANDS[name].declared().items():
        if one.flag and one.flag.name in given:
            given[key] = given.pop(one.flag.name)
    return name, given


def _add_command(commands: Any, name: str, command: Command) -> ArgumentParser:
    description = f"{command.help[0].upper()}{command.help[1:]}. Lists take commas between their items."
    return commands.add_parser(
        name, help=command.help, description=description, argument_default=SUPPRESS, allow_abbrev=False
    )


def _add_options(parser: ArgumentParser, name: str) -> None:
    from pyfut.presentation.spelling import SECTIONS, flag

    command, declared = COMMANDS[name], COMMANDS[name].declared()
    needed = [f"{flag(key)} {declared[key].kind.word}" for key in command.required]
    parser.usage = " ".join(["pyfut", name, *map(str.upper, command.positionals), *needed, "[options]"])
    for positional in command.positionals:
        count = None if positional == "fit" else "+"
        parser.add_argument(
            positional, nargs=count, metavar=positional.upper(), help=_POSITIONALS[positional]
        )
    present = {one.section for one in declared.values()}
    sections = {title: parser.add_argument_group(title) for title in SECTIONS if title in present}
    for key, one in declared.items():
        text, add = one.help, sections[one.section].add_argument
        if one.default is not None and one.default is not False:
            text += f" (default: {','.join(map(str, one.default)) if one.kind.is_list else one.default})"
        add(
            flag(key),
            *_ALIASES.get((name, key), ()),
            dest=key,
            help=text,
            **_reading(one.kind.word, "store_true"),
        )
        if one.flag:
            add(flag(one.flag.name), help=one.flag.help, **_reading(one.flag.word, "store_false"))


class _Once(Action):
    """argparse would keep the last of two files, and drop the first in silence."""

    def __call__(self, parser: ArgumentParser, given: Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest, value) != value:
            parser.error(f"{flag} takes one file, and was given twice.")
        setattr(given, self.dest, value)


def _reading(word: str | None, switch: str) -> dict[str, Any]:
    if word in LISTS:
        return {"metavar": word, "action": "extend", "type": LISTS[word]}
    if word == "FILE":
        return {"metavar": word, "action": _Once}
    return {"metavar": word, "type": SINGLE_VALUES.get(word, str)} if word else {"action": switch}


def _negatives_attached(argv: Sequence[str]) -> list[str]:
    """argparse would take a value such as -0.5,0.2 or -1e-3 for an option."""
    words: list[str] = []
    for word in argv:
        if re.match(r"-\.?\d", word) and words and re.fullmatch(r"--[a-z-]+", words[-1]):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _mistake(command: Command, given: dict[str, Any], unknown: list[str]) -> str | None:
    from pyfut.presentation.spelling import flag

    declared = command.declared()
    for word in unknown:
        if word.startswith("-"):
            name = word.partition("=")[0]
            return f"there is no option {name}.{suggestion(name, map(flag, declared))}"
    if unknown and "model" in declared and not command.positionals and "model" not in given:
        return f"{unknown[0]!r} belongs to no option. To name a model, write --model {unknown[0]}."
    if unknown:
        return f"{unknown[0]!r} belongs to no option. Write a list with commas and no spaces, as in sex,age."
    for name in command.required:
        if not given.keys() & {name, *_IN_PLACE_OF.get(name, ())}:
            return f"give {flag(name)}: {declared[name].help}."
    for name, one in declared.items():
        if one.flag and name in given and one.flag.name in given:
            return f"give {flag(name)} or {flag(one.flag.name)}, not both."
    for choice, output in _NEEDS.items():
        if choice in given and output not in given:
            return f"{flag(choice)} chooses what {flag(output)} writes, so give {flag(output)} FILE too."
    return None
