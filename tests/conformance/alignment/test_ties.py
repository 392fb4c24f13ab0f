from itertools import combinations, permutations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine_conformance import alignment
from stepmine_conformance.alignment import Aligner
from stepmine_conformance.alignment.on_net import least_cost
from stepmine_conformance.alignment.ties import TieSearch
from stepmine_conformance.reference.blocks import net_from_document
from tests.conformance.alignment.test_alignment import BLOCKS

STEPS = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from([0, 0, 1, 3]), st.sampled_from("aabbcdx")), max_size=5
)


def is_allowed(order, windows):
    return not any(windows[later][1] < windows[earlier][0] for earlier, later in combinations(order, 2))


@given(BLOCKS, st.sampled_from([[], ["b"]]), st.lists(STEPS, min_size=4, max_size=4))
def test_the_order_is_the_best_of_all_that_the_times_allow(blocks, harmless, cases):
    net = net_from_document({"steps": blocks, "allow_anywhere": harmless}, "random")
    aligner, on_markings = Aligner(net), TieSearch(net)
    on_markings._automaton = None
    for steps in cases:
        steps.sort(key=lambda step: step[0])
        trace, windows = tuple(name for *_, name in steps), [(at, at + blur) for at, blur, _ in steps]
        costs = {
            order: aligner.align(tuple(trace[step] for step in order)).cost
            for order in permutations(range(len(steps)))
            if is_allowed(order, windows)
        }
        best, given = min(costs.values()), tuple(range(len(steps)))
        order = tuple(aligner.best_order(trace, windows))
        assert costs[order] == costs[tuple(on_markings.best_order(trace, windows, 10**6))] == best
        assert order == given or costs[given] > best
        assert least_cost(net, trace) <= best


@pytest.mark.parametrize("kept", [slice(None), slice(3, None)])
def test_a_long_case_on_one_date_takes_few_tries(kept):
    steps = [f"s{number}" for number in range(60)]
    trace = tuple(Random(0).sample(steps[kept], len(steps[kept])))
    order = TieSearch(net_from_document(steps, "long")).best_order(trace, [(0, 0)] * len(trace), 2000)
    assert [trace[step] for step in order] == steps[kept]


def test_a_net_with_a_million_states_orders_what_is_near_and_gives_up_on_the_rest(monkeypatch):
    monkeypatch.setattr(alignment, "MAX_STATES", 20_000)
    steps = tuple(f"s{number}" for number in range(20))
    aligner = Aligner(net_from_document(["first", {"any_order": list(steps)}, "last"], "wide"))

    def best(*trace):
        order = aligner.best_order(trace, [(0, 0)] * len(trace))
        return order and aligner.align(tuple(trace[step] for step in order)).cost

    assert best("last", *steps, "first") == 0
    assert best("first", *steps[1:], "last") == 1
    assert best("last", *steps[2:], "first") is None
