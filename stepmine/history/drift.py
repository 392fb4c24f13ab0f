"""Notices that a station's picture, confidence or scores have left their usual range.

Thresholds follow the recent nights, so they would hide a slow change. The usual range therefore comes from
the earliest nights, and a night outside it never joins them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from stepmine.findings.cases import CaseResult
from stepmine.findings.norms import Drift, Reading, Signal
from stepmine.recordings.recording import Recording
from stepmine_conformance.evidence.weights import LEAST_NATS

MOST_NIGHTS = 60
"""Nights before these are forgotten, so that what a station has lived with for so long becomes usual."""
_FEWEST_USUAL, _MOST_USUAL = 3, 14
_FALSE_ALARMS = 0.001
"""For each signal and night, so that a plant of six stations gets less than one a month."""
_NIGHTLY_SPREAD: dict[Signal, float] = {
    "brightness": 0.01,
    "likeness": 0.005,
    "confidence": 0.005,
    "scores": 0.05,
}
_PRIOR_NIGHTS = 4
"""A station starts as if so many nights had shown that spread. It also keeps trifles from being named."""
_WORSE: dict[Signal, int] = {"likeness": -1, "confidence": -1, "scores": 1}
"""The direction in which a signal gets worse. Brightness does so in both."""
_KNEE_NATS = 5.0


def case_score(scores: Mapping[str, float]) -> float:
    """A case's strongest evidence, on a scale on which a few real faults hardly move a night's mean."""
    return float(np.arcsinh(max(scores.values(), default=LEAST_NATS) / _KNEE_NATS))


def readings_of(
    cases: Sequence[CaseResult], events: pd.DataFrame, recordings: Sequence[Recording], order: str
) -> list[Reading]:
    """A night's signals. Steps that people gave tell nothing about the recogniser, so those are left out."""
    values: dict[tuple[str | None, Signal], list[float]] = defaultdict(list)
    for recording in recordings:
        for looks in (part.appearance for part in recording.parts if part.appearance):
            values[recording.station, "likeness"].append(looks.likeness)
            values[recording.station, "brightness"] += [] if looks.brightness is None else [looks.brightness]
    confidences = events.groupby("case_id")["confidence"].mean().dropna() if "confidence" in events else {}
    for case in cases:
        if case.case_id in confidences and not (case.review and case.review.changes_steps):
            values[case.station, "confidence"].append(confidences[case.case_id])
        if case.assessment and case.assessment.strength is not None:
            values[case.station, "scores"].append(case_score(case.assessment.scores))
    return [reading(station, signal, own, order) for (station, signal), own in values.items() if own]


def reading(
    station: str | None, signal: Signal, values: Sequence[float] | np.ndarray, order: str = ""
) -> Reading:
    mean, spread = (round(float(figure), 5) for figure in (np.mean(values), np.std(values)))
    order = order if signal == "scores" else ""
    return Reading(station=station, signal=signal, order=order, mean=mean, spread=spread, count=len(values))


def drifts(tonight: Iterable[Reading], earlier: Iterable[Reading]) -> list[Drift]:
    """The signals that are outside their range tonight. `earlier` has the oldest night first."""
    before = defaultdict(list)
    for one in earlier:
        before[one.station, one.signal, one.order].append(one)
    found = []
    for now in tonight:
        usual: list[Reading] = []
        nights_outside = 0
        for night in (*before[now.station, now.signal, now.order], now):
            is_outside = len(usual) >= _FEWEST_USUAL and _is_outside(night, usual)
            nights_outside = nights_outside + 1 if is_outside else 0
            if not is_outside and len(usual) < _MOST_USUAL:
                usual.append(night)
        if nights_outside:
            centre = round(float(np.mean([night.mean for night in usual])), 5)
            found.append(
                Drift(
                    station=now.station, signal=now.signal, now=now.mean, usual=centre, nights=nights_outside
                )
            )
    return found


def _is_outside(night: Reading, usual: Sequence[Reading]) -> bool:
    """By Student's prediction interval, which is the wider the fewer cases the night has."""
    means, spreads, counts = np.array([(one.mean, one.spread, one.count) for one in usual]).T
    freedom = len(usual) - 1 + _PRIOR_NIGHTS
    of_nights = (len(usual) * means.var() + _PRIOR_NIGHTS * _NIGHTLY_SPREAD[night.signal] ** 2) / freedom
    of_cases = max(counts @ spreads**2 / max(counts.sum() - len(usual), 1), night.spread**2)
    # The usual nights' own variance already holds the chance of nights of their size.
    by_chance = of_cases * np.mean(1 / counts)
    of_nights = max(of_nights, by_chance)
    variance = of_nights * (1 + 1 / len(usual)) + max(0, of_cases / night.count - by_chance)
    excess = (night.mean - means.mean()) / np.sqrt(variance)
    if night.signal in _WORSE:
        return bool(_WORSE[night.signal] * excess > stdtrit(freedom, 1 - _FALSE_ALARMS))
    return bool(abs(excess) > stdtrit(freedom, 1 - _FALSE_ALARMS / 2))
