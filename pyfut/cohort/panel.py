"""The markers of some subjects: encoded once, complete, screened and unchanging. They know no trait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyfut.cohort.options import CohortOptions
from pyfut.errors import counted, listing
from pyfut.execution import Runner
from pyfut.notices import Note
from pyfut.options.kinds import byte_count
from pyfut.results.provenance import digest
from pyfut.results.records import Factor
from pyfut.study import ArrayGenotypes, Genotypes, Markers, SelectedGenotypes, Study, blocks
from pyfut.tables.cells import marker_tables
from pyfut.tables.encoding import Donors, encode
from pyfut.tables.lanes import WIDTH
from pyfut.tables.partitions import LEVELS, Folds
from pyfut.tables.random import stream_key
from pyfut.tables.tiles import Tiles, tiles_for

_BLOCK_CALLS = 8_000_000
_STEPS_PER_COPY = 1 << 20


@dataclass(frozen=True, eq=False)
class Panel:
    """Marker `j` of the study is lane `j` of the tiles, whether or not it is usable.

    Attributes:
        counts: Subjects by genotype, as (3, markers), after missing calls were drawn.
        copies: The sum of each marker's dosages, or of its calls where it has none.
        n_uncertain: The subjects whose call stands for a dosage, and is not equal to it.
        is_inferred: Whether a marker of a cross has calls that come from its neighbours.
        signatures: Two numbers per marker that stand for its calls and dosages, whichever allele is counted.
        first_copy: For each marker, the first with the same calls.
        source: The calls as they were read.
    """

    markers: Markers
    tiles: Tiles
    counts: np.ndarray
    copies: np.ndarray
    n_uncertain: np.ndarray
    is_inferred: np.ndarray
    n_missing: np.ndarray
    too_often_missing: np.ndarray
    constant: np.ndarray
    signatures: np.ndarray
    first_copy: np.ndarray
    usable: np.ndarray
    source: Genotypes

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __len__(self) -> int:
        return len(self.markers)

    @property
    def n_drawn(self) -> int:
        return int(self.n_missing[self.usable].sum())

    @property
    def is_copy(self) -> np.ndarray:
        return self.first_copy != np.arange(len(self))

    def frequencies(self, markers: Any = slice(None)) -> np.ndarray:
        return self.copies[markers] / (2 * self.tiles.shape[1])

    def probabilities(self, markers: np.ndarray) -> np.ndarray:
        """Of each genotype, as (markers, 3, subjects). A missing call counts as the one drawn for it."""
        distinct, positions = np.unique(markers, return_inverse=True)
        probabilities = self.source.load(distinct).probabilities()
        if self.n_missing[distinct].any():
            drawn = self.tiles.calls(distinct)[:, None] == np.arange(LEVELS)[:, None]
            probabilities = np.where(np.isnan(probabilities), drawn, probabilities)
        return probabilities[positions]

    def centred(self, markers: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The expectation of each marker's `values` by genotype, less the mean, in single precision."""
        means = np.vecdot(values, self.counts[:, markers].T) / self.tiles.shape[1]
        rows, uncertain = (
            self.tiles.valued(markers, values - means[:, None]),
            np.flatnonzero(self.n_uncertain[markers]),
        )
        for some in (uncertain[block] for block in blocks(len(uncertain), LEVELS * rows.shape[1])):
            expected = (values[some, None] @ self.probabilities(markers[some]))[:, 0]
            rows[some] = expected - expected.mean(axis=1, keepdims=True)
        return rows

    def factor(self, marker: int) -> Factor:
        markers = self.markers
        one, other = markers.counted[marker] or None, markers.other[marker] or None
        labels = ["0", "1", "2"]
        if one and other:
            labels = [f"{other}/{other}", "/".join(sorted([one, other])), f"{one}/{one}"]
        elif one:
            labels = [f"{copies} x {one}" for copies in labels]
        base_pairs, centimorgans = markers.base_pairs[marker], markers.centimorgans[marker]
        return Factor(
            name=str(markers.names[marker]),
            kind="marker",
            labels=labels,
            counted=one,
            other=other,
            frequency=float(self.frequencies(marker)),
            chromosome=markers.chromosomes[marker] or None,
            base_pairs=None if np.isnan(base_pairs) else float(base_pairs),
            centimorgans=None if np.isnan(centimorgans) else float(centimorgans),
            identical=[
                str(markers.names[copy])
                for copy in np.flatnonzero(self.first_copy == marker)
                if copy != marker
            ],
        )

    def unscreened(self) -> "Panel":
        """Every marker usable as it is, as those of a fixed model must be."""
        everyone = np.ones(len(self), bool)
        return replace(self, first_copy=np.arange(len(self)), usable=everyone, constant=~everyone)

    def notes(self, max_missing: float) -> list[Note]:
        reasons = {
            "too-often-missing": (
                self.too_often_missing,
                f"dropped for more than {max_missing:.0%} missing calls",
            ),
            "constant-markers": (self.constant, "dropped for having one genotype"),
            "identical-markers": (self.is_copy, "searched as an earlier marker with the same calls"),
        }
        notes = [
            Note(
                f"{counted(int(which.sum()), 'marker')} {why}: {listing(self.markers.names[which], 3)}.", code
            )
            for code, (which, why) in reasons.items()
            if which.any()
        ]
        if self.n_drawn:
            text = f"{counted(self.n_drawn, 'missing call')} drawn from the markers' genotype frequencies."
            notes.append(Note(text, "drawn-calls"))
        if n_imputed := int((self.usable & (self.n_uncertain > 0) & ~self.is_inferred).sum()):
            text = (
                f"For {counted(n_imputed, 'marker')}, tests used the dosages, and searches the nearest calls."
            )
            notes.append(Note(text, "dosages"))
        if n_inferred := int(self.is_inferred.sum()):
            text = (
                f"In this cross, the missing calls of {counted(n_inferred, 'marker')} were inferred from the"
            )
            notes.append(
                Note(f"{text} markers beside them, and tested as probabilities.", "flanking-markers")
            )
        return notes


def calls_digest(study: Study, rows: np.ndarray, *more: np.ndarray) -> str:
    """Tells apart the calls that one study's traits select, and whatever `more` decides their panel."""
    ids = () if study.ids is None else study.ids[rows]
    return digest("\n".join(map(str, (*study.markers.names, *ids))), rows, *more)


def _doubts(loaded: ArrayGenotypes, rows: np.ndarray, probe: np.ndarray, n_lanes: int) -> np.ndarray:
    """By lane, the dosages' departures from the calls: signature, sum, number, and number inferred."""
    doubts = np.zeros((4, n_lanes), np.int64)
    if loaded.expected is None:
        return doubts
    for block in blocks(*loaded.calls.shape):
        excess = np.nan_to_num((loaded.expected[block] - loaded.calls[block]).take(rows, axis=1), copy=False)
        steps = np.rint(excess * _STEPS_PER_COPY).astype(np.int64)
        doubts[:3, block] = np.abs(steps) @ probe, steps.sum(axis=1), np.count_nonzero(excess, axis=1)
    doubts[3] = doubts[2] * (loaded.remoteness is not None)
    return doubts


def build_panel(
    study: Study,
    rows: np.ndarray,
    alike: np.ndarray,
    individuals: np.ndarray,
    options: CohortOptions,
    extra: Sequence[np.ndarray] = (),
    room: int | None = None,
) -> Panel:
    """Read the given subjects' calls block by block.

    Args:
        alike: Groups of subjects within which missing calls are drawn.
        individuals: Equal for the records of one subject, which get the same draws.
        extra: Further lanes, which start a tile of their own after the markers'.
        room: The bytes beyond which the calls go to disk, if not half of `memory`.
    """
    n_markers, n_subjects = len(study.markers), len(rows)
    n_tiles = tiles_for(n_markers)
    room = int(byte_count("memory", options.memory) / 2) if room is None else room
    tiles = Tiles(n_tiles + tiles_for(len(extra)), n_subjects, room)
    tiles.words[n_tiles:] = 0
    for lane, calls in enumerate(extra, n_tiles * WIDTH):
        tiles.write(lane, calls)
    first_record = np.unique(individuals, return_index=True)[1][individuals]
    donors = Donors(stream_key(options.seed, "missing calls"), first_record, alike, Folds.from_labels(alike))
    most_missing = min(int(options.max_missing * n_subjects + 1e-9), n_subjects - 1)
    # Sums of arbitrary numbers by genotype tell markers apart, and their lowest bits count the subjects.
    count_bits = n_subjects.bit_length()
    probe = np.random.default_rng(0).integers(-(2**63), 2**63, n_subjects) << count_bits | 1

    def read_block(_: None, start: int, stop: int) -> np.ndarray:
        loaded = study.genotypes.load(np.arange(start * WIDTH, min(stop * WIDTH, n_markers)))
        n_missing = encode(loaded.calls, rows, donors, most_missing, tiles.words[start:stop])
        sums = marker_tables(tiles.words[start:stop], probe[None], Folds.single(n_subjects))[0, 0]
        counts = sums & (1 << count_bits) - 1
        tiles.release()
        doubts = _doubts(loaded, rows, probe, len(n_missing))
        return np.vstack([n_missing, counts, sums[1] + doubts[0], np.minimum(sums[0], sums[2]), doubts[1:]]).T

    block = max(1, _BLOCK_CALLS // (WIDTH * study.n_samples))
    summary = np.empty((9, 0), np.int64)
    if n_markers:
        with Runner(options.threads) as runner:
            summary = runner.collect("reading genotypes", read_block, None, n_tiles, block)[:n_markers].T
    n_missing, counts, signatures = summary[0], summary[1:4], summary[4:6]
    excess, n_uncertain, is_inferred = summary[6:]
    too_often_missing = n_missing > most_missing
    constant = ~too_often_missing & (counts.max(axis=0) == n_subjects)
    varied = np.flatnonzero(~too_often_missing & ~constant)
    _, first, which = np.unique(3 * signatures[0, varied] + signatures[1, varied], True, True)
    first_copy, usable = np.arange(n_markers), np.zeros(n_markers, bool)
    first_copy[varied], usable[varied[first]] = varied[first][which], True
    return Panel(
        study.markers,
        tiles.frozen(),
        counts,
        counts[1] + 2 * counts[2] + excess / _STEPS_PER_COPY,
        n_uncertain,
        is_inferred > 0,
        n_missing,
        too_often_missing,
        constant,
        signatures,
        first_copy,
        usable,
        SelectedGenotypes(study.genotypes, subjects=rows),
    )
