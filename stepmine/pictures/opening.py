"""Opens a video at any time without reading through it first, which takes a while for hours of it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from stepmine.storage.places import Local, Location, StoredFile
from stepmine_ml.video.container import VideoError
from stepmine_ml.video.packet_index import PacketIndex, stated_timeline, timeline_of
from stepmine_ml.video.reader import Sampler
from stepmine_ml.video.timestamps import SLACK_S

_QUICK_TO_READ = 16 << 20
_one_at_a_time = threading.Lock()


@contextmanager
def sampled(video: Location, fps: float, start_s: float) -> Iterator[Sampler]:
    timeline = _timeline(video)
    with video.opened() as source:
        yield Sampler(source, fps, start_s, timeline=timeline)


def length_of(video: Location) -> tuple[float, float]:
    """How long a video lasts, and the usual time between its frames."""
    timeline = _timeline(video)
    return timeline.promised_s + timeline.period_s * bool(len(timeline.stamps_s)), timeline.period_s


def _timeline(video: Location) -> PacketIndex:
    if (file := video.stat()) is None:
        raise VideoError("The file is gone. Put it back to play it.")
    return _clock_of(file).timeline


class _Clock:
    """A large file is taken at its word until it has been read through, as recognition reads it."""

    def __init__(self, file: StoredFile) -> None:
        with file.location.opened() as source:
            stated = stated_timeline(source) if file.size > _QUICK_TO_READ else None
            self.timeline = stated or timeline_of(source)
        if stated and isinstance(file.location, Local):
            threading.Thread(target=self._verify, args=[file.location], name="timeline", daemon=True).start()

    def _verify(self, video: Location) -> None:
        with _one_at_a_time, suppress(VideoError, OSError), video.opened() as source:
            read = timeline_of(source)
            if abs(read.promised_s - self.timeline.promised_s) > SLACK_S:  # the recorder's clock jumps
                self.timeline = read


_clock_of = lru_cache(32)(_Clock)
