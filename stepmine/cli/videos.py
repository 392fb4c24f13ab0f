"""The command that shows how a folder of videos is understood."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import typer

from stepmine.cli.options import AsJson, Params, Videos

if TYPE_CHECKING:
    from stepmine.recordings.survey import SurveyedVideo

app = typer.Typer()

_MOST_LISTED = 10
_SEAMS = {
    "overlap": ("Overlaps", "A check cuts what is repeated. If nothing is, the clock was set back."),
    "lossy": ("Seconds lost", "A deviation that those seconds could explain is unsure."),
    "gap": ("Gaps", "A case that may lie partly in one is unchecked."),
    "off": ("Camera off", "A new recording starts."),
    "clash": ("Doubtful seams", "Several files cover one time. A case that may run across is unchecked."),
    "unset": ("Doubtful seams", "The clock had lost the time. A case that may run across is unchecked."),
}


@app.command()
def videos(sources: Videos, as_json: AsJson = False, params: Params = None) -> None:
    """Show the cameras, times, gaps and overlaps that videos' names and headers give. Nothing is decoded."""
    from stepmine.api.arguments import settings_for
    from stepmine.recordings.survey import survey
    from stepmine.recordings.videos import find_videos

    settings = settings_for(params, *(source for source in sources if not source.startswith("s3://")))
    found = survey(find_videos(sources), settings.read)
    if as_json:
        rows = [asdict(video) for own in (*found.cameras, found.others) for video in own]
        print(json.dumps({"videos": rows, "notes": found.notes}, default=datetime.isoformat))
        return
    blocks = [*map(_camera_lines, found.cameras), _other_lines(found.others), found.notes]
    text = "\n\n".join(filter(None, map("\n".join, blocks)))
    print(text.encode(errors="replace").decode())


def _camera_lines(own: Sequence["SurveyedVideo"]) -> Iterator[str]:
    from stepmine.recordings.timeline_notes import span_words

    yield f"Camera {own[0].camera}"
    length = span_words(sum(video.duration_s or 0 for video in own))
    sources = " and ".join(dict.fromkeys(video.time_from or "" for video in own))
    yield f"  {len(own):,} {'file' if len(own) == 1 else 'files'}, {length}, with times from the {sources}"
    if timed := [(video.start, video.duration_s or 0) for video in own if video.start]:
        first, end = timed[0][0], max(start.astimezone(UTC) + timedelta(seconds=s) for start, s in timed)
        yield f"  From {_when(first)} to {_when(end.astimezone(first.tzinfo))}"
    for kind, (title, effect) in _SEAMS.items():
        if after := [video for video in own if video.seam == kind]:
            yield f"  {title}: {len(after):,}. {effect}"
            lengths = ["" if video.gap_s is None else f"{span_words(video.gap_s)} " for video in after]
            places = [f"before {_when(video.start)}: {video.video}" for video in after]
            yield from _listed([length + place for length, place in zip(lengths, places, strict=True)])
    if all(video.seam in (None, "sound") for video in own[1:]) and own[1:]:
        yield "  Each file follows the one before it."


def _other_lines(others: Sequence["SurveyedVideo"]) -> Iterator[str]:
    groups = {
        "Cannot be read": [f"{v.video}: {v.problem}" for v in others if v.problem],
        "No clock time, so each is checked alone and gets no unit (set read.file_name_time)": [
            v.video for v in others if not v.problem and not v.time_from
        ],
        "No length in the header, so these are placed once they are recognised": [
            f"{_when(v.start)}: {v.video}" for v in others if not v.problem and v.time_from
        ],
    }
    for title, lines in groups.items():
        if lines:
            yield f"{title}: {len(lines):,}"
            yield from _listed(lines)


def _listed(lines: Sequence[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED:,} more, which --json lists"] if lines[_MOST_LISTED:] else []
    return [f"    {line}" for line in (*lines[:_MOST_LISTED], *more)]


def _when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S %Z}" if time else "an unknown time"
