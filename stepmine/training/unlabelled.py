"""Chooses a bounded, varied sample from any number of unlabelled videos, and prepares it."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest
from typing import TypeVar

from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.timelines import place
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.training.examples import prepared_videos
from stepmine_eventlog.settings import ReadSettings
from stepmine_ml.card import TrainingVideo
from stepmine_ml.engines.interface import Preparation
from stepmine_ml.preprocessing.prepared import Prepared
from stepmine_ml.training.unlabelled import UnlabelledRecording, UnlabelledVideo

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_S = 4 * 3600.0
_CYCLES_IN_A_ROW, _MOST_IN_A_ROW_S = 5, 600.0


def spread(items: Sequence[T]) -> list[T]:
    """The items in an order of which any start covers them all evenly.

    >>> spread(range(8))
    [0, 4, 2, 6, 1, 5, 3, 7]
    """
    bits = (len(items) - 1).bit_length()
    return [items[n] for n in sorted(range(len(items)), key=lambda n: f"{n:0{bits}b}"[::-1])]


@dataclass(frozen=True)
class Sample:
    """Which videos to choose from, and how much of them is wanted."""

    videos: Sequence[Video]
    cycle_s: float
    cycles: int
    reviewed: Sequence[Video] = ()
    """Further videos, which are preferred in this order."""
    without: Collection[str] = ()
    """The hashes of videos to leave out."""

    def ranked(self, video_s: float) -> list[Video]:
        """The videos in the order in which to take them, if each lasts about `video_s`.

        A cycle may cross from one file to the next, so neighbours are taken together. Those around a reviewed
        video take turns with others, which are spread evenly so that the sample has every shift and worker.
        """
        every = sorted((*self.reviewed, *self.videos), key=lambda video: video.address)
        numbers = {video.address: number for number, video in enumerate(every)}
        reach = round(self.cycle_s / video_s)
        middles = (numbers[video.address] for video in self.reviewed)
        reviewed = [every[max(0, middle - reach) : middle + reach + 1] for middle in middles]
        in_a_row = math.ceil(min(_CYCLES_IN_A_ROW * self.cycle_s, _MOST_IN_A_ROW_S) / video_s)
        others = spread([every[first : first + in_a_row] for first in range(0, len(every), in_a_row)])
        turns = chain.from_iterable(zip_longest(reviewed, others, fillvalue=[]))
        return list({video.address: video for turn in turns for video in turn}.values())


@contextmanager
def sampled_recordings(
    sample: Sample, preparation: Preparation, settings: Settings, work: Location
) -> Iterator[list[UnlabelledRecording]]:
    """Some sound recordings with their frames, in the order of their addresses."""
    waiting, most_s = [*sample.reviewed, *spread(sample.videos)], min(MOST_S, sample.cycles * sample.cycle_s)
    found: list[tuple[Recording, Prepared]] = []
    taken: set[str] = set()
    seconds = 0.0
    with ExitStack() as stack:
        while waiting and seconds < most_s:
            # The lengths are known only once the videos are read, so each round is sized by those before it.
            count = math.ceil((most_s - seconds) * len(taken) / seconds) if seconds else 1
            videos = waiting[: min(count, 8 * len(taken) + 1)]
            recordings = recordings_of(videos, settings.camera)
            found += stack.enter_context(prepared_videos(recordings, preparation, settings, work))
            taken |= {video.address for video in videos}
            lengths_s = {recording.video.address: file.facts.duration_s for recording, file in found}
            if not seconds and (first_s := sum(lengths_s.values())):
                waiting = sample.ranked(first_s)
            waiting, seconds = [v for v in waiting if v.address not in taken], sum(lengths_s.values())
        if waiting:
            log.info("Reading %d of the %d unlabelled videos.", len(taken), len(taken) + len(waiting))
        found = [pair for pair in found if pair[0].video.sha256 not in sample.without]
        found.sort(key=lambda pair: (pair[0].video.address, pair[0].name))
        yield list(_joined(found, preparation.fps, settings.read))


def _joined(
    found: Sequence[tuple[Recording, Prepared]], fps: float, read: ReadSettings
) -> Iterator[UnlabelledRecording]:
    files = {recording.name: file for recording, file in found}
    timed = [r.with_times(file.facts.duration_s, file.facts.started_at) for r, file in found]
    for timeline in place(timed, read).timelines:
        breaks = [number for number, seam in enumerate(timeline.seams, 1) if seam.kind != "sound"]
        for start, end in pairwise([0, *breaks, len(timeline.files)]):
            own, offsets_s = timeline.files[start:end], timeline.offsets_s[start:end]
            edges = [round((offset_s - offsets_s[0]) * fps) for offset_s in offsets_s]
            edges.append(edges[-1] + len(files[own[-1].name]))
            parts = (
                UnlabelledVideo(
                    TrainingVideo(name=r.name, sha256=r.video.sha256 or "", person=""), files[r.name], *frames
                )
                for r, frames in zip(own, pairwise(edges), strict=True)
            )
            yield UnlabelledRecording(tuple(parts), own[0].station or "")
