import math

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stepmine_conformance.alignment import align
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_conformance.reference.pnml import write_pnml
from stepmine_conformance.reference.read import read_reference
from stepmine_conformance.spans import DurationRange, parse_span
from stepmine_conformance.timing import TimeRules, rules_of

GLUE = "{lasts: 0s-2min, steps: [g, wait: 20s-30s, {step: p, lasts: 3s-8s}], allow_anywhere: w}"


def timing(reference, case, *errors):
    """A case is written as `g 0 5, p 30 35`."""
    net = net_from_document(yaml.safe_load(reference), "r") if isinstance(reference, str) else reference
    trace, starts, ends = zip(*(step.split() for step in case.split(", ")), strict=True)
    moves = align(net, [trace])[trace].moves
    return TimeRules(net).check(moves, list(map(float, starts)), list(map(float, ends)), *errors)


def told(found):
    breaches = [f"{d.kind} {d.activity} {d.at_s:g}-{d.until_s:g}" for d, *_ in found.breaches]
    return breaches + [cause for _, cause in found.unchecked]


@pytest.mark.parametrize(
    ("reference", "case", "expected"),
    [
        (GLUE, "g 0 5, p 25 28", []),
        (GLUE, "g 0.1 10.1, p 30.1 38.1", []),
        (GLUE, "g 0 5, p 17 19", ["too_soon p 5-17", "too_short p 17-19"]),
        (GLUE, "g 0 5, p 50 130", ["too_late p 5-50", "too_long  0-130", "too_long p 50-130"]),
        (GLUE, "g 0 5, p 4 8", ["too_soon p 4-5"]),
        (GLUE, "g 0 5, w 20 24, x 24 25, p 26 30", []),
        (GLUE, "g nan nan, p nan nan", ["no_times"] * 3),
        (GLUE, "g 0 0, p 12 12", ["too_soon p 0-12", "no_length"]),
        (GLUE, "p 0 5", ["step_astray"]),
        (GLUE, "g 0 5, g 60 65, p 90 95", ["step_astray"]),
        ("{lasts: 1min+, steps: [a, b]}", "a 0 5, b 6 9", ["too_short  0-9"]),
        ("{lasts: 1min+, steps: [a, b]}", "a 0 5", ["step_astray"]),
        ("{lasts: 1min+, steps: [a, b]}", "a 0 0, b 9 9", ["no_length"]),
        ("[a, optional: b, wait: 9s+, optional: c, d]", "a 0 1, d 2 3", ["too_soon d 1-2"]),
        ("[a, optional: [b, wait: 9s+], d]", "a 0 1, d 2 3", []),
        ("[any_order: [[g, wait: 9s+, p], x]]", "g 0 1, x 8 9, p 10 11", []),
        ("[any_order: [[g, wait: 9s+, p], x]]", "g 0 1, x 1 2, p 9 11", ["too_soon p 1-9"]),
        ("[any_order: [a, b], wait: 9s+, c]", "b 0 1, a 5 6, c 11 12", ["too_soon c 6-11"]),
        ("[any_order: [a, b], wait: 9s+, c]", "a 0 8, b 1 2, c 12 13", ["too_soon c 8-12"]),
        ("[a, wait: 0s-5s, any_order: [b, c]]", "a 0 1, c 2 20, b 20 21", []),
        ("[{repeat: a, between: {wait: 5s+}, times: 3}]", "a 0 1, a 6 7, a 8 9", ["too_soon a 7-8"]),
        ("[repeat: [a, wait: 5s+]]", "a 0 1, a 2 3", ["too_soon a 1-2"]),
        ("[{step: p, lasts: 1s-2s}, x, {step: p, lasts: 5s+}]", "p 0 1, x 1 2, p 2 3", ["too_short p 2-3"]),
        ("[one_of: [[{step: p, lasts: 5s+}, a], [p, b]]]", "p 0 1, b 1 2", []),
        ("[one_of: [[{step: p, lasts: 5s+}, a], [p, b]]]", "p 0 1, a 1 2", ["too_short p 0-1"]),
        ("[repeat: {one_of: [{step: p, lasts: 1s-2s}, {step: p, lasts: 5s+}]}]", "p 0 6, p 6 7", []),
    ],
)
def test_rules_hold_where_they_stand(reference, case, expected):
    assert told(timing(reference, case)) == expected


def test_a_finding_gives_the_time_and_the_limit():
    found = timing(GLUE, "g 0 5, p 17.2 25.24").breaches
    assert [(d.detail, d.step) for d, *_ in found] == [
        ("waited 12 s, needs 20 s", 1),
        ("took 8.04 s, needs at most 8 s", 1),
    ]
    assert all(breach.beyond_error for breach in found)


def test_the_errors_at_a_breachs_own_two_ends_count():
    def beyond(start_errors, end_errors):
        return [one.beyond_error for one in timing(GLUE, "g 0 5, p 23 32", start_errors, end_errors).breaches]

    assert beyond([0, 1], [1, 0]) == [False, False]
    assert beyond([9, 0], [1, 9]) == [True, False]
    assert beyond([9, 0], [9, 0]) == [False, True]


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("0s-2min", (0, 120)),
        ("500 ms to 1.5 s", (0.5, 1.5)),
        ("1h30min+", (5400, math.inf)),
        ("0-1d", (0, 86400)),
    ],
)
def test_ranges(text, span):
    assert parse_span(text) == span


BPMN = """<definitions><process><task id="a" name="Glue"/><task id="b" name="Press"/>
<sequenceFlow sourceRef="a" targetRef="b"/></process></definitions>"""


@pytest.mark.parametrize("model", ["m.pnml", "m.bpmn"])
def test_a_yaml_file_gives_a_model_the_same_rules(tmp_path, model):
    write_pnml(net_from_document(["Glue", "Press"], "r"), tmp_path / "m.pnml")
    (tmp_path / "m.bpmn").write_text(BPMN)
    (path := tmp_path / "r.yaml").write_text(
        f"model: {model}\nlasts: {{max: 2min}}\nallow_anywhere: [Wipe]\nnot_filmed: [glue]\n"
        "rules: [{after: glue, wait: 20s+, before: PRESS}, {step: press, lasts: 3s-8s}]"
    )
    net = read_reference(path)
    assert (net.files, net.not_filmed) == ((path, tmp_path / model), ("Glue",))
    assert rules_of(net) == [
        (DurationRange(0, 120), None, None),
        (DurationRange(20), "Press", "Glue"),
        (DurationRange(3, 8), "Press", None),
    ]
    assert told(timing(net, "Glue 0 5, Wipe 6 7, Press 17 19")) == [
        "too_soon Press 5-17",
        "too_short Press 17-19",
    ]
    assert told(timing(net, "Press 0 5")) == ["step_astray"]


blocks = st.recursive(
    st.sampled_from("abc").map(lambda step: {"step": step, "lasts": "5s+"}),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3)
        | st.builds(
            lambda kind, items: {kind: items},
            st.sampled_from(["one_of", "any_order"]),
            st.lists(inner, min_size=2, max_size=3),
        )
        | st.builds(lambda item: {"optional": item}, inner)
        | st.builds(
            lambda item, times: {"repeat": item, "times": times}, inner, st.sampled_from(["1+", "2", "0-2"])
        )
    ),
    max_leaves=6,
)


@given(blocks, st.text("abc", min_size=1, max_size=6))
def test_every_step_that_fits_meets_its_rule_in_any_block(block, trace):
    net = net_from_document([block], "r")
    way = [move.expected for move in align(net, [tuple(trace)])[tuple(trace)].moves if move.expected]
    if way:
        found = timing(net, ", ".join(f"{step} {n} {n + 1}" for n, step in enumerate(way)))
        assert told(found) == [f"too_short {step} {n}-{n + 1}" for n, step in enumerate(way)]
