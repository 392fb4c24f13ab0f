"""What each stage hands to the next, as a JSON file under `stages/` in the output folder."""

from collections import Counter
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict

from stepmine.checking.steps import as_aligned
from stepmine.checking.upgrades import from_format_1, from_format_2
from stepmine.findings.cases import Case, CaseResult, Comparison, Findings, Graph, Provenance
from stepmine.findings.norms import Standing
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.open_end import OpenEnd
from stepmine.storage.places import locate
from stepmine.storage.records import read_record, write_record
from stepmine_conformance.net import Trace
from stepmine_conformance.results import Move
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.records import Record
from stepmine_eventlog.table import BLURS, EventLog


class StageResult(Record):
    """The result of one stage."""

    remedy = "Run the stages of the check again, from `validate` on."
    stage: ClassVar[str]
    file: ClassVar[str]

    format: Literal[3] = 3

    @classmethod
    def path(cls, out: Path) -> Path:
        return out / "stages" / cls.file

    def save(self, out: Path) -> None:
        write_record(self, locate(self.path(out)))

    @classmethod
    def load(cls, out: Path) -> Self:
        if (result := read_record(cls, locate(cls.path(out)))) is None:
            raise InputError(
                f"{cls.path(out)}: there is no such file. "
                f"Run `stepmine stage {cls.stage}` with the same --out first."
            )
        return result

    @classmethod
    def upgrade(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        return from_format_1(content, cls.file) if version == 1 else from_format_2(content)


class Columns(BaseModel):
    """A table of steps, by column. Text is stored once, with an index for each row."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    numbers: dict[str, list[float]] = {}
    texts: dict[str, tuple[list[str], list[int]]] = {}
    clocks: dict[str, list[int]] = {}
    """Microseconds since 1970, in UTC."""

    @classmethod
    def of(cls, events: pd.DataFrame) -> Self:
        columns = cls()
        for name, column in events.drop(columns=["source", "row"], errors="ignore").items():
            if name in ("start_time", "end_time"):
                columns.clocks[name] = pd.to_datetime(column, utc=True).dt.as_unit("us").array.asi8.tolist()
            elif name in ("start_s", "end_s", "confidence", *BLURS):
                columns.numbers[name] = column.astype(float).tolist()
            else:
                codes, words = pd.factorize(column.fillna(""))
                columns.texts[name] = (words.tolist(), codes.tolist())
        return columns

    def table(self, time_zone: str) -> pd.DataFrame:
        return pd.DataFrame(
            {name: pd.Index(words, dtype="str").take(codes) for name, (words, codes) in self.texts.items()}
            | {name: pd.Index(values, dtype=float) for name, values in self.numbers.items()}
            | {
                name: pd.to_datetime(values, unit="us", utc=True).tz_convert(time_zone)
                for name, values in self.clocks.items()
            }
        )


class Variants(BaseModel):
    """A log as the miners take it: each distinct trace, as indices into `steps`, with its count of cases."""

    steps: list[str]
    traces: list[tuple[list[int], int]]

    @classmethod
    def of(cls, log: EventLog) -> Self:
        numbers = {step: number for number, step in enumerate(log.events["activity"].unique())}
        counts = Counter(log.traces().values())
        return cls(steps=list(numbers), traces=[([numbers[s] for s in t], n) for t, n in counts.items()])

    def counted(self) -> Counter[Trace]:
        return Counter({tuple(self.steps[number] for number in trace): n for trace, n in self.traces})


class Gathered(StageResult):
    """The validated steps. A case that cannot be judged already has its problems."""

    stage = "validate"
    file = "log.json"

    manifest: Manifest | None
    cases: list[Case]
    events: Columns
    time_zone: str
    harmless: list[str]
    """The steps that the reference has only under `allow_anywhere`. The miners do not see them."""
    baseline: Variants | None
    expectations: list[str]
    provenance: Provenance
    notes: list[str] = []
    """Sentences about inputs that could not be used."""
    open_ends: list[OpenEnd] = []
    """Where the next check goes on, if more was to come."""
    unmatched_units: list[dict[str, str]] | None = None
    names_expired: bool = False
    """Whether the columns that may name people went with the clips, so that no review brings them back."""

    def log(self) -> EventLog:
        columns: dict[str, dict[str, str]] = {}
        for case in self.cases:
            for name, text in case.unit.items():
                columns.setdefault(name, {})[case.case_id] = text
        return EventLog(self.events.table(self.time_zone), tuple(c.case_id for c in self.cases), columns)

    def log_to_mine(self) -> EventLog:
        """The cases that can be judged, without their harmless steps."""
        events = self.log().events[["case_id", "activity", "start_s", "end_s"]]
        cases = tuple(case.case_id for case in self.cases if not case.problems)
        kept = events["case_id"].isin(cases) & ~events["activity"].isin(self.harmless)
        return EventLog(events[kept].reset_index(drop=True), cases)


class Noised(StageResult):
    """For each rate, a noisy log for each seed."""

    stage = "noise"
    file = "noise.json"

    logs: list[tuple[float, list[Variants]]]


class Discovered(StageResult):
    """The graphs of the models mined from the log, the noisy logs and the baseline log."""

    stage = "discover"
    file = "discover.json"

    graph: Graph
    noisy: list[tuple[float, list[Graph]]]
    baseline: Graph | None


class Compared(StageResult):
    """The mined models against the reference."""

    stage = "compare"
    file = "compare.json"

    comparison: Comparison
    variants: dict[str, Comparison] = {}


class Judged(StageResult):
    """The verdicts."""

    stage = "judge"
    file = "judge.json"

    cases: list[CaseResult]
    alignments: list[list[Move]]
    notes: list[str]
    catch_rates: dict[str, float] = {}
    standing: Standing = Standing()


def findings_of(gathered: Gathered, compared: Compared, judged: Judged, night: str | None = None) -> Findings:
    moves = {c.case_id: judged.alignments[c.alignment] for c in judged.cases if c.alignment is not None}
    return Findings(
        manifest=gathered.manifest,
        log=as_aligned(gathered.log(), moves),
        cases=judged.cases,
        alignments=judged.alignments,
        comparison=compared.comparison,
        provenance=gathered.provenance,
        notes=judged.notes,
        night=night,
        variants=compared.variants,
        unmatched_units=gathered.unmatched_units,
        catch_rates=judged.catch_rates,
        standing=judged.standing,
    )


def load_findings(out: Path) -> Findings:
    """Read what the stages before the report wrote."""
    return findings_of(Gathered.load(out), Compared.load(out), Judged.load(out))
