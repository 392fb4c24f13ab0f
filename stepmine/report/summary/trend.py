"""How a night compares with the nights before it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from stepmine.history.nights import NightFigures
from stepmine.report.times.charts import trend_line
from stepmine.report.wording import duration, percent

MAX_NIGHTS = 60
_RECENT_NIGHTS = 7
_KEY_FIGURES = {
    "conforming": "",
    "confirmed": "Of the deviating cases that people have reviewed, those that did deviate.",
    "fitness": "At 1 every step is in its place. Each that is skipped or does not belong lowers it.",
    "cycle_s": "From a case's first step to the end of its last.",
    "confidence": "If it sinks, the picture or the work is drifting from the training videos.",
}
_FIGURES: dict[str, tuple[str, Callable[[float], str], float | None]] = {
    "conforming": ("Checked cases that conform", percent, 1),
    "confirmed": ("Reviewed alarms that were confirmed", percent, 1),
    "fitness": ("Alignment fitness", "{:.2f}".format, 1),
    "ged_nar": ("GED_NAR", "{:.2f}".format, 1),
    "cycle_s": ("Median cycle time", duration, None),
    "confidence": ("The recogniser's confidence", percent, 1),
}


@dataclass(frozen=True)
class TrendChart:
    """One figure over the nights."""

    title: str
    latest: str | None
    picture: Markup


@dataclass(frozen=True)
class KeyFigure:
    """One of a night's figures, beside that of the recent nights."""

    title: str
    value: str
    change: str
    meaning: str


def changes(nights: list[NightFigures]) -> dict[int, list[str]]:
    """What was new on which night, by the night's position."""
    found = {number: new.changes_since(old) for number, (old, new) in enumerate(pairwise(nights), 1)}
    return {number: parts for number, parts in found.items() if parts}


def trend_charts(nights: list[NightFigures]) -> list[TrendChart]:
    """A chart for each figure that at least two of the nights have."""
    names = [night.name for night in nights]
    marks = {night: "+".join(part[0].upper() for part in parts) for night, parts in changes(nights).items()}
    charts = []
    for figure, (title, label, top) in _FIGURES.items():
        values = [getattr(night, figure) for night in nights]
        if sum(value is not None for value in values) > 1:
            latest = None if values[-1] is None else label(values[-1])
            charts.append(TrendChart(title, latest, trend_line(names, values, marks, label, top)))
    return charts


def recent_nights(nights: list[NightFigures]) -> list[NightFigures]:
    """Those that the last night is compared with."""
    return [night for night in nights[:-1] if night.checked][-_RECENT_NIGHTS:]


def key_figures(tonight: NightFigures, recent: list[NightFigures]) -> list[KeyFigure]:
    """The first screen's figures, each beside the same of the recent nights."""
    figures = []
    for figure, meaning in _KEY_FIGURES.items():
        title, label, _ = _FIGURES[figure]
        if (now := getattr(tonight, figure)) is None:
            continue
        change = ""
        if earlier := [night for night in recent if getattr(night, figure) is not None]:
            then = _over_nights(figure, earlier)
            direction = "up" if now > then else "down"
            change = "as before" if label(now) == label(then) else f"{direction} from {label(then)}"
        figures.append(KeyFigure(title, label(now), change, meaning))
    return figures


def _over_nights(figure: str, nights: list[NightFigures]) -> float:
    """Each night weighs as the cases behind it. Of medians it is the median, which no odd night can move."""
    values = [getattr(night, figure) for night in nights]
    weights = [night.reviews.alarms_reviewed if figure == "confirmed" else night.checked for night in nights]
    if figure == "cycle_s":
        return float(np.median(np.repeat(values, weights)))
    return float(np.average(values, weights=weights))
