import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from stepmine.verdicts.probability import Curve


def reviews(truth, count, wrong=0.0, seed=0):
    random = np.random.default_rng(seed)
    strengths = random.uniform(0, 16, count)
    found = (random.random(count) < truth(strengths)) ^ (random.random(count) < wrong)
    return list(zip(strengths.tolist(), found.tolist(), strict=True))


def test_without_reviews_a_case_at_the_alarm_is_still_unlikely_to_be_faulty():
    curve = Curve.fitted([])
    assert curve == Curve() and not curve.is_backed
    assert curve.probability(np.log(1 / 0.05)) < 0.02
    assert curve.probability(30) == 0.999


@pytest.mark.parametrize("even_at", [4, 12])
def test_it_follows_what_reviewers_find(even_at):
    def truth(strength):
        return expit(0.7 * (strength - even_at))

    curve = Curve.fitted(reviews(truth, 600))
    assert curve.is_backed
    for strength in (even_at - 2, even_at, even_at + 2):
        assert curve.probability(strength) == pytest.approx(truth(strength), abs=0.1)


def test_a_reviewers_slips_do_not_make_clean_cases_look_likely():
    curve = Curve.fitted(reviews(lambda strength: expit(strength - 9), 1500, wrong=0.03))
    assert curve.probability(1) < 0.003


def test_a_few_decisions_or_ones_that_all_agree_back_no_percentage():
    assert not Curve.fitted([(9, True), (2, False)] * 10).is_backed
    assert not Curve.fitted([(5, False)] * 100).is_backed


@given(st.lists(st.tuples(st.floats(-5, 100), st.booleans()), max_size=30))
def test_stronger_evidence_is_never_less_likely(decisions):
    curve = Curve.fitted(decisions)
    probabilities = [curve.probability(strength) for strength in np.linspace(-5, 60, 40)]
    assert probabilities == sorted(probabilities) and 0 <= probabilities[0] <= probabilities[-1] < 1
