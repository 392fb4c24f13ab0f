"""The reference procedure, from a file of any supported format."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from yaml import Node

from stepmine_conformance.net import MAX_TRANSITIONS, Net, Rounds, TimeRule
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_conformance.reference.pnml import read_pnml
from stepmine_conformance.reference.slips import refuse_slips
from stepmine_conformance.reference.soundness import check_soundness
from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files.documents import content_of, read_xml, read_yaml_nodes
from stepmine_eventlog.names import Renames, step_key, tidy

FIRST_REVISION = "first"
"""The name of a revision that has neither a name nor a date, once there is another."""
_YAML = (".yaml", ".yml")
_DRAWN = (".pnml", ".bpmn", ".bpmn2", ".xml")


def read_reference(path: Path) -> Net:
    """Read a model's latest revision, and make sure that it can be carried out."""
    return read_revisions(path)[0]


def read_revisions(path: Path, renames: Renames = Renames()) -> list[Net]:
    """Each revision in a file, the latest first, with today's names of its steps. All can be carried out."""
    nets = [respell(net, (), renames) for net in _revisions(path)]
    for net in nets:
        check_soundness(net, path)
    return nets


def read_model(path: Path, renames: Renames = Renames()) -> Net:
    """Read YAML, PNML or BPMN, sound or not. Each step keeps the first of its spellings."""
    return respell(_revisions(path)[0], (), renames)


def _revisions(path: Path) -> list[Net]:
    if path.suffix.lower() not in _YAML:
        return [_read_drawn(path)]

    def named_model(name: str) -> Net:
        # A reference that is written on Windows must work in a container too.
        model = path.parent / name.replace("\\", "/")
        if model.suffix.lower() not in _DRAWN or not model.is_file():
            raise InputError(
                f"{path}, model: {model} is not a PNML or BPMN file. Give its path from this file's folder."
            )
        return _read_drawn(model)

    nets, nodes = list[Net](), list[Node | None](read_yaml_nodes(path))
    for node in nodes or [None]:
        refuse_slips(node, path)
        place = f"{path}, from line {node.start_mark.line + 1}" if node and nets else path
        net = net_from_document(node and content_of(node, path, as_text=True), path, named_model, place)
        revision = net.revision or (FIRST_REVISION if nodes[1:] else None)
        nets.append(replace(net, files=(path, *net.files), revision=revision))
    for key in ("valid_from", "revision"):
        if len({getattr(net, key) for net in nets}) < len(nets):
            raise InputError(
                f"{path}: each `---` starts another revision, and two of them have the same `{key}` or none. "
                "Give each its own."
            )
    return sorted(nets, key=lambda net: (net.valid_from or datetime.min).replace(tzinfo=None), reverse=True)


def respell(net: Net, names: tuple[str, ...], renames: Renames = Renames()) -> Net:
    """The same net, with each step spelled as in `names` or, failing that, as it first occurs."""
    spelling = {step_key(name): name for name in names}

    def spelled(name: str) -> str:
        return spelling.setdefault(step_key(name := renames(name)), tidy(name))

    transitions = tuple(replace(t, label=t.label and spelled(t.label)) for t in net.transitions)

    def all_spelled(steps: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(spelled, steps)))

    return replace(
        net,
        transitions=transitions,
        allow_anywhere=all_spelled(net.allow_anywhere),
        not_filmed=all_spelled(net.not_filmed),
        critical=all_spelled(net.critical),
        time_rules=tuple(
            TimeRule(span, step and spelled(step), after and spelled(after))
            for span, step, after in net.time_rules
        ),
        rounds=tuple(Rounds(*map(all_spelled, rounds)) for rounds in net.rounds),
        values=tuple((spelled(step), value) for step, value in net.values),
        counts=tuple((spelled(step), count) for step, count in net.counts),
    )


def _read_drawn(path: Path) -> Net:
    ending = path.suffix.lower()
    if ending not in _DRAWN:
        raise InputError(
            f"{path}: a process model's name ends in .yaml, .pnml or .bpmn. Save it as one of those."
        )
    if ending == ".pnml" or (ending == ".xml" and read_xml(path).tag.endswith("pnml")):
        net = read_pnml(path)
    else:
        from stepmine_conformance.reference.bpmn import read_bpmn

        net = read_bpmn(path)
    if len(net.transitions) > MAX_TRANSITIONS:
        raise LimitError(
            f"{path}: the model has {len(net.transitions):,} transitions, and the limit is "
            f"{MAX_TRANSITIONS:,}. Check one procedure at a time."
        )
    return replace(net, files=(path,))
