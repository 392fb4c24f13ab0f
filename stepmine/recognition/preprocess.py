"""The CPU half of recognition on its own, and the folder that it writes."""

from collections.abc import Container, Sequence

from stepmine.findings.problem_words import warn_of_problems
from stepmine.recognition.obstacles import scene_of
from stepmine.recordings.manifest import Framing, Recordings
from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.videos import Video
from stepmine.recordings.workers import Opened, for_each
from stepmine.storage.finished import finished_at, load_finished
from stepmine.storage.places import Location
from stepmine.storage.records import read_record, write_record
from stepmine_ml.model import Model
from stepmine_ml.settings import CameraSettings

INDEX = "prepared.json"


def preprocess(
    videos: Sequence[Video],
    model: Model,
    out: Location,
    camera: CameraSettings,
    work: Location | None = None,
    forgotten: Container[str] = (),
) -> list[Recording]:
    """Prepare videos into `out`, for `recognize` to take up.

    With `work`, videos that the model has already recognised there are passed over. So are those whose
    hashes are `forgotten`, of which no frame may be stored: `recognize` reads these itself.
    """

    def task(opened: Opened) -> None:
        if opened.recording.video.sha256 in forgotten:
            return
        if work is None or not load_finished(finished_at(work, model.card.id, opened.key)):
            opened.prepare(out)

    attempts = for_each(
        recordings_of(videos, camera),
        model.preparation(),
        camera,
        task,
        "Preprocessing",
        scene=scene_of(model),
    )
    recordings = [attempt.recording for attempt in attempts]
    warn_of_problems(recordings)
    write_record(Recordings(camera=Framing.of(camera), recordings=recordings), out / INDEX, indent=2)
    return recordings


def read_prepared(folder: Location) -> Recordings | None:
    """What `preprocess` wrote into a folder; None if it is no such folder."""
    return read_record(Recordings, folder / INDEX)
