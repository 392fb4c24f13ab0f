import numpy as np
import pytest

from stepmine_ml.engines.interface import Example
from stepmine_ml.engines.segments import IGNORED, paint
from stepmine_ml.training.planting import MOST_STEPS, plan_faults


def example(steps):
    segments = np.array([[3 + 9 * n, 9 + 9 * n + n % 3, step] for n, step in enumerate(steps)])
    return Example({}, segments, paint(segments, 9 * len(steps) + 6), "")


@pytest.mark.parametrize("edit", ["skip", "swap", "repeat", "redo"])
@pytest.mark.parametrize("rounds", [1, 40])
def test_the_labels_after_an_edit_are_those_of_the_frames_shown(edit, rounds):
    video = example([1, 2, 3] * rounds)
    planned = list(plan_faults({0: video}, edit))
    assert {one.step for one in planned} >= {1, 2}
    for one in planned:
        shown = np.concatenate([video.classes[p.frames()] * (p.play == "forwards") for p in one.pieces])
        assert paint(one.segments, len(shown)).tolist() == shown.tolist()
        before, n = one.labels[:, 2].tolist(), one.number
        middle = {"skip": before[n + 1 : n + 2], "swap": before[n : n + 2][::-1]}.get(
            edit, before[n : n + 1] + before[n : n + 2]
        )
        assert one.segments[:, 2].tolist() == before[:n] + middle + before[n + 2 :]
        assert len(before) <= MOST_STEPS


def test_nothing_is_planted_in_a_clip_or_beside_ignored_time():
    assert not list(plan_faults({0: example([1]), 1: example([1, IGNORED, 2])}, "skip"))
