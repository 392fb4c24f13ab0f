"""What reviewers decided about findings, as training uses it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from stepmine.reviews.entries import Entry, in_force
from stepmine.reviews.files import read_entries
from stepmine.reviews.sameness import NEAR_S, gap_s
from stepmine.storage.places import Location, locate
from stepmine_eventlog.names import Renames, step_key

Decisions = dict[tuple[str, str], list[Entry]]
"""By a video's hash and its station, the confirmations and dismissals that hold."""


def read_decisions(places: Iterable[Path | Location], renames: Renames = Renames()) -> Decisions:
    """The latest decision on each finding. The video that was reviewed last comes first.

    Work is learnt as good only on the word of someone who watched it.
    """
    decisions: Decisions = defaultdict(list)
    for entry in reversed(
        in_force(e.renamed(renames) for place in places for e in read_entries(locate(place)).entries)
    ):
        is_vouched_for = entry.kind == "confirm" or (entry.kind == "dismiss" and not entry.unseen)
        if is_vouched_for and entry.start_s is not None:
            later = decisions[entry.sha256, entry.station or ""]
            if not any(_is_about_the_same(entry, other) for other in later):
                later.append(entry)
    return dict(decisions)


def _is_about_the_same(one: Entry, other: Entry) -> bool:
    a, b = one.finding, other.finding
    assert a and b
    is_alike = a.kind == b.kind and step_key(a.activity) == step_key(b.activity)
    return is_alike and gap_s(one.stretch, other.stretch) <= NEAR_S
