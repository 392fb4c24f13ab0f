import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine_ml.engines.segments import IGNORED, best_path, paint, runs
from stepmine_ml.scoring import Pair, score


def pair(truth, found):
    return Pair(np.array(truth, float).reshape(-1, 3), np.array(found, float).reshape(-1, 4))


def test_scores_worked_out_by_hand():
    # The second "a" is found with an IoU of 0.4, and a "b" is imagined in the rest of it.
    truth = [(0, 10, 1), (10, 20, 2), (30, 40, 1)]
    found = [(0, 10, 1, 0.9), (10, 20, 2, 0.5), (30, 34, 1, 0.8), (34, 40, 2, 0.6)]
    scores = score([pair(truth, found)], ["a", "b"])
    assert (scores.accuracy, scores.accuracy_with_idle, scores.edit) == (80, 85, 75)
    assert scores.f1 == {"10": 85.71, "25": 85.71, "50": 57.14}
    assert scores.ap == {"0.3": 75, "0.5": 50, "0.7": 50}
    assert (scores.steps["b"].precision, scores.steps["b"].recall) == (50, 100)
    assert [(c.step, c.taken_for, c.share) for c in scores.confusions] == [("a", "b", 30)]


def test_a_label_is_matched_once():
    assert score([pair([(0, 10, 1)], [(0, 5, 1, 0.9), (5, 10, 1, 0.9)])], ["a"]).f1["50"] == 66.67


def test_ignored_time_counts_for_nothing():
    scores = score([pair([(0, 10, 1), (10, 20, IGNORED)], [(0, 10, 1, 1), (11, 19, 2, 1)])], ["a", "b"])
    assert (scores.accuracy_with_idle, scores.edit, scores.f1["50"]) == (100, 100, 100)


def test_finding_nothing_scores_nothing():
    scores = score([pair([(0, 10, 1)], [])], ["a"])
    assert (scores.accuracy, scores.edit, scores.f1["10"], scores.ap["0.5"]) == (0, 0, 0, 0)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40).filter(any))
def test_labels_score_full_marks_against_themselves(classes):
    segments = runs(np.array(classes))
    assert paint(segments, len(classes)).tolist() == classes
    steps = segments[segments[:, 2] > 0]
    scores = score([pair(steps, np.column_stack([steps, np.ones(len(steps))]))], "abc")
    assert {scores.accuracy, scores.edit, *scores.f1.values(), *scores.ap.values()} == {100}


@given(st.integers(0, 10_000), st.floats(0, 4))
def test_no_path_is_better_than_the_best(seed, cost):
    probabilities = np.random.default_rng(seed).dirichlet([2, 2, 2], 5)

    def worth(path):
        return np.log(probabilities[range(5), path]).sum() - cost * np.count_nonzero(np.diff(path))

    assert worth(best_path(probabilities, cost)) == pytest.approx(
        max(map(worth, itertools.product(range(3), repeat=5)))
    )
