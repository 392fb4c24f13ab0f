"""How soon a slow change at a drawn station is named, and how often a station is named without one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.line_nights import CASES, FAULT_RATE, STATIONS, Judge
from stepmine.history.drift import case_score, drifts, reading

_CREW = 4.0
"""Each night's shares of the workers are drawn with this concentration: mostly between 10% and 45%."""
_DAYLIGHT = 0.3
"""A night's mean light varies by this share of what its cases do."""
_FIRST_CHANGE = range(8, 21)


def signals_of(judge: Judge) -> pd.DataFrame:
    """A row for each case. One that was not checked has no scores."""
    looks = {r.name: vars(r.parts[0].appearance) for r in judge.findings.manifest.recordings}
    return pd.DataFrame.from_dict(looks, "index").assign(
        confidence=judge.findings.log.events.groupby("case_id")["confidence"].mean(),
        scores=pd.Series(
            {name: case_score(judge.scorer.judge(one).scores) for name, one in judge.weighed.items()}
        ),
    )


class Drifting:
    """Draws nights from a pool, each with its own crew and daylight."""

    def __init__(self, signals: pd.DataFrame, truth: pd.DataFrame, random: np.random.Generator) -> None:
        self._signals, self._random, truth = signals, random, truth.loc[signals.index]
        self._workers, is_fault = truth["source"].to_numpy(), truth["fault_s"].notna().to_numpy()
        self._weights = np.where(is_fault, FAULT_RATE / is_fault.mean(), 1)
        self._light = (
            (signals["brightness"] - signals["brightness"].mean()) / signals["brightness"].std()
        ).to_numpy()

    def false_alarms(self, nights: int) -> int:
        """In one month of the whole line, the nights on which a station is named."""
        return sum(sum(self._named([None] * nights)) for _ in range(STATIONS))

    def delay(self, changed: list[pd.DataFrame]) -> float:
        """The night of a change on which it is first named.

        `changed` has some cases as they look on each of its nights. How those differ from their own
        unchanged videos is added to that night's cases.
        """
        before = int(self._random.choice(_FIRST_CHANGE))
        shifts = [(one - self._signals.loc[one.index])[self._signals.columns] for one in changed]
        named = list(self._named([None] * before + shifts))[before:]
        return named.index(True) + 1 if any(named) else np.inf

    def _named(self, shifts: list[pd.DataFrame | None]) -> Iterator[bool]:
        random, earlier, values = self._random, [], self._signals.to_numpy()
        for shift in shifts:
            crew = random.dirichlet(np.full(self._workers.max() + 1, _CREW))
            weights = self._weights * crew[self._workers] * np.exp(random.normal(0, _DAYLIGHT) * self._light)
            night = values[random.choice(len(values), CASES, p=weights / weights.sum())]
            if shift is not None:
                night = night + shift.to_numpy()[random.integers(len(shift), size=CASES)]
            tonight = [
                reading(None, signal, column[~np.isnan(column)])
                for signal, column in zip(self._signals.columns, night.T, strict=True)
                if not np.isnan(column).all()
            ]
            yield bool(drifts(tonight, earlier))
            earlier += tonight
