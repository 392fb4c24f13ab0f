"""How long cases, steps and the waits between them take, and which are unusual."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stepmine.findings.cases import Findings
from stepmine_eventlog.blur import is_timed_within_day

MAX_STEPS = 30
_ENOUGH = 5
"""With fewer times than this, none is called unusual."""
_NOTICEABLE_S = 1.0
"""Nor is a time this near the median, where the ends of steps are known only to a few frames."""


@dataclass(frozen=True)
class Outlier:
    """A time far from the usual one."""

    case_id: str
    seconds: float
    usual_s: float
    name: str

    @property
    def oddness(self) -> float:
        return abs(float(np.log((self.seconds + 1) / (self.usual_s + 1))))


@dataclass(frozen=True)
class Distribution:
    """The times of one thing, in seconds, indexed by case."""

    name: str
    seconds: pd.Series
    limits_s: tuple[float, ...] = ()
    """The least and the most that the reference allows, where it says."""

    def box(self) -> list[float]:
        """The least usual time, the three quartiles, and the most usual time."""
        usual = self.seconds[self._is_usual()]
        return [usual.min(), *self.seconds.quantile([0.25, 0.5, 0.75]), usual.max()]

    def outliers(self, most: int) -> list[Outlier]:
        """The oddest of the unusual times."""
        median, outside = self.seconds.median(), self.seconds[~self._is_usual()]
        found = [Outlier(str(case), seconds, median, self.name) for case, seconds in outside.items()]
        return oddest(found, most)

    def _is_usual(self) -> pd.Series:
        """Within Tukey's fences."""
        low, median, high = self.seconds.quantile([0.25, 0.5, 0.75])
        reach = 1.5 * (high - low) if len(self.seconds) >= _ENOUGH else np.inf
        return self.seconds.between(
            min(low - reach, median - _NOTICEABLE_S), max(high + reach, median + _NOTICEABLE_S)
        )


def oddest(outliers: list[Outlier], most: int) -> list[Outlier]:
    return sorted(outliers, key=lambda outlier: -outlier.oddness)[:most]


def checked_steps(findings: Findings) -> pd.DataFrame:
    """The steps of the cases that have a verdict. The others' are partial or not to be trusted."""
    events = findings.log.events
    unchecked = [case.case_id for case in findings.cases if case.verdict == "unchecked"]
    return events[~events["case_id"].isin(unchecked)]


def _timed(steps: pd.DataFrame) -> pd.DataFrame:
    """Steps with both ends; one with a single time lasts no time. A bare date counts only among its like."""
    if not (exact := is_timed_within_day(steps)).all():
        steps = steps[exact | ~exact.groupby(steps["case_id"]).transform("any")]
    start, end = steps["start_s"].astype(float), steps["end_s"].astype(float)
    timed = steps[["case_id", "activity"]].assign(start_s=start.fillna(end), end_s=end.fillna(start))
    return timed.dropna(subset="start_s")


def cycle_times(steps: pd.DataFrame) -> pd.Series:
    """Each case's seconds from the start of its first step to the end of its last."""
    cases = _timed(steps).groupby("case_id", sort=False)
    return cases["end_s"].max() - cases["start_s"].min()


def durations(steps: pd.DataFrame) -> list[Distribution]:
    """How long each step lasts."""
    timed = _timed(steps)
    return _by_step(timed, timed["end_s"] - timed["start_s"])


def waits(steps: pd.DataFrame) -> list[Distribution]:
    """How long nothing was going on before each step, other than a case's first."""
    timed = _timed(steps)
    cases = timed["case_id"]
    busy_until = timed["end_s"].groupby(cases, sort=False).cummax().groupby(cases, sort=False).shift()
    return _by_step(timed, (timed["start_s"] - busy_until).clip(lower=0))


def _by_step(timed: pd.DataFrame, seconds: pd.Series) -> list[Distribution]:
    """The commonest steps, in their usual order. Empty if no step has a time above zero."""
    cases = timed.groupby("case_id", sort=False)
    position = (cases.cumcount() + 0.5) / cases["activity"].transform("size")
    table = timed.assign(seconds=seconds.round(3), position=position).dropna(subset="seconds")
    if not (table["seconds"] > 0).any():
        return []
    steps = table.set_index("case_id").groupby("activity")
    commonest = steps.size().nlargest(MAX_STEPS).index
    order = steps["position"].mean()[commonest].sort_values(kind="stable").index
    return [Distribution(name, steps.get_group(name)["seconds"]) for name in order]
