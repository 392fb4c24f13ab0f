"""The graph of the work, as its template draws it: rows, arrows, and a link behind every count."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

import networkx as nx

from stepmine.findings.cases import Comparison
from stepmine.report.process.lanes import assign_lanes, row_order
from stepmine.report.process.work import END, START, Arrow, Mark, Work, stages_of
from stepmine.report.wording import KINDS, WHOLE_CASE

MAX_MARKS = 40
"""At one place. A log checked against the wrong reference has a mark for each of its steps."""


@dataclass(frozen=True)
class Count:
    """Some cases, which the list shows at `address`."""

    key: str
    about: str
    """Follows "3 cases"."""
    cases: Sequence[str]
    filters: Mapping[str, str] = field(default_factory=dict)

    @property
    def address(self) -> str:
        return "#" + urlencode({**self.filters, "graph": self.key})


@dataclass(frozen=True)
class Link:
    """An arrow between two rows, by their positions."""

    tail: int
    head: int
    lane: int
    count: Count


@dataclass(frozen=True)
class FlowRow:
    """A step, a block of steps in any order, the start or the end."""

    name: str
    marks: list[tuple[Mark, Count]]
    count: Count | None = None
    again: Count | None = None
    block: "FlowChart | None" = None


@dataclass(frozen=True)
class FlowChart:
    """A column of rows."""

    rows: list[FlowRow]
    links: list[Link]
    left_out: int
    """The arrows that cases took and that found no lane."""

    def counts(self) -> list[Count]:
        found = [link.count for link in self.links]
        for row in self.rows:
            found += [count for count in (row.count, row.again) if count]
            found += [count for _, count in row.marks] + (row.block.counts() if row.block else [])
        return found


class FlowBuilder:
    """Joins one reference with the work that was counted on it."""

    def __init__(self, models: Comparison, work: Work, name: str = "") -> None:
        """`name` tells its links from those of the page's other graphs."""
        self._reference, self._work, self._stages = models.reference, work, stages_of(models)
        self._blocks = {block.nodes[0]: block for block in models.blocks}
        self._prefix = f"{name}: " if name else ""
        self._repeatable = {tail for tail, head in models.reference.edges if tail == head}
        self._marks: dict[tuple[str, bool], list[Mark]] = defaultdict(list)
        for mark in sorted(work.marks, key=lambda mark: (mark.verdict, -len(work.marks[mark]), mark)):
            self._marks[mark.place, mark.after].append(mark)

    def flow(self) -> FlowChart:
        reference, stages = self._reference, self._stages
        graph = nx.DiGraph()
        graph.add_nodes_from([START, *stages.values()])
        graph.add_edges_from((START, stages[step]) for step in reference.first)
        graph.add_edges_from((stages[a], stages[b]) for a, b in reference.edges if stages[a] != stages[b])
        order = [*row_order(graph), END]
        graph.add_edges_from((stages[step], END) for step in reference.last)
        counts = {
            (a, b): self._count(
                f"{a.strip()} > {b.strip()}",
                f"that went from {self._called(a)} straight to {self._called(b)}",
                self._work.moves.get((a, b), []),
            )
            for a, b in graph.edges
        }
        return _flow(order, [self._stage(stage) for stage in order], counts)

    def _stage(self, stage: str) -> FlowRow:
        following = self._marked(stage, after=True)
        if stage in (START, END):
            return FlowRow(stage, self._marked(stage, after=False) + following)
        if (block := self._blocks.get(stage)) is None:
            return self._step(stage, following)
        graph = nx.DiGraph()
        graph.add_nodes_from(block.nodes)
        graph.add_edges_from(block.edges)
        counts = {
            (a, b): self._count(
                f"{a} >> {b}", f"that did {a}, and later {b}", self._work.orders.get((a, b), [])
            )
            for a, b in block.edges
        }
        order = row_order(graph)
        return FlowRow(stage, following, block=_flow(order, [self._step(step, []) for step in order], counts))

    def _step(self, step: str, following: list[tuple[Mark, Count]]) -> FlowRow:
        again = self._work.again.get(step) if step in self._repeatable else None
        return FlowRow(
            step,
            self._marked(step, after=False) + following,
            self._count(step, f"that did {step} in its place", self._work.steps.get(step, [])),
            self._count(f"{step} > {step}", f"that did {step} more than once", again) if again else None,
        )

    def _marked(self, place: str, after: bool) -> list[tuple[Mark, Count]]:
        marked = []
        for mark in self._marks.get((place, after), [])[:MAX_MARKS]:
            where = f" after {self._called(place)}" if after else ""
            words = KINDS[mark.kind][mark.verdict != "deviates"]
            count = Count(
                f"{self._prefix}{mark.verdict} {mark.kind} {mark.step}{where}",
                f"where {mark.step or WHOLE_CASE.lower()} {words}{where}",
                self._work.marks[mark],
                {"kind": mark.kind, "step": mark.step, "verdict": mark.verdict},
            )
            marked.append((mark, count))
        return marked

    def _count(self, key: str, about: str, cases: Sequence[str]) -> Count:
        return Count(self._prefix + key, about, cases)

    def _called(self, stage: str) -> str:
        if stage in self._blocks:
            return f"the block with {stage}"
        return {START: "the start", END: "the end"}.get(stage, stage)


def _flow(order: list[str], rows: list[FlowRow], counts: dict[Arrow, Count]) -> FlowChart:
    """An arrow that no case took is drawn only where it runs straight down, or a row has no other."""
    row = {name: number for number, name in enumerate(order)}
    weights = {(a, b): len(c.cases) for (a, b), c in counts.items() if c.cases or row[b] == row[a] + 1}
    tails, heads = {tail for tail, _ in weights}, {head for _, head in weights}
    for tail, head in sorted(counts, key=lambda arrow: abs(row[arrow[1]] - row[arrow[0]])):
        if tail not in tails or head not in heads:
            weights[tail, head] = 0
            tails.add(tail)
            heads.add(head)
    lanes = assign_lanes(order, weights)
    links = [Link(row[a], row[b], lane, counts[a, b]) for (a, b), lane in lanes.items()]
    return FlowChart(rows, links, sum(weight > 0 for arrow, weight in weights.items() if arrow not in lanes))
