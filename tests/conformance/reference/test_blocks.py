from itertools import product

import pytest
import yaml

from stepmine_conformance.automaton import automaton_of
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_conformance.reference.read import read_reference
from stepmine_eventlog.errors import InputError, LimitError


def language(text, longest=5):
    automaton = automaton_of(net_from_document(yaml.safe_load(text), "r.yaml"))
    words = ("".join(word) for length in range(longest + 1) for word in product("abc", repeat=length))
    return {word for word in words if automaton.accepts(word)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[a, b]", "ab"),
        ("[a, optional: [b, c]]", "a abc"),
        ("[one_of: [a, [b, c]]]", "a bc"),
        ("[any_order: [a, [b, c]]]", "abc bac bca"),
        ("[repeat: [a, b]]", "ab abab"),
        ("[{repeat: a, between: b}]", "a aba ababa"),
        ("[{repeat: a, between: b, times: 2}, c]", "abac"),
        ("[{repeat: a, times: 2-3}]", "aa aaa"),
        ("[{repeat: a, times: 4+}]", "aaaa aaaaa"),
        ("[{repeat: a, times: {min: 0, max: 2}}, b]", "b ab aab"),
        ("[one_of: [repeat: a, b]]", "a aa aaa aaaa aaaaa b"),
        ("[optional: {repeat: [a, b]}, c]", "c abc ababc"),
    ],
)
def test_blocks_allow_exactly_their_cases(text, words):
    assert language(text) == set(words.split())


def test_harmless_steps_fit_anywhere():
    assert language("{steps: [a, b], allow_anywhere: [c]}", 3) == {"ab", "cab", "acb", "abc"}


def test_names_stay_as_typed_and_have_one_spelling(tmp_path):
    (tmp_path / "r.yaml").write_text("steps: [No, null, 007, 1.0, Take cup, 'take  cup ']")
    assert read_reference(tmp_path / "r.yaml").steps == ("No", "null", "007", "1.0", "Take cup")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "this is no reference"),
        ("step: [a]", "Did you mean `steps`"),
        ("steps: [a, optinal: b]", "steps > item 2: `optinal` is unknown here. Did you mean `optional`"),
        ("steps: [Check: the seal]", "a step name with a colon needs quotes"),
        ("steps: [repeat: a, between: b]", "directly under their `repeat`"),
        ("steps: [{optional: a, times: 2}]", "belong to `repeat`"),
        ("steps: [{repeat: a, times: 3-2}]", "no number of rounds"),
        ("{steps: [Oil], not_filmed: [Oill]}", 'not_filmed: "Oill" is no step.*Did you mean "Oil"'),
        ("steps: [a, wait: 20s, b]", 'item 2 > wait: "20s" is no range of times'),
        ("steps: [a, wait: 3-8, b]", "no range of times"),
        ("steps: [{step: a, lasts: 8s-3s}]", "no range of times"),
        ("steps: [a, wait: 20s+]", "item 2 > wait: a wait stands between two steps"),
        ("steps: [{repeat: a, lasts: 3s+}]", "`lasts` belongs to `step`"),
        ("{steps: [a], name: [x]}", "name: the name of the procedure belongs here"),
        ("model: absent.bpmn", "absent.bpmn is not a PNML or BPMN file"),
        ("model: r.yaml", "r.yaml is not a PNML or BPMN file"),
        ("{model: m.bpmn, steps: [a]}", "both `model` and `steps`"),
        ("{steps: [a, b], rules: [wait: 2s+]}", "rules > item 1: a rule is"),
        ("{steps: [a, b], rules: [{after: b, wait: 2s+, before: a}]}", '"a" does not follow "b"'),
        ("{steps: [a], rules: [{step: b, lasts: 2s+}]}", '"b" is no step'),
        ("steps: [one_of: a]", "a list of steps belongs here"),
        ("steps: [optional: ]", "the name of a step belongs here"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(InputError, match=f"r.yaml.*{message}"):
        read_reference(tmp_path / "r.yaml")


def test_steps_that_are_not_filmed_are_spelled_as_in_the_steps(tmp_path):
    (tmp_path / "r.yaml").write_text("steps: [Fit, Sign off]\nnot_filmed: [sign OFF]")
    assert read_reference(tmp_path / "r.yaml").not_filmed == ("Sign off",)


def test_a_huge_count_is_refused():
    with pytest.raises(LimitError, match="times"):
        net_from_document([{"repeat": {"repeat": "a", "times": 99999}, "times": 99999}], "r.yaml")


def test_the_suturing_yaml_and_pnml_have_one_language(data):
    written, drawn = (read_reference(data / "suturing" / f"reference.{kind}") for kind in ("yaml", "pnml"))
    assert automaton_of(written) == automaton_of(drawn)


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("optional:Open cupboard", "line 2: .* Put a space after `optional:`"),
        ("repeat: Take the cup 3 times", "line 2: .* Put `times: 3` below"),
        ("Wet\n    - Soap", "line 3: .* Indent each"),
    ],
)
def test_a_slip_that_would_become_a_name_is_refused_at_its_line(tmp_path, item, message):
    (path := tmp_path / "r.yaml").write_text(f"- Enter\n- {item}\n")
    with pytest.raises(InputError, match=message):
        read_reference(path)
    path.write_text(f'- Enter\n- "{item}"\n- Knock 3 times\n- Left - right\n')
    assert len(read_reference(path).steps) == 4


def test_critical_steps_are_spelled_as_in_the_reference_and_must_be_in_it():
    assert net_from_document({"steps": ["Glue", "Press"], "critical": "glue "}, "r.yaml").critical == (
        "Glue",
    )
    with pytest.raises(InputError, match=r'critical: "Pres" is no step.*Did you mean "Press"'):
        net_from_document({"steps": ["Glue", "Press"], "critical": ["Pres"]}, "r.yaml")
