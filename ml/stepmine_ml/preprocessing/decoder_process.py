"""The decoding process, which a `Decoder` starts as a module and hands its jobs."""

import os
import pickle
import queue
import signal
import threading
import traceback

import cv2

from stepmine_ml.preprocessing.decoder import DecoderBugError
from stepmine_ml.video.container import VideoError

_AHEAD = 100
"""Messages that may wait, one in ten of them a chunk. Decoding goes on while the reader loads its model."""


def serve() -> None:
    """Answer the jobs on standard input until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    jobs, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the answers

    outbox: queue.Queue[bytes] = queue.Queue(_AHEAD)

    def answer() -> None:
        try:
            while True:
                answers.write(outbox.get())
                answers.flush()
        finally:
            os._exit(1)

    def send(message: object) -> None:
        outbox.put(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    threading.Thread(target=answer, daemon=True).start()
    while jobs.peek():
        try:
            job = pickle.load(jobs)
            # Imported here, so that a library that fails to import is reported like any other error.
            from stepmine_ml.preprocessing.decoding import decode

            for message in decode(job):
                send(message)
        except VideoError as error:
            send(error)
        except MemoryError:
            raise
        except Exception as error:
            summary = f"{type(error).__name__}: {error}".splitlines()[0]
            send(DecoderBugError(summary, traceback.format_exc()))


if __name__ == "__main__":
    serve()
