"""The tasks from the recognised batches to the published report. Each calls stages of `stepmine check`."""

import logging
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.checking.results import Gathered
from stepmine.nightly.planning.open_cases import refuse_broken_seams
from stepmine.nightly.publishing.publish import remove_what_is_stale, upload_report
from stepmine.nightly.records import Task, VideoStatuses
from stepmine.nightly.running.joining import handed_on, join
from stepmine.nightly.running.workspace import workspace
from stepmine.nightly.store import Night
from stepmine.nightly.succession import refuse_if_succeeded
from stepmine.recordings.run import EVENTS
from stepmine.storage.retention import CLIPS
from stepmine_eventlog.errors import InputError

log = logging.getLogger(__name__)


def gather(night: Night) -> None:
    """Join the batches, list the videos without a result as `unchecked`, and validate the log."""
    night.gathered_videos.delete()
    with TemporaryDirectory(prefix="stepmine-") as folder:
        statuses = join(night, Path(folder))
        with workspace(night, statuses) as here:
            shutil.move(Path(folder, "run"), here.run)
            here.run_stage("validate")
            if night.plan.settings.check.split:
                statuses = statuses.model_copy(update={"open_ends": Gathered.load(here.out).open_ends})
            (night / statuses.run).upload(here.run)
            (night / statuses.check).upload(here.out)
    statuses.write(night.gathered_videos)
    log.info("The log is valid. %d of %d videos have a result.", len(statuses.judged), len(night.plan.videos))


def _run_stages(stages: Sequence[str], night: Night) -> None:
    """Run stages that need the validated log alone."""
    with workspace(night, _gathered(night)) as here:
        (night / here.statuses.check).download(here.out)
        for stage in stages:
            here.run_stage(stage)
        (night / here.statuses.check).upload(here.out)


def publish(night: Night) -> None:
    """Judge the cases, write the report and publish it."""
    statuses = _gathered(night)
    if night.plan.scheduled:
        refuse_if_succeeded(night)
    if twice := handed_on(night).keys() & statuses.judged.keys():
        raise InputError(
            f"A later night has taken up {min(twice)} meanwhile. Run this night again from its start."
        )
    refuse_broken_seams(night, statuses)
    with workspace(night, statuses) as here:
        here.fetch()
        # The report uses a clip that it finds, and so keeps it where the video is gone.
        (night.report / CLIPS).download(here.out / CLIPS)
        here.run_stage("judge")
        here.run_stage("report")
        shutil.copyfile(here.run / EVENTS, here.out / EVENTS)
        upload_report(here, "run")
        remove_what_is_stale(here)


TASKS: dict[Task, Callable[[Night], None]] = {
    "gather": gather,
    "noise": partial(_run_stages, ["noise"]),
    "compare": partial(_run_stages, ["discover", "compare"]),
    "publish": publish,
}
"""What each task does for one station."""


def _gathered(night: Night) -> VideoStatuses:
    if (gathered := VideoStatuses.read(night.gathered_videos)) is None:
        raise InputError(f"Night {night.name} has no validated log. Run `stepmine night gather` first.")
    return gathered
