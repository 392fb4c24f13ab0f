from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine_ml.engines.paper.proposals import group, locate, propose, suppress
from stepmine_ml.engines.segments import paint

LEVELS = (0.3, 0.5, 0.7), (0.7, 0.85, 1.0)


def scores(marks):
    return np.array([float(mark) for mark in marks])


@pytest.mark.parametrize(
    ("tolerance", "expected"),
    [
        (1.0, [[1, 4], [5, 7], [10, 11]]),
        # From frame 1 the share is 3/4 at the first gap, then 5/7, 5/8 and 5/9 in the second.
        (0.76, [[1, 4], [5, 7], [10, 11]]),
        (0.75, [[1, 7], [5, 7], [10, 11]]),
        (0.55, [[1, 11], [5, 7], [10, 11]]),
        # From frame 5 it falls to 2/5.
        (0.4, [[1, 11], [5, 11], [10, 11]]),
    ],
)
def test_the_tolerance_decides_which_gaps_are_crossed(tolerance, expected):
    assert group(scores("011101100010"), 0.5, tolerance).tolist() == expected


def test_a_score_must_be_above_the_threshold():
    assert group(np.array([0.5, 0.6, 0.8, 0.5]), 0.5, 1).tolist() == [[1, 3]]
    assert propose(np.array([0.5, 0.6, 0.8, 0.5]), [0.4, 0.7, 0.75], [1]).tolist() == [[0, 4], [2, 3]]


@given(st.text("01", max_size=60), st.integers(1, 20))
def test_grouping_equals_growing_frame_by_frame(marks, twentieths):
    expected = []
    for start in (i for i, mark in enumerate(marks) if mark == "1" and marks[i - 1 : i] != "1"):
        end = start + 1
        while (
            end < len(marks)
            and Fraction(marks[start : end + 1].count("1"), end + 1 - start) * 20 >= twentieths
        ):
            end += 1
        expected.append([start, start + len(marks[start:end].rstrip("0"))])
    assert group(scores(marks), 0.5, twentieths / 20).tolist() == expected


def test_grouping_copes_with_proposals_that_all_reach_the_end():
    found = group(np.tile([1.0, 1.0, 0.0], 200_000), 0.5, 0.5)
    assert len(found) == 200_000
    assert set(found[:, 1]) == {599_999}


def test_suppression_drops_covered_proposals_and_trims_neighbours():
    proposals = np.array([[2, 8, 1], [0, 10, 2], [8, 20, 3], [15, 25, 4]])
    assert suppress(proposals, np.array([3, 9, 5, 1]), 25).tolist() == [[0, 10, 2], [10, 20, 3]]


def probabilities(marks):
    return np.eye(3)[[int(mark) for mark in marks]] * 0.85 + 0.05


def test_steps_without_background_between_are_told_apart():
    found = locate(probabilities("0011111222220"), *LEVELS)
    assert found == pytest.approx(np.array([[2, 7, 1, 0.9], [7, 12, 2, 0.9]]))


def test_the_tolerance_bridges_a_stray_frame_but_not_a_pause():
    marks = "1111011110000001111"
    assert locate(probabilities(marks), *LEVELS)[:, :2].tolist() == [[0, 9], [15, 19]]
    assert locate(probabilities(marks), [0.5], [1])[:, :2].tolist() == [[0, 4], [5, 9], [15, 19]]


def test_a_short_step_is_not_swallowed_by_its_long_neighbour():
    assert locate(probabilities("1" * 40 + "222"), *LEVELS)[:, :3].tolist() == [[0, 40, 1], [40, 43, 2]]


@given(st.text("012", min_size=1, max_size=50))
def test_located_steps_are_in_order_and_apart(marks):
    found = locate(probabilities(marks), *LEVELS)
    assert (np.diff(found[:, :2].ravel()) >= 0).all()
    assert (paint(found[:, :3], len(marks)) > 0).any() == (set(marks) != {"0"})
