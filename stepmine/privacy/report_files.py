"""Erases names from the files of a stored report. Each keeps its format, so it opens as it did before."""

import html
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from stepmine.findings.tables import CASE_COLUMNS, read_written
from stepmine.privacy.columns import CANDIDATES, MATCH, trusted_candidates
from stepmine.privacy.erasure import Erasure, roles_of_people
from stepmine.privacy.page import StoredPage
from stepmine.storage.editions import EDITIONS, Editions
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.write import write_table

_XES_ATTRIBUTE = re.compile(r"""<string key=("[^"]*"|'[^']*') value=("[^"]*"|'[^']*')/>""")
_DAMAGE = (InputError, ValueError, LookupError)

Edits = dict[Location, bytes | None]
"""The new content of each file that changes. It is None for a file that is too damaged to edit."""


def holds_names(relative: str) -> bool:
    """Whether a path below a report's folder is of a file that may hold names."""
    return relative in _EDITORS


class ReportFiles:
    """The files of one report, by their paths below its folder."""

    def __init__(self, folder: Location, present: Iterable[str]) -> None:
        self._folder = folder
        self._contents = {name: (folder / name).read_bytes() for name in present if holds_names(name)}

    def erased(self, erasure: Erasure) -> Iterator[tuple[Location, bytes | None]]:
        """Each file that changes, with its new content. That is None for a damaged one."""
        for name, content in self._contents.items():
            try:
                changed: bytes | None = _EDITORS[name](_Editor(erasure, self), content)
            except _DAMAGE:
                changed = None
            if changed != content:
                yield self._folder / name, changed

    @cached_property
    def is_filmed(self) -> bool:
        with suppress(*_DAMAGE):
            return bool(self._log["manifest"])
        with suppress(*_DAMAGE):
            return bool(StoredPage(self._contents["report.html"]).data["filmed"])
        return False

    @cached_property
    def _log(self) -> dict[str, Any]:
        return json.loads(self._contents["stages/log.json"])

    def units(self) -> Iterator[pd.DataFrame]:
        """Its tables with units' columns, as far as they can be read."""
        for name in ("cases.csv", "unmatched-units.csv"):
            with suppress(*_DAMAGE):
                yield _table(self._contents[name])
        with suppress(*_DAMAGE):
            yield pd.DataFrame([case.get("unit", {}) for case in self._log["cases"]])


class _Editor:
    """Each public method takes a file's content, and gives the same object if nothing goes."""

    def __init__(self, erasure: Erasure, report: ReportFiles) -> None:
        self._erasure, self._report = erasure, report

    @cached_property
    def _of_units(self) -> set[str]:
        columns = (cells for table in self._report.units() for _, cells in table.items())
        naming = (c for c in columns if c.name not in (MATCH, CANDIDATES) and self._erasure.lasts(c.name))
        return {text for cells in naming for text in cells if text}

    def _unit(self, case_id: str, unit: dict[str, str]) -> dict[str, str]:
        kept = self._erasure.of_case(case_id, unit)
        if kept.get(CANDIDATES) and not trusted_candidates(kept[CANDIDATES], self._of_units):
            del kept[CANDIDATES]
        return kept

    def _cases(self, cases: list[dict[str, Any]], key: str) -> None:
        for case in cases:
            if "unit" in case:
                case["unit"] = self._unit(case[key], case["unit"])
            if self._erasure.drops_role("person") or case[key] in self._erasure.cases:
                for entry in (case.get("review") or case).get("entries") or ():
                    entry |= {"person": ""} if entry.get("person") else {}

    def cases(self, content: bytes) -> bytes:
        def change(table: pd.DataFrame) -> pd.DataFrame:
            own = [name for name in table if name not in CASE_COLUMNS]
            if not own or "verdict" not in table:
                return table
            units = map(self._unit, table["case_id"], table[own].to_dict("records"))
            kept = [name for name in own if not self._erasure.drops(name)]
            rest = pd.DataFrame(list(units), table.index, kept, dtype=object).fillna("")
            return table.drop(columns=own).join(rest)

        return _changed_table(content, change)

    def units(self, content: bytes) -> bytes:
        return _changed_table(content, self._erasure.of_units)

    def steps(self, content: bytes) -> bytes:
        return _changed_table(content, lambda table: self._erasure.of_steps(table, self._report.is_filmed))

    def xes(self, content: bytes) -> bytes:
        """stepmine writes a line for each of a trace's own attributes, and one for each event."""
        erasure, lines, case_id = self._erasure, [], None
        keys = {"person": "person", "resource": "org:resource"}
        people = {keys[role]: role for role in roles_of_people(self._report.is_filmed)}

        def of_event(found: re.Match[str]) -> str:
            role = people.get(found[1][1:-1])
            return "" if role and (erasure.drops_role(role) or case_id in erasure.cases) else found[0]

        for line in io.StringIO(content.decode(), newline="\n"):
            if line.startswith("<event>"):
                line = _XES_ATTRIBUTE.sub(of_event, line) if any(key in line for key in people) else line
            elif found := _XES_ATTRIBUTE.match(line.removeprefix("<trace>")):
                key, value = (html.unescape(quoted[1:-1]) for quoted in found.groups())
                if line.startswith("<trace>"):
                    case_id = value
                elif case_id and not key.startswith("stepmine:") and not self._unit(case_id, {key: value}):
                    continue
            lines.append(line)
        return "".join(lines).encode()

    def stage(self, content: bytes) -> bytes:
        before, stage = json.loads(content), json.loads(content)
        self._cases(stage["cases"], "case_id")
        if units := stage.get("unmatched_units"):
            stage["unmatched_units"] = self._erasure.of_units(pd.DataFrame(units)).to_dict("records")
        if "events" in stage:
            texts = stage["events"]["texts"]
            columns = {n: pd.Index(texts[n][0]).take(texts[n][1]) for n in texts if n in _OF_STEPS}
            steps = self._erasure.of_steps(pd.DataFrame(columns), filmed=bool(stage["manifest"]))
            for name in columns.keys() - {"case_id"}:
                if name not in steps:
                    del texts[name]
                elif steps[name].tolist() != columns[name].tolist():
                    texts[name] = [part.tolist() for part in reversed(pd.factorize(steps[name]))]
            if self._erasure.all_names:
                stage["names_expired"] = True
        return content if stage == before else json.dumps(stage, separators=(",", ":")).encode()

    def page(self, content: bytes) -> bytes:
        page = StoredPage(content)
        self._cases(page.data.get("cases", []), "id")
        page.change_units(self._erasure.of_units)
        return page.content()

    def editions(self, content: bytes) -> bytes:
        before = Editions.parse(content, EDITIONS)
        stored = json.loads(content)
        for edition in stored["editions"]:
            for name, case in edition["cases"].items():
                if case and self._erasure.settings.forgotten.columns:
                    case["unit"] = self._unit(name, case["unit"])
        after = Editions.model_validate(stored)
        return content if after == before else after.model_dump_json().encode()


_OF_STEPS = ("case_id", "person", "resource")
_EDITORS: dict[str, Callable[[_Editor, bytes], bytes]] = {
    "cases.csv": _Editor.cases,
    "unmatched-units.csv": _Editor.units,
    "steps.csv": _Editor.steps,
    "events.xes": _Editor.xes,
    "report.html": _Editor.page,
    EDITIONS: _Editor.editions,
    "stages/judge.json": _Editor.stage,
    "stages/log.json": _Editor.stage,
}


def _table(content: bytes) -> pd.DataFrame:
    with TemporaryDirectory(prefix="stepmine-") as folder:
        (path := Path(folder, "table.csv")).write_bytes(content)
        return read_written(path)


def _changed_table(content: bytes, change: Callable[[pd.DataFrame], pd.DataFrame]) -> bytes:
    before = _table(content)
    if (after := change(before)).to_dict("list") == before.to_dict("list"):
        return content
    with TemporaryDirectory(prefix="stepmine-") as folder:
        write_table(after, path := Path(folder, "table.csv"))
        return path.read_bytes()
