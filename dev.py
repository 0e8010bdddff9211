"""Set pyfut up under .tools/, then run it or check it. Needs only Python 3.11 or later.

python dev.py demo         run the demo (no R)
python dev.py check        run every check, with a real R
python dev.py run CMD...   run a command where the checks run
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
ENVIRONMENT = TOOLS / "env"
BRIDGE = ROOT / "r_bridge"
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

# Only what PyPI cannot supply comes from conda-forge, so the checks see the NumPy, Numba and pandas of users.
CONDA_PACKAGES = [
    f"python={PYTHON_VERSION}",
    "pandoc",
    "pip",
    "r-base",
    "r-generics",
    "r-ggplot2",
    "r-jsonlite",
    "r-knitr",
    "r-lintr",
    "r-mass",
    "r-metafor",
    "r-nnet",
    "r-pscl",
    "r-qtl",
    "r-remotes",
    "r-reticulate",
    "r-rmarkdown",
    "r-roxygen2",
    "r-survival",
    "r-testthat",
    "r-tibble",
    "rpy2",
]
TEST_PACKAGES = ["playwright", "pyarrow"]

INSTALL_FROM_CONDA_FORGE = """
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main(prefix, cache, *specs):
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=cache, show_progress=sys.stderr.isatty())

asyncio.run(main(*sys.argv[1:]))
"""

LINT_BRIDGE = "lints <- lintr::lint_package(); print(lints); quit(status = as.integer(length(lints) > 0))"


def say(text: str) -> None:
    print(f"dev.py: {text}", file=sys.stderr, flush=True)


def call(*command: str | Path, cwd: Path = ROOT) -> None:
    """Run one step of the set-up; its output goes to standard error."""
    subprocess.run(command, cwd=cwd, stdout=sys.stderr, check=True)


def once(stamp: Path, wanted: object, build: Callable[[], None]) -> None:
    """Build unless the stamp shows that the same thing was already built, in the same place."""
    description = json.dumps([str(ROOT), PYTHON_VERSION, wanted], sort_keys=True)
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != description:
        stamp.unlink(missing_ok=True)
        build()
        stamp.write_text(description, encoding="utf-8")


def project_table() -> dict:
    import tomllib  # Not at the top, so that an older Python gets as far as the version message.

    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def program(venv: Path, name: str) -> Path:
    return venv / "Scripts" / f"{name}.exe" if os.name == "nt" else venv / "bin" / name


def pip_install(python: Path, *requirements: str) -> None:
    call(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)


def make_venv(folder: Path, *requirements: str) -> None:
    call(sys.executable, "-m", "venv", "--clear", folder)
    pip_install(program(folder, "python"), *requirements)


def demo(arguments: list[str]) -> int:
    venv = TOOLS / "demo"

    def install() -> None:
        say("installing pyfut in .tools/demo")
        make_venv(venv, "--editable", ".")

    once(venv / "stamp.json", project_table(), install)
    return subprocess.run([program(venv, "pyfut"), "demo", *arguments]).returncode


def install_r() -> None:
    say("installing R and its packages in .tools/env")
    if ENVIRONMENT.exists():
        shutil.rmtree(ENVIRONMENT)
    with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
        installer, cache = Path(scratch, "installer"), Path(scratch, "cache")
        make_venv(installer, "py-rattler")
        call(
            program(installer, "python"), "-c", INSTALL_FROM_CONDA_FORGE, ENVIRONMENT, cache, *CONDA_PACKAGES
        )


def install_project() -> None:
    say("installing pyfut and the test tools in .tools/env")
    extras = ",".join(project_table()["optional-dependencies"])
    pip_install(ENVIRONMENT / "bin" / "python", "--editable", f".[{extras}]", *TEST_PACKAGES)


def enter_environment() -> None:
    """Bring the full environment up to date, and make it the one that child processes see."""
    if os.name == "nt":
        sys.exit("dev.py: the checks need Linux or macOS; on Windows, run them in WSL.")
    TOOLS.mkdir(exist_ok=True)
    once(ENVIRONMENT / "conda-stamp.json", CONDA_PACKAGES, install_r)
    for name in ("PYTHONHOME", "R_HOME", "R_LIBS", "R_LIBS_SITE", "VIRTUAL_ENV"):
        os.environ.pop(name, None)
    os.environ.update(
        PATH=f"{ENVIRONMENT / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        PYTHONNOUSERSITE="1",
        R_LIBS_USER=str(ENVIRONMENT / "lib" / "R" / "library"),
        RETICULATE_PYTHON=str(ENVIRONMENT / "bin" / "python"),
    )
    once(ENVIRONMENT / "pip-stamp.json", [project_table(), TEST_PACKAGES], install_project)


def passes(*command: str, cwd: Path = ROOT, log: IO[str] | None = None) -> bool:
    say(shlex.join(command))
    return subprocess.run(command, cwd=cwd, stdout=log, stderr=log).returncode == 0


def archive_passes_r_cmd_check(folder: Path, log: IO[str]) -> bool:
    """Of the package that was built in this folder."""
    (archive,) = folder.glob("*.tar.gz")
    if not passes("R", "CMD", "check", "--no-manual", archive.name, cwd=folder, log=log):
        for failure in folder.glob("*.Rcheck/tests/*.fail"):
            print(failure.read_text(encoding="utf-8"), file=log)
        return False
    # R CMD check exits with 0 after a warning.
    (summary,) = folder.glob("*.Rcheck/00check.log")
    return "WARNING" not in summary.read_text(encoding="utf-8").rpartition("Status:")[2]


def check(pytest_arguments: list[str]) -> int:
    enter_environment()
    steps = {
        "ruff check": ("ruff", "check", "."),
        "ruff format": ("ruff", "format", "--check", "."),
        "mypy": ("mypy",),
        "pytest": ("pytest", "--numprocesses", "2", *pytest_arguments),
    }
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("a+", encoding="utf-8") as log:
        is_built = passes("R", "CMD", "build", str(BRIDGE), cwd=Path(scratch))
        # R's checks use one core, so they run beside the others, and their output follows.
        with ThreadPoolExecutor(1) as beside:
            in_r = {"lintr": beside.submit(passes, "Rscript", "-e", LINT_BRIDGE, cwd=BRIDGE, log=log)}
            if is_built:
                in_r["R CMD check"] = beside.submit(archive_passes_r_cmd_check, Path(scratch), log)
            outcomes = {name: passes(*command) for name, command in steps.items()} | {"R CMD build": is_built}
        outcomes |= {name: future.result() for name, future in in_r.items()}
        log.seek(0)
        print(log.read(), flush=True)
    for name, passed in outcomes.items():
        say(f"{name}: {'passed' if passed else 'FAILED'}")
    return 0 if all(outcomes.values()) else 1


def run(command: list[str]) -> int:
    if not command:
        sys.exit("dev.py: name a command, as in: python dev.py run pytest tests/scoring")
    enter_environment()
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"dev.py: cannot run {command[0]!r}: {error.strerror}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"dev.py: pyfut needs Python 3.11 or later, and this is {PYTHON_VERSION}.")
    actions = {"demo": demo, "check": check, "run": run}
    if not arguments or arguments[0] not in actions:
        print(__doc__, end="")
        return 0 if arguments in (["-h"], ["--help"]) else 2
    try:
        return actions[arguments[0]](arguments[1:])
    except subprocess.CalledProcessError:
        sys.exit("dev.py: the set-up failed; the cause is printed above. Mend it and run the command again.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
