"""Makes one run of a night's batches. What the night has published is never traded for less."""

import logging
import uuid
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stepmine.nightly.models.registry import fetched_model
from stepmine.nightly.planning.ledger import Ledger
from stepmine.nightly.planning.selection import with_case_ids
from stepmine.nightly.records import ModelVersion, Upload, VideoStatuses
from stepmine.nightly.running.stored_videos import Seen, seen_in
from stepmine.nightly.store import FINISHED, JOINED, Night
from stepmine.nightly.succession import successors
from stepmine.recordings.manifest import Framing
from stepmine.recordings.problems import Problem, ProblemKind
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.run import write_run
from stepmine.storage.places import locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed
from stepmine_ml.model import Model
from stepmine_ml.settings import CameraSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _PublishedVideos:
    """What a night that runs again takes from its published run."""

    model: ModelVersion
    seen: dict[str, Seen]
    """By name."""
    notes: list[str]


def join(night: Night, folder: Path) -> VideoStatuses:
    """Write the night's run as `folder/run`, and say what became of each video."""
    plan, seen = night.plan, _batches(night, folder)
    kept = _kept(night, seen, folder / "published")
    if kept.model.id != plan.model.id:
        failed = Problem(kind="task_failed")
        seen |= {v.name: _unchecked(night, v, failed) for v in plan.videos if seen[v.name].found}
    seen |= kept.seen
    seen |= _as_left(night, seen, kept.model, folder / "earlier")

    everything = [*seen.values(), *_unreadable(night)]
    recordings = sorted((r for one in everything for r in one.recordings), key=lambda r: r.name)
    found = {name: result for one in everything for name, result in one.found.items()}
    with fetched_model(night.store, kept.model) as model:
        write_run(
            folder / "run",
            Model.open(model),
            Framing.of(plan.settings.camera),
            recordings,
            found,
            night.settings.forgotten.videos,
        )

    judged = {
        name: sha for name, one in seen.items() if one.is_final and (sha := one.recordings[0].video.sha256)
    }
    return VideoStatuses(
        judged=judged,
        unfinished=[video.name for video in plan.new_videos if video.name not in judged],
        failed=sum(one.has_failed for one in seen.values()),
        excused=[name for name, one in seen.items() if one.has_problem("internal_error")],
        no_verdict=[name for name in judged if not seen[name].has_verdict(plan.settings.check.split)],
        kept=[one.recordings[0].video.address for one in kept.seen.values()],
        notes=plan.notes + kept.notes,
        unreadable_exports=plan.unreadable_exports,
        more_to_come=plan.scheduled,
        resumed=plan.resumed,
        model=kept.model,
        folder=f"{JOINED}/{uuid.uuid4().hex}/",
    )


def handed_on(night: Night) -> dict[str, Problem]:
    """The night's videos that are now another night's to judge, with what its report says of them."""
    if not night.plan.scheduled:
        return {}
    ledger = Ledger.as_saved(night.store)
    others = {
        v.name: ledger.holder_of(v, night.name)
        for v in night.plan.new_videos
        if ledger.has_let_go(v, night.name)
    }
    return {
        name: Problem(kind="handed_on", detail=other) if other else Problem(kind="changed")
        for name, other in others.items()
    }


def _batches(night: Night, folder: Path) -> dict[str, Seen]:
    """Each planned video, by name."""
    seen: dict[str, Seen] = {}
    later = handed_on(night)
    for number, batch in enumerate(night.plan.batches):
        finished = night.finished(number)
        try:
            by_case = seen_in(night.batch(number), folder / "batches" / str(number)) if finished else {}
        except InputError as error:
            log.warning("%s: its result is damaged, and will be made again. %s", night.batch(number), error)
            (night.batch(number) / FINISHED).delete()
            finished, by_case = None, {}
        for video in batch:
            if video.name in later:
                seen[video.name] = _unchecked(night, video, later[video.name])
            elif finished and video.name not in finished.changed:
                seen[video.name] = by_case[video.case_id]
            else:
                seen[video.name] = _unchecked(
                    night, video, Problem(kind="changed" if finished else "task_failed")
                )
    return seen


def _kept(night: Night, seen: dict[str, Seen], folder: Path) -> _PublishedVideos:
    """Each video that has less now than in the published report keeps what it had."""
    plan, before = night.plan, night.statuses()
    judged = [video for video in plan.videos if before and before.sha256(video.name)]
    if before is None or all(seen[video.name].is_usable for video in judged):
        return _PublishedVideos(plan.model, {}, [])
    by_case, model = seen_in(night / before.run, folder), before.model or plan.model
    earlier = {video.name: by_case[video.case_id] for video in judged}
    lacking = [video for video in judged if seen[video.name].is_less_than(earlier[video.name])]
    if model.id == plan.model.id:
        earlier = {video.name: earlier[video.name] for video in lacking}
    else:  # a report has one model, so all go back to it, which only a verdict is worth
        lacking = [video for video in lacking if before.gave_verdict(video.name)]
    note = (
        f"This night ran again, but {listed((video.case_id for video in lacking), 5)} could not be looked at "
        f"again. Their cases keep what they had, and so the night keeps the model {model}."
    )
    return _PublishedVideos(model, earlier, [note]) if lacking else _PublishedVideos(plan.model, {}, [])


def _as_left(night: Night, seen: dict[str, Seen], model: ModelVersion, folder: Path) -> dict[str, Seen]:
    """Carried videos that could not be read again, from the runs of their own nights."""
    lost = [video for video in night.plan.videos if video.carried_from and not seen[video.name].found]
    left = {}
    for key in {video.carried_from or "" for video in lost}:
        earlier = night.store.night_of(key)
        if (statuses := earlier.statuses()) is None:
            continue
        by_case = seen_in(earlier / statuses.run, folder / key)
        for video in (video for video in lost if video.carried_from == key):
            is_same_model = statuses.model is not None and statuses.model.id == model.id
            then = by_case[video.case_id]
            if earlier.store != night.store:
                then = _renamed(then, earlier.plan.settings.camera, night.plan.settings.camera)
            left[video.name] = then if is_same_model else _unseen(then, seen[video.name].has_failed)
    return left


def _renamed(seen: Seen, then: CameraSettings, now: CameraSettings) -> Seen:
    """A former station's recordings of a video, as those of the work places that have taken over."""
    names, renamed = successors(then, now), Seen([], {})
    today = {recording.station: recording for recording in recordings_of([seen.recordings[0].video], now)}
    for old in seen.recordings:
        if old.station in names and (new := today.pop(names[old.station], None)):
            renamed.recordings.append(
                old.model_copy(update={key: getattr(new, key) for key in ("name", "station", "region")})
            )
            if old.name in seen.found:
                renamed.found[new.name] = seen.found[old.name]
    return renamed


def _unseen(earlier: Seen, has_failed: bool) -> Seen:
    """The same stretch of time without its steps, so that the case in it is counted as `unchecked`."""
    kind: ProblemKind = "task_failed" if has_failed else "unreachable"
    problem = partial(Problem, kind=kind, detail="it has left its place, and the model is another", start_s=0)
    return Seen([r.with_problems([problem(end_s=r.duration_s)]) for r in earlier.recordings], {})


def _unreadable(night: Night) -> list[Seen]:
    plan = night.plan
    places = [
        Upload(name=name, address=str(locate(plan.cameras) / name), case_id="", size=0, modified_s=0)
        for name in plan.unreadable
    ]
    return [
        _unchecked(night, place, Problem(kind="unreachable", detail=plan.unreadable[place.name]))
        for place in with_case_ids(places, beside=plan.videos)
    ]


def _unchecked(night: Night, video: Upload, problem: Problem) -> Seen:
    recordings = recordings_of([video.video], night.plan.settings.camera)
    return Seen([recording.with_problems([problem]) for recording in recordings], {})
