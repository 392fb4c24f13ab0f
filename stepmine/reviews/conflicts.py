"""How entries that give steps bear on each other: which repeats, overrules or would silently undo which."""

from collections.abc import Iterable, Sequence

from stepmine.reviews.entries import Entry, in_force
from stepmine.reviews.of_case import bearing_on
from stepmine.reviews.overlay import Span, overlaid
from stepmine.reviews.sameness import gap_s
from stepmine.reviews.statements import Statement


def repeats(later: Entry, edit: Entry) -> bool:
    """Whether a later entry lists the steps where an edit was made, so that it holds without the edit."""
    return edit.kind == "steps" and later.kind == "watched" and gap_s(later.stretch, edit.stretch) < 0


def overrules(later: Entry, edit: Entry) -> bool:
    """Whether a later entry gives other steps for all of an edit's stretch."""
    (from_s, to_s), (start_s, end_s) = later.stretch, edit.stretch
    if not (edit.kind == "steps" and later.gives_steps and from_s <= start_s and end_s <= to_s):
        return False
    steps = [Span(step.activity, step.start_s, step.end_s) for step in later.steps]
    return overlaid(steps, [edit]) != steps


def unseen_conflict(statement: Statement, saved: Iterable[Entry]) -> Entry | None:
    """A saved entry that the statement's author had not seen, and that would make the statement mislead.

    Steps that are given in ignorance of an edit would undo it. An edit that is taken back in ignorance of an
    entry that repeats it would go on to hold.
    """
    case = statement.case
    offsets = {part.sha256: part.offset_s for part in case.parts}

    def on_case_clock(entries: Iterable[Entry]) -> list[Entry]:
        return [
            e.shifted(offsets[e.sha256]) for e in entries if e.sha256 in offsets and e.station == case.station
        ]

    known = bearing_on(on_case_clock(saved), *case.bounds)
    by_id, holding = {entry.id: entry for entry in known}, {entry.id for entry in in_force(known)}
    own = on_case_clock(statement.entries())
    for entry in known:
        if _was_seen(entry, statement):
            continue
        edit = entry if entry.id in holding else by_id.get(entry.retracts or "")
        if (
            edit
            and edit.kind == "steps"
            and _overlaps(edit, own)
            and (edit is entry or _was_seen(edit, statement))
        ):
            return entry
        if entry.id in holding and any(repeats(entry, by_id[e.retracts]) for e in own if e.retracts in by_id):
            return entry
    return None


def _was_seen(entry: Entry, statement: Statement) -> bool:
    return bool({entry.id, entry.id.partition("-")[0]} & {statement.id, *statement.seen})


def _overlaps(edit: Entry, entries: Sequence[Entry]) -> bool:
    return any(entry.gives_steps and gap_s(entry.stretch, edit.stretch) < 0 for entry in entries)
