"""Keeps decoding in a process of its own, so that a hang or a crash costs one video."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from stepmine_ml.engines.interface import Arrays
from stepmine_ml.preprocessing.frame_analysis import DecodingJob
from stepmine_ml.preprocessing.prepared import VideoFacts
from stepmine_ml.video.container import VideoError

HANG_S = 60.0
"""How long a decoder may take over 15 samples."""
_BYTES_PER_S = 10_000_000
"""Before the first sample it reads the whole file, at least this fast."""
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**26),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
"""Without the last two, glibc hands each picture's memory back to the system, and asks for it again."""


class DecoderDiedError(Exception):
    """The process was killed, crashed in a library's native code, or hung. The video may be sound."""


class DecoderBugError(Exception):
    """The process met an error in stepmine or its installation."""

    def __init__(self, summary: str, traceback: str) -> None:
        super().__init__(summary, traceback)
        self.summary, self.traceback = summary, traceback


class Decoder:
    """A decoding process, started on first use and again after a failure. One thread uses it at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def read(
        self, job: DecodingJob, on_end: Callable[[tuple[VideoFacts, ...]], object]
    ) -> Iterator[list[Arrays]]:
        """Chunk by chunk, each view's arrays. `on_end` is given what is known only after the last."""
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", "stepmine_ml.preprocessing.decoder_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        if self._stopped:
            process.kill()
        assert process.stdin is not None
        message = None
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            message = _receive(process, HANG_S + _size(job.path) / _BYTES_PER_S)
            while not isinstance(message, tuple | VideoError):
                if isinstance(message, DecoderBugError):
                    raise message
                if message is not None:
                    yield message
                message = _receive(process, HANG_S)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
            raise DecoderDiedError from error
        finally:
            if not isinstance(message, tuple | VideoError):
                self.close()
        if isinstance(message, VideoError):
            raise message
        on_end(message)

    def stop(self) -> None:
        """End the work at hand, and any that is given later. Any thread may call this."""
        self._stopped = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError), self._process as process:
                process.kill()
            self._process = None


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _receive(
    process: subprocess.Popen[bytes], patience_s: float
) -> list[Arrays] | tuple[VideoFacts, ...] | VideoError | DecoderBugError | None:
    assert process.stdout is not None
    watchdog = threading.Timer(patience_s, process.kill)
    watchdog.start()
    try:
        return pickle.load(process.stdout)
    finally:
        watchdog.cancel()
