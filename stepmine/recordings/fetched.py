"""One video at hand: fetched once, and decoded once for all its stations."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from stepmine.recordings.problems import Problem
from stepmine.recordings.videos import Video
from stepmine.storage.places import UnreachableError, cause_of, locate
from stepmine_eventlog.files.atomic import FULL_DISK
from stepmine_ml.camera.picture import View
from stepmine_ml.camera.shift_detection import BumpedError
from stepmine_ml.engines.interface import Arrays
from stepmine_ml.preprocessing.decoder import Decoder, DecoderBugError, DecoderDiedError
from stepmine_ml.preprocessing.frame_analysis import DecodingJob
from stepmine_ml.preprocessing.prepared import Prepared, VideoFacts, write_views
from stepmine_ml.video.container import VideoError

logger = logging.getLogger(__name__)

_MOST_VIEWS = 6
"""Stations that are decoded together. Each takes about 100 MB."""


class NotReadError(Exception):
    """A video cannot be read, for this reason."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class ReadAgainError(Exception):
    """What was read so far does not count, and the next reading will do better."""


class Fetched:
    """A video that is fetched when first needed. Its files last as long as `stack`."""

    def __init__(
        self,
        video: Video,
        views: Sequence[View],
        job_for: Callable[[Path, tuple[View, ...]], DecodingJob],
        decoder: Decoder,
        stack: ExitStack,
    ) -> None:
        self._video, self._views, self._job_for = video, list(dict.fromkeys(views)), job_for
        self._decoder, self._stack = decoder, stack
        self._steadied: dict[View, View] = {}
        """Each view with its bumps, once they are known."""
        self._files: dict[View, Path] = {}
        self._deaths = 0

    @cached_property
    def _file(self) -> tuple[Path, str]:
        try:
            path = self._stack.enter_context(self._video.location.reading())
            return path, locate(path).sha256()
        except (OSError, UnreachableError) as error:
            if isinstance(error, OSError) and error.errno in FULL_DISK:
                raise
            raise NotReadError(Problem(kind="unreachable", detail=cause_of(error))) from error

    def sha256(self) -> str:
        return self._file[1]

    def read(
        self, view: View, sha256: str | None, on_end: Callable[[VideoFacts], object]
    ) -> Iterator[Arrays]:
        """With its first two arguments, a `Reader`. The views that follow this one wait on disk."""
        if sha256 != self.sha256():
            raise NotReadError(Problem(kind="changed"))
        views = self._views[self._views.index(view) :][:_MOST_VIEWS]
        if view not in self._files and len(views) > 1:
            folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="stepmine-")))
            files = {one: folder / str(number) for number, one in enumerate(views)}
            write_views(list(files.values()), lambda on_end: self._decode(views, on_end))
            self._files |= files
        if view in self._files:
            yield from Prepared(self._files[view]).read(on_end)
        else:
            yield from (chunk for (chunk,) in self._decode([view], lambda facts: on_end(facts[0])))

    def _decode(
        self, views: list[View], on_end: Callable[[tuple[VideoFacts, ...]], object]
    ) -> Iterator[list[Arrays]]:
        if self._deaths > 1:
            raise NotReadError(Problem(kind="decoder_died"))
        job = self._job_for(self._file[0], tuple(self._steadied.get(view, view) for view in views))
        try:
            yield from self._decoder.read(job, on_end)
        except BumpedError as error:
            self._steadied |= {
                v: replace(v, bumps=bumps) for v, bumps in zip(views, error.bumps, strict=True)
            }
            raise ReadAgainError from error
        except DecoderDiedError as error:
            self._deaths += 1
            raise ReadAgainError from error
        except DecoderBugError as error:
            logger.error(
                "An error within stepmine while decoding %s:\n%s", self._video.address, error.traceback
            )
            raise NotReadError(Problem(kind="internal_error", detail=error.summary)) from error
        except VideoError as error:
            raise NotReadError(Problem(kind="unreadable", detail=str(error))) from error
