"""Finds the recording behind a report's case, if it may still be shown."""

import json
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from fastapi import HTTPException

from stepmine.checking.results import Gathered
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.recording import Part
from stepmine.recordings.run import MANIFEST
from stepmine.serve.playing.pictures import Footage
from stepmine.serve.reports import Report, refuse_pictures
from stepmine.storage.places import Local, StoredFile

_QUICK_TO_HASH = 200 << 20


def checked_footage(served: Report, recording: str) -> Footage:
    """Only a video that the report names can be asked for."""
    project, night = served.project, served.night
    statuses = night.statuses() if night else None
    stages = night / statuses.check if night and statuses else served.folder
    stage = (stages / Gathered.path(Path()).as_posix()).stat()
    manifest = _manifest(stage) if stage else None
    found = next((one for one in manifest.recordings if one.name == recording), None) if manifest else None
    if stage is None or manifest is None or found is None:
        raise HTTPException(404, "This report has no such video.")
    # Reviews write the report anew, so its own files do not tell when its videos were read.
    origin = (night.plan_file if night else project.locate("run") / MANIFEST).stat()
    read_s = min((origin or stage).modified_s, stage.modified_s)
    refuse_pictures(project.settings.report, read_s)
    if origin is None or (statuses and any(part.video.address in statuses.kept for part in found.parts)):
        read_s = 0
    blank = tuple(chain(manifest.camera.blank.values(), project.settings.camera.blank.values()))
    if found.is_unlike and blank:
        raise HTTPException(403, "No video: the camera may have moved, so private regions may be uncovered.")
    return Footage(found, blank, partial(_vouch, read_s=read_s))


@lru_cache(8)
def _manifest(stage: StoredFile) -> Manifest | None:
    content = json.loads(stage.location.read_bytes()).get("manifest")
    return content and Manifest.parse(json.dumps(content).encode(), stage.location)


def _vouch(part: Part, read_s: float) -> None:
    """Cameras reuse names, and another night's video would be false evidence.

    Hashing hours of video takes a while, so a large file that is untouched since it was read is trusted.
    """
    file = part.video.location.stat()
    if file is None:
        raise HTTPException(410, "The video is no longer where it was when it was checked.")
    # A local file keeps its age when it is moved or copied into place, but not its time of change.
    touched_s = file.location.path.stat().st_ctime if isinstance(file.location, Local) else file.modified_s
    is_trusted = file.size > _QUICK_TO_HASH and touched_s < read_s
    if not is_trusted and _sha256(file, touched_s) != part.video.sha256:
        raise HTTPException(410, "Another video has taken this one's name since it was checked.")


@lru_cache(1024)
def _sha256(file: StoredFile, touched_s: float) -> str:
    return file.location.sha256()
