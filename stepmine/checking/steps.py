"""The steps of a log's cases, aligned with the reference."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from stepmine.findings.cases import Case
from stepmine_conformance.alignment import Aligner, Alignment
from stepmine_conformance.alignment.ties import Window
from stepmine_conformance.deviations import Fault, Namer
from stepmine_conformance.net import Net, Trace
from stepmine_conformance.results import Deviation, Move
from stepmine_conformance.timing import TimeRules, Timing
from stepmine_eventlog.blur import tied_cases, time_bounds
from stepmine_eventlog.names import Renames, step_key
from stepmine_eventlog.table import EventLog


def in_spelling_of(net: Net, log: EventLog, renames: Renames) -> EventLog:
    """The log with today's names, and with each step that the reference has spelled as it is there."""
    known = {step_key(step): step for step in (*net.steps, *net.allow_anywhere)}
    names = {
        name: known.get(step_key(renames(name)), renames(name)) for name in log.events["activity"].unique()
    }
    return replace(log, events=log.events.assign(activity=log.events["activity"].map(names)))


def as_aligned(log: EventLog, moves: Mapping[str, Sequence[Move]]) -> EventLog:
    """The log with each case's steps in the order of its alignment, which may put tied steps in another."""
    events = log.events
    if not (tied := tied_cases(events) & moves.keys()):
        return log
    names, order = events["activity"].to_numpy(object), np.arange(len(events))
    for case, rows in events.groupby("case_id", sort=False).indices.items():
        seen = [move.seen for move in moves[case] if move.seen] if case in tied else []
        if len(seen) == len(rows):
            order[rows[np.argsort(seen, kind="stable")]] = rows[np.argsort(names[rows], kind="stable")]
    return replace(log, events=events.take(order).reset_index(drop=True))


class AlignedSteps:
    """Some cases' steps, aligned with the reference.

    Steps whose times do not show which came first are put in the order that fits the reference best.
    """

    def __init__(self, log: EventLog, cases: Iterable[Case], net: Net) -> None:
        self._traces = log.traces()
        self._rows = log.events.groupby("case_id", sort=False).indices
        self._times = log.events[["start_s", "end_s"]].to_numpy(float).T
        self._bounds = time_bounds(log.events)
        self._unordered: set[str] = set()
        aligner, tied = Aligner(net), tied_cases(log.events)
        best_order = cache(aligner.best_order)
        self.alignments: dict[Trace, Alignment | None] = {}
        for name in sorted((case.case_id for case in cases), key=lambda name: len(self._traces[name])):
            trace = self._traces[name]
            if name in tied:
                if (order := best_order(trace, self._windows(name))) is None:
                    self._unordered.add(name)
                    continue
                self._traces[name] = trace = tuple(trace[step] for step in order)
                self._rows[name] = self._rows[name][list(order)]
            self.alignments[trace] = aligner.align(trace)
        self._namer = Namer(net)
        self.time_rules = TimeRules(net)
        self._faults = cache(self._name)

    def _windows(self, name: str) -> tuple[Window, ...]:
        """When each step may have started, in ranks, so that cases with the same ties share one search."""
        rows = self._rows[name]
        (starts, ends), (earliest, latest) = self._times[:, rows], self._bounds[:2, rows]
        if np.isinf(earliest).any():
            # A step without a start may have started before any step that had not ended by its own end.
            first = np.searchsorted(np.fmax.accumulate(ends), ends)
            earliest = np.where(np.isinf(earliest), starts[first], earliest)
        return tuple(
            zip(*np.searchsorted(np.sort(earliest), [earliest, latest], "right").tolist(), strict=True)
        )

    def trace(self, case: Case) -> Trace:
        return self._traces[case.case_id]

    def times(self, case: Case) -> np.ndarray:
        """The starts and the ends of the case's steps."""
        return self._times[:, self._rows.get(case.case_id, [])]

    def alignment(self, case: Case) -> Alignment | None:
        """None where the search for it, or for the best order of the steps, is past its limit."""
        return None if case.case_id in self._unordered else self.alignments[self.trace(case)]

    def deviations(self, case: Case) -> list[Deviation]:
        """What is wrong with the steps, if they are taken as true and could be aligned."""
        faults = self._faults(self.trace(case)) if self.alignment(case) else []
        breaches = [breach.deviation for breach in self.timing(case).breaches]
        if not faults:
            return breaches
        times = self.times(case)
        found = [fault.timed(*times) for fault in faults]
        return sorted([*found, *breaches], key=lambda one: one.at_s or 0) if breaches else found

    def timing(self, case: Case, errors_s: Mapping[str, tuple[float, float]] | None = None) -> Timing:
        """What the time rules find. `errors_s` says how far each step's start and end may be off."""
        if not (self.time_rules and (alignment := self.alignment(case))):
            return Timing()
        errors = [
            [errors_s[step][edge] for step in self.trace(case)] if errors_s else None for edge in (0, 1)
        ]
        bounds = self._bounds[:, self._rows.get(case.case_id, [])].tolist()
        starts, ends = self.times(case)
        return self.time_rules.check(alignment.moves, starts, ends, errors[0], errors[1], bounds)

    def _name(self, trace: Trace) -> list[Fault]:
        alignment = self.alignments[trace]
        return self._namer.faults(alignment.moves) if alignment else []
