"""Keeps the cause of a night that published nothing, for the Nights page and the notification."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from stepmine.nightly.records import Failure, Start, Task
from stepmine.nightly.store import Night
from stepmine_eventlog.errors import InputError, StepmineError

log = logging.getLogger(__name__)


@contextmanager
def noting_failure(night: Night, start: Start, task: Task) -> Iterator[None]:
    """Record an error that ends a task. After the failure of an earlier task, its cause stands."""
    before = Failure.read_if_sound(night.failure_file)
    if before and get_args(Task).index(before.task) < get_args(Task).index(task):
        raise InputError(f"`stepmine night {before.task}` has failed for this night: {before.cause}")
    try:
        night.failure_file.delete()
        yield
    except Exception as error:
        note_failure(night, start, task, failure_words(error))
        raise


def failure_words(error: Exception) -> str:
    return (
        str(error) if isinstance(error, StepmineError | OSError) else f"An error within stepmine: {error!r}."
    )


def note_failure(night: Night, start: Start, task: Task, cause: str) -> None:
    failure = Failure(at=start.at, scheduled=start.scheduled, run_id=start.run_id, task=task, cause=cause)
    try:
        failure.write(night.failure_file)
    except (StepmineError, OSError) as error:
        log.warning("The failure could not be recorded. %s", error)
