from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine.queue.planning import LOOKS_TO_SETTLE, QueueCase, plan_queue


def alarm(name, p=0.9, step=None, station="press", **more):
    return QueueCase(station, name, "deviates", p, (("missing", step or name),), **{"clips_s": 10} | more)


def names(queue):
    return [item.case.case_id for item in queue.items]


def test_stations_share_the_minutes_by_likelihood_and_by_the_clips_lengths():
    cases = [alarm("a", 0.5), alarm("b", 0.9, station="glue", clips_s=45), alarm("c", 0.7), alarm("d", 0.1)]
    assert names(plan_queue(cases, 2)) == ["b", "c", "a", "d"]
    assert names(queue := plan_queue(cases, 1)) == ["b", "c"]
    assert queue.faults_left() == pytest.approx(0.6)
    assert names(plan_queue(cases, 0.5)) == ["c", "a", "d"]


def test_a_critical_step_outranks_a_likelier_one_but_not_from_nothing():
    cases = [alarm("usual"), alarm("critical", 0.3, p_critical=0.3), alarm("faint", 0.01, p_critical=0.01)]
    assert names(plan_queue(cases, 15)) == ["critical", "usual", "faint"]


def test_a_recurring_alarm_is_grouped_and_crowds_out_no_other_case():
    flood = [alarm(f"same {n}", 0.99 - n / 1e4, "Rinse") for n in range(500)]
    elsewhere = [alarm(f"glue {n}", 0.2, "Rinse", "glue") for n in range(LOOKS_TO_SETTLE)]
    queue = plan_queue([*elsewhere, *flood], 2)
    assert queue.recurring == [flood]
    assert [item.recurring for item in queue.items[:6]] == [0] * 3 + [None] * 3
    assert queue.seconds == 120


def test_a_case_that_was_settled_before_the_check_takes_no_time():
    assert names(plan_queue([alarm("old", was_settled=True, state="watched"), alarm("new")], 15)) == ["new"]


def test_each_passed_case_has_the_same_chance_of_a_spot_check():
    random, drawn = np.random.default_rng(0), Counter()
    kinds = (
        [("short", "conforms", 5)] * 300 + [("long", "conforms", 40)] * 100 + [("doubt", "unsure", 20)] * 50
    )
    for _ in range(200):
        cases = [
            QueueCase(station, str(n), verdict, 0, whole_s=whole_s, lot=random.random())
            for n, (station, verdict, whole_s) in enumerate(kinds)
        ]
        drawn.update(item.case.station for item in plan_queue(cases, 15).items)
    chances = [drawn[station] / count for station, count in Counter(kind[0] for kind in kinds).items()]
    assert chances == pytest.approx([chances[0]] * 3, rel=0.15)


@given(
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from(["", *"abc"]), st.floats(1, 200)), max_size=40),
    st.floats(0, 20),
)
def test_the_queue_fits_its_time_holds_each_case_once_and_stays_as_reviews_come_in(drawn, minutes):
    cases = [
        alarm(str(n), p, step, clips_s=s, whole_s=s)
        if step
        else QueueCase("press", str(n), "conforms", p, whole_s=s, lot=p)
        for n, (p, step, s) in enumerate(drawn)
    ]
    queue = plan_queue(cases, minutes)
    assert queue.seconds <= 60 * minutes + 1e-6
    assert sorted(names(queue) + [case.case_id for case in queue.left_out()]) == sorted(
        c.case_id for c in cases
    )
    assert names(plan_queue([replace(case, state="watched") for case in cases], minutes)) == names(queue)
