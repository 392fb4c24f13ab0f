"""A job's own process: `python -m stepmine.serve.jobs KIND PROJECT`."""

import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import cast

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.publishing.failures import failure_words
from stepmine.serve.jobs.state import JobFiles, Kind, Status
from stepmine.serve.work import work_of
from stepmine_eventlog.errors import StepmineError

_MOST_WARNINGS = 20
_NICENESS = 10
"""The player must stay smooth while a model trains."""


class _Warnings(logging.Handler):
    """Keeps the first warnings for the page, such as that a damaged video was left out."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.kept: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith("stepmine") and len(self.kept) < _MOST_WARNINGS:
            self.kept.append(record.getMessage())


def _stop_when_asked(files: JobFiles) -> None:
    while not files.stop.exists():
        time.sleep(0.3)
    os.kill(os.getpid(), signal.SIGINT)


def main(kind: Kind, project: Deployment, with_newest_model: bool, about: str | None) -> None:
    files = JobFiles(work_of(project))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a server in the background ignores it
    warnings = _Warnings()
    logging.basicConfig(format="%(message)s", handlers=[logging.StreamHandler(), warnings])
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with files.lock:
        files.tell(Status(kind=kind, state="running"))
        print(flush=True)  # the server waits for this line, and reads no other
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        try:
            threading.Thread(target=_stop_when_asked, args=[files], daemon=True).start()
            from stepmine.serve.jobs import tasks

            tasks.run(kind, project, with_newest_model, about)
            files.tell(Status(kind=kind, state="done", warnings=warnings.kept))
        except Exception as error:
            files.tell(
                Status(kind=kind, state="failed", message=failure_words(error), warnings=warnings.kept)
            )
            if not isinstance(error, StepmineError | OSError):
                raise
        except KeyboardInterrupt:
            files.tell(Status(kind=kind, state="stopped"))


if __name__ == "__main__":
    main(
        cast(Kind, sys.argv[1]),
        Deployment.open(Path(sys.argv[2])),
        "--newest-model" in sys.argv[3:],
        dict(option.partition("=")[::2] for option in sys.argv[3:]).get("--about"),
    )
