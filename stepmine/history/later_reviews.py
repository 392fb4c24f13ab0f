"""Carries decisions into the scores of nights that were not checked again since.

Someone who runs `check` each day saves Monday's review into the corrections folder, and next checks Tuesday.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from stepmine.history.scores import HASH_DIGITS, NightScores, ScoredCase
from stepmine.reviews.entries import Entry, in_force
from stepmine_conformance.results import TIME_KINDS, Kind
from stepmine_eventlog.names import caseless_key


def with_decisions(nights: Sequence[NightScores], entries: Iterable[Entry]) -> list[NightScores]:
    """The same nights, with what these entries confirm or dismiss in their cases."""
    by_video = defaultdict(list)
    for entry in in_force(entries):
        if entry.finding and entry.finding.kind not in TIME_KINDS:
            by_video[entry.sha256[:HASH_DIGITS]].append(entry)
    if not by_video:
        return list(nights)
    return [
        night.model_copy(update={"cases": tuple(_decided(case, by_video) for case in night.cases)})
        for night in nights
    ]


def _decided(case: ScoredCase, by_video: Mapping[str, list[Entry]]) -> ScoredCase:
    is_real: dict[tuple[Kind, str], bool] = {}
    is_unseen = True
    for sha256, from_s, to_s in case.footage:
        for entry in by_video.get(sha256, ()):
            is_here = caseless_key(entry.station or "") == caseless_key(case.station or "")
            if entry.finding and is_here and from_s <= sum(entry.stretch) / 2 <= to_s:
                is_real[entry.finding.kind, entry.finding.activity] = entry.kind == "confirm"
                is_unseen &= entry.unseen
    if any(is_real.values()) or case.strongest in is_real:
        return case._replace(is_faulty=any(is_real.values()), is_unseen=is_unseen)
    return case
