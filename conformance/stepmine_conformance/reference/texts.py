"""Adds a revision to the text of a YAML reference, or renames a step in it, and keeps its comments."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import yaml

from stepmine_conformance.reference.read import FIRST_REVISION
from stepmine_conformance.reference.syntax import Syntax
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.yaml_edits import as_scalar
from stepmine_eventlog.names import step_key

_NO_STEPS = ("name", "model", "revision", "valid_from", "times", "lasts", "wait")
"""The keys whose values name no step."""


class RevisionText(NamedTuple):
    """One document of a reference's file."""

    text: str
    name: str = FIRST_REVISION
    valid_from: datetime = datetime.min
    """Without its zone."""

    @classmethod
    def of(cls, text: str) -> "RevisionText":
        """A text that cannot be read has no name and no date."""
        syntax = Syntax("")
        try:
            if not isinstance(document := yaml.load(text, yaml.BaseLoader), dict):
                return cls(text)
            since = syntax.moment(document["valid_from"], "") if "valid_from" in document else datetime.min
            return cls(text, syntax.revision(document) or FIRST_REVISION, since.replace(tzinfo=None))
        except (yaml.YAMLError, InputError, RecursionError):
            return cls(text)

    def follows(self, other: "RevisionText") -> bool:
        """Whether it is a further revision, and no correction of the other."""
        return self.name != other.name and self.valid_from > other.valid_from and _has_content(other.text)


def revisions_in(text: str) -> list[RevisionText]:
    """The latest first. There is always one."""
    documents, waiting = [], ""
    for part in re.split(r"^---[ \t]*(?:\n|$|(?=#))", text, flags=re.MULTILINE):
        waiting += part
        if _has_content(part):
            documents.append(waiting)
            waiting = ""
    documents[-1:] = ["".join(documents[-1:]) + waiting]
    return sorted(map(RevisionText.of, documents), key=lambda revision: revision.valid_from, reverse=True)


def with_latest(text: str, latest: str) -> str:
    """A file's text with a new latest revision. The one before stays below it, unless this corrects it."""
    before = revisions_in(text)
    *later, last = latest, *(one.text for one in before[not RevisionText.of(latest).follows(before[0]) :])
    return "".join(f"{one.rstrip()}\n---\n" for one in later) + last


def _has_content(text: str) -> bool:
    return bool(re.search(r"^\s*[^#\s]", text, re.MULTILINE))


def with_step_renamed(text: str, old: str, new: str) -> str:
    """The text with the new name wherever a step has the old one.

    >>> with_step_renamed("steps: [Wet, {optional: wet}, Dry]  # Wet first", "Wet", "Rinse")
    'steps: [Rinse, {optional: Rinse}, Dry]  # Wet first'
    """
    names = {name for document in yaml.compose_all(text) for name in _step_names(document)}
    for name in sorted(names, key=lambda name: -name.start_mark.index):
        if step_key(name.value) == step_key(old):
            typed = text[name.start_mark.index : name.end_mark.index]
            anchor = found[0] if (found := re.match(r"&\S+\s+", typed)) else ""
            spelled = anchor + as_scalar(new) + typed[len(typed.rstrip()) :]
            text = text[: name.start_mark.index] + spelled + text[name.end_mark.index :]
    return text


def _step_names(node: yaml.Node) -> Iterator[yaml.ScalarNode]:
    if isinstance(node, yaml.ScalarNode):
        yield node
    elif isinstance(node, yaml.SequenceNode):
        yield from (name for item in node.value for name in _step_names(item))
    else:
        values = (value for key, value in node.value if key.value not in _NO_STEPS)
        yield from (name for value in values for name in _step_names(value))
