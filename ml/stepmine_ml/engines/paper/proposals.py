"""From frame scores to steps: grouping with a tolerance (the paper's figure 5), scoring and suppression."""

from collections.abc import Sequence

import numpy as np

from stepmine_ml.engines.segments import runs

_MOST_OVERLAP = 0.5


def group(scores: np.ndarray, threshold: float, tolerance: float) -> np.ndarray:
    """Proposals, one a row: first frame, frame after the last. Takes time linear in the frames.

    One starts at each stretch of frames above `threshold`, and absorbs the frames that follow until the
    share of such frames in it falls below `tolerance`. It ends with the last that it absorbed.

    >>> group(np.array([0.9, 0.9, 0.1, 0.9, 0.1, 0.1, 0.1, 0.9]), threshold=0.5, tolerance=0.6).tolist()
    [[0, 4], [3, 4], [7, 8]]
    """
    stretches = runs((scores > threshold).astype(int))
    starts, ends, _ = stretches[stretches[:, 2] == 1].T
    # The share between two starts is below the tolerance exactly where this level drops between them.
    level = (np.cumsum(ends - starts) - (ends - starts) - tolerance * starts).tolist()
    last = np.full(len(starts), len(starts) - 1)
    growing: list[int] = []
    for stretch, here in enumerate(level):
        while growing and here < level[growing[-1]] - 1e-6:
            last[growing.pop()] = stretch - 1
        growing.append(stretch)
    return np.column_stack([starts, ends[last]])


def propose(scores: np.ndarray, thresholds: Sequence[float], tolerances: Sequence[float]) -> np.ndarray:
    """The distinct proposals of every threshold with every tolerance."""
    found = [group(scores, threshold, tolerance) for threshold in thresholds for tolerance in tolerances]
    return np.unique(np.concatenate(found), axis=0)


def suppress(proposals: np.ndarray, evidence: np.ndarray, frames: int) -> np.ndarray:
    """Non-maximum suppression. Gives rows that do not overlap, in order of time, with their other columns.

    The strongest goes first. A proposal is dropped if stronger ones cover half of it or split it in
    two; otherwise it gives way to them.
    """
    taken = np.zeros(frames, bool)
    kept = []
    for row in proposals[np.argsort(-evidence, kind="stable")]:
        start, end = int(row[0]), int(row[1])
        free = start + np.flatnonzero(~taken[start:end])
        if len(free) > (1 - _MOST_OVERLAP) * (end - start) and free[-1] - free[0] < len(free):
            taken[free] = True
            kept.append((free[0], free[-1] + 1, *row[2:]))
    return np.array(sorted(kept), float).reshape(-1, proposals.shape[1])


def locate(
    probabilities: np.ndarray, thresholds: Sequence[float], tolerances: Sequence[float], shortest: int = 1
) -> np.ndarray:
    """The steps, one a row: first frame, frame after the last, class, confidence.

    `probabilities` is frames by classes, with the background first. Steps that follow each other without
    a pause are one stretch of action, so each step's own score is grouped as well as the action score.
    A proposal takes the class with the highest mean over it, and that mean is its confidence.
    """
    steps = probabilities[:, 1:].astype(np.float64)
    found = [propose(scores, thresholds, tolerances) for scores in (steps.sum(axis=1), *steps.T)]
    proposals = np.unique(np.concatenate(found), axis=0)
    means = _sums(steps, proposals) / np.diff(proposals)
    best = means.argmax(axis=1)
    rows = np.column_stack([proposals, best + 1, means.max(axis=1)])
    # By its mean, a step's best frame would beat the whole step. So proposals compete by how far their
    # class leads its strongest rival, summed over their frames.
    second, first = np.hsplit(np.sort(probabilities, axis=1)[:, -2:], 2)
    lead = steps - np.where(steps >= first, second, first)
    evidence = _sums(lead, proposals)[np.arange(len(best)), best]
    kept = suppress(rows[evidence > 0], evidence[evidence > 0], len(steps))
    return kept[kept[:, 1] - kept[:, 0] >= shortest]


def _sums(values: np.ndarray, proposals: np.ndarray) -> np.ndarray:
    """Each column's sum over each proposal."""
    running = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    return running[proposals[:, 1]] - running[proposals[:, 0]]
