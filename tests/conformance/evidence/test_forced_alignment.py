import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stepmine_conformance.automaton import automaton_of
from stepmine_conformance.evidence.forced_alignment import ForcedAligner
from stepmine_conformance.evidence.frames import Frames
from stepmine_conformance.reference.blocks import net_from_document
from tests.simulated import STEPS, film, with_slip

PLAIN, RICH = "[a, b, c, d, e, f]", "[a, {repeat: [b, optional: x], between: c}, any_order: [d, e]]"


def order_of(reference):
    return automaton_of(net_from_document(yaml.safe_load(reference), "r"))


def align(frames, reference=PLAIN, nats=24.0):
    labelled = [film("abcdefx", seed) for seed in range(100, 105)]
    labels, count = [one.segments for one in labelled], sum(len(one.frames) for one in labelled)
    return ForcedAligner(order_of(reference), STEPS, labels, count).align(frames, np.full(len(frames), nats))


def trace_of(case):
    return "".join(STEPS[step - 1] for _, _, step in case.steps)


def joined(*parts):
    return Frames(
        *(np.concatenate([getattr(p, name) for p in parts]) for name in ("probabilities", "progress"))
    )


def test_a_step_that_the_recogniser_mistakes_is_found_where_it_was_done():
    video = film("abcdef", 0, phases=True)
    start, end, _ = video.segments[2]
    (case,) = align(with_slip(video, "e", start, end - start).frames)
    assert (trace_of(case), case.departures, case.is_whole) == ("abcdef", [], True)
    assert np.abs(np.array(case.steps) - video.segments).max() <= 4


def test_a_plain_departure_is_followed_and_placed():
    video = film("abdef", 0, noise=0, phases=True)
    (case,) = align(video.frames, nats=5)
    assert trace_of(case) == "abdef"
    assert case.departures == [pytest.approx(video.segments[2, 0], abs=2)]


def test_a_step_that_the_reference_lacks_keeps_its_name():
    (case,) = align(film("abcxdef", 0, phases=True).frames)
    assert trace_of(case) == "abcxdef"


def test_a_shift_is_cut_into_its_cases_and_those_at_its_ends_are_not_whole():
    first, second, third, last = (film("abcdef", seed, phases=True) for seed in range(4))
    idle = second.frames[np.zeros(200, int)]
    shift = joined(
        first.frames[first.segments[3, 0] + 5 :], second.frames, idle, third.frames, last.frames[:55]
    )
    cases = align(shift)
    assert [trace_of(case) for case in cases[:3]] == ["def", "abcdef", "abcdef"]
    assert [case.is_whole for case in cases] == [False, True, True, False]


def test_idle_time_holds_no_case():
    assert align(film("a", 0, noise=0).frames[np.zeros(300, int)]) == []


@settings(max_examples=15)
@given(st.text("abcdex", min_size=1, max_size=8), st.integers(0, 99))
def test_where_no_departure_is_allowed_every_whole_case_fits_the_reference(trace, seed):
    frames = film(trace, seed, noise=2, phases=True).frames
    cases = align(frames, RICH, np.inf)
    assert all(order_of(RICH).accepts(trace_of(case).replace("f", "")) for case in cases if case.is_whole)
    edges = [0, *(edge for case in cases for step in case.steps for edge in step[:2]), len(frames)]
    assert edges == sorted(edges)
