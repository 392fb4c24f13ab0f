"""A case that is still open at a night's end is judged by the next night, and by no other."""

from collections.abc import Mapping, Sequence

from stepmine.nightly.planning.cameras import Cameras
from stepmine.nightly.planning.ledger import Ledger
from stepmine.nightly.records import Upload, VideoStatuses
from stepmine.nightly.store import Night
from stepmine.nightly.succession import successors
from stepmine.recordings.open_end import OpenEnd
from stepmine_eventlog.errors import InputError
from stepmine_ml.settings import CameraSettings


def open_ends_for(night: Night, ledger: Ledger, camera: CameraSettings) -> dict[str, list[OpenEnd]]:
    """Where the night goes on, by the earlier nights' keys, under the names that the work places have now."""
    resumed = {}
    for key, ends in ledger.open_ends_for(night.name).items():
        if (earlier := night.store.night_of(key)).store != night.store:
            names = successors(earlier.plan.settings.camera, camera)
            ends = [
                end.model_copy(update={"station": names[end.station]}) for end in ends if end.station in names
            ]
        resumed[key] = ends
    return resumed


def carried_videos(
    night: Night, resumed: Mapping[str, Sequence[OpenEnd]], ledger: Ledger, cameras: Cameras
) -> list[Upload]:
    """The videos of earlier nights in which those cases began, as those nights knew them.

    Those of a former station may have moved with its folder.
    """
    videos, by_name = [], {video.name: video for video in cameras.videos}
    for key, ends in resumed.items():
        earlier, cases = night.store.night_of(key), {video.name for end in ends for video in end.videos}
        moved = ledger.held_by(key) if earlier.store != night.store else {}
        for video in (video for video in earlier.plan.videos if video.case_id in cases):
            now = by_name[moved[video.name]] if video.name in moved else video
            own = {"name": f"{video.case_id} of {key}", "case_id": video.case_id, "carried_from": key}
            videos.append(now.model_copy(update=own))
    return videos


def refuse_broken_seams(night: Night, statuses: VideoStatuses) -> None:
    """A night must begin where the one before it ended, and end where the one after it began."""
    if not night.plan.scheduled:
        return
    ledger = Ledger.as_saved(night.store)
    still = open_ends_for(night, ledger, night.plan.settings.camera)
    if any(not _alike(ends, still.get(earlier, ())) for earlier, ends in statuses.resumed.items()):
        raise InputError(
            "The cases that were open at this night's start have changed, or a later night has taken them "
            "up. Run this night again from its start."
        )
    later = ledger.resumed_by(night.name)
    theirs = night.store.night_of(later).statuses() if later else None
    if theirs and not _alike(statuses.open_ends, theirs.resumed.get(night.name, ())):
        raise InputError(
            f"The night {later} went on where this one ended, and now it would end at another case. So its "
            "report stays. To see it with today's model, reference and settings, start a run by hand."
        )


def _alike(ends: Sequence[OpenEnd], others: Sequence[OpenEnd]) -> bool:
    """Another model may place the seam a little apart, between the same two cases."""

    def seam(end: OpenEnd) -> tuple[object, ...]:
        return end.videos[0].sha256, end.station, end.cases_named

    return set(map(seam, ends)) == set(map(seam, others))
