"""The values of a YAML reference, and the refusal of wrong ones with their place."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn

from stepmine_conformance.spans import DurationRange, parse_span
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import tidy


@dataclass(frozen=True)
class Syntax:
    """Reads the values of one file. Each method's `where` is the way to its value, as `steps > item 2`."""

    source: str

    def text(self, node: object, where: str, what: str) -> str:
        if node is None or isinstance(node, list | Mapping) or not tidy(str(node)):
            self.refuse(where, f"{what} belongs here")
        return str(node)

    def step_name(self, node: object, where: str) -> str:
        return self.text(node, where, "the name of a step")

    def times(self, node: object, where: str) -> tuple[int, int | None]:
        """The least and most rounds; None for no upper bound."""
        text = "1+" if node is None else self._range(node, where, least="1")
        found = re.fullmatch(r"(\d{1,9})\s*(?:(\+)|(?:-|\u2013|to|\.\.)\s*(\d{1,9}))?", text.strip())
        if found and found[2]:
            return int(found[1]), None
        if not found or int(found[3] or found[1]) < max(int(found[1]), 1):
            remedy = "Write 3, 2-5, 2+ or {min: 2, max: 5}"
            self.refuse(where, f'"{text[:80]}" is no number of rounds. {remedy}')
        return int(found[1]), int(found[3] or found[1])

    def span(self, node: object, where: str) -> DurationRange:
        text = self._range(node, where, least="0")
        if not (span := parse_span(text)):
            self.refuse(
                where,
                f'"{text[:80]}" is no range of times. Write 3s-8s, 20s+ for at least, or 0s-2min for at '
                "most; the units are ms, s, min, h and d",
            )
        return span

    def revision(self, document: Mapping) -> str | None:
        """A revision without a name is called by its date."""
        for key in ("revision", "valid_from"):
            if key in document:
                return tidy(self.text(document[key], key, "a name or a date"))
        return None

    def moment(self, node: object, where: str) -> datetime:
        text = self.text(node, where, "a date")
        try:
            found = datetime.fromisoformat(re.sub(r"\s+(\d):", r" 0\1:", tidy(text)))
        except ValueError:
            found = datetime.min
        if not 1900 < found.year < 3000:
            self.refuse(where, f'"{text[:80]}" is no date. Write 2027-03-01, or 2027-03-01 14:00')
        return found

    def _range(self, node: object, where: str, least: str) -> str:
        """A range as one text, whichever way it is written."""
        if isinstance(node, Mapping):
            self.refuse_unknown(node, ("min", "max"), where)
            return (
                f"{node.get('min', least)}-{node['max']}" if "max" in node else f"{node.get('min', least)}+"
            )
        return "-".join(map(str, node)) if isinstance(node, list) else str(node)

    def refuse_unknown(self, keys: Iterable[object], known: tuple[str, ...], where: str) -> None:
        for key in keys:
            if key not in known:
                name = str(key)[:80]
                near = difflib.get_close_matches(name.lower(), known, n=1)
                remedy = f"Did you mean `{near[0]}`? Otherwise use" if near else "Use"
                self.refuse(
                    where,
                    f"`{name}` is unknown here. {remedy} {', '.join(known)}; "
                    "a step name with a colon needs quotes",
                )

    def refuse(self, where: str, cause: str) -> NoReturn:
        raise InputError(f"{self.source}{f', {where}' if where else ''}: {cause}.")
