"""Works through recordings on every core. A video that cannot be read costs only itself."""

import hashlib
import queue
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from tqdm import tqdm

from stepmine.recordings.fetched import Fetched, NotReadError, ReadAgainError
from stepmine.recordings.recording import Recording
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_ml.camera.picture import View
from stepmine_ml.camera.scene import Scene
from stepmine_ml.engines.interface import Preparation
from stepmine_ml.preprocessing.decoder import Decoder
from stepmine_ml.preprocessing.frame_analysis import DecodingJob
from stepmine_ml.preprocessing.prepared import FORMAT, Prepared, Reader, write_prepared
from stepmine_ml.runtime.cores import usable_cores
from stepmine_ml.settings import CameraSettings

T = TypeVar("T")


@dataclass(frozen=True)
class Opened:
    """A recording whose video is known by its hash."""

    recording: Recording
    preparation: Preparation
    view: View
    scene: Scene | None
    video: Fetched

    @property
    def read(self) -> Reader:
        """Decodes the video."""
        return partial(self.video.read, self.view, self.recording.video.sha256)

    def is_gone(self) -> bool:
        """Whether the video has gone or changed since the recording was prepared."""
        with suppress(NotReadError):
            return self.video.sha256() != self.recording.video.sha256
        return True

    @property
    def key(self) -> str:
        """Names the recording's arrays by what they depend on."""
        return self.key_in(FORMAT)

    def key_in(self, version: int) -> str:
        identity = (
            version,
            self.recording.video.sha256,
            self.preparation.name,
            self.preparation.fps,
            self.view,
        )
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]

    def prepare(self, folder: Location) -> Location:
        """The file in `folder` for its arrays. It is made unless a whole one is there, for the same scene."""
        target = folder / f"{self.key}.frames"
        with sound_frames(target) as found:
            if found and found.facts.scene_id == (self.scene and self.scene.id):
                return target
        with target.writing() as draft:
            write_prepared(draft, self.read)
        return target


@contextmanager
def sound_frames(file: Location) -> Iterator[Prepared | None]:
    """None if the file is not there, or is damaged."""
    with ExitStack() as stack:
        found = None
        if file.exists():
            with suppress(InputError):
                found = Prepared(stack.enter_context(file.reading()))
        yield found


@dataclass(frozen=True)
class Attempt(Generic[T]):
    """What became of a recording. Without a result, the recording has the problem that kept it from one."""

    recording: Recording
    result: T | None = None


@dataclass(frozen=True)
class _Work(Generic[T]):
    """What is to be done with each video."""

    preparation: Preparation
    camera: CameraSettings
    scene: Scene | None
    task: Callable[[Opened], T]
    prepared: Container[str]
    threads: int

    def attempts(self, stations: list[Recording], decoder: Decoder) -> list[Attempt[T]]:
        blank = tuple(self.camera.blank.values())
        views = [View(self.preparation.frame_size, recording.region, blank) for recording in stations]
        with ExitStack() as stack:
            video = Fetched(stations[0].video, views, self._job, decoder, stack)
            return [self._attempt(*pair, video) for pair in zip(stations, views, strict=True)]

    def _job(self, path: Path, views: tuple[View, ...]) -> DecodingJob:
        return DecodingJob(path, self.preparation, views, self.threads, self.scene)

    def _attempt(self, recording: Recording, view: View, video: Fetched) -> Attempt[T]:
        try:
            if recording.name not in self.prepared:
                recording = recording.with_video(sha256=video.sha256())
            opened = Opened(recording, self.preparation, view, self.scene, video)
            while True:
                with suppress(ReadAgainError):
                    return Attempt(recording, self.task(opened))
        except NotReadError as error:
            return Attempt(recording.with_problems([error.problem]))


def _raise_if_broken(attempts: Collection[Attempt[T]]) -> None:
    """An error within stepmine costs only its video, unless no video could be read at all."""
    errors = [p.detail for a in attempts for p in a.recording.problems if p.kind == "internal_error"]
    if errors and all(attempt.result is None for attempt in attempts):
        raise StepmineError(
            f"An error within stepmine ({errors[0]}) kept the videos from being read. The files are not "
            "at fault. Upgrade or reinstall stepmine, and if the error stays, report it with the traceback."
        )


def for_each(
    recordings: Sequence[Recording],
    preparation: Preparation,
    camera: CameraSettings,
    task: Callable[[Opened], T],
    description: str,
    prepared: Container[str] = (),
    scene: Scene | None = None,
) -> list[Attempt[T]]:
    """Each recording's result, in order. A task may be begun again, if its decoder dies or finds a bump.

    The videos of those named in `prepared` are fetched only if they are read. With a `scene`, a camera
    that has moved from it is moved back.
    """
    by_video = defaultdict(list)
    for recording in (recording for recording in recordings if not recording.problems):
        by_video[recording.video].append(recording)
    cores = usable_cores()
    count = max(1, min(cores, len(by_video)))
    # Frames wait for those that they are built on, so it takes several threads to fill a core.
    threads = min(4 * (cores // count), 16) if cores // count > 1 else 1
    work = _Work(preparation, camera, scene, task, prepared, threads)
    decoders = [Decoder() for _ in range(count)]
    free: queue.SimpleQueue[Decoder] = queue.SimpleQueue()
    for decoder in decoders:
        free.put(decoder)

    def attempts(stations: list[Recording]) -> list[Attempt[T]]:
        decoder = free.get()
        try:
            return work.attempts(stations, decoder)
        finally:
            free.put(decoder)

    pool = ThreadPoolExecutor(count)
    done: dict[str, Attempt[T]] = {}
    try:
        jobs = [pool.submit(attempts, stations) for stations in by_video.values()]
        for job in tqdm(
            as_completed(jobs), description, len(jobs), unit="video", mininterval=0.5, disable=not jobs
        ):
            done |= {attempt.recording.name: attempt for attempt in job.result()}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for decoder in decoders:
            decoder.stop()
        pool.shutdown()
        for decoder in decoders:
            decoder.close()
    _raise_if_broken(done.values())
    return [done.get(recording.name) or Attempt(recording) for recording in recordings]
