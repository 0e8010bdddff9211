"""The command line: choose studies, run them, and write their results."""

import argparse
import inspect
import os
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from pyfut.errors import suggestion
from pyfut.execution import available_cores
from validation.page import is_results_page, write_page
from validation.plots import plot
from validation.records import Record, machine, r_version, tabulate
from validation.studies import GROUPS, STUDIES
from validation.trials import HERE, Suite, code_digest

QUICK_FRACTION = 0.02
_BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main() -> int:
    """Returns 1 if a figure missed its limits or a study broke."""
    options = _parse()
    if options.list:
        for name, study in STUDIES.items():
            print(f"{name:21}{study.group:14}{study.title}")
        return 0
    # The workers inherit this, and each has one core.
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    executor = ProcessPoolExecutor(options.workers, mp_context=get_context("spawn"))
    suite = Suite(
        executor,
        options.out / ".state",
        options.seed,
        options.fraction,
        options.quick,
        options.mice,
        r_version(),
        options.yeast,
    )
    absent, passed = {}, True
    try:
        for name in options.studies:
            if obstacle := STUDIES[name].obstacle(suite):
                absent[name] = obstacle
                print(f"{name}: skipped, because {obstacle}", flush=True)
                continue
            try:
                passed &= _run(name, suite, options.out, options.workers)
            except Exception as error:  # One broken study must not cost the others their run.
                traceback.print_exc()
                absent[name], passed = f"**it stopped with {type(error).__name__}**", False
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.")
        return 130
    finally:
        executor.shutdown(cancel_futures=True)
        write_page(options.out, absent)
    print(f"{'Nothing failed' if passed else 'FAILED'}. See {options.out / 'README.md'}")
    return int(not passed)


def _run(name: str, suite: Suite, folder: Path, workers: int) -> bool:
    study, began, earlier = STUDIES[name], time.perf_counter(), suite.worker_seconds
    outcome = study.run(suite)
    record = Record(
        design=" ".join((inspect.getdoc(study.run) or "").split()),
        findings=outcome.findings,
        fraction=suite.fraction,
        quick=suite.quick,
        seed=suite.seed,
        wall_seconds=round(time.perf_counter() - began, 1),
        worker_seconds=round(suite.worker_seconds - earlier, 1),
        workers=workers,
        machine=machine(suite.r_version),
        code=code_digest(),
    )
    table = tabulate(outcome.rows, record.reduced)
    record.save(folder, name, table)
    plot(table, folder / f"{name}.png")
    counts = ", ".join(f"{count} {verdict}" for verdict, count in table["verdict"].value_counts().items())
    print(f"{name}: {counts} ({record.wall_seconds:.0f} s)", flush=True)
    failed = table[table["verdict"] == "FAIL"]
    for row in failed.itertuples():
        print(f"  FAIL {row.scenario}, {row.method}, {row.quantity}: {row.reproduced:.4g}", flush=True)
    return failed.empty


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m validation", description="Run pyfut's validation studies.")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"studies, or groups ({', '.join(GROUPS)}); by default all")
    add("--list", action="store_true", help="list the studies")
    add("--quick", action="store_true", help="a few replicates of each study's first scenario")
    add("--fraction", type=float, help="run this share of the replicates")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="default: validation/results, or validation/quick for a reduced run",
    )
    add("--mice", type=Path, metavar="DIR", help="the folder that holds mice.bed, mice.bim and mice.fam")
    add("--yeast", type=Path, metavar="DIR", help="likewise for yeast.bed")
    add("--seed", type=int, default=0)
    add("--workers", type=int, default=available_cores(), help="processes; by default one for each core")
    options = parser.parse_args()
    if options.list:
        return options

    known = [*STUDIES, *GROUPS]
    for name in set(options.names) - set(known):
        parser.error(f"there is no study or group {name!r}.{suggestion(name, known)} See --list.")
    options.studies = [
        name for name, study in STUDIES.items() if {name, study.group} & set(options.names or known)
    ]
    if options.fraction is None:
        options.fraction = QUICK_FRACTION if options.quick else 1.0
    if not 0 < options.fraction <= 1 or options.workers < 1 or options.seed < 0:
        parser.error("--fraction must be above 0 and at most 1, --workers at least 1, and --seed at least 0.")
    for name in ("mice", "yeast"):
        if (folder := getattr(options, name)) and not (folder / f"{name}.bed").is_file():
            parser.error(f"{folder} holds no {name}.bed. Give --{name} the folder that does.")

    reduced = options.quick or options.fraction < 1
    options.out = options.out or HERE / ("quick" if reduced else "results")
    if (options.out / "README.md").exists() and not is_results_page(options.out / "README.md"):
        parser.error(f"{options.out} holds another README.md, which would be lost. Choose another --out.")
    if reduced and any(
        (old := Record.load(options.out, name)) and not old.reduced for name in options.studies
    ):
        parser.error(
            f"{options.out} holds full results, which a reduced run would replace. Choose another --out."
        )
    try:
        (options.out / ".state").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot write to {options.out}: {error.strerror}. Choose another --out.")
    return options
