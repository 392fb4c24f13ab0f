"""Cuts cameras' timelines into cases. Each case is named after the file in which it starts, and counts its
time from that file's start, so that neither depends on which files were checked together.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from stepmine.checking.job import Job
from stepmine.findings.cases import Case
from stepmine.recordings.open_end import LONGEST_GAP, OpenEnd
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import Recording
from stepmine.recordings.seams import Seam
from stepmine.recordings.timeline_notes import jump_words
from stepmine.recordings.timelines import Placement, Timeline, joined
from stepmine_conformance.pieces import Blind, CaseWindow, Edges
from stepmine_conformance.timing import TimeRules
from stepmine_eventlog.labels import SLACK_S
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.units.matching import CaseTime

Stretches = Mapping[str, Sequence[tuple[float, float]]]
"""By a recording's name."""

_NOTICED_LATE_S = 1.0
"""The picture is compared with the training videos this often, so its return is noticed up to this late."""


@dataclass(frozen=True)
class Cut:
    """Cases, their steps, and the recordings that they lie in."""

    log: EventLog
    cases: list[Case]
    recordings: list[Recording]
    placement: Placement
    open_ends: list[OpenEnd] = field(default_factory=list)
    waiting: list[CaseTime] = field(default_factory=list)
    """The cases that are left to the next check."""
    notes: list[str] = field(default_factory=list)
    """What is wrong with the cameras' files and clocks."""

    def as_filmed(self, files: Sequence[Recording]) -> list[Recording]:
        """The recordings with all the problems of `files`, also those that people have watched."""
        own = {(file.video, file.station): file for file in files}
        return [
            joined([own[part.video, one.station] for part in one.parts], [p.offset_s for p in one.parts])
            for one in self.recordings
        ]


@dataclass(frozen=True)
class _Unjudged:
    """The part of a timeline that is still to judge."""

    timeline: Timeline
    resumed: OpenEnd | None
    more_to_come: bool
    due_at: datetime | None
    of_recorder: bool
    """Whether its camera films on from file to file, and does not stop for each case."""
    has_time_rules: bool

    @property
    def has_stopped(self) -> bool:
        """Whether the last file ended so long ago that the camera is off, unless its files are late."""
        end = self.timeline.moment(self.timeline.offsets_s[-1])
        return bool(end and self.due_at and self.due_at - end > LONGEST_GAP)

    @property
    def from_s(self) -> float:
        return self.resumed.from_s if self.resumed else 0.0

    @property
    def has_news(self) -> bool:
        return not self.resumed or len(self.timeline.files) > len(self.resumed.videos)

    @property
    def edges(self) -> Edges:
        """While more may come, a file may be late on either side of any that has a clock time."""
        timeline, unknown = self.timeline, self.more_to_come and bool(self.timeline.placed)

        def is_open(seam: Seam | None) -> bool:
            return unknown or (seam is not None and (seam.kind != "off" or self.of_recorder))

        return Edges(
            starts_open=not self.resumed and is_open(timeline.before),
            ends_open=is_open(timeline.after),
            cut_at_s=self.from_s if self.resumed else None,
            camera=timeline.camera,
            # An overlap that looks the same throughout may be cut wrongly, but that changes only times.
            lossy_seams_s=tuple(
                s for s, seam in timeline.seams_of("lossy") if self.has_time_rules or not seam.repeated_s
            ),
        )

    @cached_property
    def whole(self) -> Recording:
        return self.timeline.recording(range(len(self.timeline.files)))

    @cached_property
    def blind(self) -> dict[Blind, Problem]:
        """A step that runs up to a gap may go on in it."""
        blind = {
            Blind(
                max(p.stretch[0], self.from_s),
                p.stretch[1],
                seen=p.kind in ("unlike", "frozen"),
                late_s=_NOTICED_LATE_S * (p.kind == "unlike"),
            ): p
            for p in self.whole.problems
            if p.stretch and p.stretch[1] > self.from_s
        }
        timeline, end_s = self.timeline, self.timeline.offsets_s[-1]
        doubts = [
            (-1, SLACK_S, None if self.resumed else timeline.before),
            *((at_s - SLACK_S, at_s + SLACK_S, seam) for at_s, seam in timeline.seams_of("set_back")),
            (end_s - SLACK_S, end_s + 1, timeline.after),
        ]
        if self.resumed and self.resumed.start_problem:
            blind[Blind(-1, self.from_s + SLACK_S, counted=False)] = self.resumed.start_problem
        return blind | {
            Blind(from_s, to_s, counted=False): _problem_at(seam)
            for from_s, to_s, seam in doubts
            if seam and seam.kind != "off"
        }


def _problem_at(seam: Seam) -> Problem:
    return Problem(kind="gap") if seam.kind == "gap" else Problem(kind="clock_jump", detail=jump_words(seam))


def resumed_in(recordings: Sequence[Recording], job: Job) -> dict[str, OpenEnd]:
    """By the name of a recording, the open end of an earlier check that lies in it."""
    ends = {(end.videos[0].sha256, end.station): end for end in job.resumed}
    return {r.name: end for r in recordings if (end := ends.get((r.video.sha256, r.station)))}


def cut_into_cases(
    log: EventLog,
    recordings: Sequence[Recording],
    placement: Placement,
    job: Job,
    one_case: Stretches,
) -> Cut:
    """`log` and `one_case` go by the recordings, which are of one video each."""
    from stepmine_conformance.split import split_log

    stretches = _stretches(placement.timelines, resumed_in(recordings, job), job)
    together = {
        name: [
            (from_s + offset_s, to_s + offset_s)
            for file, offset_s in zip(one.timeline.files, one.timeline.offsets_s, strict=False)
            for from_s, to_s in one_case.get(file.name, ())
        ]
        for name, one in stretches.items()
    }
    log, pieces = split_log(
        _by_timeline(log, list(stretches.values())),
        job.references.any,
        {name: one.whole.duration_s for name, one in stretches.items() if one.whole.duration_s is not None},
        job.settings.check.split_idle_s,
        {name: one.blind for name, one in stretches.items()},
        together,
        {name: one.edges for name, one in stretches.items()},
    )
    pieces_of: dict[str, list[CaseWindow]] = {name: [] for name in stretches}
    for piece in pieces:
        pieces_of[piece.recording].append(piece)

    cases, filmed, open_ends = {}, {r.name: r for r in recordings}, []
    offsets_s, waiting = {}, []
    for name, stretch in stretches.items():
        due, open_from_s = _due(stretch, pieces_of[name])
        named = Counter({0: stretch.resumed.cases_named} if stretch.resumed else {})
        for piece in due:
            files = stretch.timeline.files_in(piece.start_s, piece.end_s)
            named[files.start] += 1
            cases[piece.case_id] = case = _case(stretch, piece, files, named[files.start])
            offsets_s[piece.case_id] = stretch.timeline.offsets_s[files.start]
            if len(files) > len(filmed[first := case.recording or ""].parts):
                filmed[first] = stretch.timeline.recording(files)
        if open_from_s is not None:
            held = pieces_of[name][len(due) :]
            open_ends.append(_open_end(stretch, open_from_s, named, held))
            waiting += [_time(stretch.timeline, piece) for piece in held]

    events = log.events[log.events["case_id"].isin(cases)].reset_index(drop=True)
    earlier_s = events["case_id"].map(offsets_s).astype(float)
    events = events.assign(
        case_id=events["case_id"].map({piece: case.case_id for piece, case in cases.items()}),
        **{edge: (events[edge] - earlier_s).round(3) for edge in ("start_s", "end_s") if earlier_s.any()},
    )
    if earlier_s.any() or any(len(recording.parts) > 1 for recording in filmed.values()):
        events["video"] = events["case_id"].map(
            {c.case_id: filmed[c.recording or ""].video.file_name for c in cases.values()}
        )
    log = EventLog(events, tuple(case.case_id for case in cases.values()))
    return Cut(log, list(cases.values()), list(filmed.values()), placement, open_ends, waiting)


def _stretches(
    timelines: Sequence[Timeline], resumed: Mapping[str, OpenEnd], job: Job
) -> dict[str, _Unjudged]:
    recorders = {timeline.camera for timeline in timelines if timeline.seams}
    is_timed = any(map(TimeRules, job.references.nets))
    return {
        one.name: _Unjudged(
            one, resumed.get(one.name), job.more_to_come, job.due_at, one.camera in recorders, is_timed
        )
        for one in timelines
    }


def _by_timeline(log: EventLog, stretches: Sequence[_Unjudged]) -> EventLog:
    """The steps that are still to judge, on their timelines' clocks. One that runs over a seam is one."""
    names = tuple(stretch.timeline.name for stretch in stretches)
    if len(names) == len(log.cases) and not any(stretch.resumed for stretch in stretches):
        return replace(log, cases=names)
    places = {
        file.name: (number, part.offset_s, until_s, stretch.from_s)
        for number, stretch in enumerate(stretches)
        for file, (part, until_s) in zip(stretch.timeline.files, stretch.whole.shown, strict=True)
    }
    events = log.events[log.events["case_id"].isin(places)]
    timeline, offset_s, until_s, from_s = np.array([places[n] for n in events["case_id"]]).reshape(-1, 4).T
    events = events.assign(
        timeline=timeline.astype(int),
        start_s=events["start_s"] + offset_s,
        end_s=np.minimum(events["end_s"] + offset_s, until_s),
    )
    is_due = (events["start_s"] < until_s) & ((events["start_s"] + events["end_s"]) / 2 >= from_s)
    events = events[is_due].sort_values(["timeline", "start_s"], kind="stable")
    before = events.shift()
    goes_on = (
        (events["timeline"] == before["timeline"])
        & (events["case_id"] != before["case_id"])
        & (events["activity"] == before["activity"])
        & (events["start_s"] - before["end_s"] <= SLACK_S)
    )
    events["end_s"] = events["end_s"].groupby((~goes_on).cumsum()).transform("max")
    events = events[~goes_on].reset_index(drop=True)
    return EventLog(events.assign(case_id=[names[number] for number in events.pop("timeline")]), names)


def _due(stretch: _Unjudged, pieces: list[CaseWindow]) -> tuple[list[CaseWindow], float | None]:
    """The pieces to judge now, and where the next check goes on if it has to."""
    timeline = stretch.timeline
    if stretch.resumed and not stretch.has_news:
        return [piece for piece in pieces if piece.has_steps or piece.hidden], None
    if not (stretch.more_to_come and timeline.placed) or (timeline.after and timeline.after.kind == "gap"):
        return pieces, None
    may_go_on = (piece for piece in pieces if piece.may_go_on)
    if held := next((piece for piece in may_go_on if piece.ends_cut_off or not stretch.has_stopped), None):
        return pieces[: pieces.index(held)], held.start_s
    # The next case may start at the very start of the next file, and only the last one shows that it does.
    judged_s = max([piece.end_s for piece in pieces if piece.has_steps or piece.hidden], default=0.0)
    is_recorder = len(timeline.files) > 1
    return pieces, max(judged_s, timeline.offsets_s[-2]) if is_recorder else None


def _time(timeline: Timeline, piece: CaseWindow) -> CaseTime:
    start, end = timeline.moment(piece.start_s), timeline.moment(piece.end_s)
    return CaseTime(f"{piece.case_id} (waiting)", timeline.files[0].station, start, end)


def _open_end(stretch: _Unjudged, from_s: float, named: Counter[int], held: Sequence[CaseWindow]) -> OpenEnd:
    timeline = stretch.timeline
    first = timeline.files_in(from_s, from_s).start
    # The next check sees nothing before `from_s`, so it is told of any doubt that lies there.
    doubts = [
        stretch.blind[blind].shifted(-timeline.offsets_s[first])
        for piece in held[:1]
        for blind in piece.hidden
        if blind.end_s <= from_s + 2 * SLACK_S
    ]
    doubts += [Problem(kind="starts_cut_off") for piece in held[:1] if piece.starts_cut_off]
    return OpenEnd(
        videos=tuple(file.video for file in timeline.files[first:]),
        station=timeline.files[first].station,
        from_s=round(from_s - timeline.offsets_s[first], 3),
        cases_named=named[first],
        placed_s=None if timeline.placed[first].is_guessed else timeline.placed[first].start_s,
        start_problem=next(iter(doubts), None),
    )


def _case(stretch: _Unjudged, piece: CaseWindow, files: range, number: int) -> Case:
    timeline = stretch.timeline
    first, offset_s = timeline.files[files.start], timeline.offsets_s[files.start]
    problems = [problem for problem in stretch.whole.problems if not problem.stretch]
    problems += [stretch.blind[blind].shifted(-offset_s) for blind in piece.hidden]
    if not problems:
        problems = [Problem(kind="starts_cut_off")] * piece.starts_cut_off
        problems += [Problem(kind="ends_cut_off")] * piece.ends_cut_off
    is_whole = piece.case_id == piece.recording and not stretch.resumed
    return Case(
        case_id=first.name if is_whole else f"{first.name}#{number}",
        recording=first.name,
        station=first.station,
        start_s=round(piece.start_s - offset_s, 3),
        end_s=round(piece.end_s - offset_s, 3),
        problems=tuple(problems),
        lossy_seams_s=tuple(round(s - offset_s, 3) for s in piece.lossy_seams_s),
    )
