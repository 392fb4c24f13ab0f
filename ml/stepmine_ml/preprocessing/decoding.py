"""Reads one video through an engine's CPU half."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from stepmine_ml.camera.freeze_detection import Unseen
from stepmine_ml.camera.picture import Shrinker
from stepmine_ml.engines.interface import Arrays
from stepmine_ml.preprocessing.frame_analysis import DecodingJob, FrameAnalyser, ShiftDetector
from stepmine_ml.preprocessing.prepared import CHUNK_FRAMES, VideoFacts
from stepmine_ml.video.container import VideoError
from stepmine_ml.video.display import display_of
from stepmine_ml.video.idle_skip import Rest
from stepmine_ml.video.reader import Sampler

_SAMPLES_PER_SIGN = 15


def decode(job: DecodingJob) -> Iterator[list[Arrays] | tuple[VideoFacts, ...] | None]:
    """Chunk by chunk, a list of the views' arrays; then a tuple of their facts. None is a sign of life."""
    shrinker, fps = Shrinker(), job.preparation.fps
    watchers = [FrameAnalyser(job, view, shrinker) for view in job.views]
    shift_detector = ShiftDetector(job, shrinker)
    rest = Rest(
        lambda frame, time_s: all(watcher.shows_still_picture(frame, time_s) for watcher in watchers),
        job.scene.briefest_work_s if job.scene else 0.0,
    )
    sampler = Sampler(job.path, fps, threads=job.threads, rest=rest)
    pending: list[list[Future[Arrays]]] = []
    count = 0
    with ThreadPoolExecutor(1) as beside:
        for count, frame in enumerate(sampler, 1):
            time_s = (count - 1) / fps
            for watcher in watchers:
                watcher.see(count - 1, frame, rest.was_decoded(time_s))
            rest.see(time_s, max(watcher.changes.still_since_s for watcher in watchers), display_of(frame))
            shift_detector.see(time_s, frame)
            if count % _SAMPLES_PER_SIGN == 1:
                yield None
            if count % CHUNK_FRAMES == 0:
                pending.append([watcher.chunk(beside) for watcher in watchers])
                if len(pending) > 1:
                    yield [chunk.result() for chunk in pending.pop(0)]
        if count % CHUNK_FRAMES:
            pending.append([watcher.chunk(beside) for watcher in watchers])
        for chunks in pending:
            yield [chunk.result() for chunk in chunks]
    if not count:
        raise VideoError("The video is too short to show anything. Copy the recording from the camera again.")
    shift_detector.see(sampler.duration_s, frame, is_last=True)
    shift_detector.refuse_bumped(watchers)
    facts = []
    for view, watcher in zip(job.views, watchers, strict=True):
        unseen: list[Unseen] = []
        for stretch in watcher.unseen():
            unseen += [stretch] if stretch else []
            yield None
        thumbnails = np.stack(watcher.thumbnails)
        facts.append(
            VideoFacts(
                sampler.duration_s,
                sampler.started_at,
                sampler.lost,
                thumbnails,
                tuple(unseen),
                view.bumps,
                job.scene.id if job.scene else None,
                round(float(np.median(watcher.grey_levels)) / 255, 4),
            )
        )
    yield tuple(facts)
