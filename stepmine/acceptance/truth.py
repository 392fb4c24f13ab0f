"""Reads what was staged in each cycle of a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar, get_args

from stepmine.report.wording import SHORT_KINDS
from stepmine_conformance.results import Kind
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files import limits
from stepmine_eventlog.names import listed, near_name, step_key, tidy
from stepmine_eventlog.read import read_sheet, require_file
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import NAMES, bare
from stepmine_eventlog.tables.sheets import Sheet

T = TypeVar("T")
Staged = Literal["conforms", "deviates"]

_COLUMNS = {
    "video": (*NAMES["video"], *NAMES["case_id"]),
    "verdict": ("verdict", "true verdict", "expected verdict", "truth", "expected"),
    "kind": ("kind", "kind of fault", "fault kind", "fault type", "type"),
    "step": ("step", *NAMES["activity"]),
    "station": NAMES["station"],
}
_VERDICTS: dict[str, Staged] = {
    **dict.fromkeys(("conforms", "conform", "conforming", "good", "ok", "pass"), "conforms"),
    **dict.fromkeys(
        ("deviates", "deviate", "deviating", "fault", "faulty", "bad", "nok", "fail"), "deviates"
    ),
}
_KINDS: dict[str, Kind] = {bare(name): kind for kind in get_args(Kind) for name in (kind, SHORT_KINDS[kind])}
_NOTHING = ("", "none", "na", "null", "nan")
"""What people and programs put into the kind and step of a good cycle."""


@dataclass(frozen=True)
class TruthRow:
    """One good cycle, or one fault of a cycle."""

    place: str
    """Its file and row, for messages."""
    video: str
    station: str
    verdict: Staged
    kind: Kind | None
    step: str | None


def read_truth(path: Path, steps: Sequence[str], settings: ReadSettings) -> list[TruthRow]:
    """Read a table of `video` and `verdict`, and perhaps `kind`, `step` and `station`."""
    limits.check_bytes(path, require_file(path), limits.MAX_LOG_BYTES)
    sheet = read_sheet(path, settings, _lacks)
    columns, spelled = _cells_by_role(sheet), {step_key(step): step for step in steps}
    rows = []
    for number in sheet.columns[0].cells.index:
        place, typed = (
            f"{path}, row {number}",
            {role: tidy(columns[role].get(number, "")) for role in _COLUMNS},
        )
        if not any(typed.values()):
            continue
        if not typed["video"]:
            raise InputError(f"{place}: it names no video. Add the name, or remove the row.")
        verdict = _one_of(_VERDICTS, bare(typed["verdict"]), typed["verdict"], "verdict", place)
        kind, step = typed["kind"], typed["step"]
        is_step = step_key(step) in spelled or bare(step) not in _NOTHING
        row = TruthRow(
            place,
            typed["video"],
            typed["station"],
            verdict,
            None if bare(kind) in _NOTHING else _one_of(_KINDS, bare(kind), kind, "kind of deviation", place),
            spelled.get(step_key(step), step) if is_step else None,
        )
        if row.verdict == "conforms" and (row.kind or row.step):
            raise InputError(
                f"{place}: a cycle that conforms has no kind or step. Empty them, or write deviates."
            )
        if row.step and row.kind not in ("extra", "unknown"):  # work that does not belong may have any name
            _one_of(spelled, step_key(step), step, "step of the reference or the model", place)
        rows.append(row)
    if not rows:
        raise InputError(
            f"{path}: it lists no cycle. Add a row for each video, such as: cycle-01.mp4,conforms"
        )
    return rows


def _lacks(header: Sequence[str]) -> list[str]:
    names = set(map(bare, header))
    return [f'"{role}"' for role in ("video", "verdict") if names.isdisjoint(map(bare, _COLUMNS[role]))]


def _cells_by_role(sheet: Sheet) -> dict[str, dict[int, str]]:
    """Each role takes the column with its best name."""
    found: dict[str, dict[int, str]] = {role: {} for role in _COLUMNS}
    for role, names in _COLUMNS.items():
        alike = ([column for column in sheet.columns if bare(column.name) == bare(name)] for name in names)
        if len(best := next(filter(None, alike), [])) > 1:
            place = f"{sheet.path}, row {sheet.header_row}"
            raise InputError(f'{place}: there are {len(best)} columns "{best[0].name}". Keep one.')
        if best:
            found[role] = best[0].cells.to_dict()
    return found


def _one_of(known: Mapping[str, T], key: str, typed: str, what: str, place: str) -> T:
    if key in known:
        return known[key]
    choices = list(dict.fromkeys(map(str, known.values())))
    near = near_name(typed, choices)
    remedy = f'Did you mean "{near}"?' if near else f"Write one of {listed(choices)}."
    raise InputError(f"{place}: {listed([typed]) if typed else 'an empty cell'} is no {what}. {remedy}")
