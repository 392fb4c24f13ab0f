"""Works out each change that forgetting takes. None is made until it is called."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

from stepmine.forgetting.holdings import Holdings
from stepmine.nightly.planning.units import stored_units
from stepmine.nightly.retention import NightFiles
from stepmine.privacy.erasure import Erasure, forgotten_cases, parts_shown
from stepmine.privacy.expiry import NameRemover
from stepmine.privacy.page import StoredPage
from stepmine.privacy.report_files import Edits
from stepmine.privacy.stored import StoredFolder
from stepmine.recordings.recording import Recording
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.storage.retention import CLIPS, is_clip, is_frames
from stepmine.warehouse.layout import stored_nights, table_file
from stepmine.warehouse.publish import needs_building
from stepmine_eventlog.errors import InputError

Kind = Literal["clip", "still", "preview", "frames", "run", "report", "inputs", "tables"]
_NO_CLIP = "No clip: its video was erased with `stepmine forget`."
_PAGE = "report.html"


class Change(NamedTuple):
    kind: Kind
    place: Location
    make: Callable[[], object] | None
    """None for a file that is too damaged to edit."""


@dataclass
class _Touched:
    """What a report has of that which is forgotten."""

    cases: set[str] = field(default_factory=set)
    recordings: dict[str, Recording] = field(default_factory=dict)
    """By case, for the cases whose recording has a forgotten video."""
    shows_video: bool = False


def changes(holdings: Holdings, settings: Settings) -> Iterator[Change]:
    """For all that `settings` have forgotten. Each folder is read only when its turn comes."""
    forgotten = settings.forgotten
    touched = _touched(holdings, settings)
    for folder in holdings.folders:
        if folder.is_report:
            yield from _in_report(folder, touched[folder.place], settings)
        if forgotten.videos:
            for name, videos in holdings.shown(folder).files.items():
                if forgotten.videos.intersection(videos) and _is_in_clips(name) and name in folder.files:
                    file = folder.files[name].location
                    yield Change("clip" if name.endswith(".mp4") else "still", file, file.delete)
            if folder.is_run and any(v.sha256 in forgotten.videos for v in holdings.training_videos(folder)):
                yield from _edited("run", folder.run_edits(forgotten.videos))
            yield from _prepared(folder, holdings.recordings(folder), forgotten.videos)
    for stored in holdings.nights:
        yield from _in_night(stored, settings)
    for store in holdings.stores:
        # The tables are written last, all at once.
        due = (
            night.name
            for night in stored_nights(store.top)
            if night.files and needs_building(night, settings)
        )
        yield from (Change("tables", table_file(store.top, "cases", name), lambda: None) for name in due)


def _touched(holdings: Holdings, settings: Settings) -> dict[Location, _Touched]:
    """By a report's folder. A night's report and a plant's have no stages' files of their own."""
    forgotten, touched = settings.forgotten, defaultdict[Location, _Touched](_Touched)
    reports = [folder.place for folder in holdings.folders if folder.is_report]
    for folder, gathered in holdings.checks() if forgotten.videos or forgotten.periods else ():
        recordings = gathered.manifest.recordings if gathered.manifest else []
        cases = forgotten_cases(gathered.cases, gathered.log().events, recordings, forgotten)
        shown = {r.name: r for r in recordings if any(p.video.sha256 in forgotten.videos for p in r.parts)}
        if not (cases or shown):
            continue
        stored = holdings.night_of(folder)
        own = [folder.place, *([stored.night.report] if stored else [])]
        for place in {*own, *(report for report in reports if any(map(report.holds, own)))}:
            touched[place].cases |= cases
        for place in own:
            touched[place].shows_video |= bool(shown)
            touched[place].recordings |= {
                case.case_id: shown[name]
                for case in gathered.cases
                if (name := case.recording or case.case_id) in shown
            }
    return touched


def _edited(kind: Kind, edits: Edits) -> Iterator[Change]:
    for file, content in edits.items():
        yield Change(kind, file, None if content is None else partial(file.write_bytes, content))


def _in_report(folder: StoredFolder, touched: _Touched, settings: Settings) -> Iterator[Change]:
    erasure, edits = Erasure(settings, cases=touched.cases), {}
    units = folder.report_edits(erasure, only="unmatched-units.csv")
    if touched.cases or settings.forgotten.columns or units:
        edits = folder.report_edits(erasure)
    clips = {name: file.location for name, file in folder.files.items() if _is_in_clips(name)}
    if touched.shows_video:
        file, shown = folder.place / _PAGE, set()
        if _PAGE in folder.files and (before := edits.get(file, file.read_bytes())):
            page = StoredPage(before)
            shown = _withdraw_clips(page.data, touched.recordings, settings.forgotten.videos)
            edits |= {file: after} if (after := page.content()) != before else {}
        # Nothing tells what a clip shows that the page does not name, so it goes too.
        for name in sorted(clips.keys() - shown):
            yield Change("clip" if name.endswith(".mp4") else "still", clips[name], clips[name].delete)
    yield from _edited("report", edits)


def _is_in_clips(name: str) -> bool:
    return name.startswith(f"{CLIPS}/") and is_clip(name.removeprefix(f"{CLIPS}/"))


def _withdraw_clips(
    data: dict[str, Any], recordings: Mapping[str, Recording], videos: frozenset[str]
) -> set[str]:
    """Take the clips of forgotten videos out of a page's data. Gives the files of those that stay."""
    shown = set()
    for case in data.get("cases", ()):
        typical = data["typical"][case["typical"]]["id"] if case.get("typical") is not None else case["id"]
        for deviation in case.get("deviations", ()):
            for key, whose in (("typical_clip", typical), ("clip", case["id"])):
                if not (clip := deviation.get(key)):
                    continue
                clip = {"address": clip} if isinstance(clip, str) else clip  # as 0.1.0 wrote it
                recording = recordings.get(whose)
                parts = parts_shown(recording, clip.get("start_s"), clip.get("end_s")) if recording else []
                if any(part.video.sha256 in videos for part in parts):
                    del deviation[key]
                    deviation |= {"no_clip": _NO_CLIP} if key == "clip" else {}
                else:
                    shown |= {clip["address"], clip.get("still", "")}
    return shown


def _prepared(
    folder: StoredFolder, recordings: Iterable[Recording] | None, videos: frozenset[str]
) -> Iterator[Change]:
    """A file of frames does not say which video it is of, so it stays only where a list rules these out."""
    listed = list(recordings or ())
    forgotten = [recording for recording in listed if recording.video.sha256 in videos]
    frames = [file.location for name, file in folder.files.items() if is_frames(name)]
    if forgotten or len(frames) > len(listed):
        yield from (Change("frames", file, file.delete) for file in frames)
    for recording in [] if folder.is_run else forgotten:
        if (preview := folder.place / f"{recording.name}.png").exists():
            yield Change("preview", preview, preview.delete)


def _in_night(stored: NightFiles, settings: Settings) -> Iterator[Change]:
    night, erasure = stored.night, Erasure(settings)
    archives = stored.archive_edits(stored.settings(settings))
    yield from (Change("inputs", file, None) for file, content in archives.items() if content is None)
    try:
        units = stored_units(night)
    except InputError:
        yield Change("inputs", night.units, None)
        return
    if any(archives.values()) or (units is not None and not erasure.of_units(units).equals(units)):
        yield Change("inputs", night / "", partial(stored.clear_inputs, erasure, NameRemover()))
