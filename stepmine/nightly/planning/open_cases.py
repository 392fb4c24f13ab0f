"""A case that is still open at a night's end is judged by the next night, and by no other."""

from collections.abc import Mapping, Sequence

from stepmine.nightly.planning.ledger import Ledger
from stepmine.nightly.records import Upload, VideoStatuses
from stepmine.nightly.store import Night
from stepmine.recordings.timelines import OpenEnd
from stepmine_eventlog.errors import InputError


def carried_videos(night: Night, resumed: Mapping[str, Sequence[OpenEnd]]) -> list[Upload]:
    """The videos of earlier nights in which those cases began, as those nights knew them."""
    videos = []
    for earlier, ends in resumed.items():
        cases = {video.name for end in ends for video in end.videos}
        videos += [
            video.model_copy(update={"name": f"{video.case_id} of {earlier}", "carried_from": earlier})
            for video in night.store.night(earlier).plan.videos
            if video.case_id in cases
        ]
    return videos


def refuse_broken_seams(night: Night, statuses: VideoStatuses) -> None:
    """A night must begin where the one before it ended, and end where the one after it began."""
    if not night.plan.scheduled:
        return
    ledger = Ledger(night.store)
    still = ledger.open_ends_for(night.name)
    if any(not _alike(ends, still.get(earlier, ())) for earlier, ends in statuses.resumed.items()):
        raise InputError(
            "The cases that were open at this night's start have changed, or a later night has taken them "
            "up. Run this night again from its start."
        )
    later = ledger.resumed_by(night.name)
    theirs = night.store.night(later).statuses() if later else None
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
