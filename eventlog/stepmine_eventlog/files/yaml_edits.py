"""Changes one value in the text of a YAML file. All other lines stay as they were typed."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from stepmine_eventlog.errors import InputError


class _Indented(yaml.SafeDumper):
    """Indents lists under their key, as people write them."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Indented, sort_keys=False, allow_unicode=True, width=1000)


def as_scalar(text: str) -> str:
    """Text that can stand anywhere in a document, in quotes if it needs them.

    >>> as_scalar("Fit the lid"), as_scalar("Fit: lid, then cap")
    ('Fit the lid', "'Fit: lid, then cap'")
    """
    return yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=100_000).strip()[1:-1]


def end_of(node: yaml.Node) -> int:
    """Where a node's last character ends. A block's own mark lies beyond the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return node.end_mark.index


def line_end(text: str, at: int) -> int:
    """Where the line after the one that holds the character before `at` starts."""
    return text.find("\n", at - 1) + 1 or len(text)


def comments_in(text: str, start: int, stop: int) -> Iterator[tuple[int, str]]:
    """The position and the text of each comment that starts in this stretch of a document."""
    scalars: list[Any] = [token for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken)]
    while (at := text.find("#", start, stop)) >= 0:
        start = at + 1
        if not any(token.start_mark.index <= at < token.end_mark.index for token in scalars):
            start = line_end(text, start)
            yield at, text[at:start].rstrip()


def with_value(text: str, keys: Sequence[str], value: object) -> str:
    """The document with a value set under nested keys, or with the last key removed if the value is None.

    >>> print(with_value("check:\\n  split: true  # a shift\\n", ["check", "units"], "mes"), end="")
    check:
      split: true  # a shift
      units: mes
    """
    text = text if text.endswith("\n") or not text else f"{text}\n"
    content = _changed(yaml.safe_load(text), keys, value)
    edited = _edited(text, yaml.compose(text), keys, content)
    try:
        if (yaml.safe_load(edited) or {}) == content:
            return edited
    except yaml.YAMLError:
        pass
    raise InputError(f"{'.'.join(keys)} is tied to other values by an alias. Write that alias out.")


def _changed(content: Any, keys: Sequence[str], value: object) -> dict[str, Any]:
    content = dict(content or {})
    content[keys[0]] = _changed(content.get(keys[0]), keys[1:], value) if keys[1:] else value
    return {key: one for key, one in content.items() if key != keys[0] or one is not None}


def _edited(text: str, node: yaml.Node | None, keys: Sequence[str], content: dict[str, Any]) -> str:
    """`content` is what the mapping `node` is to hold."""
    if not _is_block(node):
        return "".join(f"{comment}\n" for _, comment in comments_in(text, 0, len(text))) + as_yaml(content)
    assert node
    indent, new = " " * node.start_mark.column, {key: content[key] for key in keys[:1] if key in content}
    lines = textwrap.indent(as_yaml(new), indent) if new else ""
    for key, value in node.value:
        if key.value == keys[0]:
            if keys[1:] and _is_block(value) and content[keys[0]]:
                return _edited(text, value, keys[1:], content[keys[0]])
            start = key.start_mark.index - key.start_mark.column
            stop = line_end(text, max(end_of(value), key.end_mark.index))
            kept = "".join(f"{indent}{comment}\n" for _, comment in comments_in(text, start, stop))
            return text[:start] + kept + lines + text[stop:]
    stop = line_end(text, end_of(node))
    return text[:stop] + lines + text[stop:]


def _is_block(node: yaml.Node | None) -> bool:
    return isinstance(node, yaml.MappingNode) and not node.flow_style
