"""Joins the streams into steps, in the way that worked best on people whom they had not seen."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from stepmine_ml.engines.fast.repeats import count_repeats
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.engines.segments import IDLE, IGNORED, decode_steps
from stepmine_ml.scoring import Pair, score

SWITCH_COSTS = (4.0, 2.5, 6.0, 9.0)
"""In nats, the likeliest to suit first."""
RESTART_COSTS = (0.6, 0.8, 1.0, 1.2)
"""As `repetitions` takes them, likewise. Below these, a step that is misread can pass for a repetition."""
_FAVOUR_POWERS = (0.3, 0.0)
_PULL = 0.03
"""Holds the votes near equal, since a few videos can favour a stream by chance."""


def vote(log_probabilities: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Probabilities, frames x classes, from the streams' log probabilities."""
    logits = np.tensordot(votes, log_probabilities, 1)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def learn_votes(held_out: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The votes, none negative, that best fit each video's log probabilities to its true classes."""
    from scipy.optimize import minimize

    log_probabilities, classes = (
        np.concatenate([o for o, _ in held_out], axis=1),
        np.concatenate([c for _, c in held_out]),
    )
    log_probabilities, classes = (
        log_probabilities[:, classes != IGNORED].astype(float),
        classes[classes != IGNORED],
    )
    even = np.full(len(log_probabilities), 1 / len(log_probabilities))
    frames = np.arange(len(classes))

    def cost(votes: np.ndarray) -> float:
        surprise = -np.log(vote(log_probabilities, votes)[frames, classes] + 1e-9).sum() / max(
            len(classes), 1
        )
        return surprise + _PULL * np.square(votes - even).sum()

    votes = minimize(cost, even, bounds=[(0.02, 1)] * len(even), method="L-BFGS-B").x
    # With labels that no stream predicts, the best votes tend to 0, and would leave every frame a toss-up.
    return votes / min(1, votes.sum() / 0.7)


def learn_decoding(held_out: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[float, np.ndarray]:
    """The cost of a change of step, and each class's favour, that give the best segments.

    Takes probabilities and labels by video. On a new worker, networks fall back on the commonest steps, so
    it may pay to favour the others.
    """
    classes = held_out[0][0].shape[1]
    starts, ends, steps = np.concatenate([labels[labels[:, 2] > IDLE] for _, labels in held_out]).T
    frames = np.bincount(steps, ends - starts, classes)[IDLE + 1 :] + 1
    commonness = np.log(frames / frames.sum() + 0.01)
    rarity = np.append(0, np.average(commonness, weights=frames) - commonness)

    def merit(choice: tuple[float, np.ndarray]) -> float:
        return _merit([Pair(labels, decode_steps(found, *choice)) for found, labels in held_out], classes)

    return max(product(SWITCH_COSTS, (np.exp(power * rarity) for power in _FAVOUR_POWERS)), key=merit)


def learn_restart_cost(
    held_out: Sequence[tuple[Recognition, np.ndarray]], usual_frames: np.ndarray, sharp_frames: int
) -> float:
    """The cost of a step's starting again that gives the best segments."""

    def pairs(cost: float) -> list[Pair]:
        return [
            Pair(labels, count_repeats(found, usual_frames, cost, sharp_frames)) for found, labels in held_out
        ]

    return max(RESTART_COSTS, key=lambda cost: _merit(pairs(cost), len(usual_frames)))


def _merit(pairs: Sequence[Pair], classes: int) -> float:
    scores = score(pairs, [str(k) for k in range(1, classes)])
    return scores.accuracy + scores.edit + scores.f1["50"]
