"""Chooses the real cycles that a study shows: a fast one beside a slow one, and one for the instruction."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from stepmine.timestudy.shots import Shot
from stepmine.timestudy.work import StationWork

_RECENT, _MOST_VARIANTS = 200, 6
"""Examples come from so many of the latest cases, whose videos are the likeliest to be there."""


class Pair(NamedTuple):
    """Two cycles, and for each step that both have, its name and its start in each."""

    shots: tuple[Shot, Shot]
    steps: list[tuple[str, float, float]]


class Instruction(NamedTuple):
    variant: str
    case_id: str
    steps: list[tuple[str, float, Shot]]
    """Each with its median time among the good cycles of the same steps, and a picture."""


def _shot(work: StationWork, case: int, start_s: float, end_s: float) -> Shot:
    case_id, night = work.cases.loc[case, ["case_id", "night"]]
    return Shot(case_id, round(float(start_s), 2), round(float(end_s), 2), work.name, night)


def _alike(work: StationWork, cases: np.ndarray) -> tuple[int, np.ndarray]:
    """Of the latest cases with the commonest order of steps, the one of median time, and all their rows."""
    owners, steps, orders = (
        work.steps["case"].to_numpy(),
        work.steps["step"].to_numpy(),
        dict[bytes, list[range]](),
    )
    latest = np.sort(cases)[-_RECENT:]
    for first, stop in np.searchsorted(owners, [latest, latest + 1]).T.tolist():
        orders.setdefault(steps[first:stop].tobytes(), []).append(range(first, stop))
    rows = np.array(max(orders.values(), key=len))
    alike = owners[rows[:, 0]]
    return int(alike[np.argsort(work.cases["work_s"].to_numpy()[alike])[len(alike) // 2]]), rows


def pair_of(work: StationWork, groups: Sequence[np.ndarray]) -> Pair:
    cases = [_alike(work, own)[0] for own in groups]
    fast, slow = steps = [work.steps_of(case) for case in cases]
    first, second = (
        _shot(work, c, own["start_s"].min(), own["end_s"].max()) for c, own in zip(cases, steps, strict=True)
    )
    blocks = SequenceMatcher(None, fast["step"].tolist(), slow["step"].tolist(), False).get_matching_blocks()
    both = [(a + n, b + n) for a, b, size in blocks for n in range(size)]
    starts = [
        (work.names[fast["step"].iloc[a]], fast["start_s"].iloc[a], slow["start_s"].iloc[b]) for a, b in both
    ]
    return Pair((first, second), starts)


def instructions(work: StationWork) -> Iterator[Instruction]:
    """One for each of the commonest variants, from the cases that conform to its latest revision."""
    good = work.cases.loc[work.cases["verdict"] == "conforms", ["variant", "revision"]]
    lengths = (work.steps["end_s"] - work.steps["start_s"]).to_numpy()
    for variant in good["variant"].value_counts().index[:_MOST_VARIANTS]:
        revisions = good.loc[good["variant"] == variant, "revision"]
        case, rows = _alike(work, revisions.index[revisions == revisions.iloc[-1]].to_numpy())
        own = work.steps_of(case)
        middles = ((own["start_s"] + own["end_s"]) / 2).tolist()
        steps = zip(own["step"], np.median(lengths[rows], axis=0).tolist(), middles, strict=True)
        shown = [(work.names[step], seconds, _shot(work, case, at_s, at_s)) for step, seconds, at_s in steps]
        yield Instruction(variant, work.cases.loc[case, "case_id"], shown)
