"""A run in which recordings may be made of several files."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stepmine.recordings.recording import Recording
from stepmine.recordings.run import Run
from stepmine.recordings.videos import Video
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.model import Model

_EDGE_S = 1.0
"""So near a file's edge, a movement is seen only in part, and looks like no known one."""


@dataclass(frozen=True, repr=False)
class JoinedRun(Run):
    """Its `manifest` has the joined recordings. `files` is the stored run, with one for each video."""

    files: Run

    @property
    def model(self) -> Model:
        return self.files.model

    def recognition(self, name: str) -> Recognition | None:
        recording = self._recordings[name]
        found = [
            self.files.recognition(self._names[_identity(part.video, recording.station)])
            for part in recording.parts
        ]
        if len(found) == 1 or None in found:
            return found[0] if len(found) == 1 else None
        firsts = [round(part.offset_s * self.manifest.model.fps) for part in recording.parts]
        pieces = [one.arrays() for one in found if one]
        lengths = [*np.diff(firsts), len(pieces[-1]["probabilities"])]
        joined = {}
        for kind in pieces[0]:
            if kind == "steps":
                parts = [
                    np.minimum(p[kind], [n, n, np.inf, np.inf])[p[kind][:, 0] < n] + [first, first, 0, 0]
                    for p, first, n in zip(pieces, firsts, lengths, strict=True)
                ]
            else:  # a file's last frame may stand for less than a frame's time
                parts = [p[kind].take(range(n), 0, mode="clip") for p, n in zip(pieces, lengths, strict=True)]
            joined[kind] = np.concatenate(parts)
        if "strangeness" in joined:
            _bridge(joined["strangeness"], firsts[1:], round(_EDGE_S * self.manifest.model.fps))
        return Recognition.from_arrays(joined)

    def probabilities(self, name: str) -> np.ndarray | None:
        found = self.recognition(name)
        return None if found is None else found.probabilities.astype(np.float32)

    @cached_property
    def _recordings(self) -> dict[str, Recording]:
        return {recording.name: recording for recording in self.manifest.recordings}

    @cached_property
    def _names(self) -> dict[tuple[str | None, str, str | None], str]:
        return {_identity(file.video, file.station): file.name for file in self.files.manifest.recordings}


def _bridge(rows: np.ndarray, seams: list[int], reach: int) -> None:
    """Around each seam, go straight from the value before to the one after.

    >>> rows = np.array([1.0, 1, 9, 9, 4, 4])
    >>> _bridge(rows, [3], 1); rows.tolist()
    [1.0, 1.0, 2.0, 3.0, 4.0, 4.0]
    """
    for seam in seams:
        before, after = max(seam - reach - 1, 0), min(seam + reach, len(rows) - 1)
        rows[before : after + 1] = np.linspace(rows[before], rows[after], after + 1 - before)


def _identity(video: Video, station: str | None) -> tuple[str | None, str, str | None]:
    """Without the address, which changes when a project moves."""
    return video.sha256, video.name, station
