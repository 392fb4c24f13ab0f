"""Which videos a night has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stepmine.nightly.planning.batching import make_batches
from stepmine.nightly.planning.cameras import Cameras
from stepmine.nightly.planning.ledger import Ledger
from stepmine.nightly.planning.open_cases import carried_videos, open_ends_for
from stepmine.nightly.records import Plan, Upload
from stepmine.nightly.store import Night
from stepmine.recordings.open_end import OpenEnd
from stepmine.recordings.videos import name_videos
from stepmine.settings import Settings


@dataclass(frozen=True)
class Choice:
    batches: list[list[Upload]]
    unreadable: list[str] = field(default_factory=list)
    """What the night lists as `unchecked` without looking at it."""
    gone: frozenset[str] = frozenset()
    """The names of videos that it has judged, and that are no longer there."""


@dataclass(frozen=True)
class Chooser:
    """The ledger has observed the cameras."""

    night: Night
    cameras: Cameras
    ledger: Ledger
    settings: Settings

    @property
    def unreadable(self) -> dict[str, str]:
        return self.cameras.unreadable | self.ledger.unreadable

    @property
    def resumed(self) -> dict[str, list[OpenEnd]]:
        return open_ends_for(self.night, self.ledger, self.settings.camera)

    def scheduled(self) -> Choice:
        """Every video that is due, entered in the ledger."""
        due = self._due()
        for video in due:
            self.ledger.take(video, self.night.name)
        self.ledger.take_open_ends(self.night.name, str(self.cameras.place))
        carried = self._carried()
        named = with_case_ids(due, beside=carried)
        new = [video for video in named if len(self.ledger.nights(video)) == 1]
        again = [video for video in named if len(self.ledger.nights(video)) > 1]
        listed = self.ledger.first_to_list(list(self.unreadable), self.night.name)
        return Choice(
            self._with(make_batches(new, again, self.settings.airflow.max_batches), carried), listed
        )

    def by_hand(self, videos: Sequence[Upload] | None) -> Choice:
        """These videos, or else those of the latest night that had any and those that wait for the next."""
        if videos is None:
            nights = {video.name: self.ledger.nights(video) for video in self.cameras.videos}
            latest, due = max((max(ns) for ns in nights.values() if ns), default=None), set(self._due())
            videos = [
                v for v in self.cameras.videos if latest in nights[v.name] or not nights[v.name] or v in due
            ]
        return Choice(make_batches(with_case_ids(videos), [], self.settings.airflow.max_batches))

    def again(self, plan: Plan) -> Choice:
        """The same videos, where they lie now. One without a verdict makes way for its file's new content."""
        night, statuses = self.night.name, self.night.statuses()
        present = {video.address: video for video in self.cameras.videos}
        by_name = {video.name: video for video in self.cameras.videos}
        if plan.scheduled:
            self._claim_again(plan)
        held = self.ledger.held_by(night) if plan.scheduled else {}
        # A recorder's file has its camera and its clock time by its address.
        follows_moves = not plan.settings.check.split
        free = (
            {v for v in self._due() if not self.ledger.nights(v)} if plan.scheduled else set(present.values())
        )
        gone = set()

        def refreshed(video: Upload) -> Upload:
            now, same = present.get(video.address), by_name[held[video.name]] if video.name in held else None
            if same and (follows_moves or same == now):
                return same.model_copy(update={"name": video.name, "case_id": video.case_id})
            if now and now.stamp == video.stamp:
                return video
            if statuses and statuses.gave_verdict(video.name):
                gone.add(video.name)
            elif (
                now
                and now in free
                and not video.carried_from
                and not (plan.scheduled and self.ledger.has_let_go(video, night))
            ):
                # Under a new name, so that what was published of the earlier content is not taken for it.
                name = f"{now.name} ({now.size} bytes at {now.modified_s})"
                if plan.scheduled:
                    free.remove(now)
                    self.ledger.take(now, night, name)
                return now.model_copy(update={"name": name, "case_id": video.case_id})
            return video

        batches = [[refreshed(video) for video in batch if not video.carried_from] for batch in plan.batches]
        carried = [refreshed(video) for video in self._carried()]
        places = tuple(f"{name}/" for name in plan.unreadable)
        readable = [v for v in self._due() if f"{v.name}/".startswith(places) and not self.ledger.nights(v)]
        for video in readable:
            self.ledger.take(video, night)
        added = with_case_ids(readable, beside=[video for batch in (*batches, carried) for video in batch])
        batches = self._with(batches, added + carried)
        return Choice(batches, [name for name in plan.unreadable if name in self.unreadable], frozenset(gone))

    def _claim_again(self, plan: Plan) -> None:
        """A rebuilt ledger knows only what was published. The night takes the rest, unless another has."""
        free = {(v.address, v.stamp): v for v in self._due() if not self.ledger.nights(v)}
        for video in plan.new_videos:
            if self.ledger.has_let_go(video, self.night.name) and (
                same := free.get((video.address, video.stamp))
            ):
                self.ledger.take(same, self.night.name, video.name)
        self.ledger.keep_open_ends(self.night.name, plan.resumed)

    def _carried(self) -> list[Upload]:
        return carried_videos(self.night, self.resumed, self.ledger, self.cameras)

    def _with(self, batches: list[list[Upload]], videos: list[Upload]) -> list[list[Upload]]:
        """The batches with these videos, in one more if there is room."""
        batches = [batch for batch in (*batches, videos) if batch]
        if videos and len(batches) > self.settings.airflow.max_batches:
            return [*batches[:-2], batches[-2] + videos]
        return batches

    def _due(self) -> list[Upload]:
        return [v for v in self.cameras.videos if self.ledger.is_due(v, self.settings.airflow.take_up_nights)]


def with_case_ids(videos: Sequence[Upload], beside: Sequence[Upload] = ()) -> list[Upload]:
    """Each video under a case name that none of the others has."""
    cases = {video.address: video.name for video in name_videos(v.address for v in (*beside, *videos))}
    unfit = {video.case_id for video in beside} | cases.keys()  # a folder would go by its whole address
    return [
        video.model_copy(update={"case_id": video.name if (case := cases[video.address]) in unfit else case})
        for video in videos
    ]
