"""The published definitions, written out as plainly as possible. The fast paths must agree with these."""

from itertools import combinations

import numpy as np


def u_of(groups):
    """U of score arrays given in order, from every pairwise difference."""
    pairs = list(combinations(groups, 2))
    if not pairs:
        return 0.0
    weights = [np.sqrt(len(a) + len(b)) / (len(a) * len(b)) for a, b in pairs]
    differences = [len(b) * a.sum() - len(a) * b.sum() for a, b in pairs]
    return len(pairs) * np.dot(weights, differences) / np.sum(weights)


def ordered_groups(labels, scores):
    return sorted(np.unique(labels), key=lambda label: -scores[labels == label].mean())


def forward_path(splits, scores, n_steps):
    """The chosen rows of `splits`, a boolean array of candidates by subjects, with each step's U."""
    labels, path = np.zeros(len(scores), int), []
    for _ in range(n_steps):
        best = None
        for index, inside in enumerate(splits):
            finer = 2 * labels + inside
            if len(np.unique(finer)) > len(np.unique(labels)):
                u = u_of([scores[finer == label] for label in ordered_groups(finer, scores)])
                if best is None or u > best[1] * (1 + 1e-9):
                    best = index, u
        if best is None:
            break
        labels = 2 * labels + splits[best[0]]
        path.append(best)
    return path


def forward_u(splits, scores, folds, max_steps=6):
    """The whole-data path and the cross-validation curve."""
    tests = [folds == fold for fold in np.unique(folds)]
    paths = [forward_path(splits[:, ~test], scores[~test], max_steps) for test in tests]
    curve = []
    for step in range(1, max_steps + 1):
        values = []
        for test, path in zip(tests, paths, strict=True):
            labels = sum(2**place * splits[index] for place, (index, _) in enumerate(path[:step]))
            order = ordered_groups(labels[~test], scores[~test])
            values.append(
                u_of([scores[test & (labels == label)] for label in order if label in labels[test]])
            )
        curve.append(np.mean(values))
        if step > 1 and curve[-1] <= curve[-2]:
            return forward_path(splits, scores, step - 1), curve
    return forward_path(splits, scores, max_steps), curve


def genotype_splits(genotypes):
    return np.array([column == level for column in genotypes.T for level in range(3)])


def accuracy(codes, scores, train, test, threshold=0.0, empty_is_error=False):
    """Balanced accuracy on `test` of the cells of `codes`, labelled on `train`."""
    cells = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    sizes, sums = (np.bincount(cells[train], values, cells.max() + 1) for values in (None, scores[train]))
    seen = (sizes > 0)[cells]
    high = seen & (sums >= (threshold - 1e-9 * scores.std()) * sizes)[cells]
    weights = np.abs(scores) * (test & (seen | empty_is_error))
    positive, negative = weights * (scores >= 0), weights * (scores < 0)
    if not (positive.any() and negative.any()):
        return 0.5
    return (positive[high].sum() / positive.sum() + negative[seen & ~high].sum() / negative.sum()) / 2


def gmdr(codes, scores, folds, order, allowed=lambda combination, train: True, **rules):
    """Each fold's winning columns, with their training and test accuracy."""
    winners = []
    for fold in np.unique(folds):
        train, best = folds != fold, None
        for combination in combinations(range(codes.shape[1]), order):
            if allowed(combination, train):
                value = accuracy(codes[:, combination], scores, train, train, **rules)
                if best is None or value > best[1] * (1 + 1e-9):
                    best = combination, value
        winners.append((*best, accuracy(codes[:, best[0]], scores, train, ~train, **rules)))
    return winners


def dummies(codes):
    return np.column_stack([codes == level for level in np.unique(codes)[1:]]).astype(float)


def explained(design, scores):
    design = np.column_stack([np.ones(len(scores)), design])
    return np.sum((design @ np.linalg.lstsq(design, scores)[0]) ** 2)


def score_parts(target, main, trait, variance, link):
    """A quasi-likelihood fit of `main`: the target's weights, and each subject's score, variance and mean."""
    mu = np.full(len(trait), trait.mean())
    for _ in range(100):
        slope = 1 / link.deriv(mu)
        weights = slope**2 / variance(mu)
        working = link(mu) + (trait - mu) / slope
        mu = link.inverse(main @ np.linalg.solve(main.T * weights @ main, main.T * weights @ working))
    target = target - main @ np.linalg.solve(main.T * weights @ main, main.T * weights @ target)
    dispersion = ((trait - mu) ** 2).sum() / variance(mu).sum() * len(trait) / (len(trait) - main.shape[1])
    return target, (trait - mu) * slope / variance(mu), dispersion * weights, mu


def saddlepoint_z(cumulant, total):
    """Barndorff-Nielsen's deviate, with the derivatives of the cumulant function taken numerically."""
    from scipy.optimize import minimize_scalar

    best = minimize_scalar(lambda t: cumulant(t) - t * total, bracket=(0, 0.01 * np.sign(total)))
    curvature = (cumulant(best.x + 1e-4) - 2 * cumulant(best.x) + cumulant(best.x - 1e-4)) / 1e-8
    w, v = np.sign(total) * np.sqrt(-2 * best.fun), best.x * np.sqrt(curvature)
    return w + np.log(v / w) / w


def projection(covariance, design):
    """The mixed model's P."""
    inverse = np.linalg.inv(covariance)
    return inverse - inverse @ design @ np.linalg.solve(design.T @ inverse @ design, design.T @ inverse)


def reml_shares(trait, design, matrices):
    """Each matrix's share of the variance, at the maximum of the restricted likelihood."""
    from scipy.optimize import minimize

    def covariance(ratios):
        return np.eye(len(trait)) + np.tensordot(ratios, matrices, 1)

    def deviance(ratios):
        v = covariance(ratios)
        spread = (len(trait) - design.shape[1]) * np.log(trait @ projection(v, design) @ trait)
        return np.linalg.slogdet(v)[1] + np.linalg.slogdet(design.T @ np.linalg.solve(v, design))[1] + spread

    ratios = minimize(deviance, np.full(len(matrices), 0.5), bounds=[(0, None)] * len(matrices)).x
    return ratios / (1 + ratios.sum()), covariance(ratios)
