"""Chooses the earlier cases that a night is judged against, and learns from what reviewers decided."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, takewhile

from stepmine.findings.norms import Dismissed, Norm
from stepmine.history.scores import NightScores, ScoredCase
from stepmine.verdicts.probability import STRONG_FROM, Curve
from stepmine_conformance.net import Net
from stepmine_conformance.results import Kind
from stepmine_eventlog.names import step_key

RECENT_CASES = 3000
"""Whole nights are taken, the latest first, until they hold so many. At 0.5% that shows 15 false alarms."""
_OUTWEIGHED_FROM = 200
"""A case that is checked again is left out of its own norm, unless so many are that none of them matters."""
_ALIKE_NATS, _ALIKE_SHARE = 1.0, 0.1
"""Footage is like that which was dismissed if its evidence is stronger by no more than these together."""

_Named = tuple[Kind, str]
_Chosen = dict[int, ScoredCase]
"""Some of a night's cases, by their positions."""


def order_of(net: Net, steps: Sequence[str]) -> str:
    """A hash of all in a reference that bears on the scores of a model with these steps.

    Its name, comments and time rules do not, and neither does what a step is called.
    """
    classes = {step_key(step): str(number) for number, step in enumerate(steps)}

    def known_as(step: str | None) -> str:
        return classes.get(step_key(step), "unlearnt") if step else ""

    moves = sorted((known_as(move.label), move.inputs, move.outputs) for move in net.transitions)
    lists = [sorted(map(known_as, names)) for names in (net.allow_anywhere, net.not_filmed)]
    content = repr((moves, net.initial, net.final, lists))
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12]


def fit_curves(nights: Sequence[NightScores]) -> tuple[Curve, Curve]:
    """The probabilities for the order of steps and for time rules. `nights` has the latest first.

    A deviation that most cases share is one event, however many decisions it took, so its night is left out.
    """
    decided = {
        case.identity: case
        for night in reversed(nights)
        if not night.shared
        for case in night.cases
        if (case.is_faulty is not None or case.timings) and not case.is_unseen
    }.values()
    return (
        Curve.fitted([(case.strength, case.is_faulty) for case in decided if case.is_faulty is not None]),
        Curve.fitted([timing for case in decided for timing in case.timings]),
    )


def choose_norm(
    nights: Sequence[NightScores], blank: Norm, curve: Curve, tonight: Collection[object] = ()
) -> Norm:
    """Fill in a `blank` norm from one model's nights, the latest first. `tonight` has its cases' identities.

    A case counts as good unless reviewers confirmed a fault in it. Dropping the top scores unseen would
    raise ever more false alarms. But where nobody reviews, one skip would then excuse the next, so a case
    that is likelier faulty than not waits for a reviewer to dismiss it.
    """
    recent = list(_recent(nights, blank, tonight))
    strong_from, used, count = curve.strength(STRONG_FROM), {}, 0
    for night, chosen in recent:
        good = {
            position
            for position, case in chosen.items()
            if (case.strength < strong_from if case.is_faulty is None else not case.is_faulty)
        }
        if good and not night.shared_at(blank.station, blank.order):
            used[night.file_name] = tuple(sorted(_of(night, blank).keys() - good))
            count += len(good)
    dismissed = tuple(_dismissed(recent, blank))
    return blank.model_copy(update={"nights": used, "cases": count, "dismissed": dismissed})


def scores_in(norm: Norm, nights: Sequence[NightScores]) -> list[dict[str, float]]:
    """The scores of a norm's cases, of those of its nights that are among these."""
    return [
        night.scores(case)
        for night in nights
        if night.file_name in norm.nights
        for left_out in [set(norm.nights[night.file_name])]
        for position, case in _of(night, norm).items()
        if position not in left_out
    ]


def _of(night: NightScores, norm: Norm) -> _Chosen:
    own = norm.station, norm.order
    return {at: case for at, case in enumerate(night.cases) if (case.station, case.order) == own}


def _recent(
    nights: Sequence[NightScores], norm: Norm, tonight: Collection[object]
) -> Iterator[tuple[NightScores, _Chosen]]:
    """Each case once, however often it was checked. A night with a shared deviation displaces no other."""
    again = {case.identity for night in nights for case in night.cases if case.identity in tonight}
    seen: set[object] = set(again if len(again) < _OUTWEIGHED_FROM else ())
    count = 0
    for night in nights:
        chosen = {}
        for position, case in _of(night, norm).items():
            if case.identity not in seen:
                seen.add(case.identity)
                chosen[position] = case
        if chosen:
            yield night, chosen
        count += 0 if night.shared_at(norm.station, norm.order) else len(chosen)
        if count >= RECENT_CASES:
            return


def _dismissed(recent: Sequence[tuple[NightScores, _Chosen]], norm: Norm) -> Iterator[Dismissed]:
    """For each deviation, the evidence up to which reviewers have mostly dismissed it.

    Each night starts from the level before it as from one dismissal, so a confirmed fault undoes a slip.
    """
    levels: dict[_Named, float] = {}
    for _, chosen in reversed(recent):
        for named, decisions in _decisions(chosen).items():
            votes = sorted([*decisions, (levels.pop(named, -math.inf), False)])
            leads = list(accumulate(-1 if is_real else 1 for _, is_real in votes))
            if max(leads) > 0 and math.isfinite(level := votes[leads.index(max(leads))][0]):
                levels[named] = level
    for named, level in sorted(levels.items()):
        sharing = takewhile(lambda pair, n=named: n in pair[0].shared_at(norm.station, norm.order), recent)  # type: ignore[misc]
        said = [is_real for _, chosen in sharing for _, is_real in _decisions(chosen)[named]]
        yield Dismissed(
            kind=named[0],
            activity=named[1],
            up_to_nats=round(level + _ALIKE_NATS + _ALIKE_SHARE * abs(level), 2),
            p_at_most=round((sum(said) + 0.5) / (len(said) + 1), 6) if said else 1.0,
        )


def _decisions(chosen: _Chosen) -> dict[_Named, list[tuple[float, bool]]]:
    decisions = defaultdict(list)
    for case in chosen.values():
        if case.strongest and case.is_faulty is not None:
            decisions[case.strongest].append((case.top_nats, case.is_faulty))
    return decisions
