"""Classes of options, and public functions that take them as their signature."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from inspect import Parameter, signature
from typing import Any, ClassVar, Concatenate, NamedTuple, ParamSpec, TypeVar, dataclass_transform

from pyfut.errors import OptionError, suggestion
from pyfut.options.kinds import Kind

_Arguments = ParamSpec("_Arguments")
_Checked = TypeVar("_Checked", bound="Options")
_Owner = TypeVar("_Owner")
_Outcome = TypeVar("_Outcome")


class Flag(NamedTuple):
    """A second flag for an option: one that takes a column's name or, without a `word`, sets it to False."""

    name: str
    word: str
    help: str


class Option(NamedTuple):
    """All that is known of one option, but for its name and type, which its class gives.

    Attributes:
        recorded: Whether it decides the result, and so belongs in the provenance.
        inherited: Whether a replication takes it from the fit.
    """

    default: Any
    kind: Kind
    help: str
    positional: bool = False
    recorded: bool = True
    inherited: bool = False
    flag: Flag | None = None
    section: str = ""
    annotation: Any = None


def option(kind: Kind, help: str, default: Any = None, **traits: Any) -> Any:
    return Option(default, kind, help, **traits)


def redeclared(options: type["Options"], name: str, default: Any = None, **changes: Any) -> Any:
    """Another class's option, with a default that suits this one."""
    return options.declared[name]._replace(default=default, **changes)


@dataclass_transform(kw_only_default=True)
class Options:
    """Checked values, of which None stands for the default. Each subclass declares some as its attributes.

    Attributes:
        remedies: What to say of options that other functions take and this one does not.
    """

    declared: ClassVar[dict[str, Option]] = {}
    remedies: ClassVar[dict[str, str]] = {}
    given: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, section: str = "", kw_only: bool = True) -> None:
        cls.declared = {name: one for base in cls.__bases__ for name, one in base.declared.items()}  # type: ignore[attr-defined]
        for name, annotation in inspect.get_annotations(cls).items():
            if isinstance(own := vars(cls).get(name), Option):
                cls.declared[name] = own._replace(
                    section=own.section or section, annotation=annotation, positional=not kw_only
                )

    def __init__(self, *positional: Any, **given: Any) -> None:
        leading = [name for name, one in self.declared.items() if one.positional]
        if len(positional) > len(leading) or given.keys() & leading[: len(positional)]:
            raise TypeError(f"Only {', '.join(leading) or 'nothing'} may be given without a name, and once.")
        given |= zip(leading, positional, strict=False)
        for name in given.keys() - self.declared.keys() - self.remedies.keys():
            raise OptionError(f"There is no option `{name}`.{suggestion(name, self.declared)}")
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() - self.declared.keys():
            raise OptionError(f"Leave out `{name}`: {self.remedies[name]}.")
        given = {name: self.declared[name].kind.check(name, value) for name, value in given.items()}
        vars(self).update({name: one.default for name, one in self.declared.items()}, **given, given=given)

    def record(self) -> dict[str, Any]:
        """The options that decide the result, without the data that some of them may hold."""
        return {
            name: one.kind.recorded(getattr(self, name))
            for name, one in self.declared.items()
            if one.recorded and getattr(self, name) is not None
        }


def taking(
    options: Callable[_Arguments, _Checked],
) -> Callable[[Callable[[_Checked], _Outcome]], Callable[_Arguments, _Outcome]]:
    """Turn a function of one object of options into one that takes, and shows, each of them."""
    return lambda function: _published(function, options, 0)


def method_taking(
    options: Callable[_Arguments, _Checked],
) -> Callable[[Callable[[_Owner, _Checked], _Outcome]], Callable[Concatenate[_Owner, _Arguments], _Outcome]]:
    """As `taking`, for a method."""
    return lambda function: _published(function, options, 1)


def _published(function: Any, options: Any, n_own: int) -> Any:
    def public(*positional: Any, **given: Any) -> Any:
        return function(*positional[:n_own], options(*positional[n_own:], **given))

    own, declared = (
        signature(function),
        sorted(options.declared.items(), key=lambda pair: not pair[1].positional),
    )
    parameters = list(own.parameters.values())[:n_own]
    for name, one in declared:
        way = Parameter.POSITIONAL_OR_KEYWORD if one.positional else Parameter.KEYWORD_ONLY
        parameters.append(Parameter(name, way, default=one.default, annotation=one.annotation))
    update_wrapper(public, function)
    vars(public).clear()
    vars(public)["__signature__"] = own.replace(parameters=parameters)
    public.__annotations__ = {name: one.annotation for name, one in declared} | {
        "return": own.return_annotation
    }
    lines = [f"    {name}: {one.help[0].upper()}{one.help[1:]}." for name, one in declared]
    public.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])
    return public
