"""The paper's comparison: the discovered model and the reference in one picture, and where they differ."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
from markupsafe import Markup

from stepmine.findings.cases import Findings, Graph
from stepmine.report.process.graph import draw_graph
from stepmine.report.process.variants import count_variants

_ARROWS_PER_STEP = 2.8
_MOST_ENDS = 4
"""A model can allow nearly any order. With more arrows, starts or ends than these, no order shows."""


@dataclass(frozen=True)
class Likeness:
    """What the section on the two models shows."""

    picture: Markup
    arrows_left_out: int
    only_reference: list[tuple[str, int]]
    only_discovered: list[tuple[str, int]]
    """The steps and arrows that differ, with how often each was seen."""


def describe_likeness(findings: Findings) -> Likeness:
    """Draw the two models, with the cases' steps and direct successions counted on them."""
    models = findings.comparison
    steps: Counter[str] = Counter()
    firsts: Counter[str] = Counter()
    lasts: Counter[str] = Counter()
    arrows: Counter[tuple[str, str]] = Counter()
    for variant in count_variants(findings, findings.cases):
        trace = [move.seen for move in variant.moves if move.seen is not None]
        firsts.update(dict.fromkeys(trace[:1], variant.cases))
        lasts.update(dict.fromkeys(trace[-1:], variant.cases))
        for step in trace:
            steps[step] += variant.cases
        for arrow in pairwise(trace):
            arrows[arrow] += variant.cases

    def listed(part: Graph) -> list[tuple[str, int]]:
        by_count = sorted(part.edges, key=lambda arrow: -arrows[arrow])
        return [(step, steps[step]) for step in part.nodes] + [(" → ".join(a), arrows[a]) for a in by_count]

    graph = nx.DiGraph()
    for side, part in (
        ("both", models.reference),
        ("reference", models.only_reference),
        ("seen", models.only_discovered),
    ):
        graph.add_nodes_from((step, {"side": side, "count": steps[step]}) for step in part.nodes)
        graph.add_edges_from((*arrow, {"side": side, "count": arrows[arrow]}) for arrow in part.edges)
    surplus = _surplus(graph)
    graph.remove_edges_from(surplus)
    starts = sorted(models.reference.first, key=lambda step: -firsts[step])
    ends = sorted(models.reference.last, key=lambda step: -lasts[step])
    return Likeness(
        picture=Markup(draw_graph(graph, starts[:_MOST_ENDS], ends[:_MOST_ENDS])),
        arrows_left_out=len(surplus) + len(starts[_MOST_ENDS:]) + len(ends[_MOST_ENDS:]),
        only_reference=listed(models.only_reference),
        only_discovered=listed(models.only_discovered),
    )


def _surplus(graph: nx.DiGraph) -> list[tuple[str, str]]:
    """The rarest arrows, where there are too many. Each step keeps its best way in and its best way out."""

    def rank(arrow: tuple[str, str]) -> tuple[int, bool, tuple[str, str]]:
        facts = graph.edges[arrow]
        return -facts["count"], facts["side"] == "seen", arrow

    ways = (way for step in graph for way in (graph.in_edges(step), graph.out_edges(step)))
    best = {min(way, key=lambda arrow: (arrow[0] == arrow[1], rank(arrow))) for way in ways if way}
    ranked = sorted(graph.edges, key=lambda arrow: (arrow not in best, rank(arrow)))
    return ranked[max(20, round(_ARROWS_PER_STEP * len(graph))) :]
