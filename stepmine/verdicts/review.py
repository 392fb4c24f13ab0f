"""What people's decisions and edits make of a case's assessment."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stepmine.recordings.problems import Problem
from stepmine.reviews.entries import Entry, FindingKey, watched_stretches
from stepmine.reviews.of_case import CaseReview
from stepmine.reviews.overlay import Span
from stepmine.reviews.sameness import NEAR_S, gap_s, pair_off, same_as, steps_named, surroundings
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.findings import Finding
from stepmine_conformance.results import Deviation, Doubt, DoubtCause
from stepmine_eventlog.names import step_key

_EVEN_ODDS = 0.5
"""The confidence of a fault that an edit brought in, and that rests on the recogniser's steps alone."""

FaultsOf = Callable[[Sequence[Span]], list[Deviation]]
"""What the reference in force finds wrong with some steps, if they are taken as true."""
_Standing = list[tuple[Deviation, DoubtCause | None]]
"""Deviations that nobody vouched for, each with its cause if it is only a doubt."""


@dataclass(frozen=True)
class Revision:
    """An assessment as a review left it."""

    assessment: Assessment
    confirmed: Mapping[Deviation, tuple[str, ...]] = field(default_factory=dict)
    """The ids of the entries that decide on each confirmed finding."""
    dismissed: tuple[Finding, ...] = ()
    is_revised: bool = False

    def finding_of(self, deviation: Deviation) -> Finding:
        decided_by = self.confirmed.get(deviation, ()) if self.confirmed else ()
        return Finding(deviation, "confirmed" if decided_by else "open", decided_by)


@dataclass
class _Account:
    """A case's faults, by how far they are held against it."""

    sure: list[Deviation] = field(default_factory=list)
    standing: _Standing = field(default_factory=list)
    excused: list[Deviation] = field(default_factory=list)
    """Faults of the steps that count as the recogniser's slips."""
    mended: list[Deviation] = field(default_factory=list)


@dataclass(frozen=True)
class Review:
    """What people said about a case, with the steps and the reference that it is read against."""

    said: CaseReview
    recognised: Sequence[Span]
    """The steps that were assessed."""
    steps: Sequence[Span]
    """The steps after people's edits."""
    faults_of: FaultsOf
    steps_are_true: bool = False
    """Whether someone watched the whole case, or its steps come from a plain log."""
    blind_spots: tuple[Problem, ...] = ()
    """Those that remain even if the steps are true."""

    def revise(self, machine: Assessment) -> Revision:
        """Make certain what a person gave or confirmed, and take away what they dismissed or mended.

        All else keeps its standing, or one fix would accuse the worker of the recogniser's other slips.
        """
        faults = self.faults_of(self.steps)
        edited = self.said.changes_steps
        mended, brought = pair_off(self.faults_of(self.recognised), faults) if edited else ([], [])
        assessed: _Standing = [(finding, None) for finding in machine.findings]
        assessed += [(doubt.deviation, doubt.cause) for doubt in machine.doubts]
        if self.steps_are_true:
            account = _Account(sure=list(faults), mended=mended)
        else:
            account = self._after_edits(assessed, faults, mended, brought)
        self._add_reported(account)
        decisions = self._decisions(account)
        ids = {found: tuple(entry.id for entry in entries) for found, entries in decisions.items()}
        confirmed = [found for found, entries in decisions.items() if entries[-1].kind == "confirm"]
        sure = [found for found in account.sure if found in confirmed or found not in decisions]
        sure += [found for found in confirmed if found not in sure]
        standing = [(found, cause) for found, cause in account.standing if found not in decisions]
        dismissed = tuple(
            Finding(found, "dismissed", ids[found])
            for found in (*account.sure, *(found for found, _ in account.standing))
            if found in decisions and found not in confirmed
        )
        if self.steps_are_true:
            is_revised = bool(dismissed)
        else:
            is_revised = [d.confidence for d, _ in standing] != [d.confidence for d, _ in assessed]
        is_as_assessed = not (is_revised or self.steps_are_true)
        revised = Assessment(
            findings=(*map(_certain, sure), *(found for found, cause in standing if cause is None)),
            doubts=tuple(Doubt(found, cause) for found, cause in standing if cause is not None),
            blind_spots=self.blind_spots if self.steps_are_true else machine.blind_spots,
            p_deviates=machine.p_deviates if is_as_assessed else None,
            recogniser_slipped=machine.recogniser_slipped and is_as_assessed,
        )
        return Revision(revised, {_certain(found): ids[found] for found in confirmed}, dismissed, is_revised)

    def _after_edits(
        self, assessed: _Standing, faults: list[Deviation], mended: list[Deviation], brought: list[Deviation]
    ) -> _Account:
        steps, said = self.steps, self.said
        edits = [entry for entry in said.in_force if entry.gives_steps]
        watched = watched_stretches(said.entries)
        given = [Span(s.activity, s.start_s, s.end_s) for entry in edits for s in entry.steps]

        def was_watched(fault: Deviation) -> bool:
            from_s, to_s = surroundings(fault, steps)
            return any(start_s <= from_s and to_s <= end_s for start_s, end_s in watched)

        def was_given(fault: Deviation, within_s: float) -> bool:
            around, named = surroundings(fault, steps), steps_named(fault.activity, given)
            return any(gap_s(around, (step.start_s, step.end_s)) < within_s for step in named)

        def is_near_an_edit(fault: Deviation) -> bool:
            around = surroundings(fault, steps)
            return said.replaced_by is not None or any(gap_s(around, e.stretch) <= NEAR_S for e in edits)

        def is_sure(fault: Deviation) -> bool:
            if fault in brought:
                return fault.kind == "missing" or is_near_an_edit(fault)
            return was_watched(fault) or (fault.kind == "extra" and was_given(fault, 0))

        def is_settled(deviation: Deviation) -> bool:
            """Of a deviation that only the evidence shows. It may be a mended fault under another name."""
            is_akin = is_near_an_edit(deviation) or deviation.activity in {one.activity for one in mended}
            is_done = deviation.kind == "missing" and was_given(deviation, NEAR_S)
            return was_watched(deviation) or is_done or bool(mended and not faults and is_akin)

        sure = [fault for fault in faults if is_sure(fault)]
        causes = dict(assessed)
        held, _ = pair_off([deviation for deviation, _ in assessed], [*mended, *sure])
        unsure = [fault for fault in faults if fault not in sure]
        standing: _Standing = []
        for deviation in held:
            cause = causes[deviation]
            if same := same_as(deviation, unsure, steps):
                unsure.remove(same[0])
            elif is_settled(deviation):
                continue
            if mended or brought or edits:
                # Rows may have come or gone, so the machine's step numbers no longer hold.
                deviation = replace(deviation, step=same[0].step if same else None)
            standing.append((deviation, cause))
        standing += [
            (replace(fault, confidence=_EVEN_ODDS), "edited") for fault in unsure if fault in brought
        ]
        return _Account(sure, standing, [fault for fault in unsure if fault not in brought], mended)

    def _add_reported(self, account: _Account) -> None:
        """A fault that someone saw in an inspection holds on their word, whatever the steps show."""
        for entry in self.said.in_force:
            if entry.kind == "inspected" and (seen := entry.finding):
                doubted = same_as(seen, [found for found, _ in account.standing], self.steps)
                account.standing = [pair for pair in account.standing if pair[0] not in doubted]
                if not same_as(seen, account.sure, self.steps):
                    account.sure.append(
                        Deviation(seen.kind, seen.activity, seen.at_s, seen.at_s, detail="seen by a reviewer")
                    )

    def _decisions(self, account: _Account) -> dict[Deviation, list[Entry]]:
        """The entries that decide on each deviation, the earliest first. The last one holds."""
        entries, steps = self.said.in_force, self.steps
        known = [*account.sure, *(deviation for deviation, _ in account.standing), *account.excused]
        decisions: dict[Deviation, list[Entry]] = defaultdict(list)
        for number, entry in enumerate(entries):
            if not entry.is_decision or (finding := entry.finding) is None:
                continue
            earlier = [edit for edit in entries[:number] if edit.gives_steps]
            later = [edit for edit in entries[number:] if edit.gives_steps]
            overruled = any(_covers(edit, entry) for edit in later)
            found = same_as(finding, known, steps)
            if entry.kind == "dismiss":
                found = [fault for fault in found if not (overruled and fault in account.sure)]
            elif not (found or overruled):
                added = any(
                    step_key(s.activity) == step_key(finding.activity) for e in later for s in e.steps
                )
                if not (added or (not earlier and same_as(finding, account.mended, steps))):
                    known += (found := _as_confirmed(finding, entry.stretch, steps, self.faults_of))
            for deviation in dict.fromkeys(found):
                decisions[deviation].append(entry)
        return dict(decisions)


def _certain(deviation: Deviation) -> Deviation:
    return replace(deviation, confidence=1.0)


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
