"""Finds the footage behind a report's case, or of a video to label, if it may be shown."""

from collections.abc import Iterable
from functools import lru_cache, partial

from fastapi import HTTPException

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.origin import ReportOrigin
from stepmine.recordings.recording import Part, Recording
from stepmine.serve.playing.gates import training_gate
from stepmine.serve.playing.pictures import Footage
from stepmine.serve.reports import Report
from stepmine.storage.places import Local, StoredFile

_QUICK_TO_HASH = 200 << 20


def training_footage(project: Deployment, recording: Recording, among: Iterable[Recording]) -> Footage:
    """`among` are all the station's recordings to label."""
    videos = [*dict.fromkeys(one.video.location for one in among)]
    return Footage(with_hash(project, recording), training_gate(project, videos))


def with_hash(project: Deployment, recording: Recording) -> Recording:
    """The gate knows a forgotten video by its hash."""
    if project.settings.forgotten.videos and (file := recording.video.location.stat()):
        return recording.with_video(sha256=_sha256(file, _touched_s(file)))
    return recording


def checked_footage(served: Report, recording: str = "", case: str = "") -> Footage:
    """Only a video that the report names can be asked for, by its recording or by one of its cases."""
    origin = ReportOrigin(served.project, served.folder, served.night)
    stage, manifest, statuses = origin.gathered, origin.manifest, origin.statuses
    recording = origin.recording_names.get(case, recording)
    found = next((one for one in manifest.recordings if one.name == recording), None) if manifest else None
    if stage is None or manifest is None or found is None:
        raise HTTPException(404, "This report has no such video.")
    gate = origin.gate(tuple(manifest.camera.blank.values()))
    gate.admit(read_s := origin.read_s)
    if origin.planned is None or (
        statuses and any(part.video.address in statuses.kept for part in found.parts)
    ):
        read_s = 0
    return Footage(found, gate, partial(_vouch, read_s=read_s))


def _vouch(part: Part, read_s: float) -> None:
    """Cameras reuse names, and another night's video would be false evidence.

    Hashing hours of video takes a while, so a large file that is untouched since it was read is trusted.
    """
    file = part.video.location.stat()
    if file is None:
        raise HTTPException(410, "The video is no longer where it was when it was checked.")
    touched_s = _touched_s(file)
    is_trusted = file.size > _QUICK_TO_HASH and touched_s < read_s
    if not is_trusted and _sha256(file, touched_s) != part.video.sha256:
        raise HTTPException(410, "Another video has taken this one's name since it was checked.")


def _touched_s(file: StoredFile) -> float:
    """A local file keeps its age when it is moved or copied into place, but not its time of change."""
    return file.location.path.stat().st_ctime if isinstance(file.location, Local) else file.modified_s


@lru_cache(1024)
def _sha256(file: StoredFile, touched_s: float) -> str:
    return file.location.sha256()
