"""Which stretch of a recording shows a deviation, or a step."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stepmine.findings.cases import CaseResult, Findings
from stepmine.recordings.recording import Recording
from stepmine_conformance.results import Deviation

_LEAD_IN_S = 1.5
_LONGEST_CLIP_S = 30
"""A longer stretch is played faster."""


@dataclass(frozen=True)
class Stretch:
    """What a clip shows, in seconds of its recording."""

    start_s: float
    end_s: float
    still_s: float
    speed: int = 1


class Stretches:
    """Finds the stretches of one check's cases. None is shorter than `clip_s`, unless its recording is."""

    def __init__(self, findings: Findings, clip_s: float) -> None:
        self._events, self._clip_s = findings.log.events, clip_s
        self._recordings = {r.name: r for r in findings.manifest.recordings} if findings.manifest else {}

    def recording(self, case: CaseResult) -> Recording | None:
        """None for a case without a video that could be read."""
        recording = self._recordings.get(case.recording or case.case_id)
        return recording if recording and recording.duration_s else None

    def of(self, case: CaseResult, deviation: Deviation) -> Stretch | None:
        """A needless step shows at its start. Any other deviation takes its whole stretch to judge."""
        if (from_s := deviation.at_s) is None or not (duration_s := self._duration_s(case)):
            return None
        until_s = deviation.until_s or from_s
        if deviation.kind in ("extra", "repeated"):
            return _step_stretch(from_s, until_s, duration_s, self._clip_s)
        if deviation.kind == "missing":
            names, starts_s, ends_s = self._steps(case)
            if not ((names != deviation.activity) & (starts_s + ends_s > 2 * from_s)).any():
                # It may have been done at any time before the case ends.
                until_s = max(until_s, case.end_s or duration_s)
        return _covering(from_s, until_s, duration_s, self._clip_s)

    def plays_s(self, case: CaseResult, deviations: Iterable[Deviation]) -> float:
        """How long their clips play. Without a video, a look takes as long as the shortest clip."""
        end_s, shown = self._duration_s(case) or 0, [self.of(case, deviation) for deviation in deviations]
        clips_s = sum((min(one.end_s, end_s) - one.start_s) / one.speed for one in set(shown) if one)
        return clips_s + shown.count(None) * self._clip_s

    def of_step(self, case: CaseResult, step: str) -> Stretch | None:
        """Of a step that was done several times, the middle one."""
        names, starts_s, ends_s = self._steps(case)
        if not (len(same := np.flatnonzero(names == step)) and (duration_s := self._duration_s(case))):
            return None
        row = same[len(same) // 2]
        return _step_stretch(float(starts_s[row]), float(ends_s[row]), duration_s, self._clip_s)

    def _duration_s(self, case: CaseResult) -> float | None:
        return recording.duration_s if (recording := self.recording(case)) else None

    def _steps(self, case: CaseResult) -> list[np.ndarray]:
        rows, columns = self._by_case
        return [column[rows.get(case.case_id, [])] for column in columns]

    @cached_property
    def _by_case(self) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        events: pd.DataFrame = self._events
        columns = [events[name].to_numpy() for name in ("activity", "start_s", "end_s")]
        return events.groupby("case_id", sort=False).indices, columns


def _step_stretch(from_s: float, until_s: float, duration_s: float, clip_s: float) -> Stretch:
    """The step in the middle or, of one too long for that, its start."""
    return _covering(from_s, min(until_s, from_s + clip_s - 2 * _margin_s(clip_s)), duration_s, clip_s)


def _covering(from_s: float, until_s: float, duration_s: float, clip_s: float) -> Stretch:
    """A stretch with a margin on both sides, and no shorter than `clip_s`.

    >>> _covering(10, 10, 60, 8), _covering(10, 50, 50, 8)  # doctest: +NORMALIZE_WHITESPACE
    (Stretch(start_s=6.0, end_s=14.0, still_s=10.0, speed=1),
     Stretch(start_s=7.0, end_s=50.0, still_s=30.0, speed=2))
    """
    length_s = max(clip_s, round(until_s - from_s + 2 * _margin_s(clip_s), 1))
    middle_s = (from_s + until_s) / 2
    start_s = round(max(0, min(middle_s - length_s / 2, duration_s - length_s)), 1)
    return Stretch(start_s, start_s + length_s, round(middle_s, 1), math.ceil(length_s / _LONGEST_CLIP_S))


def _margin_s(clip_s: float) -> float:
    return min(_LEAD_IN_S, clip_s / 4)
