"""The tables of a study: each step's times, each station's, and the line's balance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stepmine.timestudy.work import StationWork

_SHARES = {"p10": 0.1, "median": 0.5, "p90": 0.9}
_FEWEST_FOR_TENTHS = 4
TENTH_COLUMNS = ["station", "activity", "cases", "fastest_s", "slowest_s"]


def _spread(seconds: np.ndarray, prefix: str = "") -> dict[str, float]:
    known = seconds[np.isfinite(seconds)]
    found = [*np.quantile(known, list(_SHARES.values())), known.mean()] if len(known) else [np.nan] * 4
    return {f"{prefix}{name}_s": value for name, value in zip([*_SHARES, "mean"], found, strict=True)}


def step_rows(work: StationWork, values: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    steps = work.steps
    order = np.argsort(steps["step"].to_numpy(), kind="stable")
    edges = np.cumsum(np.bincount(steps["step"]))[:-1]
    lengths, waits = (
        np.split(s.to_numpy()[order], edges) for s in (steps["end_s"] - steps["start_s"], steps["wait_s"])
    )
    own_s, waited_s = work.step_seconds.mean(axis=0), work.wait_seconds.mean(axis=0)
    for number, name in enumerate(work.names):
        yield {
            "station": work.name,
            "activity": name,
            "count": len(lengths[number]),
            **_spread(lengths[number]),
            "sd_s": lengths[number].std(ddof=1) if len(lengths[number]) > 1 else np.nan,
            **_spread(waits[number], "wait_"),
            "per_unit_s": own_s[number],
            "wait_per_unit_s": waited_s[number],
            "value": values.get(name, ""),
        }


def station_row(work: StationWork, takt_s: float | None) -> dict[str, Any]:
    work_s, cycle_s = work.cases["work_s"].to_numpy(), work.cases["cycle_s"].to_numpy()

    def over_takt(seconds: np.ndarray) -> float:
        known = seconds[np.isfinite(seconds)].round(3)
        return float((known > takt_s).mean()) if takt_s and len(known) else np.nan

    return {
        "station": work.name,
        "cases": len(work_s),
        **_spread(work_s, "work_"),
        "cycles": int(np.isfinite(cycle_s).sum()),
        **_spread(cycle_s, "cycle_"),
        "between_median_s": _spread((cycle_s - work_s).clip(0))["median_s"],
        "work_over_takt": over_takt(work_s),
        "cycles_over_takt": over_takt(cycle_s),
        **work.left_out,
        "break_from_s": work.break_s,
    }


@dataclass(frozen=True)
class Balance:
    """The stations as one line, through which every unit passes."""

    bottleneck: str
    bottleneck_s: float
    efficiency: float
    """The stations' mean work, as a share of the bottleneck's."""

    @classmethod
    def of(cls, stations: pd.DataFrame) -> "Balance":
        work_s = stations.set_index("station")["work_mean_s"].dropna()
        return cls(str(work_s.idxmax()), float(work_s.max()), float(work_s.mean() / (work_s.max() or np.nan)))


def comparable(work: StationWork) -> np.ndarray:
    """The numbers of the commonest variant's cases that do not deviate, as a skip makes any case fast."""
    cases = work.cases[work.cases["verdict"] != "deviates"]
    return (
        cases.index[cases["variant"] == cases["variant"].mode().iloc[0]].to_numpy()
        if len(cases)
        else np.zeros(0, int)
    )


def tenths(work: StationWork) -> tuple[np.ndarray, np.ndarray] | None:
    """The numbers of the fastest cases, and of the slowest."""
    cases = comparable(work)
    if len(cases) < _FEWEST_FOR_TENTHS:
        return None
    ranked, count = (
        cases[np.argsort(work.cases["work_s"].to_numpy()[cases], kind="stable")],
        -(-len(cases) // 10),
    )
    return ranked[:count], ranked[-count:]


def tenth_rows(work: StationWork, groups: Sequence[np.ndarray]) -> Iterator[dict[str, Any]]:
    """Each step's mean seconds a unit, with the wait before it."""
    fast, slow = ((work.step_seconds[own] + work.wait_seconds[own]).mean(axis=0) for own in groups)
    for name, fast_s, slow_s in zip(work.names, fast, slow, strict=True):
        if fast_s or slow_s:
            yield dict(zip(TENTH_COLUMNS, (work.name, name, len(groups[0]), fast_s, slow_s), strict=True))
