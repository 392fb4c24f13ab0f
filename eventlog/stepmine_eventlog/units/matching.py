"""Which unit each case built, going by time."""

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from stepmine_eventlog.names import caseless_key
from stepmine_eventlog.table import CaseColumns
from stepmine_eventlog.units.export import Units

CLEAR_SHARE = 0.5
"""How much of the shorter of a case and a unit the two must share to match."""
RIVAL_SHARE = 0.25
"""From this share, another unit makes the match unclear."""
SLACK_S = 5.0
"""How long before or after its case a unit's one time may be, as scans and bookings are."""
MOST_CANDIDATES = 20
"""A case during which more units were open is unclear without more ado."""


class CaseTime(NamedTuple):
    """When and where a case took place."""

    case_id: str
    station: str | None
    start: datetime | None
    end: datetime | None


@dataclass(frozen=True)
class Matching:
    """Units are given by their rows. A case that is in neither `matched` nor `unclear` has no unit."""

    matched: Mapping[str, int]
    unclear: Mapping[str, tuple[int, ...]]
    """For a case whose unit is in doubt, those that it may be."""
    unmatched: tuple[int, ...]
    """The units that no case matches, those in doubt included."""
    case_columns: CaseColumns
    """The columns of the matched units."""


class _Interval(NamedTuple):
    start: float
    end: float
    key: int
    """A unit's row, or a case's place among the cases."""


def match_units(cases: Iterable[CaseTime], units: Units, doubted: Container[str] = ()) -> Matching:
    """Give each case the one unit that was at its station at its time, where that is clear.

    It never is for the `doubted` cases, whose clock may be wrong.
    """
    cases = list(cases)
    at_station: dict[str, list[_Interval]] = defaultdict(list)
    for number, (_, station, start, end) in enumerate(cases):
        if start and end:
            at_station[caseless_key(station or "")].append(
                _Interval(start.timestamp(), end.timestamp(), number)
            )
    starts, ends = in_seconds(units.times).T.tolist()
    keys = {name: caseless_key(name) for name in units.times["station"].unique()}
    built: dict[str, list[_Interval]] = defaultdict(list)
    for name, *unit in zip(units.times["station"].tolist(), starts, ends, units.times.index, strict=True):
        built[keys[name]].append(_Interval(*unit))

    shares: dict[int, dict[int, _Share]] = {}
    for station, stretches in at_station.items():
        pool = chain(built.get(station, ()), built.get("", ())) if station else chain(*built.values())
        shares |= _shares(sorted(stretches), sorted(pool))
    station_of = {case.key: station for station, stretches in at_station.items() for case in stretches}
    clear, unclear = _decide(shares, station_of)
    unclear |= {number: (clear.pop(number),) for number in list(clear) if cases[number].case_id in doubted}
    matched = {cases[number].case_id: row for number, row in sorted(clear.items())}
    picked = units.columns.loc[list(matched.values())]
    return Matching(
        matched,
        {cases[number].case_id: rows for number, rows in sorted(unclear.items())},
        tuple(units.times.index.difference(list(matched.values())).tolist()),
        {
            str(name): {case: text for case, text in zip(matched, cells.tolist(), strict=True) if text}
            for name, cells in picked.items()
        },
    )


def in_seconds(times: pd.DataFrame) -> np.ndarray:
    """A row for each unit, with its start and end in Unix time."""
    epoch = pd.Timestamp(0, tz="UTC")
    return np.column_stack([(times[edge] - epoch).dt.total_seconds() for edge in ("start", "end")])


class _Share(NamedTuple):
    """How much time a case and a unit have in common."""

    of_shorter: float
    of_case: float
    beside: bool = False
    """Whether the unit's one time is only near the case."""


def _shares(cases: list[_Interval], units: list[_Interval]) -> Iterator[tuple[int, dict[int, _Share]]]:
    """For each case the units that it may be, in one sweep over both in the order of their starts."""
    starts = [unit.start for unit in units]
    open_: list[tuple[float, int]] = []
    begun = 0
    for case in cases:
        first = bisect_left(starts, case.start - SLACK_S)
        for number in range(begun, first):
            heapq.heappush(open_, (units[number].end, number))
        begun = first
        while open_ and open_[0][0] < case.start:
            heapq.heappop(open_)
        near = chain((number for _, number in open_), range(first, bisect_right(starts, case.end + SLACK_S)))
        found = {units[n].key: _share(case, units[n]) for n in islice(near, MOST_CANDIDATES + 1)}
        crowded = len(found) > MOST_CANDIDATES
        yield case.key, {row: one for row, one in found.items() if crowded or one.of_shorter >= RIVAL_SHARE}


def _share(case: _Interval, unit: _Interval) -> _Share:
    common = min(case.end, unit.end) - max(case.start, unit.start)
    if unit.start == unit.end:
        return _Share(1.0, 0.0, beside=common < 0)
    if case.start == case.end:
        return _Share(float(common >= 0), float(common >= 0))
    of_case = common / (case.end - case.start)
    return _Share(max(of_case, common / (unit.end - unit.start)), of_case)


def _decide(
    shares: dict[int, dict[int, _Share]], station_of: dict[int, str]
) -> tuple[dict[int, int], dict[int, tuple[int, ...]]]:
    """The cases whose unit is clear, and those with a doubt.

    Cases share a unit only if they are at one station and it covers each, as when work is done again.
    """
    inside = {row for found in shares.values() for row, share in found.items() if not share.beside}
    claims: dict[int, list[int]] = defaultdict(list)
    for case, found in shares.items():
        shares[case] = {row: share for row, share in found.items() if not (share.beside and row in inside)}
        for row in shares[case]:
            claims[row].append(case)
    undisputed = {
        row
        for row, rivals in claims.items()
        if len(rivals) == 1
        or (len({station_of[case] for case in rivals}) == 1 and all(shares[c][row].of_case for c in rivals))
    }
    clear, unclear = {}, {}
    for case, found in shares.items():
        if len(found) == 1:
            ((row, share),) = found.items()
            if row in undisputed and (share.of_case if claims[row][1:] else share.of_shorter) >= CLEAR_SHARE:
                clear[case] = row
                continue
        if found:
            unclear[case] = tuple(sorted(found))
    return clear, unclear
