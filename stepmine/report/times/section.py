"""Gathers what the page says of time: a chart and the oddest cases for cycles, steps and waits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from markupsafe import Markup

from stepmine.findings.cases import Findings
from stepmine.report.times import charts, timing
from stepmine.report.times.timing import Distribution, Outlier

_MOST_OUTLIERS = 4


@dataclass(frozen=True)
class Panel:
    """One chart. It has no picture where all its times are zero."""

    picture: Markup | None
    outliers: list[Outlier]


@dataclass(frozen=True)
class TimeSection:
    """What the time section shows."""

    cycles: Panel
    durations: Panel
    waits: Panel
    has_limits: bool
    some_steps: int | None
    """How many steps the charts have room for, if that is not all."""


def describe_times(findings: Findings) -> TimeSection | None:
    """None where the steps have no times."""
    steps, limits = timing.checked_steps(findings), findings.comparison.limits
    cycles = Distribution("", timing.cycle_times(steps))
    if not (cycles.seconds > 0).any():
        return None

    def panel(of: str, rows: list[Distribution], draw: Callable[[list[Distribution]], Markup]) -> Panel:
        def limited(row: Distribution) -> Distribution:
            ends = {end for one in limits if (one.of, one.step) == (of, row.name) for end in one.seconds}
            return replace(row, limits_s=tuple(sorted(ends)))

        outliers = [outlier for row in rows for outlier in row.outliers(_MOST_OUTLIERS)]
        return Panel(
            draw(list(map(limited, rows))) if rows else None, timing.oddest(outliers, _MOST_OUTLIERS)
        )

    return TimeSection(
        cycles=panel("case", [cycles], lambda rows: charts.histogram(rows[0])),
        durations=panel("step", timing.durations(steps), charts.box_plots),
        waits=panel("wait", timing.waits(steps), charts.box_plots),
        has_limits=bool(limits),
        some_steps=timing.MAX_STEPS if steps["activity"].nunique() > timing.MAX_STEPS else None,
    )
