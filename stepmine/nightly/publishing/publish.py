"""Puts a finished report into the storage, in an order that a kill at any point leaves sound."""

import json
import uuid
from pathlib import Path

from stepmine.api.stages import PAGE, SUMMARY, UNMATCHED
from stepmine.findings.tables import news_in, read_written
from stepmine.history.nights import SCORES
from stepmine.nightly.planning.cameras import heads_of, stamp_now
from stepmine.nightly.publishing.trace import add_edition, keep_references
from stepmine.nightly.records import Outcome, QueueLength
from stepmine.nightly.running.workspace import Workspace
from stepmine.nightly.store import JOINED
from stepmine.queue.table import QUEUE_TABLE
from stepmine.storage.editions import Cause
from stepmine.storage.places import locate
from stepmine.storage.retention import CLIPS, is_clip, remove_old_frames

_STAGES = "stages"


def upload_report(here: Workspace, cause: Cause) -> None:
    """The trace comes first, then the clips, the page, and last the outcome, by which the night counts."""
    night, statuses, plan = here.night, here.statuses, here.night.plan
    keep_references(night, here.job.references, here.folder)
    add_edition(night, here.out, cause, here.job.settings)
    # `validate` may have run again since `gather`, and a later `publish` starts from its files.
    for name in (_STAGES, "events.xes", "steps.csv", UNMATCHED):
        (night / statuses.check / name).upload(here.out / name)
    # A clip that is there already keeps its age.
    there = {f"{CLIPS}/{file.relative}" for file in (night.report / CLIPS).files()}
    for file in sorted(locate(here.out).files(), key=lambda file: file.relative == PAGE):
        if file.relative not in there and not file.relative.startswith(f"{_STAGES}/"):
            file.location.copy_to(night.report / file.relative)
    statuses.write(night.published_videos)
    summary = json.loads((here.out / SUMMARY).read_bytes())
    Outcome(
        at=plan.at,
        scheduled=plan.scheduled,
        run_id=plan.run_id,
        model=statuses.model or plan.model,
        videos=len(plan.new_videos) + len(plan.unreadable),
        verdicts=summary["verdicts"],
        critical_alarms=summary.get("critical_alarms", {}),
        news=news_in(summary),
        queue=queue_length(here.out),
        unfinished=statuses.unfinished,
        failed=statuses.failed,
        unreadable=list(plan.unreadable),
        unreadable_exports=list(statuses.unreadable_exports),
        unfilmed_units=len(read_written(here.out / UNMATCHED)) if (here.out / UNMATCHED).exists() else 0,
        edition=uuid.uuid4().hex,
    ).write(night.outcome_file)
    if plan.scheduled:
        entry = f"{night.name}.json"
        (night.store.history / SCORES).upload(here.history / SCORES)
        (night.store.history / entry).upload(here.history / entry)


def queue_length(report: Path) -> QueueLength | None:
    """None for the report of a plant's station, which has no queue of its own."""
    if not (report / QUEUE_TABLE).exists():
        return None
    seconds = read_written(report / QUEUE_TABLE)["seconds"].astype(float)
    return QueueLength(cases=len(seconds), seconds=seconds.sum())


def remove_what_is_stale(here: Workspace) -> None:
    """Earlier runs of the night, and frames past `report.keep_days`.

    A clip that the page no longer shows may lack a private region, so it goes at once, unless it may be the
    only evidence left.
    """
    night, settings = here.night, here.job.settings.report
    unused = [
        file.location
        for file in (night.report / CLIPS).files()
        if is_clip(file.relative) and not (here.out / CLIPS / file.relative).exists()
    ]
    if unused and (not settings.clips or _can_cut_again(here)):
        for clip in unused:
            clip.delete()
    for attempt in {file.relative.partition("/")[0] for file in (night / JOINED).files()}:
        if here.statuses.folder != f"{JOINED}/{attempt}/":
            (night / JOINED / attempt).delete_folder()
    remove_old_frames(night.store.work, settings.keep_days)


def _can_cut_again(here: Workspace) -> bool:
    videos = [video for video in here.night.plan.videos if here.statuses.gave_verdict(video.name)]
    return all(stamp_now(video) == video.stamp for video in videos) and not heads_of(videos)[1]
