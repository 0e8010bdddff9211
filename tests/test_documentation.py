"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from inspect import getmembers, isfunction, signature
from pathlib import Path
from urllib.parse import unquote

import pytest

import pyfut
from pyfut.api import ModelResult

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("vignettes/*.md"))]
FENCE = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
INTERPRETERS = {"python": [sys.executable], "sh": ["bash", "-euo", "pipefail"], "r": ["Rscript"]}
VERBS = (
    "replicate",
    "predict",
    "plot",
    "report",
    "tables",
    "to_frame",
    "to_tsv",
    "save",
    "to_json",
    "to_dict",
)
RELEASED = "bac2b57"
CALLS_R = re.compile(r'engine="r"|--engine r\b|stepwise')


def name(page):
    return page.relative_to(ROOT).as_posix()


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return [(language, code) for language, code in FENCE.findall(text(page)) if language != "text"]


def run(command, folder, **variables):
    """Run as a user of this Python would, and give the standard output."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "RETICULATE_PYTHON": sys.executable} | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def install_in_r(command, library):
    # Without the second variable, remotes would update the packages that pyfut depends on.
    run(["Rscript", "-e", command], ROOT, R_LIBS=str(library), R_REMOTES_UPGRADE="never")
    assert (library / "pyfut" / "engine" / "pyfut" / "__init__.py").is_file()


@pytest.fixture(scope="session")
def r_library(needs_r, tmp_path_factory):
    """A library that holds the R package, installed by the README's command."""
    library = tmp_path_factory.mktemp("library")
    [command] = re.findall(r"remotes::install_local\(.*?\)", text(ROOT / "README.md"))
    install_in_r(command, library)
    return str(library)


def scripts(page):
    """A page's examples in order. Neighbours in one language share a process, and so their variables."""
    joined = []
    for language, code in examples(page):
        assert language in INTERPRETERS, f"{page.name}: fence a block as python, sh, r or text"
        if joined and joined[-1][0] == language:
            code = joined.pop()[1] + code
        joined.append((language, code))
    return joined


def git(*words):
    return subprocess.run(["git", *words], cwd=ROOT, capture_output=True, encoding="utf-8").stdout


def released_pages():
    """None, in a copy that lacks the history."""
    files = git("ls-tree", "-r", "--name-only", RELEASED, "README.md", "docs", "vignettes").split()
    return [file for file in files if file.endswith(".md")]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_examples_run(page, tmp_path, request):
    folder = tmp_path / "empty"
    folder.mkdir()
    for language, code in scripts(page):
        variables = {"R_LIBS": request.getfixturevalue("r_library")} if language == "r" else {}
        if CALLS_R.search(code):
            request.getfixturevalue("needs_r")
        if "distributed" in code and not find_spec("distributed"):
            pytest.skip("needs the dask extra")
        script = tmp_path / f"example.{language}"
        script.write_text(code, encoding="utf-8")
        run([*INTERPRETERS[language], script], folder, **variables)


@pytest.mark.parametrize("page", released_pages())
def test_the_released_examples_still_run(page, tmp_path, request):
    old = tmp_path / "released.md"
    old.write_text(git("show", f"{RELEASED}:{page}"), encoding="utf-8")
    # Where today's page still has them all, in order, the test above has run them.
    todays = iter(examples(ROOT / page) if (ROOT / page).exists() else ())
    if not all(example in todays for example in examples(old)):
        test_examples_run(old, tmp_path, request)


def test_r_tour_renders(r_library, tmp_path):
    (tmp_path / "tour.Rmd").write_text(text(ROOT / "vignettes" / "r-tour.Rmd"), encoding="utf-8")
    run(["Rscript", "-e", 'rmarkdown::render("tour.Rmd", quiet = TRUE)'], tmp_path, R_LIBS=r_library)
    page = text(tmp_path / "tour.html")
    assert "Associated?" in page
    assert "data:image/png" in page


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this copy is not a git repository")
def test_r_installs_from_a_git_url(needs_r, tmp_path):
    [command] = re.findall(r"remotes::install_git\(.*\)", text(ROOT / "docs" / "r.md"))
    install_in_r(command.replace("URL-OF-THIS-REPOSITORY", ROOT.as_uri()), tmp_path)


def test_pip_installs_a_copy_that_runs_the_demo(tmp_path):
    target = tmp_path / "site"
    run([sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", target, "."], ROOT)
    wanted = {path.relative_to(ROOT) for path in ROOT.glob("pyfut/**/*") if path.suffix in (".py", ".R")}
    assert [path for path in wanted if not (target / path).is_file()] == []
    where = run(
        [sys.executable, "-c", "import pyfut; print(pyfut.__file__)"], tmp_path, PYTHONPATH=str(target)
    )
    assert Path(where.strip()).is_relative_to(target)
    run([target / "bin" / "pyfut", "demo"], tmp_path, PYTHONPATH=str(target))
    assert (tmp_path / "pyfut-demo.html").is_file()


def prose(page):
    return FENCE.sub("", text(page))


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_relative_links_resolve():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    ]
    assert links
    assert [f"{name(page)}: {link}" for page, link in links if not resolves(link, page)] == []


def test_reference_names_every_function_and_option():
    public = [member for _, member in getmembers(pyfut, isfunction)]
    methods = [member for label, member in getmembers(ModelResult, isfunction) if label in VERBS]
    wanted = {function.__name__ for function in methods} | set(pyfut.__all__) - {"__version__"}
    for function in (*public, *methods):
        wanted |= set(signature(function).parameters)
    as_code = " ".join(re.findall(r"`([^`]+)`", text(ROOT / "docs" / "reference.md")))
    assert wanted - {"self", "result"} - set(re.findall(r"\w+", as_code)) == set()


def test_citation_is_of_this_version():
    assert f"\nversion: {pyfut.__version__}\n" in text(ROOT / "CITATION.cff")
