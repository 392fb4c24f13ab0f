"""Checks a case's times against the reference's time rules."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from stepmine_conformance.net import Net, TimeRule
from stepmine_conformance.replay import Check, Layer, Replay
from stepmine_conformance.results import Deviation, Kind, Move
from stepmine_conformance.spans import DurationRange, in_units

Cause = Literal["no_times", "no_length", "step_astray", "too_many_ways"]
"""Why a rule went unchecked: a step has no times, or too few or too coarse ones; a step that it needs is
missing, misplaced or done twice; or the reference can be followed in too many ways."""


class Breach(NamedTuple):
    """A broken time rule. The deviation's `activity` is empty where the rule is about the whole case."""

    deviation: Deviation
    by_s: float
    """How far past the limit the time is."""
    error_s: float
    """The sum of the errors at its two ends."""

    @property
    def beyond_error(self) -> bool:
        return self.by_s > self.error_s


class Unchecked(NamedTuple):
    """A rule that applies to a case whose steps cannot show whether it was kept."""

    rule: TimeRule
    cause: Cause


@dataclass(frozen=True)
class Timing:
    """What a case's times show."""

    breaches: tuple[Breach, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()


class TimeRules:
    """The time rules of one reference."""

    def __init__(self, net: Net) -> None:
        self._net = net
        self._replay = Replay(net) if any(transition.takes for transition in net.transitions) else None
        self._ways = lru_cache(maxsize=256)(self._replay.ways) if self._replay else None

    def __bool__(self) -> bool:
        """Whether the reference has any."""
        return bool(self._replay or self._net.time_rules)

    def check(
        self,
        moves: Sequence[Move],
        starts_s: Sequence[float],
        ends_s: Sequence[float],
        start_errors_s: Sequence[float] | None = None,
        end_errors_s: Sequence[float] | None = None,
        bounds_s: Sequence[Sequence[float]] | None = None,
    ) -> Timing:
        """Check one case. Times and errors have a value for each step; without errors, times are exact.

        `bounds_s` are the steps' earliest and latest starts, and then ends, where a log's times are coarse.
        Where the steps fit the reference in several ways, the way with the fewest breaches counts.
        """
        if not self:
            return Timing()
        exact = [0.0] * len(starts_s)
        errors = [exact if given is None else given for given in (start_errors_s, end_errors_s)]
        case = _Case(moves, bounds_s or (starts_s, starts_s, ends_s, ends_s), starts_s, ends_s, *errors)
        found = [case.outcome(check) for check in _by_name(self._net.time_rules, moves)]
        found += [case.whole(rule) for rule in self._net.time_rules if rule.step is None]
        if self._ways and (layers := self._ways(tuple(moves))):
            found += _kindest(layers, case)
        elif self._ways:
            found += [Unchecked(rule, "too_many_ways") for rule in _placed_rules(self._net)]
        breaches = dict.fromkeys(one for one in found if isinstance(one, Breach))
        return Timing(
            tuple(sorted(breaches, key=lambda breach: breach.deviation.until_s or 0)),
            tuple(dict.fromkeys(one for one in found if isinstance(one, Unchecked))),
        )


def rules_of(net: Net) -> list[TimeRule]:
    """Every time rule by the names of its steps, for lists and charts. A step may have several."""
    return list(dict.fromkeys([*net.time_rules, *_placed_rules(net)]))


def _placed_rules(net: Net) -> list[TimeRule]:
    rules = []
    for transition in net.transitions:
        if transition.takes and transition.label:
            rules.append(TimeRule(transition.takes, transition.label))
        elif transition.takes:
            before, after = net.steps_around(transition)
            rules += [TimeRule(transition.takes, step, earlier) for earlier in before for step in after]
    return list(dict.fromkeys(rules))


def _by_name(rules: Sequence[TimeRule], moves: Sequence[Move]) -> list[Check]:
    """Where the rules that name their steps apply. A wait runs to the first such step that follows."""
    checks = []
    for rule in rules:
        since: tuple[int, ...] = ()
        for number, (_, step) in enumerate(moves if rule.step else ()):
            if step == rule.step and (rule.after is None or since):
                checks.append(Check(rule.span, number, since))
                since = ()
            if step is not None and step == rule.after:
                since = (number,)
    return checks


_Outcome = Breach | Unchecked | None


def _kindest(layers: list[Layer], case: "_Case") -> list[_Outcome]:
    """The outcomes on the way with the fewest breaches beyond the error, and then the fewest at all."""
    best: dict[int, tuple[tuple[int, int], tuple]] = {0: ((0, 0), ())}
    for layer in layers:
        reached: dict[int, tuple[tuple[int, int], tuple]] = {}
        for source, target, checks in layer:
            (sure, any_), chain = best[source]
            for outcome in filter(None, map(case.outcome, checks)):
                chain = outcome, chain
                if isinstance(outcome, Breach):
                    sure, any_ = sure + outcome.beyond_error, any_ + 1
            if target not in reached or (sure, any_) < reached[target][0]:
                reached[target] = (sure, any_), chain
        best = reached
    outcomes, chain = [], best[0][1]
    while chain:
        outcome, chain = chain
        outcomes.append(outcome)
    return outcomes[::-1]


class _Time(NamedTuple):
    """A time as it is written, and the earliest and the latest that it may stand for."""

    at_s: float
    earliest_s: float
    latest_s: float


def _extreme(pick: Callable[[Sequence[float]], float], times: Iterable[_Time]) -> _Time:
    """The first or the last of some times."""
    return _Time(*map(pick, zip(*times, strict=True)))


class _Case:
    def __init__(
        self, moves: Sequence[Move], bounds_s: Sequence[Sequence[float]], *times_and_errors: Sequence[float]
    ) -> None:
        self.moves = moves
        self.bounds_s = bounds_s
        self.starts, self.ends, self.start_errors, self.end_errors = (
            [float(value) for value in values] for values in times_and_errors
        )
        self.steps = list(accumulate((move.seen is not None for move in moves), initial=0))
        """Each move's step, counted within the case."""

    def start(self, step: int) -> _Time:
        return _Time(self.starts[step], self.bounds_s[0][step], self.bounds_s[1][step])

    def end(self, step: int) -> _Time:
        return _Time(self.ends[step], self.bounds_s[2][step], self.bounds_s[3][step])

    def outcome(self, check: Check) -> _Outcome:
        astray = [move for move in (*check.after, check.step) if self._is_astray(move)]
        ends = {move: math.inf if move in astray else self.ends[self.steps[move]] for move in check.after}
        last = max(ends, key=ends.__getitem__, default=None)
        after = None if last is None else self.moves[last].expected
        rule = TimeRule(check.span, self.moves[check.step].expected, after)
        if astray:
            return Unchecked(rule, "step_astray")
        step = self.steps[check.step]
        if last is not None:
            before = self.steps[last]
            error_s = self.end_errors[before] + self.start_errors[step]
            since = _extreme(max, (self.end(self.steps[move]) for move in check.after))
            return _measure(rule, step, since, self.start(step), error_s)
        if self.starts[step] == self.ends[step]:
            return Unchecked(rule, "no_length")
        error_s = self.start_errors[step] + self.end_errors[step]
        return _measure(rule, step, self.start(step), self.end(step), error_s)

    def _is_astray(self, number: int) -> bool:
        """Of a step that is done twice running, the alignment may have taken either."""
        seen, expected = self.moves[number]
        return seen is None or Move(expected, None) in self.moves[max(number - 1, 0) : number + 2]

    def whole(self, rule: TimeRule) -> _Outcome:
        """What is known of a case may show that it was too long, though not that it was too short."""
        if not self.starts:
            return Unchecked(rule, "step_astray")
        last = max(range(len(self.ends)), key=self.ends.__getitem__)
        error_s = self.start_errors[0] + self.end_errors[last]
        steps = range(len(self.starts))
        start, end = _extreme(min, map(self.start, steps)), _extreme(max, map(self.end, steps))
        found = _measure(rule, None, start, end, error_s)
        if isinstance(found, Breach) and found.deviation.kind == "too_short":
            if any(move.seen is None for move in self.moves):
                return Unchecked(rule, "step_astray")
            if any(self.starts[step] == self.ends[step] for step in (0, last)):
                return Unchecked(rule, "no_length")
        return found


def _measure(rule: TimeRule, step: int | None, start: _Time, end: _Time, error_s: float) -> _Outcome:
    from_s, to_s = start.at_s, end.at_s
    if math.isnan(to_s - from_s):
        return Unchecked(rule, "no_times")
    # A step that starts before the one before it ends has not waited at all.
    seconds = max(round(to_s - from_s, 3), 0.0)
    shortest_s = max(seconds - (start.latest_s - from_s) - (to_s - end.earliest_s), 0.0)
    longest_s = max(round(to_s - from_s, 3) + (end.latest_s - to_s) + (from_s - start.earliest_s), 0.0)
    under, over = longest_s < rule.span.least_s, shortest_s > rule.span.most_s
    if not (under or over):
        # Times in whole minutes keep a limit of minutes if they say so, but say nothing of a finer one.
        blur_s = max(longest_s - seconds, seconds - shortest_s)
        too_fine = shortest_s < rule.span.least_s < blur_s or rule.span.most_s < min(longest_s, blur_s)
        is_kept = rule.span.least_s <= seconds <= rule.span.most_s and not too_fine
        return None if is_kept else Unchecked(rule, "no_length")
    kinds: tuple[Kind, Kind] = ("too_soon", "too_late") if rule.after else ("too_short", "too_long")
    at_s, until_s = sorted((round(from_s, 3), round(to_s, 3)))
    detail = _in_words("waited" if rule.after else "took", seconds, rule.span)
    deviation = Deviation(kinds[not under], rule.step or "", at_s, until_s, step=step, detail=detail)
    return Breach(deviation, rule.span.least_s - seconds if under else seconds - rule.span.most_s, error_s)


def _in_words(verb: str, seconds: float, span: DurationRange) -> str:
    """With as many decimals as it takes to show the breach.

    >>> _in_words("waited", 12.3, DurationRange(20)), _in_words("took", 8.04, DurationRange(3, 8))
    ('waited 12 s, needs 20 s', 'took 8.04 s, needs at most 8 s')
    """
    decimals = next(n for n in range(seconds < 10, 4) if not span.least_s <= round(seconds, n) <= span.most_s)
    limit = in_units(span.least_s) if seconds < span.least_s else f"at most {in_units(span.most_s)}"
    return f"{verb} {in_units(seconds, decimals)}, needs {limit}"
