"""What a BPMN 2.0 file says: its one working process, as nodes and flows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element

from stepmine_conformance.reference.titles import title_of
from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files.documents import read_xml
from stepmine_eventlog.names import listed, tidy

MAX_NODES = 2_000
MAX_DEPTH = 20

_TASK_KINDS = ("user", "manual", "service", "script", "send", "receive", "businessRule")
_TASKS = {"task", *(f"{kind}Task" for kind in _TASK_KINDS)}
_ACTIVITIES = _TASKS | {"subProcess", "transaction", "callActivity", "adHocSubProcess"}
_EVENTS = {"startEvent", "endEvent", "boundaryEvent", "intermediateCatchEvent", "intermediateThrowEvent"}
_GATEWAYS = {f"{kind}Gateway" for kind in ("exclusive", "inclusive", "parallel", "eventBased", "complex")}


@dataclass(eq=False)
class SequenceFlow:
    """A sequence flow."""

    source: "Node"
    target: "Node"
    conditional: bool = False
    default: bool = False


@dataclass(eq=False)
class Node:
    """An activity, an event or a gateway."""

    kind: str
    """The element's tag; every activity is an `activity`."""
    name: str
    title: str
    """What messages call it."""
    incoming: list[SequenceFlow] = field(default_factory=list)
    outgoing: list[SequenceFlow] = field(default_factory=list)
    inside: list["Node"] = field(default_factory=list)
    """The content of an expanded subprocess."""
    rounds: tuple[int, int | None] = (1, 1)
    """The least and most times that an activity runs; None for no bound."""
    trigger: str = ""
    """An event's kind, such as `timer` or `error`."""
    code: str = ""
    """Which error, escalation or link it is."""
    interrupts: bool = True
    recurs: bool = False
    boundary: list["Node"] = field(default_factory=list)

    def step_count(self) -> int:
        """How many steps this node holds or is."""
        return sum(node.step_count() for node in self.inside) if self.inside else int(self.kind == "activity")


def refuse(path: Path, title: str, cause: str) -> NoReturn:
    """Refuse a diagram, naming the element."""
    raise InputError(f"{path}: {title} {cause}")


def read_process(path: Path) -> Node:
    """The file's one working process, as an activity with the nodes inside it."""
    root = read_xml(path)
    if _tag(root) != "definitions":
        raise InputError(f"{path}: this is not a BPMN 2.0 file. Export the diagram as BPMN 2.0 XML.")
    reader = _DiagramReader(path, root)
    called = {_id(call.get("calledElement")) for call in root.iterfind(".//{*}callActivity")}
    pools = {_id(pool.get("processRef")): pool.get("name") for pool in root.iterfind(".//{*}participant")}
    working = [one for one in reader.processes.values() if any(_tag(part) in _ACTIVITIES for part in one)]
    working = [one for one in working if one.get("id") not in called] or working
    names = [tidy(pools.get(one.get("id", "")) or one.get("name") or "") for one in working]
    if not working:
        raise InputError(f"{path}: the diagram has no task. Add the steps of the procedure.")
    if len(working) > 1:
        titles = listed(name or one.get("id", "") for name, one in zip(names, working, strict=True))
        raise InputError(
            f"{path}: the pools {titles} each have tasks, and a reference is one procedure. "
            "Keep the tasks of one pool, or make the pools lanes of one."
        )
    name = title_of(names[0], working[0].get("id", ""), path)
    return Node("activity", name, f'the process "{name}"', inside=reader.nodes(working[0], depth=0))


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _id(reference: str | None) -> str:
    """References may carry a namespace prefix."""
    return (reference or "").strip().rpartition(":")[2]


def _flag(element: Element, name: str) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(element.get(name, "").lower())


def _count(text: str) -> int:
    """0 if the text is no number. Ten digits are past any limit already."""
    return int(text.lstrip("0")[:10] or 0) if text.isdecimal() else 0


def _title(element: Element) -> str:
    name = tidy(element.get("name", ""))
    return f'the {_tag(element)} "{name}"' if name else f"the {_tag(element)} with id {element.get('id')}"


class _DiagramReader:
    def __init__(self, path: Path, root: Element) -> None:
        self.path = path
        self.processes = {
            one.get("id") or f"process {n}": one for n, one in enumerate(root.iterfind("{*}process"), 1)
        }
        self.definitions = {one.get("id", ""): one for one in root}
        self.expanded = {
            _id(shape.get("bpmnElement")): _flag(shape, "isExpanded")
            for shape in root.iterfind(".//{*}BPMNShape")
        }
        self.own_page = {_id(plane.get("bpmnElement")) for plane in root.iterfind(".//{*}BPMNPlane")}
        self.count = 0

    def nodes(self, scope: Element, depth: int) -> list[Node]:
        """The joined nodes of a process or subprocess."""
        elements = {one.get("id", ""): one for one in scope if _tag(one) in _ACTIVITIES | _EVENTS | _GATEWAYS}
        self.count += len(elements)
        if self.count > MAX_NODES or depth > MAX_DEPTH:
            raise LimitError(
                f"{self.path}: at {_title(scope)} the diagram passes the limit of {MAX_NODES:,} elements or "
                f"{MAX_DEPTH} levels. Collapse subprocesses, and let no process call itself."
            )
        nodes = {name: self.node(element, depth) for name, element in elements.items()}

        def find(element: Element, attribute: str) -> Node:
            name = element.get(attribute, "")
            if not (node := nodes.get(name) or nodes.get(_id(name))):
                refuse(
                    self.path,
                    _title(element),
                    "is not joined to an element of its process. Join or remove it.",
                )
            return node

        defaults = {element.get("default") for element in elements.values()} - {None}
        flows = [
            SequenceFlow(
                find(flow, "sourceRef"),
                find(flow, "targetRef"),
                conditional=flow.find("{*}conditionExpression") is not None,
                default=flow.get("id") in defaults,
            )
            for flow in scope.iterfind("{*}sequenceFlow")
        ]
        links = [node for node in nodes.values() if node.trigger == "link"]
        catchers = {node.code: node for node in links if node.kind == "intermediateCatchEvent"}
        for node in links:
            if node.kind == "intermediateThrowEvent":
                if node.code not in catchers:
                    refuse(
                        self.path, node.title, "links to nothing. Give a catching link event the same name."
                    )
                flows.append(SequenceFlow(node, catchers[node.code]))
        for flow in flows:
            flow.source.outgoing.append(flow)
            flow.target.incoming.append(flow)
        for name, node in nodes.items():
            if node.kind == "boundaryEvent":
                find(elements[name], "attachedToRef").boundary.append(node)
        return [
            node
            for node in nodes.values()
            if node.kind == "activity" or (node.kind != "boundaryEvent" and (node.incoming or node.outgoing))
        ] + [event for node in nodes.values() for event in node.boundary]

    def node(self, element: Element, depth: int) -> Node:
        tag = _tag(element)
        node = Node("activity" if tag in _ACTIVITIES else tag, tidy(element.get("name", "")), _title(element))
        if tag == "complexGateway" or element.get("eventGatewayType") == "Parallel":
            refuse(
                self.path,
                node.title,
                "has a rule of its own. Use an exclusive, parallel or inclusive gateway.",
            )
        if _flag(element, "triggeredByEvent"):
            refuse(self.path, node.title, "is an event subprocess. Draw it as a branch or a boundary event.")
        if tag in _EVENTS:
            self.read_event(node, element)
        if node.trigger == "compensate" or _flag(element, "isForCompensation"):
            refuse(self.path, node.title, "undoes earlier work (compensation). Draw the undoing as a branch.")
        if node.kind == "activity":
            if (content := self.content(element)) is not None:
                if tag == "adHocSubProcess":
                    refuse(self.path, node.title, "leaves its order open. Collapse it, or use gateways.")
                node.inside = self.nodes(content, depth + 1)
            elif not node.name:
                refuse(self.path, node.title, "has no name. Name it after its step.")
            self.read_loop(node, element)
        return node

    def content(self, activity: Element) -> Element | None:
        """What an activity holds, unless it is drawn collapsed."""
        name = activity.get("id", "")
        content = self.processes.get(_id(activity.get("calledElement")), activity)
        if not any(_tag(part) in _ACTIVITIES for part in content):
            return None
        expanded = self.expanded.get(name)
        if expanded is None:
            expanded = name not in self.expanded or content.get("id") not in self.own_page
        return content if expanded else None

    def read_event(self, node: Node, element: Element) -> None:
        node.interrupts = _flag(element, "cancelActivity") is not False
        for part in element:
            if _tag(part) == "eventDefinitionRef":
                part = self.definitions.get(_id(part.text), part)
            if _tag(part).endswith("EventDefinition"):
                node.trigger = _tag(part).removesuffix("EventDefinition")
                node.code = _id(part.get("errorRef") or part.get("escalationRef"))
                node.recurs = node.trigger != "timer" or part.find("{*}timeCycle") is not None
                if node.trigger == "link":
                    node.code = tidy(part.get("name", "")) or node.name

    def read_loop(self, node: Node, element: Element) -> None:
        if (loop := element.find("{*}standardLoopCharacteristics")) is not None:
            most = loop.get("loopMaximum", "").strip()
            # Some modellers write 0 where no maximum is set.
            node.rounds = (int(not _flag(loop, "testBefore")), _count(most) or None)
        elif (loop := element.find("{*}multiInstanceLoopCharacteristics")) is not None:
            count = loop.findtext("{*}loopCardinality", "").strip(" \t\n${}=")
            node.rounds = (_count(count), _count(count)) if _count(count) else (1, None)
            if node.rounds[1] and loop.findtext("{*}completionCondition", "").strip():
                node.rounds = (1, node.rounds[1])
            if not _flag(loop, "isSequential") and node.step_count() > 1 and node.rounds != (1, 1):
                refuse(self.path, node.title, "runs several copies of itself at once. Mark it as sequential.")
