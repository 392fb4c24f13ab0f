"""The public calls that take videos to a run."""

import logging
from pathlib import Path

from stepmine.api.arguments import Params, PathLike, Places, given_settings, places, settings_for
from stepmine.recognition import preprocess as preprocessing
from stepmine.recognition import recognize as recognition
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.run import MANIFEST, Run, claim_run_folder
from stepmine.recordings.videos import find_videos, is_hidden
from stepmine.settings import Settings
from stepmine.storage.finished import work_folder
from stepmine.storage.outputs import claim_folder
from stepmine.storage.places import Local, Location, locate
from stepmine.storage.retention import remove_old_frames
from stepmine_eventlog.errors import InputError
from stepmine_ml.model import Model
from stepmine_ml.settings import Device

logger = logging.getLogger(__name__)

_NOTHING_READ = "None of the videos can be read. See the reasons above."


def recognize(
    videos: Places,
    *,
    model: PathLike,
    out: PathLike,
    params: Params = None,
    work: PathLike | None = None,
    device: Device = "auto",
) -> Run:
    """Find the steps in videos, or in what `stepmine preprocess` wrote, and write the run folder `out`.

    `model` is what `train` gave, or its folder. Each video's finished work is kept in `work`, by default
    `.stepmine-work` beside `out`. A video that cannot be read becomes an `unchecked` case; if none can,
    this raises `InputError` and leaves `out` as it was. Empty folders give a run without cases, so that a
    check records the night, but never in place of an earlier run.
    """
    sources, out = [locate(place) for place in places(videos)], Path(out)
    settings = given_settings(params, *places(videos), model, out)
    claim_run_folder(out)
    kept = work_folder(None if work is None else places(work)[0], out)
    remove_old_frames(kept, (settings or Settings()).report.keep_days)
    prepared = [source for source in sources if (source / preprocessing.INDEX).exists()]
    is_quiet = bool(sources) and all(map(_is_empty, sources)) and not (out / MANIFEST).exists()
    raw = [] if is_quiet else find_videos(source for source in sources if source not in prepared)
    camera = settings.camera if settings else None
    recognised = recognition.recognize([*prepared, *raw], Model.open(model), kept, camera, device)
    if is_quiet:
        logger.warning("%s: there is no video here, so the run has no cases.", sources[0])
    elif not recognised.found:
        raise InputError(_NOTHING_READ)
    return recognised.write(out, (settings or Settings()).forgotten.videos)


def _is_empty(place: Location) -> bool:
    if not (isinstance(place, Local) and place.path.is_dir()):
        return False
    listing = place.listing()
    return not listing.unreadable and all(is_hidden(file.relative) for file in listing.files)


def preprocess(
    videos: Places, *, model: PathLike, out: str, params: Params = None, preview: bool = False
) -> None:
    """Do the CPU half of recognition into a folder or s3:// prefix, with pictures of its stages if asked."""
    settings = settings_for(params, *places(videos), model, out)
    camera, found, folder = settings.camera, find_videos(places(videos)), locate(out)
    pictures = [f"{recording.name}.png" for recording in recordings_of(found, camera)] if preview else []
    is_ours = preprocessing.read_prepared(folder) is not None
    claim_folder(folder, pictures, "a preprocessed folder", is_ours)
    recordings = preprocessing.preprocess(
        found, Model.open(model), folder, camera, forgotten=settings.forgotten.videos
    )
    if preview:
        from stepmine.recognition.preview import write_previews

        write_previews(recordings, settings, Model.open(model), folder)
    if all(recording.problems for recording in recordings):
        raise InputError(_NOTHING_READ)
