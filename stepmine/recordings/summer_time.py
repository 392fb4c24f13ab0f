"""Places the files that are named by local time in the hour that is repeated in autumn."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

from stepmine.recordings.cameras import FOLLOWS_WITHIN_S, NAMES_ROUND_S, File, grouped, in_order
from stepmine.recordings.seams import Chain, Linker

_MOST_CHAINS = 10
"""Each may lie in either pass of the hour, and every combination is tried."""
_DAY_S = 86_400


def with_repeated_hours(files: Sequence[File], linker: Linker) -> list[File]:
    """One camera's files in order, each in the pass of the hour in which it follows the files around it."""
    placed = [file for file in files if not file.is_ambiguous]
    twice = [file for file in files if file.is_ambiguous]
    for night in grouped(twice, lambda file: (file.start_s - twice[0].start_s + _DAY_S) // (2 * _DAY_S)):
        before = [file for file in placed if file.start_s < night[0].start_s][-1:]
        after = [file for file in placed if file.start_s > night[0].start_s][:1]
        placed = in_order([*placed, *_best_fitting(linker.chains(night), [*before, *after], linker)])
    return placed


def _best_fitting(chains: Sequence[Chain], around: Sequence[File], linker: Linker) -> list[File]:
    first_s, second_s = chains[0].files[0].reading.times_s

    def fit(passes: Sequence[int]) -> float:
        """The seams that close, less the overlaps."""
        shifts_s = [number * (second_s - first_s) for number in passes]
        spans = [(chain.start_s + s, chain.end_s + s) for chain, s in zip(chains, shifts_s, strict=True)]
        gaps_s = [b[0] - a[1] for a, b in pairwise(sorted(spans + [(f.start_s, f.end_s) for f in around]))]
        most_overlap_s = max(linker.pre_roll_s + NAMES_ROUND_S, FOLLOWS_WITHIN_S)
        return sum(1 if gap_s >= -most_overlap_s else -1 for gap_s in gaps_s if gap_s <= FOLLOWS_WITHIN_S)

    if len(chains) > _MOST_CHAINS:
        best = [(0,) * len(chains), (1,) * len(chains)]
    else:
        fits = {passes: fit(passes) for passes in product((0, 1), repeat=len(chains))}
        most = max(fits.values())
        best = [passes for passes in fits if fits[passes] == most]
    return [
        replace(file, start_s=file.reading.times_s[passes[0]], is_guessed=len(set(passes)) > 1)
        for chain, passes in zip(chains, zip(*best, strict=True), strict=True)
        for file in chain.files
    ]
