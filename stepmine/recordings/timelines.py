"""Places a camera's files on one timeline in UTC: those that follow each other, as one stretch of time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import accumulate

from stepmine.recordings.cameras import (
    FOLLOWS_WITHIN_S,
    NAMES_ROUND_S,
    File,
    by_camera,
    camera_name,
    follows,
    in_order,
    may_lie_at,
    with_chapters_in_turn,
)
from stepmine.recordings.open_end import LONGEST_GAP, OpenEnd
from stepmine.recordings.recording import Recording
from stepmine.recordings.repeats import Compare
from stepmine.recordings.seams import Chain, Linker, Seam, SeamKind
from stepmine.recordings.summer_time import with_repeated_hours
from stepmine_eventlog.clock import clock_reading
from stepmine_eventlog.settings import ReadSettings


@dataclass(frozen=True, eq=False)
class Timeline:
    """Recordings of one video each that follow each other. A video without a clock time is alone on one."""

    files: tuple[Recording, ...]
    placed: tuple[File, ...] = ()
    """The same files with their times, if they have any."""
    seams: tuple[Seam, ...] = ()
    before: Seam | None = None
    after: Seam | None = None
    """What parts it from the camera's other files."""
    camera: str | None = None

    @property
    def name(self) -> str:
        return self.files[0].name

    @cached_property
    def offsets_s(self) -> list[float]:
        """Where each file starts, and then where the last ends. What the next file repeats is cut."""
        cuts_s = [*(seam.repeated_s for seam in self.seams), 0.0]
        lengths_s = ((file.duration_s or 0) - cut_s for file, cut_s in zip(self.files, cuts_s, strict=True))
        return [round(s, 3) for s in accumulate(lengths_s, initial=0.0)]

    def seams_of(self, kind: SeamKind) -> list[tuple[float, Seam]]:
        """Each with its moment."""
        return [(self.offsets_s[n], seam) for n, seam in enumerate(self.seams, 1) if seam.kind == kind]

    def files_in(self, start_s: float, end_s: float) -> range:
        """The numbers of the files that a stretch touches."""
        last = len(self.files) - 1
        first = min(max(bisect_right(self.offsets_s, start_s) - 1, 0), last)
        return range(first, min(max(bisect_left(self.offsets_s, end_s), first + 1), last + 1))

    def moment(self, at_s: float) -> datetime | None:
        """The clock time in UTC, by the file that holds it."""
        number = self.files_in(at_s, at_s).start
        start = _start(self.placed[number]) if self.placed else None
        return start and start + timedelta(seconds=at_s - self.offsets_s[number])

    def recording(self, numbers: range) -> Recording:
        offsets_s = [round(self.offsets_s[number] - self.offsets_s[numbers.start], 3) for number in numbers]
        return joined(self.files[numbers.start : numbers.stop], offsets_s)


def joined(files: Sequence[Recording], offsets_s: Sequence[float]) -> Recording:
    """Recordings of one video each as one, whose name and clock are those of the first."""
    if len(files) == 1:
        return files[0]
    parts, problems = [], []
    for file, offset_s, until_s in zip(files, offsets_s, [*offsets_s[1:], None], strict=True):
        parts.append(file.parts[0].model_copy(update={"offset_s": offset_s}))
        length_s = file.duration_s or 0
        shown_s = length_s if until_s is None else round(until_s - offset_s, 3)
        for problem in file.problems:
            start_s, end_s = problem.stretch or (0.0, length_s)
            if shown_s < length_s - 0.01:  # the next file shows the rest
                end_s = min(end_s, shown_s)
            if start_s < end_s or shown_s >= length_s:
                problems.append(
                    problem.model_copy(update={"start_s": start_s, "end_s": end_s}).shifted(offset_s)
                )
    return files[0].model_copy(update={"parts": tuple(parts), "problems": tuple(problems)})


def _start(file: File) -> datetime | None:
    return datetime.fromtimestamp(file.start_s, UTC) if file.reading.is_set else None


@dataclass(frozen=True)
class Placement:
    """Where some recordings of one video each lie in time."""

    timelines: list[Timeline]
    """In the order of their first files. Each recording is on one, unless it is among the `repeats`."""
    files: dict[str, File] = field(default_factory=dict)
    """By name, those that state a time."""
    repeats: list[File] = field(default_factory=list)
    """The files that show nothing but what others show."""

    def start_of(self, name: str) -> datetime | None:
        """In UTC. None where the file states no time, or its camera had lost the time."""
        return _start(self.files[name]) if name in self.files else None


def place(
    recordings: Sequence[Recording],
    settings: ReadSettings,
    compare: Compare | None = None,
    resumed: Mapping[str, OpenEnd] | None = None,
) -> Placement:
    """The recordings that are named in `resumed` are joined to none before them."""
    resumed = resumed or {}
    files = {file.name: file for file in with_chapters_in_turn(_stated(recordings, settings, resumed))}
    timelines: dict[str, Timeline] = {}
    repeats = []
    for own in by_camera(file for file in files.values() if file.length_s):
        sides = []
        for is_set in (True, False):
            if side := [file for file in own if file.reading.is_set == is_set]:
                linker = Linker(side, compare, resumed)
                side = with_repeated_hours(side, linker)
                chains = linker.chains(side)
                if len(chains) > 1 and (twice := linker.repeats(chains, side)):
                    repeats += twice
                    chains = linker.chains(in_order(set(side) - set(twice)))
                files |= {file.name: file for file in side}
                sides.append(_with_ends(chains, camera_name(own), resumed))
        timelines |= {timeline.name: timeline for timeline in _with_unset_ends(sides)}
    files |= {file.name: file for timeline in timelines.values() for file in timeline.placed}
    taken = {file.name for file in (*repeats, *(f for one in timelines.values() for f in one.placed))}
    every = [
        timelines.get(r.name) or Timeline((r,))
        for r in recordings
        if r.name in timelines or r.name not in taken
    ]
    return Placement(every, files, repeats)


def _stated(
    recordings: Sequence[Recording], settings: ReadSettings, resumed: Mapping[str, OpenEnd]
) -> Iterator[File]:
    for recording in recordings:
        if reading := clock_reading(recording.video.address, recording.started_at, settings):
            file = File(recording, reading, reading.times_s[0])
            placed_s = resumed[file.name].placed_s if file.name in resumed else None
            is_settled = placed_s is not None and may_lie_at(file, placed_s)
            yield replace(file, start_s=placed_s or 0, is_settled=True) if is_settled else file


def _with_ends(chains: Sequence[Chain], camera: str, resumed: Mapping[str, OpenEnd]) -> list[Timeline]:
    """Chains that cover the same time may have been filmed in any order, so no end of theirs is known."""
    before: dict[Chain, Seam] = {}
    after: dict[Chain, Seam] = {}
    doubled: dict[Chain, list[Chain]] = {chain: [] for chain in chains}
    latest = chains[0]
    for chain in chains[1:]:
        last, first = latest.files[-1], chain.files[0]
        gap_s = first.start_s - last.end_s
        if gap_s > FOLLOWS_WITHIN_S:
            seam = Seam("gap" if gap_s <= LONGEST_GAP.total_seconds() else "off", last, first)
            before[chain] = after[latest] = seam
        elif not (first.name in resumed and follows(last, first, FOLLOWS_WITHIN_S)):
            before[chain] = after[latest] = Seam("clash", last, first)
            if gap_s < -NAMES_ROUND_S:
                doubled[chain].append(latest)
                doubled[latest].append(chain)
        latest = max(latest, chain, key=lambda one: one.end_s)

    def timeline(chain: Chain) -> Timeline:
        ends = [before.get(chain), after.get(chain)]
        if others := doubled[chain]:
            earlier, later = sorted((chain, others[0]), key=lambda one: one.start_s)
            clash = Seam("clash", earlier.files[-1], later.files[0])
            ends = [seam if seam and seam.kind == "gap" else clash for seam in ends]
        placed = tuple(
            replace(file, is_guessed=True) if any(_shares_time(file, other) for other in others) else file
            for file in chain.files
        )
        return Timeline(
            tuple(file.recording for file in placed), placed, chain.seams, ends[0], ends[1], camera
        )

    return [timeline(chain) for chain in chains]


def _shares_time(file: File, chain: Chain) -> bool:
    return min(file.end_s, chain.end_s) - max(file.start_s, chain.start_s) > NAMES_ROUND_S


def _with_unset_ends(sides: Sequence[list[Timeline]]) -> list[Timeline]:
    """The files of a clock that had lost the time may have been filmed before or after any of the others."""
    if len(sides) == 1:
        return sides[0]
    unset = Seam("unset", sides[0][-1].placed[-1], sides[1][0].placed[0])

    def end(seam: Seam | None) -> Seam:
        return seam if seam and seam.kind != "off" else unset

    return [replace(one, before=end(one.before), after=end(one.after)) for side in sides for one in side]
