"""One revision of a YAML reference as rows of a form, and back. What is not changed stays as it was typed."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import yaml
from pydantic import BaseModel

from stepmine_conformance.net import VALUES
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.yaml_edits import as_yaml, comments_in, end_of, line_end, with_value
from stepmine_eventlog.names import step_key, tidy

_HEADINGS = ("name", "revision", "valid_from")
_ANY_COUNT = "1+"
_NUMBERING = re.compile(
    r"^(?:[-*\u2022\u00b7\u25aa\u2013\u2610]|(?:step\s*)?\d+(?:\.\d+)*(?:[.):]|\t|\s+-)|[a-z]\))\s+|^\d+\t",
    re.I,
)
_OPTIONAL = re.compile(r"^optional:\s*|\s*\(optional\)", re.I)
_COUNT = re.compile(r",?\s+(?:\(?(\d+) times\)?|\((\d+)\s?[x\u00d7]\)|\([x\u00d7]\s?(\d+)\))$", re.I)


class Row(BaseModel, frozen=True):
    """A step, or else a `block` that only the text can change."""

    name: str = ""
    optional: bool = False
    times: str = ""
    lasts: str = ""
    critical: bool = False
    with_previous: bool = False
    """Whether it and the row above may be done in any order."""
    comments: tuple[str, ...] = ()
    block: str = ""


class Outline(BaseModel, frozen=True):
    name: str = ""
    revision: str = ""
    valid_from: str = ""
    rows: tuple[Row, ...] = ()


def rows_of_instruction(lines: str) -> list[Row]:
    """A step for each line of a work instruction, without its number or bullet.

    >>> [(r.name, r.times, r.optional) for r in rows_of_instruction("1. Screw (4x)\\n\\n2) Wipe (optional).")]
    [('Screw', '4', False), ('Wipe', '', True)]
    """
    rows = []
    for line in lines.splitlines():
        name, optional = _OPTIONAL.subn("", tidy(_NUMBERING.sub("", line.strip())).removesuffix("."))
        count = _COUNT.search(name)
        if name := _COUNT.sub("", name):
            rows.append(
                Row(name=name, optional=bool(optional), times="".join(count.groups("")) if count else "")
            )
    return rows


def outline_of(text: str) -> Outline | None:
    """None for a text that the form cannot show, such as one that names a drawn model."""
    try:
        typed = _Typed(text)
    except InputError:
        return None
    headings = {key: value for key in _HEADINGS if isinstance(value := typed.content.get(key), str)}
    critical = set(map(step_key, typed.listed("critical")))
    rows = (row.model_copy(update={"critical": step_key(row.name) in critical}) for row in typed.rows)
    return Outline(**headings, rows=tuple(rows))


def with_outline(text: str, outline: Outline) -> str:
    typed = _Typed(text)
    as_typed = dict(typed.items)
    items = "".join(as_typed.get(rows) or _lines(rows) for rows in _grouped(outline.rows))
    text = typed.text[: typed.start] + textwrap.indent(items, typed.indent) + typed.text[typed.stop :]
    shown = {step_key(row.name) for row in typed.rows}
    critical = [step for step in typed.listed("critical") if step_key(step) not in shown]
    critical += {step_key(row.name): tidy(row.name) for row in outline.rows if row.critical}.values()
    successors = _successors(typed, outline.rows)
    lists = {"critical": critical} | {
        key: [now for step in typed.listed(key) if (now := successors.get(step_key(step), step)) is not None]
        for key in ("not_filmed", *VALUES)
    }
    for key, steps in lists.items():
        if set(map(step_key, steps)) != set(map(step_key, typed.listed(key))):
            text = with_value(text, [key], steps or None)
    for key in _HEADINGS:
        if (value := tidy(getattr(outline, key))) != typed.content.get(key, ""):
            text = with_value(text, [key], value or None)
    return text


def _successors(typed: "_Typed", rows: tuple[Row, ...]) -> dict[str, str | None]:
    """For each step that the form has taken out, the new name that was typed over it, if any."""
    before = {step_key(row.name) for row in typed.rows if not row.block}
    tokens = (token for row in typed.rows if row.block and row in rows for token in yaml.scan(row.block))
    kept = [token.value for token in tokens if isinstance(token, yaml.ScalarToken)]
    kept += [*typed.listed("allow_anywhere"), *(row.name for row in rows if not row.block)]
    pairs = zip(typed.rows, rows, strict=True) if len(rows) == len(typed.rows) else ()
    renamed = {step_key(old.name): tidy(new.name) for old, new in pairs if step_key(new.name) not in before}
    return {key: renamed.get(key) for key in before - set(map(step_key, kept))}


class _Typed:
    """A document whose `steps` are a block, with an item on lines of its own."""

    def __init__(self, text: str) -> None:
        self.content = _content(text)
        node = yaml.compose(text)
        if not isinstance(node, yaml.MappingNode) or node.flow_style:
            comments = "".join(f"{comment}\n" for _, comment in comments_in(text, 0, len(text)))
            text = comments + as_yaml(self.content | {"steps": self.content["steps"] or [""]})
        elif not isinstance(steps := _steps(text)[1], yaml.SequenceNode) or steps.flow_style:
            text = with_value(text, ["steps"], self.content["steps"] or [""])
        self.text = text = text if text.endswith("\n") else f"{text}\n"
        key, steps = _steps(text)
        assert key and steps
        self.start = self.stop = line_end(text, key.end_mark.index)
        self.indent = " " * steps.start_mark.column
        self.items: list[tuple[tuple[Row, ...], str]] = []
        for node, item in zip(steps.value, self.content["steps"] or [None], strict=True):
            first, self.stop = self.stop, line_end(text, end_of(node))
            lines = re.sub(rf"^ {{0,{len(self.indent)}}}", "", text[first : self.stop], flags=re.MULTILINE)
            comments_ = tuple(comment for _, comment in comments_in(text, first, self.stop))
            if item is not None:
                self.items.append((_rows(item, comments_) or (Row(block=lines),), lines))

    @property
    def rows(self) -> list[Row]:
        return [row for rows, _ in self.items for row in rows]

    def listed(self, key: str) -> list[str]:
        listed = self.content.get(key) or []
        return [step for step in (listed if isinstance(listed, list) else [listed]) if isinstance(step, str)]


def _content(text: str) -> dict[str, Any]:
    try:
        has_aliases = any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text))
        content = None if has_aliases else yaml.load(text, yaml.BaseLoader) or {}
        yaml.safe_load(text if content else "")
    except (yaml.YAMLError, ValueError, RecursionError):
        content = None
    content = {"steps": content} if isinstance(content, list) else content
    if (
        not isinstance(content, dict)
        or "model" in content
        or not isinstance(content.get("steps") or [], list)
    ):
        raise InputError("The form cannot show this reference. Edit its text.")
    return content | {"steps": content.get("steps") or []}


def _steps(text: str) -> tuple[yaml.Node | None, yaml.Node | None]:
    document = yaml.compose(text)
    assert document
    return next((pair for pair in document.value if pair[0].value == "steps"), (None, None))


def _rows(item: object, comments: tuple[str, ...]) -> tuple[Row, ...]:
    """There are none if the form cannot say all that the item does."""
    match item:
        case {"any_order": [_, _, *_] as items, **others} if not others:
            steps = [_step(one) for one in items]
        case _:
            steps = [_step(item)]
    rows = (
        Row(**step, with_previous=number > 0, comments=() if number else comments)
        for number, step in enumerate(steps)
        if step
    )
    return tuple(rows) if all(steps) else ()


def _step(item: object, may_be: tuple[str, ...] = ("optional", "repeat")) -> dict[str, Any] | None:
    match item:
        case str(name):
            return {"name": name}
        case {"step": str(name), "lasts": str(lasts), **others} if not others:
            return {"name": name, "lasts": lasts}
        case {"optional": inner, **others} if not others and "optional" in may_be:
            return (step := _step(inner, ("repeat",))) and step | {"optional": True}
        case {"repeat": inner, **others} if set(others) <= {"times"} and "repeat" in may_be:
            step, times = _step(inner, ()), others.get("times", _ANY_COUNT)
            return step | {"times": times} if step and isinstance(times, str) else None
    return None


def _grouped(rows: tuple[Row, ...]) -> Iterator[tuple[Row, ...]]:
    """The rows of each item. Whether a step is critical stands elsewhere."""
    group: list[Row] = []
    for row in rows:
        joins = bool(row.with_previous and group and not row.block and not group[-1].block)
        if group and not joins:
            yield tuple(group)
            group = []
        group.append(row.model_copy(update={"critical": False, "with_previous": joins}))
    if group:
        yield tuple(group)


def _lines(rows: tuple[Row, ...]) -> str:
    if rows[0].block:
        return rows[0].block
    comments = "".join(f"# {tidy(comment.removeprefix('#'))}\n" for row in rows for comment in row.comments)
    items = list(map(_item, rows))
    return comments + as_yaml([{"any_order": items}] if items[1:] else items)


def _item(row: Row) -> object:
    item: object = {"step": tidy(row.name), "lasts": tidy(row.lasts)} if tidy(row.lasts) else tidy(row.name)
    if (times := tidy(row.times)) not in ("", "1"):
        count = int(times) if re.fullmatch("[0-9]{1,9}", times) else times
        item = {"repeat": item} | ({} if times == _ANY_COUNT else {"times": count})
    return {"optional": item} if row.optional else item
