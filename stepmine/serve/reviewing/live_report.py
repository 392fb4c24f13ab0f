"""Keeps a report's verdicts, tables and page in step with its reviews.

The entries are the only record. All here is worked out from them, so a server that dies loses nothing.
"""

import logging
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from stepmine.api.stages import Chain
from stepmine.findings.cases import Findings
from stepmine.nightly.deployment import Deployment
from stepmine.queue.cases import QueueCases
from stepmine.report.write import page_data
from stepmine.serve.reports import Served
from stepmine.serve.reviewing.inputs import ReportInputs, opened, reviews_of
from stepmine_eventlog.errors import InputError, StepmineError

logger = logging.getLogger(__name__)

_QUIET_S = 1.0
"""The files are rewritten once decisions have paused so long, so that drawing delays no verdict."""
_RETRY_S = 15.0
drawing = threading.Lock()
"""Charts are drawn with settings that all threads share."""


@dataclass(frozen=True)
class Verdicts:
    """A report's findings at one moment."""

    tag: str
    chain: Chain
    findings: Findings
    data: dict[str, Any]
    """The page's cases."""
    offered: QueueCases


class Follower:
    """Follows one report. Any thread may call it."""

    def __init__(self, served: Served) -> None:
        self._served, self._lock, self._files = served, threading.RLock(), threading.Lock()
        self._open, self._unfinished = ExitStack(), served.folder / ".rewriting"
        self._inputs: ReportInputs | None = None
        self._project: Deployment | None = None
        self._chain: Chain
        self._listed: object = None
        self._timer: threading.Timer | None = None
        self._refusal: tuple[float, str] | None = None
        self.used_s = time.monotonic()
        self.trouble = ""
        """Why the files could not be rewritten."""

    def verdicts(self, project: Deployment) -> Verdicts:
        """With every entry that is saved by now."""
        with self._lock:
            self.used_s = time.monotonic()
            # While the files are being rewritten, they differ for that reason.
            if self._inputs and self._files.acquire(blocking=False):
                try:
                    if project != self._project or not self._inputs.is_current():
                        self._close()
                finally:
                    self._files.release()
            inputs = self._inputs or self._reopen(project)
            listed = reviews_of(self._served).files()
            if listed != self._listed:
                self._chain = self._chain.with_reviews()
                findings = self._chain.findings(inputs.destination.night)
                offered = self._chain.queue_cases(findings, inputs.destination)
                data = page_data(findings, inputs.job.settings, inputs.clips, offered)
                self._verdicts = Verdicts(uuid4().hex, self._chain, findings, data, offered)
                self._listed = listed
            return self._verdicts

    def publish_soon(self, project: Deployment) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(_QUIET_S, self._publish, [project])
        self._timer.daemon = True
        self._timer.start()

    @property
    def is_publishing(self) -> bool:
        return self._files.locked() or bool(self._timer and self._timer.is_alive())

    @property
    def was_interrupted(self) -> bool:
        """Whether a rewrite began and never ended, so that the files may disagree."""
        return self._unfinished.exists()

    def close(self) -> None:
        with self._lock, self._files:
            self._close()

    def _close(self) -> None:
        self._inputs = self._listed = None
        self._open.close()

    def _reopen(self, project: Deployment) -> ReportInputs:
        """A report that cannot be followed is not fetched anew each time that its page asks."""
        if self._refusal and time.monotonic() < self._refusal[0]:
            raise InputError(self._refusal[1])
        try:
            return self._opened(project)
        except InputError as error:
            self._close()
            self._refusal = time.monotonic() + _RETRY_S, str(error)
            raise

    def _opened(self, project: Deployment) -> ReportInputs:
        self._close()
        inputs = self._open.enter_context(opened(replace(self._served, project=project)))
        self._chain = Chain(inputs.job, earlier=inputs.destination.out).with_reviews()
        self._project, self._inputs = project, inputs
        return inputs

    def _publish(self, project: Deployment) -> None:
        try:
            with drawing:
                with self._lock:
                    now, inputs = self.verdicts(project), self._inputs
                    self._files.acquire()
                try:
                    assert inputs
                    self._unfinished.write_bytes(b"")
                    now.chain.write(inputs.destination, inputs.clips)
                    inputs.publish()
                    self._unfinished.delete()
                finally:
                    self._files.release()
            self.trouble = ""
        except (StepmineError, OSError) as error:
            logger.error("The report %s could not be rewritten. %s", self._served.name, error)
            self.trouble = f"The report's files could not be rewritten. {error}"
