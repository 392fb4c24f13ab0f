"""The file that holds one video's arrays: a row for each frame, then a JSON description and its length."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_ml.camera.freeze_detection import Unseen
from stepmine_ml.camera.pose import Bump
from stepmine_ml.engines.interface import Arrays

FORMAT = 3
CHUNK_FRAMES = 150


@dataclass(frozen=True)
class VideoFacts:
    """What is known of one view of a video, once it has been read through."""

    duration_s: float
    started_at: datetime | None
    lost: list[tuple[float, float]]
    """The stretches, in seconds, that could not be decoded."""
    thumbnails: np.ndarray
    """One for every `THUMBNAIL_S`."""
    unseen: tuple[Unseen, ...] = ()
    bumps: tuple[Bump, ...] = ()
    """They are undone in the arrays and thumbnails."""
    scene_id: str | None = None
    """The scene against which bumps were looked for."""
    brightness: float | None = None
    """Its usual grey level as filmed, from 0 to 1. Earlier releases did not measure it."""

    def pictures_per_s(self, fps: float) -> float:
        """How many new pictures a second it had most of the time, of the `fps` that were looked at."""
        slow = [(one.pictures_per_s, one.end_s - one.start_s) for one in self.unseen if one.pictures_per_s]
        is_slow = 2 * sum(length_s for _, length_s in slow) > self.duration_s
        return max(slow, key=lambda pair: pair[1])[0] if is_slow else fps


Reader = Callable[[Callable[[VideoFacts], object]], Iterable[Arrays]]
"""Gives a view's chunks, and after the last calls back with its `VideoFacts`."""
ViewsReader = Callable[[Callable[[tuple[VideoFacts, ...]], object]], Iterable[list[Arrays]]]
"""The same for several views at once."""


class _Description(Record):
    remedy = "Delete the file and run again."

    format: Literal[3] = 3
    frames: int
    fields: list[tuple[str, str, tuple[int, ...]]]
    thumbnails: tuple[int, ...]
    """Their shape. They follow the rows."""
    duration_s: float
    started_at: datetime | None
    lost: list[tuple[float, float]]
    unseen: tuple[Unseen, ...] = ()
    bumps: tuple[Bump, ...] = ()
    scene_id: str | None = None
    brightness: float | None = None

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        return content | {"thumbnails": content["glimpses"]} if version == 1 else content


def write_prepared(path: Path, read: Reader) -> None:
    write_views([path], lambda on_end: ([chunk] for chunk in read(lambda facts: on_end((facts,)))))


def write_views(paths: Sequence[Path], read: ViewsReader) -> None:
    """Write a file for each view."""
    ends: list[VideoFacts] = []
    frames = 0
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for chunks in read(ends.extend):
            for file, chunk in zip(files, chunks, strict=True):
                fields = [(name, array.dtype.str, array.shape[1:]) for name, array in chunk.items()]
                rows = np.zeros(len(next(iter(chunk.values()))), np.dtype(fields, align=True))
                for name, array in chunk.items():
                    rows[name] = array
                file.write(rows.data)
            frames += len(rows)
        for file, facts in zip(files, ends, strict=True):
            file.write(facts.thumbnails.tobytes())
            about = vars(facts) | {"frames": frames, "fields": fields, "thumbnails": facts.thumbnails.shape}
            file.write(file.write(_Description(**about).model_dump_json().encode()).to_bytes(8))


class Prepared:
    """An open file of arrays."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                file.seek(-8, os.SEEK_END)
                length = int.from_bytes(file.read())
                described_at = file.seek(-8 - length, os.SEEK_END)
                about = _Description.parse(file.read(length), path)
                self._row, self._frames = np.dtype(about.fields, align=True), about.frames
                count = described_at - file.seek(self._frames * self._row.itemsize)
                thumbnails = np.fromfile(file, np.uint8, max(0, count)).reshape(about.thumbnails)
        except (OSError, ValueError, TypeError, OverflowError) as error:
            raise InputError(
                f"{path}: these prepared frames cannot be read ({error}). {_Description.remedy}"
            ) from error
        self.facts = VideoFacts(
            about.duration_s,
            about.started_at,
            about.lost,
            thumbnails,
            about.unseen,
            about.bumps,
            about.scene_id,
            about.brightness,
        )

    def __len__(self) -> int:
        return self._frames

    def _named(self, rows: np.ndarray) -> Arrays:
        return {name: rows[name] for name in self._row.names or ()}

    def mapped(self) -> Arrays:
        """All frames, left on disk until they are touched."""
        return self._named(np.asarray(np.memmap(self._path, self._row, "r", shape=self._frames)))

    def read(self, on_end: Callable[[VideoFacts], object]) -> Iterator[Arrays]:
        """A `Reader`, in bounded memory."""
        with self._path.open("rb") as file:
            for first in range(0, self._frames, CHUNK_FRAMES):
                yield self._named(np.fromfile(file, self._row, min(CHUNK_FRAMES, self._frames - first)))
        on_end(self.facts)


def chunks_of(arrays: Arrays) -> Iterator[Arrays]:
    """A whole video's arrays, cut as a `Reader` gives them."""
    for first in range(0, len(next(iter(arrays.values()))), CHUNK_FRAMES):
        yield {name: array[first : first + CHUNK_FRAMES] for name, array in arrays.items()}
