"""A shared deviation and a drift as sentences, each with its likely remedy. They are for display only."""

from stepmine.findings.norms import Drift, Shared, Signal, Standing
from stepmine_conformance.results import Deviation

_RETRAIN = "label a few new cases and train again"
_REMEDIES: dict[Signal, str] = {
    "brightness": "Check the lamps, the blinds and the camera's exposure. If the light is to stay so,",
    "likeness": "Clean the lens, and see whether the camera or the bench has moved. If all is in order,",
    "confidence": "There may be a new worker, tool, part or pace. If so,",
    "scores": "The work may be done in another way now. Watch a few cases, then correct the reference, or",
}
"""A cause comes before its effects."""


def shared_words(shared: Shared) -> str:
    """Which deviation it is, and what to do whether or not it is real."""
    whose = "".join(
        f" {word} {name}"
        for word, name in (
            ("under", shared.reference and f"the reference “{shared.reference}”"),
            ("at", shared.station),
        )
        if name
    )
    clause = str(Deviation(shared.kind, shared.activity, None))
    return (
        f"Most cases{whose} share one deviation: {clause[0].lower()}{clause[1:]} in {shared.cases:,} of "
        f"{shared.of_cases:,}. Watch a few. If it is real, put the work or the reference right. "
        f"If it is not, dismiss it, check the camera, and {_RETRAIN}."
    )


def drift_words(drifts: list[Drift]) -> str:
    """What changed at one station, and the remedy for the likeliest cause."""
    drifts = sorted(drifts, key=lambda drift: list(_REMEDIES).index(drift.signal))
    place, nights = drifts[0].station, max(drift.nights for drift in drifts)
    since = f"been out of its usual range for {nights} nights" if nights > 1 else "left its usual range"
    changes = " ".join(map(_change, drifts))
    remedy = f"{_REMEDIES[drifts[0].signal]} {_RETRAIN}."
    return f"{place or 'This station'} has {since}. {changes} {remedy}"


def _change(drift: Drift) -> str:
    figures = f"({drift.now:.0%}, usually {drift.usual:.0%})"
    match drift.signal:
        case "brightness":
            return f"The picture is {'darker' if drift.now < drift.usual else 'brighter'} {figures}."
        case "likeness":
            return f"The picture is less like the training videos {figures}."
        case "confidence":
            return f"The recogniser is less sure {figures}."
        case "scores":
            return "Ordinary cases look more like faults than they did."


def news(standing: Standing) -> list[str]:
    """All that is unusual about a night."""
    return [*map(shared_words, standing.shared), *map(drift_words, standing.drift_by_station)]
