"""What a person meant becomes entries that give exactly that."""

import json
from random import Random

import pytest

from stepmine.reviews.conflicts import unseen_conflict
from stepmine.reviews.entries import Step, in_force
from stepmine.reviews.files import read_entries
from stepmine.reviews.overlay import Span, overlaid
from stepmine.reviews.statements import CasePlace, Statement
from stepmine.storage.places import locate

FILES = [{"video": name, "sha256": name, "offset_s": at} for name, at in (("one", 0), ("two", 15))]
CASE = CasePlace(parts=FILES, window=(0, 40))
STEPS = [Step(activity=name, start_s=10 * at, end_s=10 * at + 9) for at, name in enumerate("abcd")]


def spans(steps):
    return [Span(step.activity, step.start_s, step.end_s) for step in steps]


def removal(position, **more):
    after = STEPS[:position] + STEPS[position + 1 :]
    return Statement(kind="steps", case=CASE, before=STEPS, steps=after, old=STEPS[position], **more)


def test_any_edit_gives_the_steps_that_the_person_left():
    random, case = Random(0), CasePlace(parts=FILES[:1], is_cut=True)
    for _ in range(300):
        old, start_s = random.choice([None, *STEPS]), random.randrange(38)
        made = Step(activity=random.choice("abx"), start_s=start_s, end_s=start_s + random.randint(1, 12))
        others = [step for step in STEPS if step != old]
        yielded = [
            step.model_copy(update={"end_s": min(step.end_s, made.start_s)})
            if step.start_s < made.start_s
            else step.model_copy(update={"start_s": max(step.start_s, made.end_s)})
            for step in others
        ]
        if any(step.end_s <= step.start_s for step in yielded):
            continue
        after = sorted([*yielded, made], key=lambda step: step.start_s)
        said = Statement(kind="steps", case=case, before=STEPS, steps=after, old=old, made=made)
        assert overlaid(spans(STEPS), said.entries()) == spans(after)


def test_taking_back_a_statement_takes_back_its_entry_in_each_file():
    said = removal(1)
    assert [(e.video, e.stretch) for e in said.entries()] == [("one", (10, 15)), ("two", (0, 4))]
    assert in_force(said.entries() + Statement(kind="retract", case=CASE, retracts=said).entries()) == []


def test_steps_conflict_only_with_an_edit_that_their_author_had_not_seen():
    edit = removal(1)
    saved = edit.entries()
    watched = Statement(kind="watched", case=CASE, steps=STEPS)
    assert unseen_conflict(watched, saved) and unseen_conflict(removal(1), saved)
    assert not unseen_conflict(removal(3), saved) and not unseen_conflict(removal(1, seen=[edit.id]), saved)

    undone = Statement(kind="retract", case=CASE, retracts=edit, seen=[edit.id])
    repeat = Statement(kind="watched", case=CASE, steps=edit.steps, seen=[edit.id])
    assert not unseen_conflict(undone, saved) and unseen_conflict(undone, saved + repeat.entries())
    assert unseen_conflict(repeat, saved + undone.entries())
    assert not unseen_conflict(watched, saved + undone.entries())


@pytest.mark.parametrize("kind", ["confirm", "steps", "watched", "retract"])
def test_a_statement_that_says_nothing_is_a_damaged_file(tmp_path, kind):
    content = {"format": 2, "entries": [{"kind": kind, "case": {"parts": FILES}}]}
    (tmp_path / "review.json").write_text(json.dumps(content))
    (fault,) = read_entries(locate(tmp_path)).faults
    assert "review.json: it is damaged" in fault
