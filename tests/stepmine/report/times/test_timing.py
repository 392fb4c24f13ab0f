import re

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from stepmine.report.times import charts
from stepmine.report.times.timing import Distribution, cycle_times, durations, waits


def steps(*rows):
    return pd.DataFrame(rows, columns=["case_id", "activity", "start_s", "end_s"])


def test_a_wait_starts_when_every_earlier_step_has_ended():
    table = steps(
        ("1", "b", 1, 10), ("1", "a", 2, 3), ("1", "c", 12, 13), ("2", "b", 20, 21), ("2", "c", 26, 27)
    )
    assert cycle_times(table).to_dict() == {"1": 12, "2": 7}
    assert {row.name: row.seconds.to_dict() for row in waits(table)} == {"a": {"1": 0}, "c": {"1": 2, "2": 5}}
    assert [(row.name, row.seconds.tolist()) for row in durations(table)] == [
        ("b", [9, 1]),
        ("a", [1]),
        ("c", [1, 1]),
    ]


def test_steps_with_one_time_have_waits_and_no_lengths():
    table = steps(("1", "a", 1, 1), ("1", "b", 4, 4))
    assert durations(table) == []
    assert waits(table)[0].seconds.tolist() == [3]


def test_outliers_come_oddest_first_and_need_enough_times():
    seconds = pd.Series([10, 11, 12, 11, 10, 12, 30, 1], index=list("abcdefgh"))
    assert [odd.case_id for odd in Distribution("", seconds).outliers(5)] == ["h", "g"]
    assert Distribution("", seconds[4:]).outliers(5) == []
    assert Distribution("", pd.Series([0, 0, 0, 0, 0, 0.2])).outliers(5) == []


@settings(max_examples=12)
@given(st.lists(st.sampled_from([0, 0.04, 3, 3.2, 700, 9e4, 4e7]), min_size=1, max_size=8).filter(any))
def test_any_times_can_be_drawn(seconds):
    times = Distribution("step", pd.Series(seconds, dtype=float))
    for picture in (charts.histogram(times), charts.box_plots([times])):
        assert all(0 <= float(place) <= 100 for place in re.findall(r":([^:;]+)%", picture))
