from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from stepmine.findings.verdict_words import verdict_words
from stepmine.recordings.problems import Problem
from stepmine.reviews.entries import Entry
from stepmine.reviews.of_case import CaseReview
from stepmine.reviews.overlay import Span, overlaid
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.decision import decide
from stepmine.verdicts.review import Review
from stepmine_conformance.results import Deviation, Doubt

SEEN = [Span("a", 0, 10), Span("c", 12, 20), Span("d", 20, 60)]
SKIP, REDO = Deviation("missing", "b", 12, 12, 0.99), Deviation("repeated", "d", 40, 60, 0.98)
HASTE = Deviation("too_short", "c", 12, 20, 0.6)
ALARM = Assessment((SKIP,), p_deviates=0.99)
UNLEARNT = (Problem(kind="unlearnt", detail='"e"'),)


def faults_of(steps):
    return [] if "b" in [step.activity for step in steps] else [replace(SKIP, confidence=1)]


def reviewed(assessment, *said, watched=False):
    entries = [Entry(id=f"{n:03}", video="v", sha256="ab", **one) for n, one in enumerate(said)]
    return decide(
        assessment, Review(CaseReview(entries=entries), SEEN, overlaid(SEEN, entries), faults_of, watched)
    )


def on(kind, deviation):
    return {"kind": kind, "start_s": deviation.at_s, "end_s": deviation.until_s, "finding": vars(deviation)}


ADD = {"kind": "steps", "start_s": 10, "end_s": 12, "steps": [{"activity": "b", "start_s": 10, "end_s": 12}]}
DISMISS, CONFIRM = on("dismiss", SKIP), on("confirm", SKIP)
WATCH = {"kind": "watched", "start_s": 0, "end_s": 60, "steps": [vars(step) for step in SEEN]}


def test_mending_one_fault_keeps_what_only_the_evidence_shows_elsewhere():
    found = reviewed(replace(ALARM, findings=(SKIP, REDO)), ADD)
    assert (found.verdict, found.deviations) == ("deviates", [REDO])


def test_a_case_with_a_step_that_the_model_cannot_see_conforms_only_if_it_was_watched():
    blind = replace(ALARM, blind_spots=UNLEARNT)
    assert [reviewed(machine, DISMISS).verdict for machine in (ALARM, blind)] == ["conforms", "unchecked"]
    assert reviewed(blind, WATCH, ADD, watched=True).verdict == "conforms"


def test_of_a_dismissal_and_a_watching_that_contradict_the_later_holds():
    overruled = reviewed(ALARM, DISMISS, WATCH, watched=True)
    assert (overruled.verdict, [finding.state for finding in overruled.findings]) == ("deviates", ["open"])
    assert reviewed(ALARM, WATCH, DISMISS, watched=True).verdict == "conforms"


def test_a_doubt_about_time_is_listed_once_the_finding_beside_it_is_dismissed():
    both = replace(ALARM, doubts=(Doubt(HASTE, "timing_error"),))
    assert decide(both).deviations == [SKIP]
    left = reviewed(both, DISMISS)
    assert (left.verdict, left.deviations, left.p_deviates) == ("unsure", [HASTE], 0.6)
    assert verdict_words(left) == 'Still doubtful: "c" is too short.'


def test_a_finding_keeps_its_id_and_names_the_entries_that_decide_on_it():
    (before,) = decide(ALARM).findings
    (confirmed,), (dismissed,) = (reviewed(ALARM, CONFIRM, last).findings for last in (CONFIRM, DISMISS))
    assert before.id == confirmed.id == dismissed.id
    assert [finding.state for finding in (before, confirmed, dismissed)] == ["open", "confirmed", "dismissed"]
    assert confirmed.decided_by == dismissed.decided_by == ("000", "001")


def test_findings_that_cannot_be_told_apart_have_ids_of_their_own():
    assert len({finding.id for finding in decide(Assessment((SKIP, SKIP))).findings}) == 2


@st.composite
def assessments(draw):
    roles = {
        one: draw(st.sampled_from(["absent", "finding", "weak_evidence", "lossy_seam"]))
        for one in (SKIP, HASTE, REDO)
    }
    return Assessment(
        tuple(one for one, role in roles.items() if role == "finding"),
        tuple(Doubt(one, role) for one, role in roles.items() if role not in ("absent", "finding")),
        draw(st.sampled_from([(), UNLEARNT])),
        0.1,
    )


@given(assessments())
def test_a_review_that_says_nothing_gives_the_machines_decision(assessment):
    assert reviewed(assessment) == decide(assessment)


@given(assessments(), st.lists(st.sampled_from([SKIP, HASTE, REDO]), unique=True))
def test_dismissals_never_accuse_and_clear_a_case_only_when_nothing_is_left(assessment, dismissed):
    left = {*assessment.findings, *(doubt.deviation for doubt in assessment.doubts)} - {*dismissed}
    verdict = reviewed(assessment, *(on("dismiss", one) for one in dismissed)).verdict
    assert (verdict == "deviates") == bool(left & {*assessment.findings})
    assert (verdict == "conforms") == (not left and not assessment.blind_spots)
