"""Cuts recordings of whole shifts into cases.

The cuts are those that explain a recording's steps with the fewest deviations. So a last step followed by a
first step is a cut, and so is a place where one of them was skipped, if the steps around it say so. A pause
counts for a cut as far as pauses go with cuts in these recordings.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from stepmine_conformance.automaton import Automaton, automaton_of
from stepmine_conformance.graph import graph_of
from stepmine_conformance.net import Net
from stepmine_conformance.pieces import Blind, CaseWindow, Edges
from stepmine_eventlog.errors import LimitError
from stepmine_eventlog.names import step_key
from stepmine_eventlog.table import EventLog

MIN_PAUSE_S = 3.0
MARGIN_S = 10.0
"""How much of the idle time on either side belongs to a case."""

_MAX_STATES = 500
_LONGEST_BREAK_S = 600.0
"""After so long a pause, no case is taken to go on beyond an open edge."""
_UNDER_WAY_S = 0.5
"""A step this close to the recording's start was probably under way already."""

# Costs count deviations.
_CUT = 0.6
"""Below 1, so that a cut is made wherever it saves a deviation."""
_CUT_OFF = 0.1
_MOST_FOR_A_PAUSE = 1.4
"""With `_CUT`, less than one deviation: a pause alone never breaks a case that fits."""
_ABANDONED = 2.0
"""At a pause, work that stops early or starts late costs no more than this, however many steps it lacks."""
_NATS_PER_DEVIATION = 3.0
"""About one step in twenty is a deviation or a slip of the recogniser."""
_CERTAIN = 1e4


@dataclass(frozen=True)
class _Shift:
    """One recording's steps."""

    rows: np.ndarray
    steps: list[str]
    starts: np.ndarray
    ends: np.ndarray
    """The latest end so far, as steps may overlap."""

    @property
    def gaps(self) -> np.ndarray:
        """The idle time after each step but the last."""
        return np.nan_to_num(self.starts[1:] - self.ends[:-1]).clip(min=0)


def split_log(
    log: EventLog,
    net: Net,
    durations_s: Mapping[str, float],
    idle_s: float | None = None,
    blind: Mapping[str, Collection[Blind]] | None = None,
    one_case: Mapping[str, Sequence[tuple[float, float]]] | None = None,
    edges: Mapping[str, Edges] | None = None,
) -> tuple[EventLog, list[CaseWindow]]:
    """Cut each case of `log`, a recording, into cases named `recording#1` and so on. Times do not change.

    A pause of `idle_s` or more always ends a case. `blind` and `edges` go by recording, and so does
    `one_case`: the stretches that a person saw as part of one case. A recording without steps stays one
    case, under its own name.
    """
    procedure = _Procedure(net)
    events = log.events
    keys = events["activity"].map({name: step_key(name) for name in events["activity"].unique()}).to_numpy()
    starts, ends = events["start_s"].to_numpy(float), events["end_s"].to_numpy(float)
    shifts = {
        str(name): _Shift(rows, keys[rows].tolist(), starts[rows], np.fmax.accumulate(ends[rows]))
        for name, rows in events.groupby("case_id", sort=False).indices.items()
    }
    pauses = _Pauses.learn(list(shifts.values()), procedure, idle_s or math.inf)
    edges = _with_broken_cases(edges or {}, shifts, durations_s, procedure)

    cases = events["case_id"].to_numpy(object, copy=True)
    pieces: list[CaseWindow] = []
    for name in log.cases:
        unseen = tuple((blind or {}).get(name, ()))
        own = edges.get(name, Edges())
        if name not in shifts:
            hidden = tuple(one for one in unseen if one.counted)
            pieces.append(CaseWindow(name, name, own.cut_at_s or 0.0, durations_s.get(name, 0.0), hidden))
            continue
        together = (one_case or {}).get(name, ())
        found = _pieces(name, shifts[name], procedure, pauses, unseen, durations_s.get(name), together, own)
        for number, (piece, rows) in enumerate(sorted(found, key=lambda pair: pair[0].start_s), start=1):
            pieces.append(replace(piece, case_id=f"{name}#{number}"))
            cases[rows] = pieces[-1].case_id
    return EventLog(events.assign(case_id=cases), tuple(piece.case_id for piece in pieces)), pieces


def _with_broken_cases(
    edges: Mapping[str, Edges],
    shifts: Mapping[str, _Shift],
    durations_s: Mapping[str, float],
    procedure: "_Procedure",
) -> dict[str, Edges]:
    """Where a clock has jumped far, the two halves of a case lie in recordings that seem hours apart."""
    unopened, unclosed = defaultdict(set), defaultdict(set)
    for name, own in edges.items():
        if own.camera and name in shifts:
            shift = shifts[name]
            is_opened = shift.steps[0] in procedure.openers and shift.starts[0] >= _UNDER_WAY_S
            if not is_opened and own.cut_at_s is None:
                unopened[own.camera].add(name)
            if shift.steps[-1] not in procedure.closers or shift.ends[-1] > durations_s[name] - _UNDER_WAY_S:
                unclosed[own.camera].add(name)

    def opened(name: str, own: Edges) -> Edges:
        starts, ends = unopened[own.camera or ""], unclosed[own.camera or ""]
        return replace(
            own,
            starts_open=own.starts_open or (name in starts and len(ends) > (name in ends)),
            ends_open=own.ends_open or (name in ends and len(starts) > (name in starts)),
        )

    return {name: opened(name, own) for name, own in edges.items()}


def _pieces(
    name: str,
    shift: _Shift,
    procedure: "_Procedure",
    pauses: "_Pauses",
    blind: Sequence[Blind],
    duration_s: float | None,
    together: Sequence[tuple[float, float]],
    edges: Edges,
) -> list[tuple[CaseWindow, np.ndarray]]:
    """One recording's cases, each with its rows."""
    idle_s = np.array([shift.starts[0], *shift.gaps, (duration_s or 0.0) - shift.ends[-1]])
    costs = pauses.cut_costs(shift.gaps)
    starts, ends = np.nan_to_num(shift.starts).tolist(), np.nan_to_num(shift.ends).tolist()
    middles = (shift.starts + shift.ends) / 2
    for from_s, to_s in together:
        if len(inside := np.flatnonzero((from_s <= middles) & (middles <= to_s))):
            costs[inside[0] : inside[-1]] = np.inf
            # The case takes all of the stretch, which may hold a step that the person removed.
            starts[inside[0]], ends[inside[-1]] = min(starts[inside[0]], from_s), max(ends[inside[-1]], to_s)
    paused = idle_s >= pauses.least_s
    is_done = paused[-1] and shift.steps[-1] in procedure.closers
    starts_open, ends_open = np.array([edges.starts_open, edges.ends_open]) & (
        idle_s[[0, -1]] < min(pauses.certain_s, _LONGEST_BREAK_S)
    )
    paused[0] = edges.cut_at_s is not None or (paused[0] and not starts_open)
    paused[-1] &= not ends_open
    cuts, began_before, ended_after = procedure.cut(shift.steps, costs, paused)
    if duration_s is not None and edges.cut_at_s is None and shift.starts[0] < _UNDER_WAY_S:
        began_before |= shift.steps[0] not in procedure.openers
    # A first or last step that is under way at an open edge may be seen too briefly to count.
    is_open = edges.starts_open or edges.cut_at_s == 0, edges.ends_open
    brief = zip((0.0, duration_s or 0.0), is_open & (idle_s[[0, -1]] < _UNDER_WAY_S), strict=True)
    seams_s = [*edges.lossy_seams_s, *(edge_s for edge_s, is_brief in brief if is_brief)]
    found, whole_s, unclaimed = [], [], set(blind)
    for first, stop in pairwise([0, *cuts, len(starts)]):
        is_last = stop == len(starts)
        start_s, end_s = starts[first], ends[stop - 1]
        before_s, after_s = ends[first - 1] if first else -math.inf, math.inf if is_last else starts[stop]
        # Unless a case plainly starts and ends in view, more of it may lie anywhere in the gaps beside it.
        from_s = start_s if shift.steps[first] in procedure.openers else before_s
        to_s = end_s if shift.steps[stop - 1] in procedure.closers else after_s
        hidden = tuple(one for one in blind if one.touches(from_s, to_s))
        lossy_s = [s for s in seams_s if from_s - _UNDER_WAY_S <= s <= to_s + _UNDER_WAY_S]
        lossy_s = [min(max(s, start_s), end_s) for s in lossy_s]
        unclaimed -= set(hidden)
        whole_s += [] if hidden else [end_s - start_s]
        earliest = max(
            edges.cut_at_s or 0.0,
            (before_s + start_s) / 2,
            *(one.end_s for one in blind if one.start_s < start_s),
        )
        latest = (duration_s or end_s) if is_last else (end_s + after_s) / 2
        latest = min([latest, *(one.start_s for one in blind if one.end_s > end_s)])
        start_s = min(start_s, max(earliest, start_s - MARGIN_S))
        end_s = max(end_s, min(latest, end_s + MARGIN_S))
        cut_off = began_before and first == 0, ended_after and is_last
        piece = CaseWindow(
            name,
            name,
            round(start_s, 3),
            round(end_s, 3),
            hidden,
            *cut_off,
            has_steps=True,
            may_go_on=bool(is_last and ends_open and not is_done),
            lossy_seams_s=tuple(lossy_s),
        )
        found.append((piece, shift.rows[first:stop]))
    # Lost pictures are always counted. A dark or covered one between cases counts if a case could hide in it.
    least_s = min(whole_s, default=0.0)
    alone = [one for one in unclaimed if one.counted and one.end_s - one.start_s >= least_s * one.seen]
    return found + [(CaseWindow(name, name, one.start_s, one.end_s, (one,)), shift.rows[:0]) for one in alone]


class _Procedure:
    """The reference as states, with the fewest steps that lead from each to each."""

    def __init__(self, net: Net) -> None:
        automaton = _automaton(net)
        moves = [
            (source, step, target)
            for source, row in enumerate(automaton.moves)
            for step, target in row.items()
        ]
        size = len(automaton.moves)
        sources, _, targets = zip(*moves, strict=True)
        distance = shortest_path(
            csr_array(([1] * len(moves), (sources, targets)), (size, size)), unweighted=True
        )
        self.from_start = distance[0]
        self.to_end = distance[:, sorted(automaton.accepting)].min(axis=1)
        # For each step: the states that it leads to, and the steps to skip on the way there from each state.
        arrivals: dict[str, dict[int, np.ndarray]] = {}
        for source, step, target in moves:
            known = arrivals.setdefault(step_key(step), {})
            known[target] = np.minimum(known.get(target, np.inf), distance[:, source])
        self._arrivals = {
            step: (np.array(list(known)), np.array(list(known.values()))) for step, known in arrivals.items()
        }
        # A landmark is a step that comes once, and after which it no longer matters what came before.
        landmarks = {
            step: int(targets[0])
            for step, (targets, skips) in self._arrivals.items()
            if len(targets) == 1 and np.isinf(skips[0, targets[0]])
        }
        self.openers = landmarks.keys() & set(map(step_key, automaton.moves[0]))
        self.closers = {step for step, target in landmarks.items() if target in automaton.accepting}

    def cut(
        self, steps: list[str], cut_costs: np.ndarray, paused: np.ndarray
    ) -> tuple[list[int], bool, bool]:
        """The steps that start the second and later cases, and whether the first and last are cut off.

        `paused` says whether there is a pause before each step, and after the last. A case is cut off only
        at an end of the recording that has none. This is an edit distance to any number of runs of the
        reference, in time proportional to the steps.
        """
        inside = -1
        late, early = np.minimum(self.from_start, _ABANDONED), np.minimum(self.to_end, _ABANDONED)
        cost = late.copy() if paused[0] else np.minimum(late, _CUT_OFF)
        # For each state: the step at which its best case began.
        opened = np.where((cost == 0) | paused[0], 0, inside)
        before: dict[int, int] = {}
        for at, step in enumerate(steps):
            if at:
                opening, closing = (late, early) if paused[at] else (self.from_start, self.to_end)
                best = int(np.argmin(cost + closing))
                price = cut_costs[at - 1]
                # A last step and then a first one need no pause to back a cut, where one may fall.
                if steps[at - 1] in self.closers and step in self.openers and price < np.inf:
                    price = min(price, _CUT)
                afresh = cost[best] + closing[best] + price + opening
                before[at] = int(opened[best])
                opened[afresh < cost] = at
                cost = np.minimum(cost, afresh)
            if step in self._arrivals:
                targets, skips = self._arrivals[step]
                ways = skips + cost
                sources, reached = ways.argmin(axis=1), ways.min(axis=1)
                cost += 1
                better = reached < cost[targets]
                opened[targets[better]] = opened[sources[better]]
                cost[targets[better]] = reached[better]
            else:
                cost += 1
        best = int(np.argmin(cost + (early if paused[-1] else np.minimum(early, _CUT_OFF))))
        cuts, at = [], int(opened[best])
        while at > 0:
            cuts.append(at)
            at = before[at]
        return cuts[::-1], at == inside, not paused[-1] and bool(early[best] > 0)


def _automaton(net: Net) -> Automaton:
    """The reference's automaton or, where that is large, an outline: a first step, others, a last step."""
    try:
        automaton = automaton_of(net)
        if len(automaton.moves) <= _MAX_STATES:
            return automaton
    except LimitError:
        pass
    graph = graph_of(net)
    later = [step for step in graph if graph.in_degree(step) or len(graph.graph["first"]) > 1]
    last = set(graph.graph["last"])
    going_on = {step: 2 if step in last else 1 for step in later}
    rows = [
        {step: 2 if step in last else 1 for step in graph.graph["first"]},
        going_on,
        {step: target for step, target in going_on.items() if len(last) > 1 or last & set(graph.pred[step])},
    ]
    harmless = [dict.fromkeys(net.allow_anywhere, state) | row for state, row in enumerate(rows)]
    return Automaton(harmless, frozenset({2}))


@dataclass(frozen=True)
class _Pauses:
    """What idle time says about a cut."""

    least_s: float
    """Idle time from this length is a pause."""
    with_pause: float
    without_pause: float
    certain_s: float
    """Idle time from this length always ends a case."""

    @classmethod
    def learn(cls, shifts: list[_Shift], procedure: _Procedure, certain_s: float) -> "_Pauses":
        """Compare idle time at the cuts that the steps alone suggest with idle time elsewhere."""
        between, within = [np.empty(0)], [np.empty(0)]
        for shift in shifts:
            no_pauses = np.zeros(len(shift.steps) + 1, dtype=bool)
            cuts, _, _ = procedure.cut(shift.steps, _CUT - _lead(shift.gaps), no_pauses)
            at = np.array(cuts, dtype=int) - 1
            between.append(shift.gaps[at])
            within.append(np.delete(shift.gaps, at))
        cut_gaps, other_gaps = np.concatenate(between), np.concatenate(within)
        usual_s = float(np.quantile(other_gaps, 0.75, method="lower")) if len(other_gaps) else 0.0
        least_s = min(max(MIN_PAUSE_S, 3 * usual_s), certain_s)
        # Before any evidence, half of all cuts have a pause, and one step in fifty.
        at_cuts = ((cut_gaps >= least_s).sum() + 1) / (len(cut_gaps) + 2)
        elsewhere = ((other_gaps >= least_s).sum() + 1) / (len(other_gaps) + 50)
        for_a_cut = np.clip(math.log(at_cuts / elsewhere) / _NATS_PER_DEVIATION, 0, _MOST_FOR_A_PAUSE)
        against = np.clip(math.log((1 - elsewhere) / (1 - at_cuts)) / _NATS_PER_DEVIATION, 0, 1)
        return cls(least_s, float(_CUT - for_a_cut), float(_CUT + against), certain_s)

    def cut_costs(self, gaps: np.ndarray) -> np.ndarray:
        """The cost of a cut in each gap."""
        costs = np.where(gaps >= self.least_s, self.with_pause, self.without_pause)
        return np.where(gaps >= self.certain_s, -_CERTAIN, costs) - _lead(gaps)


def _lead(gaps: np.ndarray) -> np.ndarray:
    """A little less cost for a longer gap, which settles ties."""
    return 0.05 * gaps / (gaps + 60)
