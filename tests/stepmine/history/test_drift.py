import numpy as np
import pytest

from stepmine.findings.norm_words import drift_words
from stepmine.history.drift import drifts, reading


def nights(means, signal="confidence", cases=200, between=0.004, seed=0, **more):
    random = np.random.default_rng(seed)
    return [
        reading(None, signal, random.normal(mean + random.normal(0, between), 0.05, cases), **more)
        for mean in means
    ]


def named(readings):
    return [bool(drifts([now], readings[:number])) for number, now in enumerate(readings)]


@pytest.mark.parametrize(("cases", "between"), [(600, 0.002), (600, 0.008), (3, 0.002), (1, 0)])
def test_nights_that_differ_by_chance_are_hardly_ever_named(cases, between):
    alarms = [sum(named(nights([0.8] * 30, cases=cases, between=between, seed=seed))) for seed in range(10)]
    assert sum(alarms) <= 3


def test_a_slow_change_is_named_and_does_not_become_usual():
    readings = nights([0.9] * 10 + [0.9 - 0.01 * night for night in range(1, 11)] + [0.8] * 20)
    alarms = named(readings)
    assert not any(alarms[:10]) and all(alarms[12:])
    (drift,) = drifts(readings[-1:], readings[:-1])
    assert drift.nights >= 28
    assert "The recogniser is less sure (80%, usually 90%). There may be a new worker" in drift_words([drift])


def test_a_change_for_the_better_is_no_drift_but_light_may_go_either_way():
    assert not any(named(nights([0.7] * 8 + [0.9])))
    assert named(nights([0.7] * 8 + [0.9], "brightness"))[-1]


def test_a_few_cases_need_a_larger_change_than_many():
    usual = nights([0.9] * 10)
    assert drifts(nights([0.86], cases=200), usual)
    assert not drifts(nights([0.86], cases=2), usual)
    assert drifts(nights([0.5], cases=2), usual)


def test_scores_start_anew_under_another_order_of_steps():
    usual = nights([0] * 10, "scores", order="old")
    assert drifts(nights([2], "scores", order="old"), usual)
    assert not drifts(nights([2], "scores", order="new"), usual)


def test_the_remedy_is_that_of_the_cause():
    found = [
        drift
        for signal in ("confidence", "brightness")
        for drift in drifts(nights([0.4], signal), nights([0.8] * 5, signal))
    ]
    assert "Check the lamps" in drift_words(found) and "new worker" not in drift_words(found)
