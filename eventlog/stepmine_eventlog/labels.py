"""Labels: the steps that someone marked in videos."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.read import ENDINGS, ending_of, text_table, timed_rows
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import ATTRIBUTES, IGNORE, OTHER, EventLog
from stepmine_eventlog.tables.assemble import assemble, is_ignore
from stepmine_eventlog.tables.row_locations import place_of, refuse_row
from stepmine_eventlog.tables.timed_rows import FrameTimes, TextTable
from stepmine_eventlog.tables.values import yes_or_no

SLACK_S = 0.25
"""An overlap or overrun up to this long is a slip of a frame or two, and is trimmed."""

_NOTES = {"station", "resource", "sha256", "reviewed", "decisions"}
"""Columns of text that some label files have and others lack."""


def read_labels(
    paths: Path | Iterable[Path],
    settings: ReadSettings = ReadSettings(),
    frame_times: FrameTimes | None = None,
    *,
    timed: bool = True,
) -> EventLog:
    """Read label files, or folders of them, as one table. `video` is as typed; `person` may be empty.

    Every label must have a start and an end, unless `timed` is false. `reviewed`, where a file has it, is
    "yes", "no" or empty.
    """
    lookup = functools.cache(frame_times) if frame_times else None
    return _labels([text_table(path, settings) for path in label_files(paths)], settings, timed, lookup)


def labels_by_video(
    path: Path, settings: ReadSettings, *, timed: bool = True
) -> list[pd.DataFrame | InputError]:
    """One file's labels, so that a bad row costs only its own video, which gives the error in their place.

    A sound file gives one table. A file that is no table of labels is refused.
    """

    def labels(rows: pd.DataFrame) -> pd.DataFrame | InputError:
        try:
            return _labels([replace(table, rows=rows)], settings, timed).events
        except InputError as error:
            return error

    table = text_table(path, settings)
    rows = table.rows
    if not isinstance(whole := labels(rows), InputError):
        return [whole]
    parts = [labels(part) for _, part in rows.groupby("video" if "video" in rows else "case_id", sort=False)]
    return parts if any(isinstance(part, InputError) for part in parts) else [whole]


def _labels(
    tables: list[TextTable], settings: ReadSettings, timed: bool, frame_times: FrameTimes | None = None
) -> EventLog:
    parts = [timed_rows(table, settings, frame_times) for table in tables]
    parts = [part[[name for name in part if not name.startswith((OTHER, ATTRIBUTES))]] for part in parts]
    named_cases = all("case_id" in part for part in parts)
    parts = [part if "video" in part else part.assign(video=part["case_id"]) for part in parts]
    rows = pd.concat(parts, ignore_index=True)
    for column in {"person", *_NOTES.intersection(rows)}:
        rows[column] = rows[column].fillna("") if column in rows else ""
    if "reviewed" in rows:
        flags = rows["reviewed"].map({text: yes_or_no(text) for text in rows["reviewed"].unique()})
        refuse_row(
            rows, flags.isna(), '"{reviewed}" under `reviewed` is neither yes nor no. Write one of them.'
        )
        rows["reviewed"] = flags
    if not named_cases:
        rows = rows.drop(columns="case_id", errors="ignore")
    rows["activity"] = rows["activity"].mask(is_ignore(rows["activity"]), IGNORE)
    log = assemble(rows, tables)
    if timed:
        _require_times(log.events, rows)
    return replace(log, events=_with_persons(log.events))


def label_files(paths: Path | Iterable[Path]) -> list[Path]:
    """The files that `paths` stand for, each once. A folder stands for the label files under it."""
    files: dict[Path, Path] = {}
    for path in [paths] if isinstance(paths, Path) else map(Path, paths):
        inside = sorted(path.rglob("*")) if path.is_dir() else []
        found = [
            file
            for file in inside
            if ending_of(file) in set(ENDINGS) - {".txt"}
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
        if path.is_dir() and not found:
            raise InputError(f"{path}: this folder holds no label file. Add one, or name the file.")
        files |= {file.resolve(): file for file in found or [path]}
    if not files:
        raise InputError("No label file is given. Name one.")
    return list(files.values())


def _require_times(labels: pd.DataFrame, rows: pd.DataFrame) -> None:
    in_frames = rows["start_s"].isna() & rows["end_s"].isna() & rows["order"].notna()
    complaint = 'the times are frame numbers, and "{video}" is not at hand to time them. Set read.fps.'
    refuse_row(rows, in_frames, complaint)
    for edge in ("start", "end"):
        complaint = (
            f'"{{activity}}" has no {edge}. Labels need start_s and end_s, or start_frame and end_frame.'
        )
        refuse_row(labels, labels[f"{edge}_s"].isna(), complaint)
    refuse_row(
        labels,
        labels["end_s"] < labels["start_s"],
        '"{activity}" ends at {end_s} s, before it starts at {start_s} s. Swap or correct the two times.',
    )


def _with_persons(labels: pd.DataFrame) -> pd.DataFrame:
    """A person who is named on one of a video's rows is the person on all of them."""
    named = labels["person"].where(labels["person"] != "")
    return labels.assign(person=named.fillna(named.groupby(labels["video"]).transform("first")).fillna(""))


def refuse_outside(labels: pd.DataFrame, slack_s: float = SLACK_S + 1e-6) -> None:
    """Refuse labels that lie outside their video, whose length they hold as `duration_s` if it is known."""
    complaint = '"{activity}" starts at {start_s} s, before the video does. Correct the time.'
    refuse_row(labels, labels["start_s"] < -slack_s, complaint)
    refuse_row(
        labels,
        (labels["activity"] != IGNORE) & (labels["end_s"] > labels["duration_s"] + slack_s),
        '"{activity}" ends at {end_s} s, past the end of "{video}" at {duration_s:.2f} s. '
        "Correct the time, or the video's name.",
    )


def fit_to_videos(labels: EventLog, durations_s: Mapping[str, float], slack_s: float = SLACK_S) -> EventLog:
    """Make labels fit to train on: each inside its video, and one step at a time.

    `durations_s` goes by the `video` column. Overlaps and overruns up to `slack_s` are trimmed; longer ones
    are refused. `ignore` may overlap anything, and may run past the end.
    """
    rows = labels.events.reset_index(drop=True)
    rows["duration_s"] = rows["video"].map(durations_s).astype("float64")
    complaint = 'the video "{video}" is not among the videos given. Add it, or correct the name.'
    refuse_row(rows, rows["duration_s"].isna(), complaint)
    ignored = rows["activity"] == IGNORE
    slack_s += 1e-6
    refuse_outside(rows, slack_s)
    complaint = '"{activity}" starts and ends at {start_s} s. Give it its length, or remove the row.'
    refuse_row(rows, ~ignored & (rows["end_s"] <= rows["start_s"]), complaint)

    steps = rows[~ignored].sort_values("start_s", kind="stable")
    following = steps.groupby([column for column in ("video", "station") if column in rows]).shift(-1)
    overlap = steps["end_s"] - following["start_s"]
    real = (overlap > slack_s) | (following["start_s"] == steps["start_s"])
    if real.any():
        first, second = steps[real].iloc[0], following[real].iloc[0]
        raise InputError(
            f'{place_of(second["source"])} {int(second["row"])}: "{second["activity"]}" starts at '
            f'{second["start_s"]} s and overlaps "{first["activity"]}" ({place_of(first["source"])} '
            f"{first['row']}), which ends at {first['end_s']} s. Correct one of the two: "
            "a video shows one step at a time."
        )
    rows["start_s"] = rows["start_s"].clip(lower=0)
    rows["end_s"] = np.fmin(
        np.fmin(rows["end_s"], following["start_s"].reindex(rows.index)), rows["duration_s"]
    )
    kept = rows[rows["end_s"] > rows["start_s"]].drop(columns="duration_s")
    return replace(labels, events=kept.reset_index(drop=True))
