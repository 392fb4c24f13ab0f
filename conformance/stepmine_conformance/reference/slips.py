"""Slips in typing a reference that are valid YAML, and that would become steps with odd names."""

import re
from pathlib import Path

import yaml

from stepmine_conformance.reference.block_net import BLOCKS
from stepmine_eventlog.errors import InputError

_KEYWORD = re.compile(rf"({'|'.join((*BLOCKS, 'between', 'times', 'lasts'))}):")
_COUNT = re.compile(r"\s(\d+)\s+times$")


def refuse_slips(node: yaml.Node | None, path: Path, under: str = "") -> None:
    """Raise an InputError at the line of the first slip. A name in quotes is always taken as it is."""
    if isinstance(node, yaml.MappingNode):
        keys = [key.value for key, _ in node.value]
        for key, (_, value) in zip(keys, node.value, strict=True):
            if key not in ("name", "model", "revision"):
                refuse_slips(value, path, "" if "times" in keys else key)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            refuse_slips(item, path, under)
    elif isinstance(node, yaml.ScalarNode) and not node.style and (slip := _slip(node, under)):
        line, remedy = slip
        raise InputError(f"{path}, line {line}: {remedy}. If the name is meant as it is, put it in quotes.")


def _slip(node: yaml.ScalarNode, under: str) -> tuple[int, str] | None:
    line, name = node.start_mark.line + 1, node.value
    if found := _KEYWORD.match(name):
        return line, f'"{name[:80]}" would be one step. Put a space after `{found[0]}`'
    if node.end_mark.line > node.start_mark.line and re.search(r"\s- ", name):
        return line + 1, f'"{name[:80]}" would be one step. Indent each `-` as far as the one above it'
    if under == "repeat" and (found := _COUNT.search(name)):
        return line, f'"{name[:80]}" would be the name of a step. Put `times: {found[1]}` below `repeat`'
    return None
