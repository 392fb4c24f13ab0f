"""Label Studio's video timelines, which count frames from 1 and include the last."""

import json
import logging
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.formats.segments import STEPS_TIER, Segment, Track, segment_rows, video_of
from stepmine_eventlog.settings import ReadSettings

logger = logging.getLogger(__name__)

EXPORT_FPS = 25
"""Label Studio turns frames into time by the rate that it is told, so this need not be the video's."""

_MOST_LABELS = 20
_LOCAL_FILES = "/data/local-files/?d="
_UPLOADED = re.compile(r"/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?(.+)")
_RATE = re.compile(r"""<Video\b[^>]*\bframerate\s*=\s*["']([\d.]+)["']""", re.IGNORECASE)


def read_label_studio(content: Any, path: Path, settings: ReadSettings) -> pd.DataFrame:
    """The timeline ranges of a JSON or JSON-MIN export, or of a webhook's message.

    Of a task's annotations the newest counts. Predictions are not labels.
    """
    segments: list[Segment] = []
    rates: list[float | None] = []
    unplaced = 0
    try:
        for data, results, config in _tasks(content):
            stated = _RATE.search(config)
            rate = stated[1] if stated else data.get("fps") or data.get("framerate") or data.get("frameRate")
            person, station = (str(data.get(name) or "") for name in ("person", "station"))
            for tier, value in results:
                unplaced += not value.get("ranges")
                if len(value["timelinelabels"] or []) > _MOST_LABELS:
                    raise LimitError(
                        f"{path}: a range has more than {_MOST_LABELS} labels. Give it its one step."
                    )
                for span in value.get("ranges") or []:
                    for name in value["timelinelabels"] or []:
                        start, end = max(float(span["start"]) - 1, 0), float(span["end"])
                        segments.append(
                            Segment(str(tier), _video(data), str(name), start, end, person, station)
                        )
                        rates.append(float(rate or 0) or settings.fps)
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration, OverflowError) as error:
        raise InputError(
            f"{path}: this is neither a Label Studio export of video timelines nor a VIA 3 project "
            f"({error!r}). Export it again as JSON."
        ) from None
    if not segments:
        raise InputError(
            f"{path}: no task has a submitted annotation with timeline labels. "
            "Label with Label Studio's TimelineLabels, submit, and export as JSON."
        )
    if wrong := [rate for rate in rates if rate is not None and not 0 < rate < math.inf]:
        raise InputError(f"{path}: {wrong[0]} is not a frame rate. Correct the task's fps, or remove it.")
    if unplaced:
        logger.warning("%s: %d of its labels have no range of frames, and are passed over.", path, unplaced)
    if not all(rates):
        logger.warning(
            "%s does not give its frame rate, so the video's own is used. If frameRate in the labelling "
            "set-up was another (Label Studio's default is 24), set read.fps to it.",
            path,
        )
        return segment_rows(segments, path, settings, unit="frame")
    timed = [
        one._replace(start=one.start / rate, end=one.end / rate)
        for one, rate in zip(segments, rates, strict=True)
        if rate
    ]
    return segment_rows(timed, path, settings)


def _tasks(content: Any) -> Iterator[tuple[dict[str, Any], list[tuple[str, dict[str, Any]]], str]]:
    """Each task's data, its timeline results with their tiers, and the labelling set-up if it is there."""
    tasks = content if isinstance(content, list) else [content]
    # JSON-MIN has an entry for each annotation, where the full export has one for each task.
    short = [task for task in tasks if "data" not in task and "task" not in task]
    newest = {task.get("id", id(task)): task for task in sorted(short, key=_standing)}
    for task in tasks:
        if "data" not in task and "task" not in task:
            if newest[task.get("id", id(task))] is task:
                lists = {name: values for name, values in task.items() if isinstance(values, list)}
                yield task, [(n, v) for n, values in lists.items() for v in values if _is_label(v)], ""
            continue
        annotations = (task.get("annotations") or []) if "data" in task else [task.get("annotation", task)]
        done = [one for one in annotations if not one.get("was_cancelled")]
        done.sort(key=_standing)
        results = (done[-1]["result"] or []) if done else []
        project = task.get("project")
        yield (
            task["data"] if "data" in task else task["task"]["data"],
            [(one["from_name"], one["value"]) for one in results if _is_label(one.get("value"))],
            project.get("label_config", "") if isinstance(project, dict) else "",
        )


def _standing(annotation: dict[str, Any]) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), annotation.get("updated_at") or ""


def _is_label(value: object) -> bool:
    return isinstance(value, dict) and "timelinelabels" in value


def _video(data: dict[str, Any]) -> str:
    texts = (value for value in data.values() if isinstance(value, str) and "/" in value)
    address = data.get("video_file") or data.get("video") or data.get("video_url") or next(texts)
    if _LOCAL_FILES in address:
        return unquote(address.partition(_LOCAL_FILES)[2])
    uploaded = _UPLOADED.search(address)
    return unquote(uploaded[1]) if uploaded else video_of(address)


def tasks_text(timelines: Sequence[Track], model: str) -> str:
    """Tasks to import, each with the steps as a prediction, which Label Studio offers for correction."""

    def result(number: int, segment: Segment) -> dict[str, Any]:
        first = round(segment.start * EXPORT_FPS) + 1
        span = {"start": first, "end": max(first, round(segment.end * EXPORT_FPS))}
        return {
            "id": f"step{number}",
            "type": "timelinelabels",
            "from_name": STEPS_TIER,
            "to_name": "video",
            "value": {"ranges": [span], "timelinelabels": [segment.activity]},
        }

    tasks = [
        {
            "data": {
                "video": one.video if "://" in one.video else _LOCAL_FILES + quote(one.video.lstrip("/")),
                "video_file": one.video,
                "station": one.station,
                "fps": EXPORT_FPS,
            },
            "predictions": [
                {
                    "model_version": model,
                    "result": [result(*pair) for pair in enumerate(one.segments, start=1)],
                }
            ],
        }
        for one in timelines
    ]
    return json.dumps(tasks, ensure_ascii=False, indent=1) + "\n"


def config_text(steps: Sequence[str]) -> str:
    """The labelling set-up that goes with the tasks."""
    view = Element("View")
    timeline = SubElement(view, "TimelineLabels", name=STEPS_TIER, toName="video")
    for step in steps:
        SubElement(timeline, "Label", value=step)
    SubElement(view, "Video", name="video", value="$video", frameRate=str(EXPORT_FPS), timelineHeight="200")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
