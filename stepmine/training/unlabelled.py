"""Chooses a bounded, varied sample from any number of unlabelled videos, and prepares it."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.training.examples import prepared_videos
from stepmine_ml.card import TrainingVideo
from stepmine_ml.engines.interface import Preparation
from stepmine_ml.preprocessing.prepared import Prepared
from stepmine_ml.training.train import UnlabelledVideo

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_VIDEOS, MOST_S = 240, 4 * 3600.0
"""No further unlabelled video is decoded once there are so many, or they last so long."""


def spread(items: Sequence[T]) -> list[T]:
    """The items in an order of which any start covers them all evenly.

    >>> spread(range(8))
    [0, 4, 2, 6, 1, 5, 3, 7]
    """
    bits = (len(items) - 1).bit_length()
    return [items[n] for n in sorted(range(len(items)), key=lambda n: f"{n:0{bits}b}"[::-1])]


@contextmanager
def sampled_videos(
    reviewed: Sequence[Video],
    others: Sequence[Video],
    preparation: Preparation,
    settings: Settings,
    work: Location,
) -> Iterator[list[UnlabelledVideo]]:
    """Some sound recordings with their frames, in the order of their addresses.

    Every second video that is taken is a `reviewed` one, while there are any. The `others` are taken evenly
    from their first to their last, so that the sample has every shift and worker.
    """
    ranked = [*enumerate(reviewed), *enumerate(spread(sorted(others, key=lambda video: video.address)))]
    waiting = [video for _, video in sorted(ranked, key=lambda pair: pair[0])]
    sample: list[tuple[Recording, Prepared]] = []
    taken, seconds = 0, 0.0
    with ExitStack() as stack:
        while taken < min(len(waiting), MOST_VIDEOS) and seconds < MOST_S:
            # The lengths are known only once the videos are read, so each round is sized by those before it.
            count = min(math.ceil((MOST_S - seconds) * taken / seconds), 8 * taken) if seconds else taken + 1
            videos = waiting[taken : min(taken + count, MOST_VIDEOS)]
            recordings = recordings_of(videos, settings.camera)
            sample += stack.enter_context(prepared_videos(recordings, preparation, settings, work))
            lengths_s = {recording.video.address: file.facts.duration_s for recording, file in sample}
            taken, seconds = taken + len(videos), sum(lengths_s.values())
        if taken < len(waiting):
            log.info("Learning from %d of the %d unlabelled videos.", taken, len(waiting))
        yield [
            UnlabelledVideo(
                TrainingVideo(name=r.name, sha256=r.video.sha256 or "", person=""), file, r.station or ""
            )
            for r, file in sorted(sample, key=lambda pair: (pair[0].video.address, pair[0].name))
        ]
