"""The tasks from the recognised batches to the published report. Each calls stages of `stepmine check`."""

import logging
import shutil
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from stepmine.api.stages import SUMMARY
from stepmine.checking.results import Gathered
from stepmine.history.lessons import recorded_basis
from stepmine.nightly.planning.open_cases import refuse_broken_seams
from stepmine.nightly.planning.units import save_units
from stepmine.nightly.publishing.publish import remove_what_is_stale, upload_report
from stepmine.nightly.publishing.whole_night import follow_stations
from stepmine.nightly.records import Period, Task, VideoStatuses
from stepmine.nightly.running.joining import handed_on, join
from stepmine.nightly.running.workspace import Workspace, workspace
from stepmine.nightly.store import Night
from stepmine.nightly.succession import refuse_if_succeeded
from stepmine.privacy.erasure import Erasure, case_times
from stepmine.recordings.run import EVENTS
from stepmine.storage.retention import CLIPS
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.units.matching import SLACK_S

log = logging.getLogger(__name__)


def gather(night: Night) -> None:
    """Join the batches, list the videos without a result as `unchecked`, and validate the log."""
    night.gathered_videos.delete()
    with TemporaryDirectory(prefix="stepmine-") as folder:
        statuses = join(night, Path(folder))
        with workspace(night, statuses) as here:
            shutil.move(Path(folder, "run"), here.run)
            here.with_units().run_stage("validate")
            gathered = Gathered.load(here.out)
            periods = night.plan.periods + _periods(gathered)
            statuses = statuses.model_copy(update={"open_ends": gathered.open_ends, "periods": periods})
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
        _judge_and_report(here)
        shutil.copyfile(here.run / EVENTS, here.out / EVENTS)
        upload_report(here, "run")
        remove_what_is_stale(here)


def publish_again(here: Workspace, late_units: pd.DataFrame | None = None) -> None:
    """Judge a published night's cases with today's reviews, and with these units in place of its own."""
    night, settings, before = here.night, here.job.settings, Gathered.load(here.out)
    read = night.plan_file.stat()
    is_old = (
        read
        and settings.report.keep_days
        and time.time() - read.modified_s > settings.report.keep_days * 86400
    )
    if is_old or before.names_expired:  # neither its clips nor its names may come back
        here = here.with_job(settings=settings.changed("report", clips=False))
        late_units = None if late_units is None else Erasure(settings, all_names=True).of_units(late_units)
    here.with_units(late_units).run_stage("validate")
    _judge_and_report(here)
    upload_report(here, "review" if late_units is None else "units")
    # Last, so that the next night tries again if this one is killed before.
    if late_units is not None:
        save_units(night, late_units, settings)
    follow_stations(night.whole)
    log.info("Night %s is published again, with the units and reviews that came since.", night.name)


def _judge_and_report(here: Workspace) -> None:
    # The report uses a clip that it finds, and so keeps it where the video is gone.
    (here.night.report / CLIPS).download(here.out / CLIPS)
    here.with_job(basis=recorded_basis(here.night.report / SUMMARY)).run_stage("judge")
    here.run_stage("report")


def _periods(gathered: Gathered) -> list[Period]:
    """The cases' clock times, as few stretches. A unit may be booked a little outside its case."""
    times = case_times(gathered.cases, gathered.log().events).dropna().sort_values("start")
    start, end = (
        times["start"] - timedelta(seconds=SLACK_S),
        times["end"].cummax() + timedelta(seconds=SLACK_S),
    )
    stretch = (start - end.shift() > timedelta(days=1)).cumsum()
    return list(zip(start.groupby(stretch).min(), end.groupby(stretch).max(), strict=True))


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
