"""The stage that turns videos into steps."""

import logging
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path

from stepmine.findings.problem_words import warn_of_problems
from stepmine.recognition.obstacles import Obstacles
from stepmine.recognition.preprocess import read_prepared
from stepmine.recordings.manifest import Framing
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.run import Run, write_run
from stepmine.recordings.videos import Video
from stepmine.recordings.workers import Attempt, Opened, for_each, sound_frames
from stepmine.storage.finished import Finished, finished_at, load_finished, save_finished
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.model import Model
from stepmine_ml.preprocessing.format_1 import read_released
from stepmine_ml.preprocessing.prepared import FORMAT, Reader, VideoFacts
from stepmine_ml.settings import CameraSettings, Device

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recognised:
    """A run that is not written yet."""

    model: Model
    camera: CameraSettings
    recordings: list[Recording]
    found: dict[str, Recognition]
    """By recording. It lacks those that could not be read."""

    def write(self, out: Path, forgotten: Container[str] = ()) -> Run:
        return write_run(out, self.model, Framing.of(self.camera), self.recordings, self.found, forgotten)


def recognize(
    sources: Sequence[Video | Location],
    model: Model,
    work: Location,
    camera: CameraSettings | None = None,
    device: Device = "auto",
) -> Recognised:
    """Recognise videos, or folders that `preprocess` wrote. What is finished in `work` is not done again."""
    if device == "cuda":
        from stepmine_ml.runtime.device import choose_device

        choose_device(device)
    camera, recordings, prepared = _gather(sources, camera)
    obstacles, reused = Obstacles(model), []
    with ThreadPoolExecutor(1) as beside:
        # Importing torch takes a second or two, and a run whose videos are all finished never needs it.
        load = cache(lambda: model.recogniser(device))

        def task(opened: Opened) -> Finished:
            target = finished_at(work, model.card.id, opened.key)
            if finished := load_finished(target):
                reused.append(opened.recording)
                return finished
            ends: list[VideoFacts] = []
            loading = beside.submit(load)
            with _reader(opened, prepared.get(opened.recording.name)) as read:
                chunks = iter(read(ends.append))
                first = next(chunks)  # the decoder is at work while the model loads
                found = loading.result().recognise(chain([first], chunks))
            (facts,) = ends
            problems = [one.model_dump() for one in obstacles.in_video(facts, opened.view, found.steps)]
            return save_finished(target, found, facts, problems, obstacles.appearance(facts, opened.view))

        attempts = for_each(
            recordings, model.preparation(), camera, task, "Recognising", prepared, obstacles.scene
        )
    recordings = [_described(a, camera, obstacles) for a in attempts]
    found = {a.recording.name: a.result.recognition for a in attempts if a.result}
    warn_of_problems(recordings)
    log.info(
        "Recognised %d, reused %d, could not read %d.",
        *(len(found) - len(reused), len(reused), len(recordings) - len(found)),
    )
    return Recognised(model, camera, recordings, found)


def _gather(
    sources: Sequence[Video | Location], camera: CameraSettings | None
) -> tuple[CameraSettings, list[Recording], dict[str, Location]]:
    """The camera settings, every recording, and by name the folders of those that are prepared."""
    recordings: list[Recording] = []
    prepared: dict[str, Location] = {}
    for folder in (source for source in sources if isinstance(source, Location)):
        if (index := read_prepared(folder)) is None:
            raise InputError(f"{folder}: nothing was prepared here. Run `stepmine preprocess` first.")
        if camera is not None and index.camera != Framing.of(camera):
            raise InputError(
                f"{folder}: it was preprocessed with other camera settings. Preprocess its videos again."
            )
        camera = camera or index.camera.as_settings()
        recordings += index.recordings
        prepared |= {recording.name: folder for recording in index.recordings}
    camera = camera or CameraSettings()
    recordings += recordings_of((source for source in sources if isinstance(source, Video)), camera)
    seen: dict[str, Recording] = {}
    for recording in recordings:
        if (other := seen.setdefault(recording.name, recording)) is not recording:
            raise InputError(
                f"{other.video.address} and {recording.video.address} would both be the case "
                f'"{recording.name}". Preprocess them in one command, or rename one.'
            )
    return camera, recordings, prepared


@contextmanager
def _reader(opened: Opened, folder: Location | None) -> Iterator[Reader]:
    """Prepared frames that are missing, damaged, or made for another engine are made again from the video.

    So are those of an earlier format, if the video is still there: it shows more of what is wrong with it.
    """
    with ExitStack() as stack:
        found = {
            version: frames
            for version in range(1, FORMAT + 1)
            if folder
            and (frames := stack.enter_context(sound_frames(folder / f"{opened.key_in(version)}.frames")))
        }
        if not found or (FORMAT not in found and not opened.is_gone()):
            yield opened.read
        elif max(found) == 1:
            yield partial(read_released, found[1], opened.preparation.fps)
        else:
            yield found[max(found)].read


def _described(attempt: Attempt[Finished], camera: CameraSettings, obstacles: Obstacles) -> Recording:
    if attempt.result is None:
        return attempt.recording
    facts, region = attempt.result.facts, attempt.recording.region
    problems = [Problem.model_validate(problem) for problem in facts.problems]
    recording = attempt.recording.with_times(
        facts.duration_s, facts.started_at, facts.bumps, facts.appearance
    )
    return recording.with_problems([*obstacles.in_settings(camera.blank, region), *problems])
