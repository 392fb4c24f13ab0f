"""A hidden Markov model whose states lie on a ring, so that one turn is one cycle of the work.

It is fitted by expectation and maximisation from several starts at once. Each stretch of footage is scored
only by what the other stretches show, so a ring gains nothing from footage that does not repeat.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

STATES, _NODES_A_STATE = 16, 2
"""Each state is a row of nodes, which keeps a cycle from passing through it in no time."""
NODES = STATES * _NODES_A_STATE
_WEIGHTS = 0.1, 0.6
"""What the evidence of one row counts, in the first round and in the last. Neighbouring rows repeat it."""
_PACES = 0.25
"""The starts try periods up to e to this power longer and shorter."""
_PRIOR_ROWS = 2


class Ring(NamedTuple):
    """What each state looks like, and how long it lasts."""

    means: np.ndarray
    rows_a_state: np.ndarray
    gain: float
    """In nats a row: how much better it foresees footage than its mean does."""

    def nodes(self, rows: np.ndarray, is_first: np.ndarray) -> np.ndarray:
        """The node of each row, on a way that goes round the ring. `is_first` marks where it may jump."""
        chances, _ = _chances(_WEIGHTS[1] * self.fits(rows)[:, None], self.rows_a_state[None], is_first)
        scores, behind = np.log(chances[:, 0] + 1e-30), np.arange(NODES) - 1
        best, came_from = np.zeros(NODES), np.empty(scores.shape, np.int8)
        for row, score in enumerate(scores):
            came_from[row] = (
                best.argmax() if is_first[row] else np.where(best[behind] > best, behind, behind + 1)
            )
            best = best[came_from[row]] + score
        way, node = np.empty(len(rows), int), best.argmax()
        for row in reversed(range(len(rows))):
            way[row], node = node % NODES, came_from[row, node]
        return way

    def fits(self, rows: np.ndarray) -> np.ndarray:
        """Rows by states, in nats."""
        return rows @ self.means.T - 0.5 * np.square(self.means).sum(axis=1)


def fit_ring(rows: np.ndarray, is_first: np.ndarray, period: float, starts: int, rounds: int) -> Ring:
    """`period` is about the rows of a cycle."""
    (count, width), length = rows.shape, round(period)
    periods = period * np.exp(np.linspace(-_PACES, _PACES, starts))[:, None]
    firsts = np.random.default_rng(0).uniform(size=periods.shape) * (count - periods).clip(0)
    middles = (firsts + (np.arange(STATES) + 0.5) * periods / STATES).astype(int).clip(max=count - 1)
    means = uniform_filter1d(rows, max(1, length // STATES), axis=0)[middles].reshape(-1, width) / 2
    fits, lengths = rows @ means.T - 0.5 * np.square(means).sum(axis=1), np.tile(periods / STATES, STATES)

    def by_stretch(values: np.ndarray) -> np.ndarray:
        return np.pad(values, ((0, -count % length), (0, 0))).reshape(-1, length, values.shape[1])

    stretches = by_stretch(rows)
    for weight in np.geomspace(*_WEIGHTS, rounds).tolist():
        chances, gains = _chances(weight * fits.reshape(count, starts, STATES), lengths, is_first)
        shares = by_stretch(chances.reshape(count, -1, _NODES_A_STATE).sum(axis=2))
        sums, visits = shares.transpose(0, 2, 1) @ stretches, shares.sum(axis=1)[..., None]
        others = (sums.sum(axis=0) - sums) / (visits.sum(axis=0) - visits + _PRIOR_ROWS)
        fits = stretches @ others.transpose(0, 2, 1) - 0.5 * np.square(others).sum(axis=2)[:, None]
        fits, stays = fits.reshape(-1, starts * STATES)[:count], visits.sum(axis=0).reshape(starts, STATES)
        lengths = periods * (stays / count + 0.5 / STATES) / 1.5
    best = int(gains.argmax())
    means = (sums.sum(axis=0) / (visits.sum(axis=0) + _PRIOR_ROWS)).reshape(starts, STATES, width)
    return Ring(means[best], lengths[best], float(gains[best]) / count)


def _chances(fits: np.ndarray, lengths: np.ndarray, is_first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The forward and backward pass. Gives rows by starts by nodes, and each start's log likelihood."""
    tops = fits.max(axis=2, keepdims=True)
    seen = (np.exp(fits - tops) + 1e-9).repeat(_NODES_A_STATE, axis=2).astype(np.float32)
    moves = (_NODES_A_STATE / lengths).clip(0.05, 0.9).repeat(_NODES_A_STATE, axis=1).astype(np.float32)
    stays, behind, ahead = 1 - moves, np.arange(NODES) - 1, (np.arange(NODES) + 1) % NODES
    chances, totals = np.empty_like(seen), np.empty_like(tops, np.float32)
    now = anywhere = np.full_like(moves, 1 / NODES)
    for row, jumps in enumerate(is_first.tolist()):
        now = (anywhere if jumps else now * stays + (now * moves).take(behind, 1)) * seen[row]
        totals[row] = total = now.sum(axis=1, keepdims=True)
        chances[row] = now = now / total
    later = anywhere
    for row in range(len(seen) - 1, 0, -1):
        later = later * seen[row]
        later = anywhere if is_first[row] else later * stays + later.take(ahead, 1) * moves
        later = later / later.sum(axis=1, keepdims=True) + 1e-20
        chances[row - 1] *= later
    chances /= chances.sum(axis=2, keepdims=True)
    return chances, (np.log(totals) + tops).sum(axis=(0, 2))
