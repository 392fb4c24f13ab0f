"""Counts what the checked cases did on top of the reference: what fitted, and each finding at its place.

A case's path is its steps without those that a finding calls needless or out of order. Only findings are
faults, so a slip of the recogniser is never one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from stepmine.findings.cases import CaseResult, Comparison
from stepmine_conformance.net import Trace
from stepmine_conformance.results import Deviation
from stepmine_eventlog.table import EventLog

START, END = " start", " end"
"""No step's name begins with a space."""

_OFF_THE_PATH = ("extra", "repeated", "out_of_order")
_BETWEEN_STEPS = ("extra", "unknown")

Arrow = tuple[str, str]


class Mark(NamedTuple):
    """A kind of finding at a place of the graph."""

    kind: str
    step: str
    verdict: str
    place: str
    after: bool
    """Whether it came after the place, which is then a stage. Otherwise it is about the step there."""


@dataclass(frozen=True)
class Work:
    """The cases behind each count of the graph. A stage is a step, or a block named by its first step."""

    steps: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    again: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Those with the step more than once."""
    moves: dict[Arrow, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Those that went from one stage straight to another."""
    orders: dict[Arrow, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Those that did one step of a block at some time after another."""
    marks: dict[Mark, list[str]] = field(default_factory=lambda: defaultdict(list))


def stages_of(models: Comparison) -> dict[str, str]:
    """The stage of each step of the reference."""
    blocks = {step: block.nodes[0] for block in models.blocks for step in block.nodes}
    return {step: blocks.get(step, step) for step in models.reference.nodes}


def count_work(models: Comparison, cases: Iterable[CaseResult], log: EventLog) -> Work:
    """Count the cases that have a verdict."""
    work, stages, traces = Work(), stages_of(models), log.traces()
    rows, starts_s = log.events.groupby("case_id", sort=False).indices, log.events["start_s"].to_numpy(float)
    paths: dict[Trace, list[str]] = defaultdict(list)
    for case in cases:
        if case.verdict == "unchecked":
            continue
        trace = traces[case.case_id]
        off = {deviation.step for deviation in case.deviations if deviation.kind in _OFF_THE_PATH}
        path = [(n, step) for n, step in enumerate(trace) if step in stages and n not in off]
        paths[tuple(step for _, step in path)].append(case.case_id)
        if case.deviations:
            own_s = starts_s[rows.get(case.case_id, [])]
            for mark in dict.fromkeys(_mark(d, case.verdict, path, own_s, stages) for d in case.deviations):
                work.marks[mark].append(case.case_id)
    inner = [arrow for block in models.blocks for arrow in block.edges]
    for steps, names in paths.items():
        _count_path(work, steps, names, stages, inner)
    return work


def _count_path(
    work: Work, path: Trace, cases: list[str], stages: Mapping[str, str], inner: Sequence[Arrow]
) -> None:
    last = {step: number for number, step in enumerate(path)}
    first = {step: number for number, step in reversed(list(enumerate(path)))}
    for step in last:
        work.steps[step] += cases
        if first[step] < last[step]:
            work.again[step] += cases
    passed = [stage for stage, _ in groupby(stages[step] for step in path)]
    for arrow in set(pairwise([START, *passed, END])):
        work.moves[arrow] += cases
    for earlier, later in inner:
        if earlier in first and first[earlier] < last.get(later, 0):
            work.orders[earlier, later] += cases


def _mark(
    deviation: Deviation,
    verdict: str,
    path: Sequence[tuple[int, str]],
    starts_s: np.ndarray,
    stages: Mapping[str, str],
) -> Mark:
    """A finding stands at its step. Work that has no place in the reference follows the last that had."""
    kind, step = deviation.kind, deviation.activity
    if kind not in _BETWEEN_STEPS and step in stages:
        return Mark(kind, step, verdict, step, after=False)
    if kind not in _BETWEEN_STEPS and not step:
        return Mark(kind, step, verdict, END, after=False)
    if kind == "extra" and deviation.step is not None:
        earlier = [name for number, name in path if number < deviation.step]
    else:
        earlier = [name for number, name in path if starts_s[number] < (deviation.at_s or 0)]
    return Mark(kind, step, verdict, stages[earlier[-1]] if earlier else START, after=True)
