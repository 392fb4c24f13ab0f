"""Steps as stretches of frames, and the way there from frame probabilities."""

import numpy as np

IDLE = 0
IGNORED = -1


def runs(classes: np.ndarray) -> np.ndarray:
    """The stretches of equal class, one a row: first frame, frame after the last, class.

    >>> runs(np.array([0, 2, 2, 1])).tolist()
    [[0, 1, 0], [1, 3, 2], [3, 4, 1]]
    """
    starts = np.flatnonzero(np.diff(classes, prepend=classes[:1] - 1))
    return np.column_stack([starts, np.append(starts[1:], len(classes))[: len(starts)], classes[starts]])


def paint(segments: np.ndarray, frames: int) -> np.ndarray:
    """The class of each frame. Those outside every segment are idle."""
    classes = np.full(frames, IDLE)
    for start, end, step in segments.astype(int):
        classes[start:end] = step
    return classes


def best_path(probabilities: np.ndarray, switch_cost: float) -> np.ndarray:
    """The likeliest class of each frame, when every change of class costs `switch_cost` nats (Viterbi).

    >>> best_path(np.array([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]]), switch_cost=1).tolist()
    [0, 0, 0]
    """
    evidence = np.log(np.maximum(probabilities, 1e-6, dtype=np.float64))
    stayed = np.empty(evidence.shape, bool)
    leader = np.empty(len(evidence), int)
    score = np.zeros(evidence.shape[1])
    for frame, row in enumerate(evidence):
        leader[frame] = score.argmax()
        switched = score[leader[frame]] - switch_cost
        stayed[frame] = score >= switched
        score = np.maximum(score, switched) + row
    path = np.empty(len(evidence), int)
    step = score.argmax()
    for frame in reversed(range(len(evidence))):
        path[frame] = step
        if not stayed[frame, step]:
            step = leader[frame]
    return path


def decode_steps(probabilities: np.ndarray, switch_cost: float, favour: np.ndarray | float = 1) -> np.ndarray:
    """The steps on the best path, one a row: first frame, frame after the last, class, confidence.

    On the way, each class's probability is multiplied by its `favour`.
    """
    steps = [
        (start, end, step, probabilities[start:end, step].mean(dtype=np.float64))
        for start, end, step in runs(best_path(probabilities * favour, switch_cost))
        if step != IDLE
    ]
    return np.array(steps, float).reshape(-1, 4)
