"""The verdict that follows from the machine's and from what people said."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from stepmine.reviews.entries import Entry, FindingKey, watched_stretches
from stepmine.reviews.of_case import CaseReview
from stepmine.reviews.overlay import Span
from stepmine.reviews.sameness import NEAR_S, gap_s, pair_off, same_as, steps_named, surroundings
from stepmine_conformance.results import Deviation, Judgement, certain, in_words
from stepmine_eventlog.names import step_key

_DOUBT = 0.5
"""The confidence of a fault that an edit brought in, and that rests on the recogniser's steps alone."""

FaultsOf = Callable[[Sequence[Span]], list[Deviation]]
"""What the reference in force finds wrong with some steps, if they are taken as true."""


@dataclass
class _Account:
    """A case's faults, by how far they are held against it."""

    sure: list[Deviation] = field(default_factory=list)
    standing: list[Deviation] = field(default_factory=list)
    """Those that have the confidence that the machine gave them."""
    excused: list[Deviation] = field(default_factory=list)
    """Faults of the steps that count as the recogniser's slips."""
    mended: list[Deviation] = field(default_factory=list)


def revise(
    machine: Judgement,
    recognised: Sequence[Span],
    steps: Sequence[Span],
    review: CaseReview,
    steps_are_true: bool,
    faults_of: FaultsOf,
) -> Judgement:
    """The verdict on `steps`, where the `machine`'s was on the `recognised` ones.

    What a person gave or confirmed is certain. Other faults keep their standing, or one fix would accuse
    the worker of all the recogniser's other slips.
    """
    faults = faults_of(steps)
    mended, brought = pair_off(faults_of(recognised), faults) if review.changes_steps else ([], [])
    if steps_are_true:
        account = _Account(sure=list(faults), mended=mended)
    else:
        account = _after_edits(machine, steps, review, faults, mended, brought)
    sure, standing = _after_decisions(account, steps, review.in_force, faults_of)
    deviations = tuple(sorted([*sure, *standing], key=lambda deviation: deviation.at_s or 0))
    if sure or (steps_are_true and not faults):
        return certain(deviations)
    unchanged = [d.confidence for d in standing] == [d.confidence for d in machine.deviations]
    if not steps_are_true and (unchanged or machine.verdict == "unchecked"):
        return replace(machine, deviations=deviations if unchanged else ())
    if not standing:
        if machine.blind_spot and not steps_are_true:
            return Judgement("unchecked", machine.blind_spot)
        return Judgement("conforms", "The review left no deviation.", 0.0)
    strongest = max(deviation.confidence for deviation in standing)
    if machine.verdict == "deviates" and strongest >= machine.alarm_at:
        return Judgement("deviates", in_words(deviations), strongest, deviations)
    return Judgement("unsure", f"Still doubtful: {in_words(deviations)}", strongest, deviations)


def _after_edits(
    machine: Judgement,
    steps: Sequence[Span],
    review: CaseReview,
    faults: list[Deviation],
    mended: list[Deviation],
    brought: list[Deviation],
) -> _Account:
    edits = [entry for entry in review.in_force if entry.gives_steps]
    watched = watched_stretches(review.entries)
    given = [Span(s.activity, s.start_s, s.end_s) for entry in edits for s in entry.steps]

    def was_watched(fault: Deviation) -> bool:
        from_s, to_s = surroundings(fault, steps)
        return any(start_s <= from_s and to_s <= end_s for start_s, end_s in watched)

    def was_given(fault: Deviation, within_s: float) -> bool:
        around = surroundings(fault, steps)
        return any(gap_s(around, (s.start_s, s.end_s)) < within_s for s in steps_named(fault.activity, given))

    def is_near_an_edit(fault: Deviation) -> bool:
        around = surroundings(fault, steps)
        return review.replaced_by is not None or any(gap_s(around, edit.stretch) <= NEAR_S for edit in edits)

    def is_sure(fault: Deviation) -> bool:
        if fault in brought:
            return fault.kind == "missing" or is_near_an_edit(fault)
        return was_watched(fault) or (fault.kind == "extra" and was_given(fault, 0))

    def is_settled(deviation: Deviation) -> bool:
        """Of a deviation that only the evidence shows. It may be a mended fault under another name."""
        is_akin = is_near_an_edit(deviation) or deviation.activity in {fault.activity for fault in mended}
        is_done = deviation.kind == "missing" and was_given(deviation, NEAR_S)
        return was_watched(deviation) or is_done or bool(mended and not faults and is_akin)

    sure = [fault for fault in faults if is_sure(fault)]
    held, _ = pair_off(machine.deviations, [*mended, *sure])
    unsure, standing = [fault for fault in faults if fault not in sure], []
    for deviation in held:
        if same := same_as(deviation, unsure, steps):
            unsure.remove(same[0])
        elif is_settled(deviation):
            continue
        # Rows may have come or gone, so the machine's step numbers no longer hold.
        moved = mended or brought or edits
        standing.append(replace(deviation, step=same[0].step if same else None) if moved else deviation)
    standing += [replace(fault, confidence=_DOUBT) for fault in unsure if fault in brought]
    return _Account(sure, standing, [fault for fault in unsure if fault not in brought], mended)


def _after_decisions(
    account: _Account, steps: Sequence[Span], entries: Sequence[Entry], faults_of: FaultsOf
) -> tuple[list[Deviation], list[Deviation]]:
    """The certain deviations and the others. Of two entries that contradict each other, the later holds."""
    known = [*account.sure, *account.standing, *account.excused]
    said: dict[Deviation, str] = {}
    for number, entry in enumerate(entries):
        if (finding := entry.finding) is None:
            continue
        earlier, later = ([e for e in some if e.gives_steps] for some in (entries[:number], entries[number:]))
        overruled = any(_covers(edit, entry) for edit in later)
        found = same_as(finding, known, steps)
        if entry.kind == "dismiss":
            said |= {fault: "dismiss" for fault in found if not (overruled and fault in account.sure)}
            continue
        added = any(step_key(s.activity) == step_key(finding.activity) for edit in later for s in edit.steps)
        if not (found or overruled or added or (not earlier and same_as(finding, account.mended, steps))):
            known += (found := _as_confirmed(finding, entry.stretch, steps, faults_of))
        said |= dict.fromkeys(found, "confirm")
    sure = [d for d in known if said.get(d, "confirm" if d in account.sure else "") == "confirm"]
    return [replace(d, confidence=1.0) for d in sure], [d for d in account.standing if d not in said]


def _covers(edit: Entry, decision: Entry) -> bool:
    """Whether an entry's steps settle the moment that a decision is about."""
    assert decision.finding
    settles = edit.kind == "watched" or decision.finding.kind != "missing"
    return settles and edit.stretch[0] <= sum(decision.stretch) / 2 <= edit.stretch[1]


def _as_confirmed(
    finding: FindingKey, stretch: tuple[float, float], steps: Sequence[Span], faults_of: FaultsOf
) -> list[Deviation]:
    """A finding that the steps no longer show, as after retraining.

    The steps are changed as the person saw them, and the reference in force says whether that is a fault.
    """
    if (at_s := finding.at_s) is None or not math.isfinite(stretch[0]):
        return []
    named = steps_named(finding.activity, steps)
    nearest = min(named, key=lambda s: gap_s((s.start_s, s.end_s), (at_s, at_s)), default=None)
    is_near = nearest is not None and gap_s((nearest.start_s, nearest.end_s), (at_s, at_s)) <= NEAR_S
    without = [step for step in steps if step is not nearest]
    seen = Span(nearest.activity if nearest else finding.activity, at_s, max(at_s, stretch[1]))
    match finding.kind:
        case "missing" if is_near:
            as_seen = without
        case "extra" if not is_near:
            as_seen = [*steps, seen]
        case "repeated" if len(named) == 1:
            as_seen = [*steps, seen]
        case "out_of_order" if nearest:
            as_seen = [*without, seen]
        case _:
            return []
    _, new = pair_off(faults_of(steps), faults_of(sorted(as_seen, key=lambda s: s.start_s + s.end_s)))
    return [replace(fault, step=None) for fault in new]
