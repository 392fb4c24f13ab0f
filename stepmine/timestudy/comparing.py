"""Compares two periods, shifts, revisions or variants step by step, and says what is only noise."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from stepmine.timestudy.work import StationWork
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed

_GROUPS = ("revision", "shift", "variant")
_RISK = 0.05
"""Of calling any one of a station's rows a change when none is."""
_FEWEST, _FEWEST_SHIFTS = 3, 4
COLUMNS = ["station", "part", "activity", "first", "second", "first_cases", "second_cases"]
COLUMNS += ["first_s", "second_s", "change_s", "low_s", "high_s", "result"]


@dataclass(frozen=True)
class Sides:
    """Two groups of cases: by two values of a column, or before a day and from it on."""

    column: str
    names: tuple[str, str]

    @classmethod
    def of(cls, asked: str | None, cases: pd.DataFrame) -> "Sides | None":
        """Unasked, they are the last two revisions, or the two busiest shifts, or the period's halves."""
        if asked is None:
            days = sorted(set(cases["day"].unique()) - {""})
            halves = cls.of(days[len(days) // 2], cases) if days[1:] else None
            return cls._within("revision", cases) or cls._within("shift", cases) or halves
        with suppress(ValueError):
            return cls("day", (f"before {(day := date.fromisoformat(asked.strip()))}", f"from {day}"))
        if asked in _GROUPS:
            return cls._within(asked, cases)
        first, _, second = (name.strip() for name in asked.partition(","))
        found = (
            column
            for column in _GROUPS
            if first != second and {first, second} <= {*cases[column].unique()} - {""}
        )
        return cls(column, (first, second)) if (column := next(found, None)) else None

    @classmethod
    def _within(cls, column: str, cases: pd.DataFrame) -> "Sides | None":
        names = [name for name in cases[column].unique() if name]
        if column != "revision" and names[2:]:
            names = sorted(cases.loc[cases[column] != "", column].value_counts().index[:2], key=names.index)
        return cls(column, (names[-2], names[-1])) if names[1:] else None

    def members(self, cases: pd.DataFrame) -> list[np.ndarray]:
        values = cases[self.column]
        if self.column != "day":
            return [(values == name).to_numpy() for name in self.names]
        is_later = (values >= self.names[1].removeprefix("from ")).to_numpy()
        return [(values != "").to_numpy() & ~is_later, is_later]


def refuse_comparison(asked: str) -> InputError:
    return InputError(
        f'No station has two sides to compare by "{asked}". Give a day as 2027-03-01, '
        f'one of {listed(_GROUPS)}, or two of their names as "early,late".'
    )


def comparison_rows(work: StationWork, sides: Sides) -> Iterator[dict[str, Any]]:
    """Mean seconds a unit. Deviating cases are left out: a skip is no gain.

    A step is compared among the variants that have it, so that another mix of products does not change it.
    """
    is_good = (work.cases["verdict"] != "deviates").to_numpy()
    groups = [np.flatnonzero(own & is_good) for own in sides.members(work.cases)]
    seconds = np.column_stack([work.cases["work_s"], work.step_seconds, work.wait_seconds])
    parts = [("work", ""), *((part, name) for part in ("step", "wait") for name in work.names)]
    used = np.flatnonzero(seconds[np.concatenate(groups)].any(axis=0))
    days, shifts, variants = (pd.factorize(work.cases[column])[0] for column in ("day", "shift", "variant"))
    variants *= sides.column != "variant"
    has = np.zeros((variants.max() + 1, len(work.names)), bool)
    cases, steps = work.steps["case"].to_numpy(), work.steps["step"].to_numpy()
    has[variants[cases[is_good[cases]]], steps[is_good[cases]]] = True
    makers, rows = np.column_stack([np.ones(len(has), bool), has, has])[:, used].T, {}
    for made in np.unique(makers, axis=0):
        own, numbers = [one[made[variants[one]]] for one in groups], used[(makers == made).all(axis=1)]
        if min(map(len, own)) >= _FEWEST:
            found = _changes(seconds[:, numbers], own, days * (shifts.max() + 1) + shifts, _RISK / len(used))
            for number, figures in zip(numbers, found, strict=True):
                rows[number] = work.name, *parts[number], *sides.names, *map(len, own), *figures
    return (dict(zip(COLUMNS, rows[number], strict=True)) for number in sorted(rows))


def _changes(
    seconds: np.ndarray, groups: list[np.ndarray], shifts: np.ndarray, risk: float
) -> Iterator[tuple[float | str, ...]]:
    """For each column, the two means, their difference with Welch's interval, and a word for it.

    The units of one day's shift share their workers and their troubles. So where each side has several such
    shifts, the intervals go by how those differ.
    """
    blocks = [pd.factorize(shifts[own])[0] for own in groups]
    if min(own.max() + 1 for own in blocks) < _FEWEST_SHIFTS:
        blocks = [np.arange(len(own)) for own in groups]
    (a, a_variance, a_count), (b, b_variance, b_count) = (
        _mean(seconds[own], block) for own, block in zip(groups, blocks, strict=True)
    )
    variance = a_variance + b_variance + 1e-12
    freedom = variance**2 / (a_variance**2 / (a_count - 1) + b_variance**2 / (b_count - 1) + 1e-30)
    reach = stdtrit(freedom, 1 - risk / 2) * np.sqrt(variance) + 1e-3
    for first_s, second_s, reach_s in zip(a, b, reach, strict=True):
        change_s = second_s - first_s
        result = "noise" if abs(change_s) <= reach_s else "faster" if change_s < 0 else "slower"
        yield first_s, second_s, change_s, change_s - reach_s, change_s + reach_s, result


def _mean(seconds: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Each column's mean, the variance of that mean, and the number of blocks that it rests on."""
    mean, count = seconds.mean(axis=0), int(blocks.max()) + 1
    sums = np.column_stack([np.bincount(blocks, column) for column in (seconds - mean).T])
    return mean, np.square(sums).sum(axis=0) / len(seconds) ** 2 * count / (count - 1), count
