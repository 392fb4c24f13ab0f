"""Petri nets in PNML, as ProM, pm4py and WoPeD write them."""

import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from stepmine_conformance.net import MAX_TOKENS, MAX_TRANSITIONS, Net, Transition
from stepmine_conformance.reference.titles import title_of
from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.files.documents import read_xml
from stepmine_eventlog.names import tidy

INVISIBLE = "$invisible$"
_MOST_REFERENCES = 100
"""In a chain from one page to the next."""
ROUTING = re.compile(r"((x?or|and)[-_ ]?(split|join)[-_ ]?)+", re.IGNORECASE)


def read_pnml(path: Path) -> Net:
    """Read a net with all its pages. Without a final marking, the one sink place is the end."""
    root = read_xml(path)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    nets = root.findall("net")
    if len(nets) != 1:
        raise InputError(f"{path}: this holds {len(nets)} Petri nets. Export the one procedure as PNML.")
    net = nets[0]
    places = [place for place in net.iter("place") if "id" in place.attrib]
    names = {place.attrib["id"]: _text(place, "name") or place.attrib["id"] for place in places}
    transitions = _transitions(net, set(names), path)
    # WoPeD repeats the places around a subprocess on its page, with or without their tokens.
    tokens: Counter[str] = Counter()
    for place in places:
        count = _count(_text(place, "initialMarking") or "0", place, path)
        tokens[place.attrib["id"]] = max(count, tokens[place.attrib["id"]])
    most = max([tokens.total(), *(len(t.inputs) + len(t.outputs) for t in transitions)])
    if most > MAX_TRANSITIONS:
        raise LimitError(
            f"{path}: the net starts with, or moves at once, more than {MAX_TRANSITIONS:,} tokens, which is "
            "the limit. Check one case of one procedure at a time."
        )
    consumed = {place for t in transitions for place in t.inputs}
    produced = {place for t in transitions for place in t.outputs}
    return Net(
        name=title_of(_text(net, "name"), net.get("id", ""), path),
        transitions=transitions,
        initial=tuple(tokens.elements()) or _only(consumed - produced, "initial", names, path),
        final=_final_marking(net, names, path) or _only(produced - consumed, "final", names, path),
        place_names=names,
    )


def _transitions(net: Element, places: set[str], path: Path) -> tuple[Transition, ...]:
    pages = {page.get("id") for page in net.iter("page") if page.find(".//transition") is not None}
    labels: dict[str, str | None] = {}
    expanded = set()
    for transition in net.iter("transition"):
        id_ = transition.get("id", "")
        if id_ in labels or id_ in places:
            raise InputError(f'{path}: two nodes have the id "{id_}". Give each its own.')
        labels[id_] = _label(transition)
        if id_ in pages and transition.findtext("toolspecific/subprocess") == "true":
            expanded.add(id_)
    aliases = {
        node.get("id"): node.get("ref", "")
        for tag in ("referencePlace", "referenceTransition")
        for node in net.iter(tag)
    }

    @cache
    def resolve(id_: str) -> str:
        for _ in range(_MOST_REFERENCES):
            id_ = aliases.get(id_, id_)
        return id_

    inputs: dict[str, list[str]] = defaultdict(list)
    outputs: dict[str, list[str]] = defaultdict(list)
    for arc in net.iter("arc"):
        source, target = resolve(arc.get("source", "")), resolve(arc.get("target", ""))
        typed = arc.find("type")
        kind = _text(arc, "arctype") or ("" if typed is None else typed.get("value", ""))
        if kind not in ("", "normal"):
            raise InputError(
                f'{path}: the arc from "{source}" to "{target}" is of type "{kind}". Use plain arcs only.'
            )
        weight = _count(_text(arc, "inscription") or "1", arc, path)
        if source in places and target in labels:
            inputs[target] += [source] * weight
        elif source in labels and target in places:
            outputs[source] += [target] * weight
        else:
            raise InputError(
                f'{path}: the arc from "{source}" to "{target}" does not join a place and a transition. '
                "Correct or remove it."
            )
    return tuple(
        Transition(id_, label, tuple(inputs[id_]), tuple(outputs[id_]))
        for id_, label in labels.items()
        if id_ not in expanded
    )


def _label(transition: Element) -> str | None:
    name = _text(transition, "name")
    tools = transition.findall("toolspecific")
    if not name or any(tool.get("activity") == INVISIBLE for tool in tools):
        return None
    if any(tool.get("tool") == "WoPeD" for tool in tools) and ROUTING.fullmatch(name):
        return None
    if any(tool.get("tool") == "ProM" for tool in tools):
        # ProM names a transition by its event class, `Register+complete`.
        return re.sub(r"(\+|\\n)complete$", "", name, flags=re.IGNORECASE)
    return name


def _final_marking(net: Element, names: dict[str, str], path: Path) -> tuple[str, ...]:
    markings = set()
    for marking in net.iterfind("finalmarkings/marking"):
        tokens = []
        for place in marking.iter("place"):
            id_ = place.get("idref", "")
            if id_ not in names:
                raise InputError(f'{path}: the final marking names place "{id_}", which the net lacks.')
            tokens += [id_] * _count(_text(place, ".") or "0", place, path)
        markings.add(tuple(sorted(tokens)))
    markings.discard(())
    if len(markings) > 1:
        raise InputError(f"{path}: the net has {len(markings)} final markings. Lead them to one end place.")
    return next(iter(markings), ())


def _only(candidates: set[str], which: str, names: dict[str, str], path: Path) -> tuple[str, ...]:
    if len(candidates) == 1:
        return tuple(candidates)
    role, arcs = ("start", "incoming") if which == "initial" else ("end", "outgoing")
    listed = ", ".join(f'"{names[place]}"' for place in sorted(candidates))
    found = f"several places have no {arcs} arc: {listed}" if candidates else f"every place has an {arcs} arc"
    raise InputError(
        f"{path}: the net has no {which} marking, and {found}. "
        f"Give it exactly one {role} place, or save it with its {which} marking."
    )


def _text(element: Element, child: str) -> str:
    return tidy(element.findtext(f"{child}/text") or element.findtext(f"{child}/value") or "")


def _count(text: str, element: Element, path: Path) -> int:
    found = re.fullmatch(r"(?:Default,)?(\d{1,3})", text)
    if not found or int(found[1]) > MAX_TOKENS:
        raise InputError(
            f'{path}: {element.tag} "{element.get("id") or element.get("idref")}" has the count "{text}". '
            f"Use a whole number from 0 to {MAX_TOKENS}."
        )
    return int(found[1])


def write_pnml(net: Net, path: Path) -> None:
    """Write a net as ProM and pm4py read it. PNML has no place for `allow_anywhere`."""

    def note(parent: Element, tag: str, text: object, **attributes: str) -> None:
        SubElement(SubElement(parent, tag, attributes), "text").text = tidy(str(text))

    root = Element("pnml")
    body = SubElement(root, "net", id="net", type="http://www.pnml.org/version-2009/grammar/pnmlcoremodel")
    note(body, "name", net.name)
    page = SubElement(body, "page", id="page")
    ids = {place: f"p{number}" for number, place in enumerate(net.places)}
    for place, id_ in ids.items():
        element = SubElement(page, "place", id=id_)
        note(element, "name", id_)
        if place in net.initial:
            note(element, "initialMarking", net.initial.count(place))
    arcs: Counter[tuple[str, str]] = Counter()
    for number, transition in enumerate(net.transitions):
        id_ = f"t{number}"
        element = SubElement(page, "transition", id=id_)
        note(element, "name", transition.label or id_)
        if transition.label is None:
            SubElement(element, "toolspecific", tool="ProM", version="6.4", activity=INVISIBLE)
        arcs.update((ids[place], id_) for place in transition.inputs)
        arcs.update((id_, ids[place]) for place in transition.outputs)
    for number, ((source, target), weight) in enumerate(arcs.items()):
        arc = SubElement(page, "arc", id=f"a{number}", source=source, target=target)
        if weight > 1:
            note(arc, "inscription", weight)
    marking = SubElement(SubElement(body, "finalmarkings"), "marking")
    for place, tokens in Counter(net.final).items():
        note(marking, "place", tokens, idref=ids[place])
    indent(root)
    with whole_file(path) as draft:
        ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)
