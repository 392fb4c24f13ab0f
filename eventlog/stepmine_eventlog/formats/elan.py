"""ELAN's annotation files (.eaf)."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.documents import read_xml
from stepmine_eventlog.formats.segments import STEPS_TIER, Segment, Track, segment_rows, video_of
from stepmine_eventlog.settings import ReadSettings

_STATION = "stepmine.station"
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def read_elan(path: Path, settings: ReadSettings) -> pd.DataFrame:
    """The annotations of the tiers that hold steps, for the file's first video."""
    root = read_xml(path)
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError(f"{path}: this is not an ELAN annotation file. Save it from ELAN as .eaf.")
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    medium = next((one for one in media if not one.get("MIME_TYPE", "").startswith("audio")), Element("none"))
    video = video_of(medium.get("MEDIA_URL") or medium.get("RELATIVE_MEDIA_URL") or path.stem)
    station = root.findtext(f"HEADER/PROPERTY[@NAME='{_STATION}']", "")
    try:
        origin_ms = float(medium.get("TIME_ORIGIN", 0))
        spans = _spans_ms(root)
        segments = [
            Segment(
                tier.get("TIER_ID", ""),
                video,
                note.findtext("ANNOTATION_VALUE", ""),
                (origin_ms + start_ms) / 1000,
                (origin_ms + end_ms) / 1000,
                person=tier.get("PARTICIPANT", "").strip(),
                station=station,
            )
            for tier in root.iterfind("TIER")
            for note in tier.iterfind("ANNOTATION/*")
            for start_ms, end_ms in [spans[note.attrib["ANNOTATION_ID"]]]
        ]
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}: an annotation has no valid time ({error}). Open the file in ELAN and save it again."
        ) from None
    return segment_rows(segments, path, settings)


def _spans_ms(root: Element) -> dict[str, tuple[float, float]]:
    """Each annotation's start and end. As in ELAN, those without times of their own share their parent's."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in root.iterfind("TIME_ORDER/*")}
    times = {name: float(value) for name, value in slots.items() if value is not None}
    aligned = {
        note.attrib["ANNOTATION_ID"]: (note.attrib["TIME_SLOT_REF1"], note.attrib["TIME_SLOT_REF2"])
        for note in root.iter("ALIGNABLE_ANNOTATION")
    }
    following: dict[str, str] = {}
    for start, end in aligned.values():
        following.setdefault(start, end)
    for start, end in aligned.values():
        chain = [start, end]
        while start in times and chain[-1] not in times and len(chain) <= len(slots):
            chain.append(following[chain[-1]])
        if len(chain) > 2:
            even = np.linspace(times[start], times[chain[-1]], len(chain)).tolist()
            times |= zip(chain, even, strict=True)
    spans = {name: (times[start], times[end]) for name, (start, end) in aligned.items()}

    children: dict[str, dict[Element, list[str]]] = {}
    for tier in root.iterfind("TIER"):
        for note in tier.iter("REF_ANNOTATION"):
            siblings = children.setdefault(note.attrib["ANNOTATION_REF"], {}).setdefault(tier, [])
            siblings.append(note.attrib["ANNOTATION_ID"])
    parents = list(spans)
    while parents:
        parent = parents.pop()
        for siblings in children.pop(parent, {}).values():
            edges = np.linspace(*spans[parent], len(siblings) + 1).tolist()
            spans |= {name: (edges[i], edges[i + 1]) for i, name in enumerate(siblings)}
            parents += siblings
    return spans


def elan_text(timeline: Track, steps: Sequence[str]) -> str:
    """An EAF 3.0 file with the steps on one tier, and every step's name in a list to pick from."""
    # The schema demands a date. A fixed one lets the same run give the same bytes.
    about = {"AUTHOR": "stepmine", "DATE": "1970-01-01T00:00:00Z", "FORMAT": "3.0", "VERSION": "3.0"}
    root = Element("ANNOTATION_DOCUMENT", about | _SCHEMA)
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    video = timeline.video
    # ELAN takes a file's address as it stands, so only what would be misread on the way back is escaped.
    address = video if "://" in video else "file:///" + video.lstrip("/").replace("%", quote("%"))
    SubElement(
        header, "MEDIA_DESCRIPTOR", MEDIA_URL=address, MIME_TYPE=mimetypes.guess_type(video)[0] or "video/*"
    )
    if timeline.station:
        SubElement(header, "PROPERTY", NAME=_STATION).text = timeline.station
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(timeline.segments))
    slots = SubElement(root, "TIME_ORDER")
    tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=STEPS_TIER, TIER_ID=STEPS_TIER)
    for number, segment in enumerate(timeline.segments, start=1):
        start, end = f"ts{2 * number - 1}", f"ts{2 * number}"
        for slot, seconds in ((start, segment.start), (end, segment.end)):
            SubElement(slots, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(round(seconds * 1000)))
        links = {"ANNOTATION_ID": f"a{number}", "TIME_SLOT_REF1": start, "TIME_SLOT_REF2": end}
        note = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", links)
        SubElement(note, "ANNOTATION_VALUE").text = segment.activity
    kind = {
        "LINGUISTIC_TYPE_ID": STEPS_TIER,
        "CONTROLLED_VOCABULARY_REF": STEPS_TIER,
        "TIME_ALIGNABLE": "true",
    }
    SubElement(root, "LINGUISTIC_TYPE", kind)
    SubElement(root, "LANGUAGE", LANG_ID="und", LANG_LABEL="undetermined (und)")
    vocabulary = SubElement(root, "CONTROLLED_VOCABULARY", CV_ID=STEPS_TIER)
    SubElement(vocabulary, "DESCRIPTION", LANG_REF="und")
    for number, step in enumerate(steps, start=1):
        entry = SubElement(vocabulary, "CV_ENTRY_ML", CVE_ID=f"step{number}")
        SubElement(entry, "CVE_VALUE", LANG_REF="und").text = step
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
