"""The reference procedure, from a file of any supported format."""

from dataclasses import replace
from pathlib import Path

from stepmine_conformance.net import MAX_TRANSITIONS, Net, Rounds, TimeRule
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_conformance.reference.pnml import read_pnml
from stepmine_conformance.reference.slips import refuse_slips
from stepmine_conformance.reference.soundness import check_soundness
from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files.documents import read_xml, read_yaml, read_yaml_nodes
from stepmine_eventlog.names import step_key, tidy

_YAML = (".yaml", ".yml")
_DRAWN = (".pnml", ".bpmn", ".bpmn2", ".xml")


def read_reference(path: Path) -> Net:
    """Read a model and make sure that it can be carried out."""
    net = read_model(path)
    check_soundness(net, path)
    return net


def read_model(path: Path) -> Net:
    """Read YAML, PNML or BPMN, sound or not. Each step keeps the first of its spellings."""
    if path.suffix.lower() not in _YAML:
        return respell(_read_drawn(path), ())

    def named_model(name: str) -> Net:
        # A reference that is written on Windows must work in a container too.
        model = path.parent / name.replace("\\", "/")
        if model.suffix.lower() not in _DRAWN or not model.is_file():
            raise InputError(
                f"{path}, model: {model} is not a PNML or BPMN file. Give its path from this file's folder."
            )
        return _read_drawn(model)

    refuse_slips(read_yaml_nodes(path), path)
    net = net_from_document(read_yaml(path, as_text=True), path, named_model)
    return respell(replace(net, files=(path, *net.files)), ())


def respell(net: Net, names: tuple[str, ...]) -> Net:
    """The same net, with each step spelled as in `names` or, failing that, as it first occurs."""
    spelling = {step_key(name): name for name in names}

    def spelled(name: str) -> str:
        return spelling.setdefault(step_key(name), tidy(name))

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
