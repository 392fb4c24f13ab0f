import numpy as np
import pytest

from stepmine.recordings.clock_offset import better_offset_s


def day(seed, booking):
    """Cases of about 30 s that follow each other closely, and their units."""
    random = np.random.default_rng(seed)
    lengths_s, pauses_s = 30 * random.lognormal(0, 0.2, 900), 1 + random.exponential(4, 900)
    ends_s = np.cumsum(lengths_s + pauses_s)
    cases = np.column_stack([ends_s - lengths_s, ends_s])
    scans_s = ends_s + random.uniform(0, 1, 900)
    return cases, {
        "around each": cases + random.normal(0, 1, cases.shape) + [-1, 1],
        "back to back": np.column_stack([[0, *scans_s[:-1]], scans_s]),
        "late": cases + 8 + random.normal(0, 2, cases.shape),
        "one scan": np.column_stack([scans_s, scans_s]),
    }[booking]


@pytest.mark.parametrize("booking", ["around each", "back to back", "late", "one scan"])
@pytest.mark.parametrize("seed", range(3))
def test_an_offset_is_found_where_there_is_one_and_only_there(seed, booking):
    cases, units = day(seed, booking)
    for count in (1, 4, 40):
        assert better_offset_s(cases[400 : 400 + count], units) is None
    for offset_s in (3600, -190):
        assert better_offset_s(cases[400:440] - offset_s, units) == pytest.approx(offset_s, abs=11)


def test_an_export_that_lacks_most_of_the_day_is_no_reason_to_doubt_the_clock():
    cases, units = day(0, "back to back")
    assert better_offset_s(cases[400:700], units[:430]) is None
