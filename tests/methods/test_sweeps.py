"""The rounded sweeps only screen: their bounds hold, and what they settle is the literal search's."""

import tracemalloc
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numba import njit

import pyfut
from pyfut.cohort import budget
from pyfut.execution import checkpoint
from pyfut.inference import permutation
from pyfut.inference.linkage import Linkage
from pyfut.methods.combinations import Space
from pyfut.methods.gmdr import kernels
from pyfut.methods.gmdr import search as cells
from pyfut.methods.gmdr.accuracy import FACTORS, TEST, TRAIN
from pyfut.methods.scan import search as pairs
from pyfut.methods.sweeping import Sweeping
from pyfut.tables import rounding
from pyfut.tables.partitions import Folds, Partitions, arrange
from tests.methods import literal, studies
from tests.methods.test_scan import cohort_of

N = 330
LABELS = np.random.default_rng(0).integers(0, 3, N)
CARRIES = studies.genotypes(5, N, 6, 0.04)[:, 0] > 0
TRAITS = {
    "normal": lambda noise: noise - noise.mean(),
    "rare cases": lambda noise: (noise > 1.7) - np.mean(noise > 1.7),
    "an outlier": lambda noise: noise + 200 * (noise == noise.max()) - 200 / N,
    "a huge effect": lambda noise: 0.1 * noise + CARRIES - CARRIES.mean(),
    "off centre": lambda noise: noise + 0.15,
}


class Given:
    def __init__(self, trait, n_draws):
        self.all = np.array([TRAITS[trait](studies.noise(draw, N)) for draw in range(n_draws)])
        self.observed = self.all[0]

    def rows(self, start, stop):
        return self.all[start:stop]


@pytest.fixture(autouse=True)
def several_segments(monkeypatch):
    monkeypatch.setattr(rounding, "_CACHED_ROWS", 256)


def factors_of(n_markers):
    """Rare and common alleles, either of which is counted, and an exposure."""
    frame = pd.DataFrame(studies.genotypes(5, N, n_markers, 0.04)).add_prefix("snp")
    frame = frame.assign(site=np.resize(list("abcde"), N), trait=studies.noise(0, N))
    return cohort_of(frame, "trait", environment="site").factors


@pytest.mark.parametrize(
    ("n_draws", "labels", "bits"), [(2, LABELS, 16), (70, np.sort(LABELS), 16), (2, np.sort(LABELS), 32)]
)
@pytest.mark.parametrize(("trait", "threshold"), [*((trait, 0.0) for trait in TRAITS), ("normal", 0.1)])
def test_every_bound_is_above_its_accuracy_and_near_it(trait, threshold, n_draws, labels, bits):
    factors, given = factors_of(6), Given(trait, n_draws)
    space, codes = Space.of(factors), factors.codes(np.arange(7)).T
    search = cells.CellSearch(space, given, Folds.from_labels(labels), [3], threshold, False, None, 1)
    vars(search)["blocks"] = rounding.Blocks.of(search.folds, 256 if bits == 16 else 40)
    assert np.iinfo(search.blocks.fold_type).bits == bits
    task, sweeping = search.task(given.all, np.arange(4)), Sweeping(space, 3, search.blocks)
    assert sweeping.is_by_draw(n_draws) == (n_draws == 70)
    queue, jobs = sweeping.queue(n_draws, 4), (job for _, job in space.jobs(3, 3))
    kernel = kernels.bound_by_draw if n_draws == 70 else kernels.bound_by_marker
    bounding = kernels.Bounding.allocate(task.bounds, search.blocks, space.occupied_cells(2))
    sweeping.run(jobs, task.values, kernel, bounding, queue, lambda: None)
    assert (queue.sizes == 35).all()
    for draw in (0, n_draws - 1):
        accuracies = [
            [
                literal.accuracy(codes[:, some], given.all[draw], *[fold != labels] * 2, threshold)
                for fold in range(4)
            ]
            for some in queue.combinations[draw, :35]
        ]
        slack = queue.bounds[draw, :35] - accuracies
        assert slack.min() >= 0 and np.median(slack[:, -1]) < 0.005


@pytest.mark.parametrize("trait", TRAITS)
def test_draws_that_share_a_pass_find_what_each_finds_alone(trait):
    """There are more pairs than a queue holds."""
    factors, given = factors_of(50), Given(trait, 66)
    space, codes = Space.of(factors).narrowed(np.arange(50)), factors.codes(np.arange(51)).T
    search = cells.CellSearch(space, given, Folds.from_labels(LABELS), [1, 2], 0.0, False, None, 1)
    together = cells.permuted_winners(search, 0, 66, slice(None))
    assert np.array_equal(together[-3:], cells.permuted_winners(search, 63, 66, slice(None)))
    for record, (winner, train, test) in zip(
        together[-1, 1, :, 0], literal.gmdr(codes, given.all[-1], LABELS, 2), strict=True
    ):
        assert tuple(record[FACTORS:]) == winner and record[[TRAIN, TEST]] == pytest.approx([train, test])


@pytest.mark.parametrize("trait", ["normal", "rare cases", "an outlier"])
def test_a_scans_largest_statistics_are_those_of_the_scores_themselves(trait):
    factors, given = factors_of(40), Given(trait, 66)
    codes = factors.codes(np.arange(41)).astype(int)
    scan = pairs.Scan(Space.of(factors), given, 1.0, factors.panel.counts, Linkage.of(factors))
    together = pairs.permuted_statistics(scan, 0, 66)
    assert together[-2:] == pytest.approx(pairs.permuted_statistics(scan, 64, 66), rel=1e-6)
    for row in (0, 65):
        tables = (5 * first + second for first, second in combinations(codes, 2))
        joint = max((np.bincount(one, given.all[row]) ** 2 / (np.bincount(one) + 1)).sum() for one in tables)
        assert together[row, -2] == pytest.approx(joint, rel=1e-6)


def test_no_block_of_rounded_scores_can_overflow():
    scores = np.array([np.ones(N), -np.arange(N), np.arange(N) == 7, np.zeros(N)], float)
    blocks = rounding.Blocks.of(Folds.from_labels(LABELS), largest=40)
    rounded, members = rounding.Rounded.of(scores, blocks), blocks.members.labels
    assert np.bincount(members).max() <= 40 and (blocks.folds[members] == LABELS).all()
    assert max(np.bincount(members, np.abs(row)).max() for row in rounded.values) < 2**15
    errors = scores * rounded.scales[:, None] - rounded.values
    assert rounded.distance == pytest.approx(np.linalg.norm(errors, axis=1))
    assert rounded.most_error == pytest.approx(np.maximum(errors.clip(0).sum(1), (-errors).clip(0).sum(1)))


def stop_after_first_chunk(monkeypatch, last_stage):
    monkeypatch.setattr(checkpoint, "SAVE_EVERY_SECONDS", 0)
    save = checkpoint.Checkpoint.save

    def save_and_stop(self, stage, chunks, result):
        save(self, stage, chunks, result)
        if (stage, chunks) == (last_stage, 1):
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint.Checkpoint, "save", save_and_stop)


@pytest.mark.parametrize("method", ["gmdr", "scan"])
def test_a_run_resumes_between_the_parts_of_a_pass(method, tmp_path, monkeypatch):
    frame = studies.table(3, 200, 70).assign(trait=studies.noise(9, 200))
    options = {"markers": "snp*", "permutations": 300, "threads": 1} | (
        {"orders": 2} if method == "gmdr" else {}
    )
    expected = getattr(pyfut, method)(frame, "trait", **options)
    monkeypatch.setattr(permutation, "_PART_WORK", 3_000_000)
    stop_after_first_chunk(monkeypatch, "permutations")
    with pytest.raises(KeyboardInterrupt):
        getattr(pyfut, method)(frame, "trait", checkpoint=tmp_path / "run.npz", **options)
    found = getattr(pyfut, method)(frame, "trait", checkpoint=tmp_path / "run.npz", **options)
    assert int(np.load(tmp_path / "run.npz")["permutations chunks"]) > 2
    assert studies.findings(found) == studies.findings(expected)


def test_a_search_resumes_under_another_memory(tmp_path, monkeypatch):
    frame = pd.DataFrame(studies.genotypes(5, N, 100, 0.04)).add_prefix("snp").assign(y=studies.noise(0, N))
    options = {"markers": "snp*", "permutations": 0, "threads": 1, "orders": 2, "top": 20}
    expected = pyfut.gmdr(frame, "y", **options)
    monkeypatch.setattr(cells, "_CHUNK_WORK", 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_after_first_chunk(patch, "search")
        pyfut.gmdr(frame, "y", checkpoint=tmp_path / "run.npz", **options)
    found = pyfut.gmdr(frame, "y", checkpoint=tmp_path / "run.npz", memory="20K", **options)
    assert studies.findings(found) == studies.findings(expected)


@pytest.mark.parametrize(
    ("method", "n_markers", "options"),
    [("scan", 6_000, {"candidates": "snp1"}), ("gmdr", 9, {"orders": 5, "folds": 30})],
)
def test_a_batch_of_permutations_keeps_to_a_threads_memory(method, n_markers, options):
    calls, trait = studies.genotypes(1, 100, n_markers), studies.noise(1, 100)
    analyse = partial(getattr(pyfut, method), calls, trait, threads=1, kinship=False, **options)
    analyse(permutations=40)  # the compiler's memory is no part of a batch
    tracemalloc.start()
    try:
        assert analyse(permutations=256).permutations == 256
        assert tracemalloc.get_traced_memory()[1] < budget._BATCH
    finally:
        tracemalloc.stop()


@njit
def arranged(partitions, slot, n_cells, folds):
    arrange(partitions, slot, n_cells, folds)


@pytest.mark.parametrize("n_cells", [1, 3, 9, 10])
@pytest.mark.parametrize("labels", [LABELS, np.sort(LABELS), np.array([0, 0, 0, 1, 2, 2])])
def test_each_run_holds_the_subjects_of_its_fold_and_cell(labels, n_cells):
    folds, cell_of = Folds.from_labels(labels), np.random.default_rng(1).integers(n_cells, size=len(labels))
    partitions = Partitions.allocate(1, n_cells, folds, lists_largest=True)
    partitions.cell_of[:] = cell_of
    arranged(partitions, 0, n_cells, folds)
    runs = labels * n_cells + cell_of
    assert np.array_equal(partitions.order[0, : len(labels)], np.argsort(runs, kind="stable"))
    assert np.array_equal(np.diff(partitions.bounds[0]), np.bincount(runs, minlength=3 * n_cells))
