"""The report's charts. They are markup, so their text wraps, and they follow the page's colours."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

import numpy as np
from markupsafe import Markup

from stepmine.report.templating import macro
from stepmine.report.times.scale import Scale, round_marks, time_scale
from stepmine.report.times.timing import Distribution
from stepmine.report.wording import shorten

_MOST_DOTS = 15


def histogram(times: Distribution) -> Markup:
    """How many cases took how long, with the outliers as dots below."""
    seconds = times.seconds.to_numpy(float)
    reach = [seconds.min(), seconds.max(), *times.limits_s]
    scale = time_scale(min(reach), max(reach), float(np.median(seconds)))
    counts, _ = np.histogram(scale.at(seconds), int(np.clip(2 * len(seconds) ** 0.5, 8, 30)), (0, 100))
    marks = {mark: f"{mark:,.0f}" for mark in round_marks(0, counts.max(), 3, least_step=1)}
    height = Scale(0, max(marks), marks)
    return macro("charts.html", "histogram")(scale, height, counts, _odd(times), times.limits_s)


def box_plots(steps: Sequence[Distribution]) -> Markup:
    """A row for each step: its median, its middle half, its usual range, its outliers and its limits."""
    seconds = np.concatenate([step.seconds.to_numpy(float) for step in steps])
    longest_s = max([seconds.max(), *(limit for step in steps for limit in step.limits_s)])
    scale = time_scale(0, longest_s, float(np.median(seconds)))
    return macro("charts.html", "box_plots")(
        scale, [(step, scale.at(step.box()), _odd(step)) for step in steps]
    )


def trend_line(
    nights: Sequence[str],
    values: Sequence[float | None],
    changes: Mapping[int, str],
    label: Callable[[float], str],
    top: float | None,
) -> Markup:
    """A figure over the nights, with a labelled line before each night in `changes`.

    The axis runs from 0 to `top` and is marked by `label`. Without a `top`, the values are seconds.
    """
    highest = max(value for value in values if value is not None)
    if top:
        height = Scale(0, top, {mark: label(mark) for mark in (0, top / 2, top)})
    else:
        height = time_scale(0, highest, highest)
    ends = (0, len(nights) - 1)
    across = Scale(-0.3, len(nights) - 0.7, {night: shorten(nights[night], 18) for night in ends})
    points = [
        None if value is None else (across.at(night), height.at(value), f"{nights[night]}: {label(value)}")
        for night, value in enumerate(values)
    ]
    lines = [list(run) for known, run in groupby(points, bool) if known]
    return macro("charts.html", "trend")(across, height, lines, changes)


def _odd(times: Distribution) -> list[float]:
    return [outlier.seconds for outlier in times.outliers(_MOST_DOTS)]
