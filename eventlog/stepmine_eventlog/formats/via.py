"""Projects and JSON exports of the VGG Image Annotator, version 3."""

from pathlib import Path
from typing import Any

import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.formats.segments import Segment, segment_rows, video_of
from stepmine_eventlog.settings import ReadSettings

_TEXT = 1
_UNNAMED = "_DEFAULT"


def is_via(content: Any) -> bool:
    """Whether this JSON comes from VIA 3."""
    return isinstance(content, dict) and {"metadata", "attribute", "file"} <= content.keys()


def read_via(content: dict[str, Any], path: Path, settings: ReadSettings) -> pd.DataFrame:
    """The temporal segments, under the attribute that holds the steps."""
    segments = []
    try:
        for mark in content["metadata"].values():
            if len(mark["z"]) != 2 or mark.get("xy"):
                continue
            view = str(mark["vid"])
            file = content["file"][str(content["view"][view]["fid_list"][0]) if "view" in content else view]
            for key, value in mark["av"].items():
                attribute = content["attribute"][key]
                options = attribute.get("options", {}) if attribute.get("type") != _TEXT else {}
                name = str(options.get(str(value), value))
                if name != _UNNAMED:
                    start, end = map(float, mark["z"])
                    segments.append(
                        Segment(str(attribute["aname"]), video_of(file["fname"]), name, start, end)
                    )
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f"{path}, segment {len(segments) + 1}: this VIA project is incomplete ({error!r}). Save it again."
        ) from None
    return segment_rows(segments, path, settings)
