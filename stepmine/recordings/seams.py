"""Which of a camera's files follows which, and how far each seam between them can be trusted."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

import numpy as np

from stepmine.recordings.cameras import FOLLOWS_WITHIN_S, NAMES_ROUND_S, File
from stepmine.recordings.repeats import Compare, Repeat

_LEAST_OVERLAP_S = 0.99
"""Any less is within the rounding of names."""
_LONGEST_PRE_ROLL_S = 15
_MOST_CANDIDATES = 8
_LEAST_MARGIN_S = 0.5

SeamKind = Literal["sound", "lossy", "set_back", "gap", "off", "clash", "unset"]
"""Files are joined at a seam of the first three kinds.

sound: nothing was lost. lossy: a few seconds may have been. set_back: the later file starts before the
earlier ends, but does not repeat it. gap: a file may be missing. off: the camera was off. clash: other files
cover the same time. unset: the clock had lost the time on one side.
"""


@dataclass(frozen=True, eq=False)
class Seam:
    """Where one file ends and another starts."""

    kind: SeamKind
    before: File
    after: File
    repeated_s: float = 0.0
    """How much of the earlier file's end the later one repeats."""

    @property
    def gap_s(self) -> float:
        """By the clock. It is negative where the files overlap."""
        return self.after.start_s - self.before.end_s


@dataclass(frozen=True, eq=False)
class Chain:
    """Files that follow each other, and the seams between them."""

    files: tuple[File, ...]
    seams: tuple[Seam, ...] = ()

    @property
    def start_s(self) -> float:
        return self.files[0].start_s

    @property
    def end_s(self) -> float:
        return self.files[-1].end_s


class Linker:
    """Chains one camera's files, which come in the order of their times.

    Without `compare`, the camera's usual overlap is taken for a repeat, and no other. No file is joined to
    one that is named in `begin_anew`.
    """

    def __init__(self, files: Sequence[File], compare: Compare | None, begin_anew: Container[str]) -> None:
        self._compare, self._begin_anew = compare, begin_anew
        gaps_s = [gap_s for a, b in pairwise(files) if (gap_s := b.start_s - a.end_s) <= FOLLOWS_WITHIN_S]
        usual_s = median(gaps_s or [0])
        alike = sum(abs(gap_s - usual_s) <= NAMES_ROUND_S for gap_s in gaps_s)
        has_pre_roll = usual_s <= -_LEAST_OVERLAP_S and alike >= max(2, len(gaps_s) / 2)
        self.pre_roll_s = -usual_s if has_pre_roll else 0.0
        overlaps_s = Counter(
            round(-gap_s) for gap_s in gaps_s if -_LONGEST_PRE_ROLL_S <= gap_s < -NAMES_ROUND_S
        )
        self._commonest_s = [overlap_s for overlap_s, _ in overlaps_s.most_common(2)]

    def chains(self, files: Sequence[File]) -> list[Chain]:
        """Each file goes on with the one that fits it best. Where two fit alike, it goes on with neither."""
        seams = sorted(self._candidates(files), key=self._misfit_s)
        at_end, at_start = defaultdict(list), defaultdict(list)
        for seam in seams:
            at_end[seam.before].append(seam)
            at_start[seam.after].append(seam)
        # Two fits are alike if they differ by no more than this camera's names are off.
        off_s = np.quantile([self._misfit_s(own[0]) for own in at_end.values()] or [0], 0.9, method="lower")
        margin_s = np.clip(2 * off_s, _LEAST_MARGIN_S, NAMES_ROUND_S)
        following: dict[File, Seam] = {}
        settled: set[Seam] = set()
        for seam in seams:
            if seam not in settled:
                rivals = {*at_end[seam.before], *at_start[seam.after]} - settled
                alike = [
                    rival for rival in rivals if self._misfit_s(rival) <= self._misfit_s(seam) + margin_s
                ]
                following |= {seam.before: seam} if len(alike) == 1 else {}
                settled.update(other for one in alike for other in at_end[one.before] + at_start[one.after])
        chains, later = [], {seam.after for seam in following.values()}
        for file in (file for file in files if file not in later):
            own: list[Seam] = []
            while link := following.get(own[-1].after if own else file):
                own.append(link)
            chains.append(Chain((file, *(link.after for link in own)), tuple(own)))
        return chains

    def repeats(self, chains: Sequence[Chain], files: Sequence[File]) -> list[File]:
        """The files of the chains that show nothing but what other files show, such as clips of motion."""
        starts_s, longest_s = [file.start_s for file in files], max(file.length_s for file in files)
        found: set[File] = set()

        def is_covered(file: File, own: Container[File]) -> bool:
            reached_s = file.start_s
            first, stop = bisect_left(starts_s, file.start_s - longest_s), bisect_left(starts_s, file.end_s)
            for other in files[first:stop]:
                adds = other.start_s <= reached_s + NAMES_ROUND_S and other.end_s > reached_s
                if adds and other not in own and other not in found:
                    a, b = sorted((other, file), key=lambda one: one.start_s)
                    reached_s = other.end_s if self._repeat(a, b, b.start_s - a.start_s) else reached_s
            return reached_s > max(file.start_s, file.end_s - NAMES_ROUND_S)

        for chain in sorted(chains, key=lambda chain: chain.end_s - chain.start_s):
            own = set(chain.files)
            if all(file.name not in self._begin_anew and is_covered(file, own) for file in chain.files):
                found |= own
        return [file for file in files if file in found]

    def _candidates(self, files: Sequence[File]) -> Iterator[Seam]:
        starts_s = [file.start_s for file in files]
        for number, before in enumerate(files):
            stop = bisect_right(starts_s, before.end_s + FOLLOWS_WITHIN_S)
            earliest_s = min(before.start_s + NAMES_ROUND_S, before.end_s - NAMES_ROUND_S)
            latest_s = before.end_s + FOLLOWS_WITHIN_S
            for after in files[max(number + 1, stop - _MOST_CANDIDATES) : stop]:
                if earliest_s <= after.start_s < latest_s + 1e-3 and after.end_s > before.end_s:
                    if after.name not in self._begin_anew:
                        yield self._seam(before, after)
                    if after.start_s > before.end_s - NAMES_ROUND_S:  # a very short file is not passed over
                        latest_s = min(latest_s, max(after.start_s, after.end_s - NAMES_ROUND_S))

    def _seam(self, before: File, after: File) -> Seam:
        overlap_s = before.end_s - after.start_s
        is_usual = self.pre_roll_s > 0 and abs(overlap_s - self.pre_roll_s) <= NAMES_ROUND_S
        repeat = None
        if overlap_s >= _LEAST_OVERLAP_S:
            repeat = self._repeat(before, after, before.length_s - overlap_s)
        if self._compare is None and is_usual and overlap_s > 0:
            repeat = Repeat(before.length_s - overlap_s, is_distinct=False)
        elif abs(overlap_s - self.pre_roll_s) > NAMES_ROUND_S and not (repeat and repeat.is_distinct):
            # The clock may have jumped while the recorder repeated as much as at its other seams.
            others = (self._repeat(before, after, max(before.length_s - s, 0)) for s in self._commonest_s)
            repeat = next((other for other in others if other and other.is_distinct), repeat)
        if repeat:
            is_sound = repeat.is_distinct or is_usual or overlap_s <= NAMES_ROUND_S
            return Seam("sound" if is_sound else "lossy", before, after, before.length_s - repeat.at_s)
        if overlap_s > FOLLOWS_WITHIN_S:
            return Seam("set_back", before, after)
        return Seam("sound" if abs(overlap_s) <= NAMES_ROUND_S else "lossy", before, after)

    def _repeat(self, earlier: File, later: File, at_s: float) -> Repeat | None:
        return self._compare(earlier.name, later.name, at_s) if self._compare else None

    def _misfit_s(self, seam: Seam) -> float:
        """Work comes in cycles, so a repeat of an unusual length counts for less than an exact fit."""
        if not seam.repeated_s:
            return abs(seam.gap_s)
        is_usual = abs(seam.repeated_s - self.pre_roll_s) <= NAMES_ROUND_S
        return 0.0 if is_usual else NAMES_ROUND_S + _LEAST_MARGIN_S
