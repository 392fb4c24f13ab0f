"""A net as a graph of steps, and the paper's GED_NAR similarity of two such graphs."""

from collections import defaultdict

import networkx as nx

from stepmine_conformance.net import Net
from stepmine_conformance.results import GedNar
from stepmine_conformance.settings import Weights

Places = tuple[str, ...]


def graph_of(net: Net) -> nx.DiGraph:
    """A node for each step, and an edge wherever places and silent moves alone join two.

    The graph's `first` and `last` attributes list the steps that can open and close a case. A step's
    `rounds` lists the counts of the blocks that repeat it.
    """
    silent = nx.DiGraph()
    silent.add_nodes_from(net.places)
    takers: dict[str, set[str]] = {place: set() for place in silent}
    for transition in net.transitions:
        for place in transition.inputs:
            if transition.label is None:
                silent.add_edges_from((place, output) for output in transition.outputs)
            else:
                takers[place].add(transition.label)

    graph = nx.DiGraph(
        first=_next_to(net.initial, [(t.label, t.inputs, t.outputs) for t in net.transitions]),
        last=_next_to(net.final, [(t.label, t.outputs, t.inputs) for t in net.transitions]),
    )
    graph.add_nodes_from(net.steps)
    for step, count in net.counts:
        graph.add_node(step, rounds=[*graph.nodes.get(step, {}).get("rounds", ()), count])
    for transition in net.transitions:
        if transition.label is not None:
            places = set(transition.outputs).union(*(nx.descendants(silent, p) for p in transition.outputs))
            following = sorted({step for place in places for step in takers[place]})
            graph.add_edges_from((transition.label, step) for step in following)
    return graph


def _next_to(places: Places, moves: list[tuple[str | None, Places, Places]]) -> list[str]:
    """The steps that silent moves alone lead to from some places. A move needs all the places before it."""
    reached, waiting = set(places), list(places)
    needing = defaultdict(list)
    for move in moves:
        for place in move[1]:
            needing[place].append(move)
    while waiting:
        for label, before, after in needing[waiting.pop()]:
            if label is None and reached.issuperset(before):
                waiting += set(after) - reached
                reached.update(after)
    return sorted({label for label, before, _ in moves if label is not None and reached.issuperset(before)})


def ged_nar(a: nx.DiGraph, b: nx.DiGraph, weights: Weights | None = None) -> GedNar:
    """The paper's formulas 7 to 11. Nodes match by name, so the edit distance is a set difference.

    >>> ged_nar(nx.DiGraph(["ab", "bc", "cd"]), nx.DiGraph(["ab", "bc", "bd"]))  # doctest: +ELLIPSIS
    GedNar(f_ged=0.833..., f_nar=0.5, fitness=0.666...)
    """
    weights = weights or Weights()
    nodes_a, nodes_b, edges_a, edges_b = set(a), set(b), set(a.edges), set(b.edges)
    skipped_nodes = len(nodes_a ^ nodes_b) / max(1, len(nodes_a) + len(nodes_b))
    skipped_edges = len(edges_a ^ edges_b) / max(1, len(edges_a) + len(edges_b))
    edits = weights.nodes * skipped_nodes + weights.edges * skipped_edges
    f_ged = 1 - edits / (weights.nodes + weights.edges)
    f_nar = (
        len(edges_a & edges_b) / len(edges_a | edges_b) if edges_a or edges_b else float(nodes_a == nodes_b)
    )
    return GedNar(f_ged, f_nar, weights.ged * f_ged + weights.nar * f_nar)
