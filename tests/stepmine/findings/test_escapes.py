import numpy as np
import pytest
from scipy.stats import binomtest

from stepmine.findings.escapes import checks_for_rate, checks_needed, confirmed_share, escaped_share
from stepmine.findings.reviewed import Tally
from stepmine.findings.shares import exact_share

MONTH = Tally(alarms=900, alarms_reviewed=900, alarms_confirmed=450, passed=100_000)


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (0, 299), (3, 17), (17, 17), (450, 900)])
def test_intervals_are_those_of_clopper_and_pearson(count, total):
    assert exact_share(count, total)[1:] == pytest.approx(tuple(binomtest(count, total).proportion_ci()))


def test_without_reviews_nothing_is_known():
    unreviewed = Tally(alarms=30, passed=1000)
    assert confirmed_share(unreviewed) == escaped_share(unreviewed) == (None, 0, 1)
    assert (checks_needed(unreviewed), checks_for_rate(unreviewed, 0.01)) == (None, 299)


@pytest.mark.parametrize(("missed", "checks"), [(0, 200), (50, 200), (50, 5000), (2000, 200), (2000, 5000)])
def test_the_interval_holds_the_share_that_truly_escaped(missed, checks):
    random, held = np.random.default_rng(0), 0
    for misses in random.hypergeometric(missed + 30, MONTH.passed - missed - 30, checks, 400).tolist():
        found = 30 + int(random.binomial(misses, missed / (missed + 30)))
        seen = Tally(spot_checks=checks, spot_misses=misses, spot_misses_confirmed=misses, found=found)
        _, low, high = escaped_share(MONTH + seen + Tally(alarms=100))  # 40 of these 100 are right
        held += low <= (missed + 30 - found) / (missed + 30 + 450 + 40) <= high
    assert held >= 0.95 * 400


def test_a_miss_that_nobody_confirmed_raises_only_the_upper_bound():
    clean, slip = (escaped_share(MONTH + Tally(spot_checks=200, spot_misses=n, found=n)) for n in (0, 4))
    assert slip.low == clean.low == 0 and slip.high > clean.high


def test_the_checks_that_a_claim_needs_count_down_and_alarms_dismissed_unseen_count_against_it():
    needed = checks_needed(MONTH, 0.1)
    assert needed == pytest.approx(3 * MONTH.passed / 50, rel=0.01)
    assert checks_needed(MONTH + Tally(spot_checks=1000), 0.1) == needed - 1000
    assert checks_needed(MONTH + Tally(spot_checks=needed), 0.1) == 0
    assert checks_needed(MONTH + Tally(alarms=20, alarms_dismissed_unseen=20), 0.1) > needed
    assert checks_needed(MONTH + Tally(alarms=60, alarms_dismissed_unseen=60), 0.1) is None
