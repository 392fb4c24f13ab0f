"""XES (IEEE 1849), read and written as a stream."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files import limits
from stepmine_eventlog.files.documents import declares_entities, not_xml
from stepmine_eventlog.names import writable
from stepmine_eventlog.table import ATTRIBUTES, EventLog

_COLUMN_OF = {
    "concept:name": "activity",
    "concept:instance": "instance",
    "lifecycle:transition": "lifecycle",
    "org:resource": "resource",
    "start_timestamp": "start",
    "time:timestamp": "end",
    **{name: name for name in ("start_s", "end_s", "confidence", "video", "person", "station")},
}
_TIMES = ("start", "end", "start_s", "end_s")
_MADE_UP = "stepmine:timestamps"
"""Marks a trace whose timestamps count from 1970, as mining tools need some and its source had none."""
_NOT_OWN = ("concept:name", _MADE_UP)
"""The attributes of a trace that are no case columns."""
_TRACE, _EVENT = 2, 3
"""Depths in the document."""
_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1849-2016" xes.features="" xmlns="http://www.xes-standard.org/">
<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
<extension name="Lifecycle" prefix="lifecycle" uri="http://www.xes-standard.org/lifecycle.xesext"/>
<extension name="Organizational" prefix="org" uri="http://www.xes-standard.org/org.xesext"/>
<classifier name="Activity" keys="concept:name"/>
<int key="stepmine:format" value="1"/>
"""


class _XesReader:
    """Collects the known attributes of events, a column each."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.columns: dict[str, list] = {"case_id": [], "activity": [], "row": []}
        self.attributes: list[dict[str, str] | None] = []
        self.cases: set[str] = set()
        self.trace: dict[str, str] = {}
        self.events: list[dict] = []
        self.depth = 0
        self.open_at = 0
        """The depth of the trace or event whose attributes are being read; else 0."""
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.EntityDeclHandler = self.entity

    def entity(self, *_: object) -> None:
        raise declares_entities(self.path)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth = depth = self.depth + 1
        if depth == _EVENT + 1:
            if self.open_at == _EVENT and (column := _COLUMN_OF.get(attributes.get("key", ""))):
                self.events[-1][column] = attributes.get("value", "").strip()
        elif depth > limits.MAX_DEPTH:
            raise limits.too_deep(self.path, self.parser.CurrentLineNumber)
        elif depth == _EVENT and self.open_at == _TRACE:
            if tag.endswith("event"):
                self.open_at = _EVENT
                self.events.append({"row": self.parser.CurrentLineNumber})
                self.check_size()
            else:
                self.trace[attributes.get("key", "")] = attributes.get("value", "").strip()
        elif depth == _TRACE and tag.endswith("trace"):
            self.open_at, self.trace, self.events = _TRACE, {}, []
            self.check_size()
        elif depth == _TRACE and tag.endswith("event"):
            raise self.fault(
                self.parser.CurrentLineNumber, "this event is in no trace. Group events by case."
            )
        elif depth == 1 and not tag.endswith("log"):
            raise self.fault(1, f"the file holds a <{tag}>, where XES has a <log>. Export it as XES.")

    def check_size(self) -> None:
        if len(self.columns["row"]) + max(len(self.events), 1) > limits.MAX_EVENTS:
            raise limits.too_many_events(self.path)

    def end(self, _: str) -> None:
        if self.depth == self.open_at:
            if self.depth == _TRACE:
                self.end_trace()
            self.open_at = _TRACE if self.depth == _EVENT else 0
        self.depth -= 1

    def end_trace(self) -> None:
        case = self.trace.get("concept:name") or f"trace {len(self.cases) + 1}"
        if case in self.cases:  # Traces of one name are still separate cases.
            case = f"{case} (trace {len(self.cases) + 1})"
        self.cases.add(case)
        for event in self.events:
            if not event.get("activity"):
                raise self.fault(event["row"], "this event has no concept:name. Name its step.")
        events = self.events or [{"row": self.parser.CurrentLineNumber}]
        names = set().union(*events)
        if _MADE_UP in self.trace:
            names -= {"start", "end"}
        elif not all(any(event.get(name) for name in _TIMES) for event in events):
            names -= set(_TIMES)  # Only the file's order places every event.
        before = len(self.columns["row"])
        self.columns["case_id"] += [case] * len(events)
        own = {key: value for key, value in self.trace.items() if key and value and key not in _NOT_OWN}
        self.attributes += [own or None] * len(events)
        for name in (names | set(self.columns)) - {"case_id"}:
            if name not in self.columns:
                self.columns[name] = [""] * before
            values = [event.get(name, "") for event in events] if name in names else [""] * len(events)
            self.columns[name] += values if name == "row" or name in _TIMES else map(sys.intern, values)

    def fault(self, line: int, complaint: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {complaint}")


def read_xes(path: Path) -> pd.DataFrame:
    """An XES file's events as a table of text, with each one's line as `row`. It may be gzipped."""
    limits.check_stream(path, (b"<event", b"<trace"), limits.MAX_EVENTS)
    reader = _XesReader(path)
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while chunk := file.read(1 << 20):
                reader.parser.Parse(chunk, False)
            reader.parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise not_xml(path, error.lineno, expat.ErrorString(error.code)) from None
    except (ValueError, LookupError) as error:
        if reader.depth:  # Only the declaration can name an encoding that expat lacks.
            raise
        raise not_xml(path, reader.parser.CurrentLineNumber, str(error)) from None
    reader.columns[ATTRIBUTES] = reader.attributes
    return pd.DataFrame(
        {
            name: pd.Series(reader.columns.pop(name), dtype="int64" if name == "row" else object)
            for name in list(reader.columns)
        }
    )


def write_xes(log: EventLog, file: IO[str]) -> None:
    """Write one event a step, with its end as `time:timestamp` and its start as `start_timestamp`.

    The case columns become attributes of the traces.
    """
    events = log.events
    rows_of = events.groupby("case_id", sort=False).indices
    own = {_quoted(name): values for name, values in log.case_columns.items() if name not in _NOT_OWN}
    file.write(_HEAD)
    for cases in _batches(log.cases, rows_of):
        part = events.take(np.concatenate([rows_of.get(case, np.empty(0, int)) for case in cases]))
        lines, clocked = _event_lines(part)
        at = 0
        for case in cases:
            stop = at + len(rows_of.get(case, ()))
            file.write(f'<trace><string key="concept:name" value={_quoted(case)}/>\n')
            for key, values in own.items():
                if values.get(case):
                    file.write(f"<string key={key} value={_quoted(values[case])}/>\n")
            if not clocked[at:stop].all():
                file.write(f'<string key="{_MADE_UP}" value="counted from 1970"/>\n')
            file.write("".join(lines[at:stop]) + "</trace>\n")
            at = stop
    file.write("</log>\n")


def _batches(cases: tuple[str, ...], rows_of: dict[str, np.ndarray]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for case in cases:
        batch.append(case)
        size += len(rows_of.get(case, ()))
        if size > 20_000:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _quoted(text: str) -> str:
    return quoteattr(writable(text))


def _event_lines(events: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """Each event's XML, and whether it has a real clock time."""

    def attribute(kind: str, key: str, values: pd.Series) -> list[str]:
        codes, distinct = pd.factorize(values)
        show = _quoted if kind == "string" else '"{}"'.format
        known = [f'<{kind} key="{key}" value={show(str(v))}/>' if v != "" else "" for v in distinct.tolist()]
        return np.array([*known, ""], dtype=object)[codes].tolist()

    parts = [attribute("string", "concept:name", events["activity"])]
    position = events.groupby("case_id", sort=False).cumcount()
    clocked = events["start_time"].notna() if "start_time" in events else pd.Series(False, events.index)
    for key, edge in (("time:timestamp", "end"), ("start_timestamp", "start")):
        seconds = events[f"{edge}_s"].fillna(events["start_s"]).fillna(position).clip(0, 4e9)
        stamps = iso_times(pd.to_datetime((seconds * 1000).round().astype("int64"), unit="ms", utc=True))
        if f"{edge}_time" in events:
            stamps = iso_times(events[f"{edge}_time"]).where(events[f"{edge}_time"].notna(), stamps)
        parts.append([f'<date key="{key}" value="{stamp}"/>' for stamp in stamps.tolist()])
    for kind, key, column in (
        ("string", "org:resource", "resource"),
        *(("float", name, name) for name in ("start_s", "end_s", "confidence")),
        *(("string", name, name) for name in ("video", "person", "station")),
    ):
        if column in events:
            parts.append(attribute(kind, key, events[column]))
    complete = '<string key="lifecycle:transition" value="complete"/>'
    lines = [f"<event>{''.join(row)}{complete}</event>\n" for row in zip(*parts, strict=True)]
    return lines, clocked.to_numpy()


def iso_times(times: pd.Series) -> pd.Series:
    """Clock times as 2026-01-31T14:05:00.000+01:00; empty where there is none."""
    if not isinstance(times.dtype, pd.DatetimeTZDtype):
        times = pd.to_datetime(times, utc=True)
    local = times.dt.tz_localize(None)
    minutes = ((local - times.dt.tz_convert(None)).dt.total_seconds().fillna(0) // 60).astype(int)
    offsets = {m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes.unique()}
    finer = (local.dt.microsecond % 1000 > 0).any()
    text = np.datetime_as_string(local.to_numpy(), unit="us" if finer else "ms").astype(object)
    stamps = pd.Series(text + minutes.map(offsets).to_numpy(object), times.index, dtype=object)
    return stamps.where(times.notna(), "")
