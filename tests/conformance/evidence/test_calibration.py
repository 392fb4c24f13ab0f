import numpy as np
import pytest

from stepmine_conformance.evidence.calibration import Calibration

CELLS = 12
NONE = np.zeros((0, CELLS))


def good_cases(random, count):
    """Each cell has a level of its own."""
    return random.gumbel(np.linspace(-8, 2, CELLS), 2, (count, CELLS))


def alarms(calibration, scores):
    return calibration.margins(scores).max(axis=1) >= calibration.alarm_from


@pytest.mark.parametrize(("cases", "budget"), [(10, 0.05), (20, 0.05), (100, 0.05), (3000, 0.005)])
def test_the_budget_falls_with_the_cases_and_holds_on_average(cases, budget):
    random = np.random.default_rng(0)
    calibrations = [Calibration(NONE, good_cases(random, cases)) for _ in range(100)]
    assert calibrations[0].budget == pytest.approx(budget, rel=0.02)
    assert budget / 5 < np.mean([alarms(one, good_cases(random, 500)) for one in calibrations]) < 1.3 * budget


def test_faults_that_nobody_confirmed_do_not_hide_the_next_ones():
    random = np.random.default_rng(0)
    recent, faults = good_cases(random, 4000), good_cases(random, 200)
    recent[:20, 3] += 40
    faults[:, 3] += 30
    assert alarms(Calibration(NONE, recent), faults).mean() > 0.95


def test_recent_cases_take_the_place_of_the_trainings():
    random = np.random.default_rng(0)
    training, recent = good_cases(random, 25) + 10, good_cases(random, 200)
    assert [Calibration(training, recent[:n]).cases for n in (0, 50, 190, 200)] == [25, 75, 200, 200]
    assert Calibration(training, recent).alarm_from == Calibration(NONE, recent).alarm_from


def test_strength_grows_with_the_margin_and_does_not_depend_on_the_budget():
    scores = good_cases(np.random.default_rng(0), 300)
    loose, tight = (Calibration(NONE, scores, budget) for budget in (0.2, 0.001))
    strengths = [loose.strength(margin) for margin in range(-15, 30)]
    assert strengths == sorted(strengths) == [tight.strength(margin) for margin in range(-15, 30)]
    assert tight.strength(tight.alarm_from) == pytest.approx(np.log(1000))


@pytest.mark.parametrize("cases", [6, 20, 3000])
def test_where_no_case_has_false_evidence_a_little_is_enough_but_none_is_not(cases):
    assert -3 < Calibration(NONE, np.full((cases, CELLS), -12.0)).alarm_from < 4


def test_one_wild_score_among_few_does_not_silence_its_cell():
    scores = np.full((8, CELLS), -12.0)
    scores[0, 3] = 13
    assert Calibration(scores, NONE).alarm_from < 30
