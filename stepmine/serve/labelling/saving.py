"""Writes an edit into the project's label file, and changes no row that the edit is not about."""

from itertools import chain
from pathlib import PurePath

from filelock import FileLock

from stepmine.nightly.deployment import Deployment
from stepmine.recordings.matching import Matcher
from stepmine.recordings.recording import Recording
from stepmine.serve.labelling.backup import LabelBackup
from stepmine.serve.labelling.edits import Edit, Labels, LabelSpan
from stepmine.serve.labelling.keys import remember_keys
from stepmine.serve.labelling.reading import (
    LABELS,
    UNLABELLED,
    VIDEOS,
    LabelFile,
    LabelRow,
    parse,
    read_label_file,
)
from stepmine.serve.rewriting import rewrite
from stepmine.serve.work import work_of
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.labels import SLACK_S
from stepmine_eventlog.names import step_key
from stepmine_eventlog.table import IGNORE


def untouched(duration_s: float) -> Labels:
    return Labels(unlabelled=((0, duration_s),))


def save(project: Deployment, recording: Recording, edit: Edit, duration_s: float) -> Labels:
    """Gives the recording's labels as they are afterwards, with other people's edits."""
    path = project.folder / LABELS
    if any(span.activity != IGNORE and span.end_s > duration_s + SLACK_S for span in edit.add):
        raise InputError(f"A step ends past the video's end at {duration_s:.2f} s. Shorten it.")
    with FileLock(work_of(project) / "labels.lock"):
        file = read_label_file(project)
        before = file.labels(recording.name) or untouched(duration_s)
        labels = edit.applied_to(before)
        if labels == before and not edit.spellings:
            return labels
        wanted = None if labels == untouched(duration_s) else labels
        try:
            content = _RowWriter(file, recording, project, edit.spellings).content(wanted)
        except UnicodeEncodeError as error:
            raise InputError(
                f'{path}: its encoding cannot hold "{error.object[error.start]}". '
                'Save it as "CSV UTF-8", and set read.encoding to utf-8.'
            ) from None
        written = parse(content, project, file.recordings)
        if _meaning(written) != _meaning(file, {recording.name: wanted}):
            raise InputError(
                f"{path}: with this label the table would be read differently, so it is left as it was. "
                "Give it the columns video, activity, start_s and end_s, with one row a step."
            )
        rewrite(path, content)
        LabelBackup.read(project, recording).after(edit).write(project, recording)
        for version in (file, written):
            remember_keys(project, version)
        return written.labels(recording.name) or labels


def settle_lost(project: Deployment, recording: Recording, restore: bool, duration_s: float) -> None:
    """Bring back the labels that another program has removed from the file, or give them up."""
    backup = LabelBackup.read(project, recording)
    edit = backup.restoring(read_label_file(project).labels(recording.name))
    if restore:
        save(project, recording, edit, duration_s)
    else:
        LabelBackup(spans=[span for span in backup.spans if span not in edit.add]).write(project, recording)


def _meaning(file: LabelFile, changed: dict[str, Labels | None] | None = None) -> object:
    every = {name: file.labels(name) for name in file.rows} | (changed or {})
    ours = {n: ([s.key for s in one.spans], one.unlabelled, one.person) for n, one in every.items() if one}
    return ours, {name: [row.span.key for row in rows] for name, rows in file.strays.items()}


def _name_in_rows(recording: Recording, file: LabelFile, project: Deployment) -> str:
    """The video's path below the videos' folder, with that folder's name if it would else fit several."""
    path = PurePath(recording.video.address).relative_to(str(project.locate(VIDEOS))).as_posix()
    is_clear = len(Matcher(other.video for other in file.recordings).fitting(path)) == 1
    return path if is_clear else f"{PurePath(VIDEOS).name}/{path}"


class _RowWriter:
    """Lays one recording's rows out under the table's own columns, and adds those that it lacks."""

    def __init__(
        self, file: LabelFile, recording: Recording, project: Deployment, spellings: dict[str, str]
    ) -> None:
        self._table, self._recording, self._spellings = file.table, recording, spellings
        self._name = _name_in_rows(recording, file, project)
        self._header = list(file.table.header)
        self._old = file.rows.get(recording.name, [])
        self._every = list(chain(*file.rows.values(), *file.strays.values()))
        edges = [file.table.column(f"{edge}_s", edge) for edge in ("start", "end")]
        self._in_seconds = None not in edges
        """Else the table counts frames or milliseconds, and every row gets its seconds beside those."""
        self._start, self._end = (
            self._column(f"{edge}_s") if place is None else place
            for edge, place in zip(("start", "end"), edges, strict=True)
        )
        typed = (
            file.table.cells(row.number).get(at, "") for row in self._every for at in (self._start, self._end)
        )
        self._mark = project.settings.read.decimal_mark or ("," if any("," in t for t in typed) else ".")

    def content(self, labels: Labels | None) -> bytes:
        rows = self._rows(labels) if labels else []
        may_change = self._every if self._spellings or not self._in_seconds else []
        updated = {row.number: self._updated(row) for row in may_change}
        changed = {number: cells for number, cells in updated.items() if cells != self._table.cells(number)}
        width = len(self._header)
        replaced = {number: self._table.line(cells, width) for number, cells in changed.items()}
        replaced |= {row.number: "" for row in self._old}
        text = "".join(row if isinstance(row, str) else self._table.line(row, width) for row in rows)
        # New rows go above any totals and notes at the table's foot.
        last = max((row.number for row in self._every), default=None)
        after = min((row.number for row in self._old), default=last)
        return self._table.content(self._header, replaced, text, after)

    def _rows(self, labels: Labels) -> list[str | dict[int, str]]:
        is_same_person = not self._old or self._old[0].person == labels.person
        typed = {(row.span.key, row.is_unlabelled): row for row in self._old}
        spans = [(span, False) for span in labels.spans]
        spans += [(LabelSpan(activity=IGNORE, start_s=a, end_s=b), True) for a, b in labels.unlabelled]
        spans = spans or [(LabelSpan(activity=IGNORE, start_s=0, end_s=0), False)]
        # The person may have been typed on one row alone, and that row may be gone.
        rows: list[str | dict[int, str]] = []
        for span, is_unlabelled in sorted(spans, key=lambda pair: pair[0].key):
            row = typed.get((span.key, is_unlabelled))
            cells = self._updated(row) if row else self._new_cells(span, is_unlabelled)
            if labels.person or not is_same_person:
                person = self._column("person")
                if not is_same_person or not (cells.get(person) or (row and rows)):
                    cells[person] = labels.person
            rows.append(
                self._table.as_typed(row.number) if row and cells == self._table.cells(row.number) else cells
            )
        return rows

    def _updated(self, row: LabelRow) -> dict[int, str]:
        """A row's cells, with its seconds and with its step's new spelling."""
        cells = self._table.cells(row.number) | ({} if self._in_seconds else self._times(row.span))
        spelling = self._spellings and self._spellings.get(step_key(row.span.activity))
        return cells | {self._column("activity"): spelling} if spelling else cells

    def _times(self, span: LabelSpan) -> dict[int, str]:
        texts = (f"{time_s:.2f}".rstrip("0").rstrip(".") for time_s in (span.start_s, span.end_s))
        return {
            at: text.replace(".", self._mark)
            for at, text in zip((self._start, self._end), texts, strict=True)
        }

    def _new_cells(self, span: LabelSpan, is_unlabelled: bool) -> dict[int, str]:
        first = self._table.cells(self._old[0].number) if self._old else {}
        names = [at for role in ("video", "case_id") if (at := self._table.column(role)) is not None]
        cells = {at: first.get(at, self._name) for at in names}
        cells |= {at: span.cells[name] for at, name in enumerate(self._header) if name in span.cells}
        cells |= {names[0]: first.get(names[0], self._name)}
        cells |= {self._column("activity"): span.activity} | self._times(span)
        if self._recording.station:
            cells[self._column("station")] = self._recording.station
        if is_unlabelled:
            cells[self._column(UNLABELLED)] = "yes"
        return cells

    def _column(self, role: str) -> int:
        if (place := self._table.column(role)) is not None:
            return place
        if role not in self._header:
            self._header.append(role)
        return self._header.index(role)
