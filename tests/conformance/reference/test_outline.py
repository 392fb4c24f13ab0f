import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from stepmine_conformance.reference.outline import Outline, Row, outline_of, rows_of_instruction, with_outline
from stepmine_conformance.reference.texts import revisions_in, with_latest, with_step_renamed

TYPED = """\
# Approved in May.
name: Parcel
steps:
  # It must be dry.
  - Fold   # gently
  - repeat: [Pick, Scan]  # each item
    times: 1-5
  - any_order:
      - Weigh
      - optional: "Label # 2"
  - {step: No, lasts: 3s-8s}
# The end.
critical: [Scan, Weigh]
"""


def test_a_text_that_the_form_leaves_alone_stays_as_typed():
    outline = outline_of(TYPED)
    assert [row.name for row in outline.rows] == ["Fold", "", "Weigh", "Label # 2", "No"]
    assert with_outline(TYPED, outline) == TYPED


def test_comments_go_with_their_steps_and_none_is_lost():
    fold, block, weigh, label, last = outline_of(TYPED).rows
    fold, weigh = fold.model_copy(update={"times": "2"}), weigh.model_copy(update={"critical": False})
    text = with_outline(TYPED, Outline(name="Parcel", revision="B", rows=(last, block, fold, weigh, label)))
    assert text.index("# each item") < text.index("# It must be dry.") < text.index("repeat: Fold")
    assert all(comment in text for comment in ("# Approved in May.", "# gently", "# The end."))
    content = yaml.load(text, yaml.BaseLoader)
    assert (content["steps"][0]["step"], content["critical"], content["revision"]) == ("No", ["Scan"], "B")


@pytest.mark.parametrize(
    "text",
    ["", "# Soon.", "steps:", "[a]", "- a\n- b", "{steps: [007, No]}", "steps: [a]  # Kept.", "name: X"],
)
@given(
    steps=st.lists(
        st.builds(
            Row,
            name=st.sampled_from(["Fit", "No", "007", "a: b", "- x", "# y", "Öl", "[z]"]),
            optional=st.booleans(),
            times=st.sampled_from(["", "3", "2-5", "1+"]),
            lasts=st.sampled_from(["", "3s-8s"]),
            with_previous=st.booleans(),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_any_rows_come_back_from_their_text(text, steps):
    rows = (steps[0].model_copy(update={"with_previous": False}), *steps[1:])
    assert outline_of(with_outline(text, Outline(rows=rows))).rows == rows


@pytest.mark.parametrize("text", ["model: a.bpmn", "steps: [&a b, *a]", "steps: [", "Just words", "steps: 3"])
def test_what_the_form_cannot_show_is_left_to_the_text(text):
    assert outline_of(text) is None


def test_a_pasted_instruction_loses_only_its_numbering():
    lines = "Step 1: Fit M4 x 10\r\n2\tTighten 4 times\n• 3 mm gap\n10.2) Optional: Wipe.\n \na) Close"
    rows = [(row.name, row.times, row.optional) for row in rows_of_instruction(lines)]
    assert [name for name, *_ in rows] == ["Fit M4 x 10", "Tighten", "3 mm gap", "Wipe", "Close"]
    assert (rows[1][1], rows[3][2]) == ("4", True)


def test_a_later_dated_revision_keeps_the_one_before_and_a_correction_does_not():
    second = "revision: B\nvalid_from: 2027-03-01\nsteps: [b]\n"
    text = with_latest(f"# Top.\n---\n{TYPED}", second)
    assert [one.text for one in revisions_in(text)] == [second, f"# Top.\n{TYPED}"]
    corrected = with_latest(text, second.replace("03-01", "03-02"))
    assert [one.name for one in revisions_in(corrected)] == ["B", "first"]
    assert with_latest("", second) == second


def test_a_renamed_step_changes_nothing_else():
    text = with_step_renamed(f"{TYPED}---\nname: Scan\nsteps: [scan]", "Scan", "Scan, twice")
    assert text == TYPED.replace("Scan", "'Scan, twice'") + "---\nname: Scan\nsteps: ['Scan, twice']"


@pytest.mark.parametrize("key", ["not_filmed", "waste"])
def test_a_list_follows_a_step_that_is_typed_over_or_removed(key):
    text = f"steps:\n- Wet\n- Soap\n- Dry\n{key}: [Soap, Dry]\n"
    for names, listed in [
        (["Wet", "", "Dry"], ["", "Dry"]),
        (["Wet", "Lather", "Dry"], ["Lather", "Dry"]),
        (["Dry", "Wet", "Lather"], ["Lather", "Dry"]),
        (["Wet", "Lather"], ["Lather"]),
        (["Wet"], None),
    ]:
        text = with_outline(text, Outline(rows=[Row(name=name) for name in names]))
        assert yaml.safe_load(text).get(key) == listed
