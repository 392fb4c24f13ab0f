"""Draws a process as an SVG picture.

Graphviz places empty boxes, and the template writes the names into them. So no name is ever read as DOT,
and the picture does not depend on the fonts of the machine that draws it.
"""

import json
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx

from stepmine.report.templating import render
from stepmine_eventlog.errors import StepmineError

try:
    import pygraphviz
except ImportError as error:
    raise StepmineError(
        f"Graphs cannot be drawn: {error}. A minimal Linux lacks libraries that pygraphviz needs. "
        "On Debian or Ubuntu, run `apt-get install libexpat1 libglib2.0-0 libxext6 libxrender1`."
    ) from error

MAX_STEPS = 120
MAX_ARROWS = 200
"""Past these a picture is neither legible nor quick to lay out, and the rarest parts are left out."""

_POINTS_PER_INCH = 72
_LINE_HEIGHT = 16
_START, _END = ("Start",), ("End",)  # Tuples, so that no step's name can equal them.
_ROOM_FOR_TEXT = (
    '<<TABLE BORDER="0" CELLPADDING="0" CELLSPACING="0" FIXEDSIZE="TRUE" WIDTH="{}" HEIGHT="12">'
    "<TR><TD></TD></TR></TABLE>>"
)


@dataclass(frozen=True)
class _Box:
    name: str
    lines: list[str]
    count: int | None
    side: str
    width: float
    height: float


def draw_graph(graph: nx.DiGraph, starts: Iterable[str] = (), ends: Iterable[str] = ()) -> str:
    """An SVG picture of a graph whose nodes are step names. It works as a file and inside a page.

    Nodes and edges may have a `count`, and a `side` of "reference" or "seen" where only one of two
    models has them. The steps in `starts` and `ends` are joined to a start and an end mark.
    """
    shown = _legible_part(graph)
    left_out = len(graph) - len(shown), len(graph.edges) - len(shown.edges)
    shown.add_edges_from(((_START, step) for step in sorted(starts) if step in shown), side="mark")
    shown.add_edges_from(((step, _END) for step in sorted(ends) if step in shown), side="mark")
    boxes = {node: _box(node, facts) for node, facts in shown.nodes(data=True)}
    numbers = {node: number for number, node in enumerate(shown)}
    layout = _lay_out(shown, boxes, numbers)
    width, height = (float(number) for number in layout["bb"].split(",")[2:])

    def point(text: str) -> tuple[float, float]:
        x, y = text.split(",")[-2:]
        return round(float(x), 1), round(height - float(y), 1)

    edges = list(shown.edges(data=True))
    places = {
        int(place["name"]): point(place["pos"]) for place in layout.get("objects", ()) if "pos" in place
    }
    busiest = max((count for *_, count in shown.edges(data="count", default=0)), default=0) or 1
    arrows = []
    for edge in layout.get("edges", ()):
        tail, head, facts = edges[int(edge["id"])]
        tip, *curve = map(point, edge["pos"].split())
        if edge["dir"] == "back":
            curve.reverse()
        arrows.append(
            {
                "name": f"{boxes[tail].name} → {boxes[head].name}",
                "side": facts.get("side", "both"),
                "count": facts.get("count"),
                "thickness": round(1.2 + 2.4 * facts.get("count", 0) / busiest, 1),
                "curve": curve,
                "head": _arrowhead(curve[-1], tip),
                "label": point(edge["lp"]) if "lp" in edge else None,
            }
        )
    return render(
        "graph.svg",
        width=width,
        height=height,
        boxes=[(box, *places[number]) for number, box in enumerate(boxes.values())],
        arrows=arrows,
        line_height=_LINE_HEIGHT,
        left_out=left_out,
    )


def _legible_part(graph: nx.DiGraph) -> nx.DiGraph:
    """The commonest steps and arrows, in an order that does not depend on how the graph was built."""
    steps = sorted(graph, key=lambda step: (-graph.nodes[step].get("count", 0), step))[:MAX_STEPS]
    shown = nx.DiGraph()
    shown.add_nodes_from((step, graph.nodes[step]) for step in steps)
    arrows = sorted(graph.subgraph(steps).edges(data=True), key=lambda a: (-a[2].get("count", 0), a[:2]))
    shown.add_edges_from(arrows[:MAX_ARROWS])
    return shown


def _arrowhead(base: tuple[float, float], tip: tuple[float, float]) -> list[tuple[float, float]]:
    (x, y), across, down = base, (tip[1] - base[1]) / 2, (base[0] - tip[0]) / 2
    return [tip, (round(x + across, 1), round(y + down, 1)), (round(x - across, 1), round(y - down, 1))]


def _box(node: Hashable, facts: dict[str, Any]) -> _Box:
    if isinstance(node, tuple):
        return _Box(node[0], [node[0]], None, "mark", 52, 24)
    name = str(node)
    lines = textwrap.wrap(name, 24, max_lines=4, placeholder=" …") or [name]
    lines += [f"({rounds} {'round' if rounds == '1' else 'rounds'})" for rounds in facts.get("rounds", ())]
    count = facts.get("count")
    width = max(56, *map(_text_width, lines)) + 22
    height = _LINE_HEIGHT * (len(lines) + (count is not None)) + 12
    return _Box(name, lines, count, facts.get("side", "both"), round(width), height)


def _text_width(text: str) -> float:
    """A little more than the text takes in 13 px Helvetica."""
    return sum(
        13 if unicodedata.east_asian_width(letter) in "WF" else 9.5 if letter.isupper() else 6.8
        for letter in text
    )


def _lay_out(graph: nx.DiGraph, boxes: dict[Hashable, _Box], numbers: dict[Hashable, int]) -> dict[str, Any]:
    """Graphviz's layout. Nodes are named by their numbers, and an edge's `id` is its position in `graph`."""
    dot = pygraphviz.AGraph(directed=True, strict=False, ranksep=0.2, nodesep=0.26, nslimit=5)
    dot.node_attr.update(shape="box", fixedsize="true", label="")
    dot.edge_attr.update(arrowsize=0.75)
    for node, box in boxes.items():
        dot.add_node(numbers[node], width=box.width / _POINTS_PER_INCH, height=box.height / _POINTS_PER_INCH)
    if _END in numbers:
        dot.add_subgraph([numbers[_END]], name="last", rank="sink")
    downward = _main_flow(graph)
    for number, (tail, head, facts) in enumerate(graph.edges(data=True)):
        count = facts.get("count")
        forward = downward.has_edge(tail, head)
        dot.add_edge(
            *((numbers[tail], numbers[head]) if forward else (numbers[head], numbers[tail])),
            id=number,
            dir="forward" if forward else "back",
            label=_ROOM_FOR_TEXT.format(7 * len(f"{count:,}") + 8 if count else 1),
            weight=6 if forward and facts.get("side") != "seen" else 1,
        )
    return json.loads(dot.draw(format="json0", prog="dot"))


def _main_flow(graph: nx.DiGraph) -> nx.DiGraph:
    """The arrows that point down the page: the reference's and the commonest, while they close no loop."""
    planned = nx.DiGraph([(tail, head) for tail, head, side in graph.edges(data="side") if side != "seen"])
    depth = nx.shortest_path_length(planned, _START) if _START in planned else {}

    def priority(edge: tuple[Hashable, Hashable, dict[str, Any]]) -> tuple[bool, bool, int]:
        tail, head, facts = edge
        returns = depth.get(head, 0) < depth.get(tail, 0)
        return facts.get("side") == "seen", returns, -facts.get("count", 0)

    flow = nx.create_empty_copy(graph)
    for tail, head, _ in sorted(graph.edges(data=True), key=priority):
        if not nx.has_path(flow, head, tail):
            flow.add_edge(tail, head)
    return flow
