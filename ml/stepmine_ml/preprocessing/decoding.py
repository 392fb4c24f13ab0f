"""Reads one video through an engine's CPU half. Run as a module, this is a decoding process."""

import os
import pickle
import queue
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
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
_AHEAD = 100
"""Messages that may wait, one in ten of them a chunk. Decoding goes on while the reader loads its model."""


def decode(job: DecodingJob) -> Iterator[list[Arrays] | tuple[VideoFacts, ...] | None]:
    """Chunk by chunk, a list of the views' arrays; then a tuple of their facts. None is a sign of life."""
    shrinker, fps = Shrinker(), job.preparation.fps
    watchers = [FrameAnalyser(job, view, shrinker) for view in job.views]
    shift_detector = ShiftDetector(job, shrinker)
    rest = Rest(
        lambda frame, time_s: np.stack([watcher.cells(frame, time_s) for watcher in watchers]),
        job.scene.briefest_work_s if job.scene else 0.0,
    )
    sampler = Sampler(job.path, fps, threads=job.threads, rest=rest)
    pending: list[list[Future[Arrays]]] = []
    count = 0
    with ThreadPoolExecutor(1) as beside:
        for count, frame in enumerate(sampler, 1):
            time_s = (count - 1) / fps
            seen = [watcher.see(count - 1, frame, rest.was_decoded(time_s)) for watcher in watchers]
            rest.see(time_s, np.stack(seen), display_of(frame))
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
        for stretch in watcher.changes.unseen(watcher.look):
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
            )
        )
    yield tuple(facts)


def serve() -> None:
    """Answer the jobs on standard input until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    jobs, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the answers

    outbox: queue.Queue[object] = queue.Queue(_AHEAD)

    def answer() -> None:
        try:
            while True:
                pickle.dump(outbox.get(), answers, pickle.HIGHEST_PROTOCOL)
                answers.flush()
        finally:
            os._exit(1)

    threading.Thread(target=answer, daemon=True).start()
    while jobs.peek():
        try:
            for message in decode(pickle.load(jobs)):
                outbox.put(message)
        except VideoError as error:
            outbox.put(error)


if __name__ == "__main__":
    serve()
