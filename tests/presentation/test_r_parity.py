"""The R package has each of Python's functions, verbs, options and kinds of plot."""

import re
from inspect import getmembers, isfunction, signature

import pytest

import pyfut
from pyfut.api import RESULTS, Result
from tests.conftest import ROOT

SOURCE = "\n".join(path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("r_bridge/R/*.R")))
NAMESPACE = (ROOT / "r_bridge" / "NAMESPACE").read_text(encoding="utf-8")
DEFINITION = re.compile(r"((?:^#.*\n)*)^([\w.]+) <- function\(((?s:.*?))\) \{\n((?s:.*?))^\}", re.MULTILINE)
IN_R = {name: (page, formals, body) for page, name, formals, body in DEFINITION.findall(SOURCE)}
PUBLIC = {
    *re.findall(r"export\((\w+)\)", NAMESPACE),
    *map(".".join, re.findall(r"S3method\(([\w.]+),(\w+)\)", NAMESPACE)),
}
FUNCTIONS = dict(getmembers(pyfut, isfunction))
VERBS = {
    name: verb
    for kind in RESULTS.values()
    for owner in kind.__mro__
    if issubclass(owner, Result)
    for name, verb in vars(owner).items()
    if isfunction(verb) and "__signature__" in vars(verb)
}
# R has no counterpart of these, or one of its own: ggsave() for `size`, and names for the labels.
PYTHON_ALONE = {"executor", "size", "ids", "marker_names", "command", "replication_command"}


def counterparts(name):
    """The public R functions that send the engine this request."""
    request = re.compile(rf'\b(ask|analyse|new_study|with_fit|write_result)\(\s*(if .* )?"(fit_)?{name}"')
    return [one for one in PUBLIC & IN_R.keys() if request.search(IN_R[one][2])]


def described(name, seen=()):
    """A function's arguments and help, with the pages that it takes parts from or points to for options."""
    page, formals, _ = IN_R[name]
    others = re.findall(r"@(?:inheritParams|inheritSection|rdname) ([\w.]+)", page)
    others += re.findall(r"options\s+(?:#'\s+)?of\s+(?:#'\s+)?\[(\w+)\(\)\](?: and \[(\w+)\(\)\])?", page)
    others = {one for some in others for one in ([some] if isinstance(some, str) else some)}
    words = {*re.findall(r"(\w+)(?: =|,|$)", formals), *re.findall(r"`(\w+)`", page)}
    return words.union(*(described(one, {name, *seen}) for one in others & IN_R.keys() - {name, *seen}))


@pytest.mark.parametrize("name", sorted(FUNCTIONS | VERBS))
def test_r_has_each_function_with_its_options(name):
    assert (in_r := counterparts(name))
    options = {*signature((VERBS | FUNCTIONS)[name]).parameters} - {"self", *PYTHON_ALONE}
    assert options - set().union(*map(described, in_r)) == set()


def test_r_describes_each_kind_of_plot():
    kinds = {kind for result in RESULTS.values() for kind in result.presenter.plots}
    assert kinds - set(re.findall(r'`"(\w+)"`', IN_R["plot.pyfut_result"][0])) == set()


def test_r_has_each_painter():
    python = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("pyfut/presentation/**/*.py"))
    painters = set(re.findall(r'PlotData\(\s*"(\w+)"', python))
    assert {"manhattan", "groups"} < painters == {name[6:] for name in IN_R if name.startswith("paint_")}
