"""Run the benchmarks and print their tables: python -m benchmarks [GROUP...] [--write]"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import families, interfaces, peers, reading, scaling, searches
from benchmarks.bench import ROOT, Bench
from benchmarks.timing import Row

GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    group.__name__: group
    for group in (
        peers.paper_sized,
        searches.pairs,
        searches.searches,
        searches.real_data,
        families.families,
        peers.genome,
        peers.mixed,
        scaling.growth,
        scaling.threads,
        interfaces.start_up,
        interfaces.interfaces,
        reading.readers,
    )
}
PAGE = ROOT / "docs" / "speed.md"
HEADER = ["| Job | pyfut | Peer | Peer's | Ratio | Target |", "|---|--:|---|--:|--:|---|"]


def amount(value: float, unit: str) -> str:
    for smaller in ("ms", "µs") if unit == "s" else ():
        if value < 1:
            value, unit = 1000 * value, smaller
    return f"{value:.3g} {unit}" if value < 999.5 else f"{value:,.0f} {unit}"


def ratio(value: float) -> str:
    return (
        f"1/{1 / value:.3g}"
        if 1 / 999.5 < value < 0.6
        else f"{value:.3g}"
        if value >= 0.6
        else f"1/{1 / value:,.0f}"
    )


def line(row: Row) -> str:
    verdict = (
        ""
        if row.most is None
        else f"{ratio(row.most)}: {'met' if row.ours <= row.most * row.theirs else '**missed**'}"
    )
    job = f"{row.job} ({row.remark})" if row.remark else row.job
    cells = [
        job,
        amount(row.ours, row.unit),
        row.peer,
        amount(row.theirs, row.unit),
        ratio(row.ours / row.theirs),
        verdict,
    ]
    return f"| {' | '.join(cells)} |"


def run(name: str, bench: Bench) -> str:
    lines = [str(GROUPS[name].__doc__), "", *HEADER]
    print("", *lines, sep="\n")
    for row in GROUPS[name](bench):
        lines.append(line(row))
        print(lines[-1], flush=True)
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default"
    )
    parser.add_argument("--folder", type=Path, help="keep the generated files (about 3 GB) here, for reuse")
    parser.add_argument("--mice", type=Path, help="mice.bed from the R package BGLR, beside mice.pheno.tsv")
    parser.add_argument("--yeast", type=Path, help="yeast.bed of Bloom et al. (2015), beside traits.tsv")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/speed.md")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        for name in options.groups or GROUPS:
            table = run(name, Bench(folder, options.mice, options.yeast))
            if options.write:
                before, start, rest = PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")
                PAGE.write_text(f"{before}{start}{table}\n\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


if __name__ == "__main__":
    main()
