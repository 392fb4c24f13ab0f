"""The timed work that a study is of, from a check or from the lasting tables, station by station."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

_LONGEST_USUAL_S = 600
"""Where units are rarely filmed one after another, their usual gap says nothing of a break."""


@dataclass(frozen=True)
class StationWork:
    """The cases of one station that were checked and have times, in the order of time, with their steps."""

    name: str
    cases: pd.DataFrame
    """`work_s` is from the first step's start to the last one's end, and `cycle_s` to the next start."""
    steps: pd.DataFrame
    """With `case` and `step` as numbers, `start_s`, `end_s`, and the `wait_s` before it within its case."""
    names: list[str]
    """Of the steps, in their usual order."""
    left_out: Mapping[str, int]
    break_s: float

    @cached_property
    def step_seconds(self) -> np.ndarray:
        """Cases by steps. Where steps overlap, the time counts for the one that began first."""
        return self._by_case(self.steps["own_s"])

    @cached_property
    def wait_seconds(self) -> np.ndarray:
        return self._by_case(self.steps["wait_s"].fillna(0))

    def _by_case(self, seconds: pd.Series) -> np.ndarray:
        cells = self.steps["case"].to_numpy() * len(self.names) + self.steps["step"].to_numpy()
        shape = len(self.cases), len(self.names)
        return np.bincount(cells, seconds.to_numpy(), shape[0] * shape[1]).reshape(shape)

    def steps_of(self, case: int) -> pd.DataFrame:
        return self.steps.iloc[slice(*np.searchsorted(self.steps["case"].to_numpy(), [case, case + 1]))]


def by_station(cases: pd.DataFrame, steps: pd.DataFrame, break_s: float | None) -> Iterator[StationWork]:
    """`steps` has each case's rows together and in order, with `case` as a position in `cases`.

    A case has a `timeline`, on which its first step starts at `at_s`.
    """
    steps = steps[steps["start_s"].notna().to_numpy() | steps["end_s"].notna().to_numpy()]
    stations, names = pd.factorize(cases["station"], sort=True)
    station_of_step = stations.astype(np.int16)[steps["case"].to_numpy()]
    order = np.argsort(station_of_step, kind="stable")
    edges = np.searchsorted(station_of_step[order], np.arange(len(names) + 1))
    for number, name in enumerate(names):
        own = cases[stations == number].sort_values(["timeline", "at_s"], kind="stable")
        yield _station(name, own, steps.take(order[edges[number] : edges[number + 1]]), len(cases), break_s)


def _station(
    name: str, cases: pd.DataFrame, steps: pd.DataFrame, total: int, break_s: float | None
) -> StationWork:
    has_times = np.zeros(total, bool)
    has_times[steps["case"].to_numpy()] = True
    is_checked = (cases["verdict"] != "unchecked").to_numpy()
    is_kept = is_checked & has_times[cases.index]
    # The start of an unchecked case may be a part of it only, so it ends no cycle.
    follows = (cases["timeline"].to_numpy()[1:] == cases["timeline"].to_numpy()[:-1]) & is_kept[1:]
    cycle_s = np.append(np.where(follows, np.diff(cases["at_s"].to_numpy(float)), np.nan), np.nan)
    numbers = np.full(total, -1)
    numbers[cases.index[is_kept]] = np.arange(is_kept.sum())
    timed, names = _timed(steps, numbers[steps["case"].to_numpy()])
    firsts = np.flatnonzero(np.diff(timed["case"].to_numpy(), prepend=-1))
    work_s = np.maximum.reduceat(timed["end_s"].to_numpy(), firsts) - timed["start_s"].to_numpy()[firsts]
    cycle_s = cycle_s[is_kept]
    if break_s is None and np.isfinite(cycle_s).any():
        break_s = min(3 * np.nanmedian(cycle_s), max(_LONGEST_USUAL_S, 3 * np.median(work_s)))
    is_break = cycle_s - work_s > (break_s or np.inf)
    kept = (
        cases[is_kept]
        .reset_index(drop=True)
        .assign(work_s=work_s, cycle_s=np.where(is_break, np.nan, cycle_s))
    )
    left_out = {
        "unchecked": int((~is_checked).sum()),
        "untimed": int((is_checked & ~is_kept).sum()),
        "breaks": int(is_break.sum()),
    }
    return StationWork(name, kept, timed, names, left_out, float(break_s or np.nan))


def _timed(steps: pd.DataFrame, numbers: np.ndarray) -> tuple[pd.DataFrame, list[str]]:
    """The steps of the cases that have a number, in that order, and their names. One time stands for both."""
    order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers < 0) :]
    case, codes = numbers[order], steps["activity"].cat.codes.to_numpy()[order]
    starts, ends = (steps[edge].to_numpy(float)[order] for edge in ("start_s", "end_s"))
    start_s, end_s = np.where(np.isnan(starts), ends, starts), np.where(np.isnan(ends), starts, ends)
    is_first = np.diff(case, prepend=-1) > 0
    busy_s = np.roll(pd.Series(end_s).groupby(case).cummax().to_numpy(), 1)
    counts = np.bincount(codes)
    used, places = np.flatnonzero(counts), np.arange(len(case)) - np.flatnonzero(is_first)[case]
    usual = used[
        np.argsort(np.bincount(codes, (places + 0.5) / np.bincount(case)[case])[used] / counts[used])
    ]
    step = np.zeros(len(counts), np.int16 if len(counts) < 2**15 else int)
    step[usual] = np.arange(len(usual))
    timed = {
        "case": case,
        "step": step[codes],
        "start_s": start_s,
        "end_s": end_s,
        "wait_s": np.where(is_first, np.nan, (start_s - busy_s).clip(0)),
        "own_s": (end_s - np.where(is_first, start_s, np.maximum(start_s, busy_s))).clip(0),
    }
    return pd.DataFrame(timed, copy=False), steps["activity"].cat.categories[usual].tolist()
