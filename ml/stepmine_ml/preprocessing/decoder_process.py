"""The decoding process, which a `Decoder` starts as a module and hands its jobs."""

import os
import pickle
import queue
import signal
import threading

import cv2

from stepmine_ml.preprocessing.decoding import decode
from stepmine_ml.video.container import VideoError

_AHEAD = 100
"""Messages that may wait, one in ten of them a chunk. Decoding goes on while the reader loads its model."""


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
