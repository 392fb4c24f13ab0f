"""A YAML reference: its steps or the model that it names, and the rules that it adds to them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

import networkx as nx

from stepmine_conformance.graph import graph_of
from stepmine_conformance.net import VALUES, Net, TimeRule
from stepmine_conformance.reference.block_net import net_of_blocks
from stepmine_conformance.reference.syntax import Syntax
from stepmine_eventlog.names import near_name, step_key

_KEYS = (
    "name",
    "steps",
    "model",
    "lasts",
    "rules",
    "allow_anywhere",
    "not_filmed",
    "critical",
    "revision",
    "valid_from",
    *VALUES,
)


def net_from_document(
    document: object, source: object, read_model: Callable[[str], Net] | None = None, place: object = None
) -> Net:
    """The net of a parsed YAML reference. `read_model` reads its `model`.

    Messages name its `place`, or else its `source`.

    >>> net_from_document({"steps": ["Wet", {"optional": "Soap"}, "Dry"]}, "wash.yaml").steps
    ('Wet', 'Soap', 'Dry')
    """
    syntax = Syntax(str(place or source))
    if isinstance(document, list):
        document = {"steps": document}
    if not isinstance(document, Mapping) or not document:
        syntax.refuse("", "this is no reference. Write `steps:` and under it one `- Step name` a line")
    syntax.refuse_unknown(document, _KEYS, "")
    if "model" not in document or read_model is None:
        net = net_of_blocks(document.get("steps"), PurePath(str(source)).stem, syntax)
    elif "steps" in document:
        syntax.refuse("", "it has both `model` and `steps`. Keep one; a model's time rules go under `rules`")
    else:
        net = read_model(syntax.text(document["model"], "model", "the name of a PNML or BPMN file"))
    harmless = (syntax.step_name(name, "allow_anywhere") for name in _list(document, "allow_anywhere"))
    net = replace(net, allow_anywhere=tuple(harmless))
    steps = _Steps(net, syntax)
    rules = [TimeRule(syntax.span(document["lasts"], "lasts"))] if "lasts" in document else []
    rules += [steps.rule(rule, f"rules > item {n}") for n, rule in enumerate(_list(document, "rules"), 1)]
    return replace(
        net,
        name=syntax.text(document.get("name") or net.name, "name", "the name of the procedure"),
        not_filmed=tuple(steps.known(name, "not_filmed") for name in _list(document, "not_filmed")),
        critical=tuple(steps.known(name, "critical") for name in _list(document, "critical")),
        time_rules=tuple(rules),
        values=tuple((steps.known(name, key), key) for key in VALUES for name in _list(document, key)),
        revision=syntax.revision(document),
        valid_from=syntax.moment(document["valid_from"], "valid_from") if "valid_from" in document else None,
    )


def _list(document: Mapping, key: str) -> list:
    items = document.get(key) or []
    return items if isinstance(items, list) else [items]


class _Steps:
    """Reads what a document says about the steps of a net, by their names."""

    def __init__(self, net: Net, syntax: Syntax) -> None:
        self.net, self.syntax = net, syntax
        self.spelled = {step_key(step): step for step in (*net.allow_anywhere, *net.steps)}

    def known(self, node: object, where: str) -> str:
        name = self.syntax.step_name(node, where)
        if step_key(name) not in self.spelled:
            near = near_name(name, self.spelled.values())
            remedy = f'Did you mean "{near}"? Otherwise add' if near else "Add"
            self.syntax.refuse(where, f'"{name}" is no step of the reference. {remedy} or remove it')
        return self.spelled[step_key(name)]

    def rule(self, node: object, where: str) -> TimeRule:
        keys = set(node) if isinstance(node, Mapping) else set()
        if not isinstance(node, Mapping) or keys not in ({"step", "lasts"}, {"after", "wait", "before"}):
            self.syntax.refuse(
                where, "a rule is {step: Press, lasts: 3s-8s} or {after: Glue, wait: 20s+, before: Press}"
            )
        if "step" in node:
            return TimeRule(self.syntax.span(node["lasts"], where), self.known(node["step"], where))
        first, second = self.known(node["after"], where), self.known(node["before"], where)
        if not self._may_follow(first, second):
            self.syntax.refuse(
                where, f'"{second}" does not follow "{first}" in the reference. Swap or correct the two names'
            )
        return TimeRule(self.syntax.span(node["wait"], where), second, first)

    def _may_follow(self, first: str, second: str) -> bool:
        if {first, second} & set(self.net.allow_anywhere):
            return True
        return any(nx.has_path(self.graph, step, second) for step in self.graph[first])

    @cached_property
    def graph(self) -> nx.DiGraph:
        return nx.relabel_nodes(graph_of(self.net), lambda step: self.spelled[step_key(step)])
