"""A BPMN diagram as a net. What one procedure cannot express is refused, never approximated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import networkx as nx

from stepmine_conformance.net import MAX_TRANSITIONS, Net, Rounds, Transition
from stepmine_conformance.reference.bpmn_diagram import Node, SequenceFlow, read_process, refuse
from stepmine_conformance.reference.bpmn_rules import Rule, plain_net
from stepmine_eventlog.errors import InputError, LimitError

MAX_INCLUSIVE_GATEWAYS = 100
"""Each is weighed against the whole diagram."""

_JOINS = ("parallelGateway", "inclusiveGateway")
_THROWN = ("error", "escalation", "cancel")


def read_bpmn(path: Path) -> Net:
    """The net of a BPMN 2.0 file's one working process."""
    process = read_process(path)
    builder = _BpmnBuilder(path)
    start, end = builder.place("the start"), builder.place("the end")
    builder.subprocess(process, start, end, parent=None, handlers={})
    builder.add_inclusive_joins()
    net = Net(process.name, tuple(builder.transitions), (start,), (end,), place_names=builder.titles)
    net = replace(net, rounds=tuple(dict.fromkeys(builder.rounds)))
    try:
        return plain_net(net, builder.rules())
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


@dataclass(eq=False)
class _Scope:
    """One copy of a process or subprocess in the net."""

    owner: Node
    parent: "_Scope | None"
    exit: str
    handlers: dict[Node, str]
    """The place of each of the owner's boundary events."""
    places: set[str] = field(default_factory=set)
    """Those of the scopes inside it too."""
    ends: set[str] = field(default_factory=set)
    before: dict[Node | SequenceFlow, str] = field(default_factory=dict)
    """Where a token waits for a node or, at a join, on one of its flows."""
    bypass: dict[SequenceFlow, SequenceFlow] = field(default_factory=dict)
    """For a branch of an inclusive split, its flow into the matching join."""
    repeated: set[Node] = field(default_factory=set)


class _BpmnBuilder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.transitions: list[Transition] = []
        self.titles: dict[str, str] = {}
        self.rounds: list[Rounds] = []
        self._inclusive = 0
        self._scope_rules: dict[str, tuple[str, _Scope]] = {}
        self._join_rules: dict[str, Rule] = {}
        self._joins: list[tuple[Node, list[str], str]] = []

    def place(self, title: str, scope: _Scope | None = None) -> str:
        name = f"p{len(self.titles)}"
        self.titles[name] = title.replace('"', "'")
        while scope:
            scope.places.add(name)
            scope = scope.parent
        return name

    def move(
        self, node: Node, inputs: Iterable[str], outputs: Iterable[str], label: str | None = None
    ) -> str:
        if len(self.transitions) >= MAX_TRANSITIONS:
            raise LimitError(
                f"{self.path}: at {node.title} the net passes the limit of {MAX_TRANSITIONS:,} transitions. "
                "Use fewer branches at one inclusive gateway, or no fixed count on a long loop."
            )
        name = f"{node.name or node.kind} #{len(self.transitions)}"
        self.transitions.append(Transition(name, label, tuple(inputs), tuple(outputs)))
        return name

    def rules(self) -> dict[str, Rule]:
        """Each special transition's rule, now that every scope knows all its places."""
        rules = dict(self._join_rules)
        for name, (effect, scope) in self._scope_rules.items():
            places, ends = frozenset(scope.places), frozenset(scope.ends)
            rules[name] = {
                "enter": Rule(enters=places),
                "finish": Rule(waits_for=places - ends, clears=ends, ends_scope=True),
                "cancel": Rule(clears=places),
            }[effect]
        return rules

    def subprocess(
        self, owner: Node, entry: str, exit_: str, parent: _Scope | None, handlers: dict[Node, str]
    ) -> None:
        scope = _Scope(owner, parent, exit_, handlers)
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(owner.inside)
        for node in owner.inside:
            graph.add_edges_from(
                (node, after) for after in (*(f.target for f in node.outgoing), *node.boundary)
            )
            for key in _entrances(node):
                scope.before[key] = self.place(node.title, scope)
        self._inclusive += sum(node.kind == "inclusiveGateway" for node in owner.inside)
        if self._inclusive > MAX_INCLUSIVE_GATEWAYS:
            raise LimitError(
                f"{self.path}: at {owner.title} the diagram passes the limit of {MAX_INCLUSIVE_GATEWAYS} "
                "inclusive gateways. Use exclusive or parallel ones where they will do."
            )
        for node in owner.inside:
            if node.kind == "inclusiveGateway" and len(node.outgoing) > 1:
                scope.bypass |= _matching_join(node, graph)
            if node.kind == "boundaryEvent" and not node.interrupts and node.recurs:
                scope.repeated |= self._recurring_step(node, graph)

        starts = [node for node in owner.inside if node.kind == "startEvent"]
        loose = [n for n in owner.inside if not n.incoming and n.kind not in ("startEvent", "boundaryEvent")]
        if starts and loose:
            refuse(
                self.path, loose[0].title, "has no flow leading to it. Join it to the others, or remove it."
            )
        if not starts and not loose:
            refuse(self.path, owner.title, "has no start. Add a start event.")
        for group in [[start] for start in starts] or [loose]:
            name = self.move(owner, [entry], [scope.before[node] for node in group])
            self._scope_rules[name] = "enter", scope
        for node in owner.inside:
            self._node(node, scope)
        for end in sorted(scope.ends):
            self._scope_rules[self.move(owner, [end], [exit_])] = "finish", scope
        for event, handler in handlers.items():
            if event.interrupts and not _is_thrown(event, owner):
                for place in sorted(scope.places - scope.ends):
                    self._scope_rules[self.move(event, [place], [handler])] = "cancel", scope

    def _recurring_step(self, event: Node, graph: nx.MultiDiGraph) -> set[Node]:
        """An event that may fire any number of times fits in a net if it sets off one step at most."""
        work = [node for node in nx.descendants(graph, event) if node.kind == "activity"]
        if sum(node.step_count() for node in work) > 1 or any(
            nx.has_path(nx.restricted_view(graph, [event], []), start, node)
            for node in work
            for start in graph
            if not graph.in_degree(start)
        ):
            cause = "can start several steps, or a step of the main flow, any number of times at once."
            refuse(self.path, event.title, f"{cause} Make it interrupting, or draw it as a loop.")
        return set(work)

    def _node(self, node: Node, scope: _Scope) -> None:
        inputs = [scope.before[key] for key in _entrances(node)]
        if node.kind == "activity":
            inputs = [self._activity(node, inputs[0], scope)]
        elif node.kind == "inclusiveGateway" and len(inputs) > 1:
            if node.incoming[0] not in scope.bypass.values():
                self._joins.append((node, inputs, joined := self.place(node.title, scope)))
                inputs = [joined]
        elif node.trigger == "terminate":
            self._scope_rules[self.move(node, inputs, [scope.exit])] = "cancel", scope
            return
        also: list[str] = []
        if node.trigger in _THROWN and node.kind in ("endEvent", "intermediateThrowEvent"):
            catcher, event = _catcher(node, scope)
            if event.interrupts if event else node.trigger != "escalation":
                target = catcher.handlers[event] if event else catcher.exit
                self._scope_rules[self.move(node, inputs, [target])] = "cancel", catcher
                return
            also = [catcher.handlers[event]] if event else []
        if not node.outgoing:
            scope.ends.add(end := self.place(node.title, scope))
            self.move(node, inputs, [end, *also])
            return
        for taken in _choices(node):
            flows = [
                *taken,
                *(scope.bypass[f] for f in node.outgoing if f in scope.bypass and f not in taken),
            ]
            outputs = [scope.before.get(flow) or scope.before[flow.target] for flow in flows]
            self.move(node, inputs, [*outputs, *also])

    def _activity(self, node: Node, entry: str, scope: _Scope) -> str:
        """Lay out an activity with its loop and boundary events, and give the place after it."""
        handlers = {event: scope.before[event] for event in node.boundary}
        for event in node.boundary:
            if not event.interrupts and not _is_thrown(event, node):
                after = self.place(node.title, scope)
                self.move(event, [entry], [after])
                self.move(event, [entry], [after, handlers[event]])
                entry = after
        least, most = (node.rounds[0], None) if node in scope.repeated else node.rounds
        stops, first = [entry], len(self.transitions)
        for _ in range(most or max(least, 1)):
            before = stops[-1]
            if most is None:  # The way back must not lead to where other flows merge.
                self.move(node, [stops[-1]], [before := self.place(node.title, scope)])
            stops.append(self.place(f"the end of {node.title}", scope))
            if node.inside:
                self.subprocess(node, before, stops[-1], scope, handlers)
            else:
                self.move(node, [before], [stops[-1]], node.name)
        if most is None:
            self.move(node, [stops[-1]], [before])
        elif most > 1 and all(len(part.outgoing) < 2 and part.rounds == (1, 1) for part in node.inside):
            steps = tuple(dict.fromkeys(t.label for t in self.transitions[first:] if t.label))
            self.rounds.append(Rounds(steps, steps))
        for event in node.boundary:
            if event.interrupts and not node.inside:
                # A step that was broken off may or may not have been seen.
                for stop in stops:
                    self.move(event, [stop], [handlers[event]])
        if least == most:
            return stops[-1]
        exit_ = self.place(f"the end of {node.title}", scope)
        for stop in stops[least:]:
            self.move(node, [stop], [exit_])
        return exit_

    def add_inclusive_joins(self) -> None:
        """A join waits for each token that can reach one of its empty flows, and none of its filled ones."""
        graph = nx.DiGraph((a, b) for t in self.transitions for a in t.inputs for b in t.outputs)
        graph.add_edges_from((place, joined) for _, inputs, joined in self._joins for place in inputs)
        for node, inputs, joined in self._joins:
            others = nx.restricted_view(graph, [joined], [])
            upstream = {place: nx.ancestors(others, place) | {place} for place in inputs}
            for filled in _subsets(inputs):
                coming = set().union(*(upstream[place] for place in inputs if place not in filled))
                waits_for = coming.difference(*(upstream[place] for place in filled))
                self._join_rules[self.move(node, filled, [joined])] = Rule(waits_for=frozenset(waits_for))


def _entrances(node: Node) -> Sequence[Node | SequenceFlow]:
    """A join keeps its incoming flows apart. At any other node they merge."""
    return node.incoming if node.kind in _JOINS and node.incoming else [node]


def _subsets(items: Sequence, least: int = 1) -> Iterator[tuple]:
    return (chosen for size in range(least, len(items) + 1) for chosen in combinations(items, size))


def _choices(node: Node) -> Iterator[Sequence[SequenceFlow]]:
    """Each set of outgoing flows that a node may take."""
    if node.kind in ("exclusiveGateway", "eventBasedGateway"):
        yield from ([flow] for flow in node.outgoing)
    elif node.kind == "parallelGateway":
        yield node.outgoing
    else:
        default = [flow for flow in node.outgoing if flow.default]
        others = [flow for flow in node.outgoing if not flow.default]
        optional = [flow for flow in others if flow.conditional or node.kind == "inclusiveGateway"]
        always = [flow for flow in others if flow not in optional]
        for chosen in _subsets(optional, least=0):
            if taken := [*always, *(chosen or default)]:
                yield taken


def _matching_join(split: Node, graph: nx.MultiDiGraph) -> dict[SequenceFlow, SequenceFlow]:
    """Each branch's last flow, if the branches stay apart until one inclusive join closes them all."""
    dominators = nx.immediate_dominators(graph, split)
    for join in (node for node in graph if dominators.get(node) is split and node is not split):
        if join.kind != "inclusiveGateway" or len(join.incoming) != len(split.outgoing):
            continue
        between = nx.restricted_view(graph, [split, join], [])
        last = {}
        for flow in split.outgoing:
            if flow.target is join:
                last[flow] = flow
            elif flow.target is not split:
                branch = nx.descendants(between, flow.target) | {flow.target}
                entries = [a for a, _ in graph.in_edges(branch) if a not in branch]
                exits = [f for node in branch for f in node.outgoing if f.target not in branch]
                if len(entries) == len(exits) == 1 and exits[0].target is join and _stays_single(branch):
                    last[flow] = exits[0]
        if len(last) == len(split.outgoing):
            return last
    return {}


def _stays_single(branch: set[Node]) -> bool:
    """Whether nothing in a branch ends or forks without a gateway, so that one token comes out."""
    return all(
        len(node.outgoing) == 1 or (node.outgoing and node.kind.endswith("Gateway")) for node in branch
    ) and all(event.interrupts for node in branch for event in node.boundary)


def _catches(event: Node, thrower: Node) -> bool:
    return event.trigger == thrower.trigger and event.code in ("", thrower.code)


def _is_thrown(event: Node, activity: Node) -> bool:
    """Whether the diagram shows where inside an activity its boundary event is set off."""
    return event.trigger in _THROWN and any(
        (node.kind in ("endEvent", "intermediateThrowEvent") and _catches(event, node))
        or _is_thrown(event, node)
        for node in activity.inside
    )


def _catcher(thrower: Node, scope: _Scope) -> tuple[_Scope, Node | None]:
    """The innermost subprocess that catches an event, and how; else the whole process, and None."""
    while True:
        events = sorted((e for e in scope.handlers if _catches(e, thrower)), key=lambda event: not event.code)
        if events or scope.parent is None:
            return scope, next(iter(events), None)
        scope = scope.parent
