"""Recognised steps as files for labelling tools, so that people correct them rather than start afresh."""

import logging
from pathlib import Path
from typing import Literal

from stepmine.findings.problem_words import problem_words
from stepmine.recordings.run import Run
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.formats.elan import elan_text
from stepmine_eventlog.formats.label_studio import config_text, tasks_text
from stepmine_eventlog.formats.segments import STEPS_TIER, Segment, Track
from stepmine_eventlog.table import IGNORE

logger = logging.getLogger(__name__)

Tool = Literal["elan", "label-studio"]


def export_run(run: Run, tool: Tool, out: Path, force: bool = False) -> list[Path]:
    """Write the tool's files into the folder `out`. Changed files are replaced only with `force`."""
    steps = [*run.manifest.model.steps, IGNORE]
    timelines = _timelines(run)
    if tool == "elan":
        texts = {_inside(out, f"{one.case_id}.eaf"): elan_text(one, steps) for one in timelines}
    else:
        texts = {
            out / "tasks.json": tasks_text(timelines, run.manifest.model.id),
            out / "config.xml": config_text(steps),
        }
    for path, text in texts.items():
        if not force and path.exists() and path.read_bytes() != text.encode():
            raise InputError(
                f"{path}: the file is there already, and may hold someone's corrections. "
                "Give --out another folder, or --force to replace it."
            )
    for path, text in texts.items():
        with whole_file(path) as draft:
            draft.write_bytes(text.encode())
    return list(texts)


def _inside(folder: Path, name: str) -> Path:
    return folder.joinpath(*(part for part in name.split("/") if part not in ("", "..")))


def _timelines(run: Run) -> list[Track]:
    events = run.log().events
    rows_of = events.groupby("case_id", sort=False).indices
    steps = list(zip(*(events[name].tolist() for name in ("activity", "start_s", "end_s")), strict=True))
    timelines = []
    for one in run.manifest.recordings:
        if one.problems and one.name not in rows_of:
            logger.warning("%s is left out: %s", one.video.address, problem_words(one.problems))
            continue
        segments = [Segment(STEPS_TIER, one.video.address, *steps[row]) for row in rows_of.get(one.name, ())]
        timelines.append(Track(one.name, one.video.address, one.station or "", segments))
    return timelines
