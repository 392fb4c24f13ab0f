"""What is wrong with the cameras' files and clocks, as sentences. They are for display only."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from stepmine.recordings.cameras import File
from stepmine.recordings.seams import Seam
from stepmine.recordings.timelines import Placement

_MOST_NAMED = 3
_ONLY_ITS_CASE = "A case that may run across such a place is unchecked."


def jump_words(seam: Seam) -> str:
    """What the camera's clock did at a seam that cannot be trusted."""
    if seam.kind == "set_back":
        return f"was set back by {span_words(-seam.gap_s)}"
    return "had lost the time" if seam.kind == "unset" else "gives several files the same time"


def span_words(seconds: float) -> str:
    """
    >>> span_words(7.2), span_words(3600), span_words(-5430)
    ('7 s', '1 h', '1 h 30 min 30 s')
    """
    minutes, rest = divmod(round(abs(seconds)), 60)
    counts = zip((*divmod(minutes, 60), rest), ("h", "min", "s"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in counts if count) or "0 s"


def stretch_words(from_s: float, to_s: float, zone: tzinfo) -> str:
    """Two Unix times. Where the clocks were changed between them, each has its zone."""
    start, end = (datetime.fromtimestamp(round(time_s), UTC).astimezone(zone) for time_s in (from_s, to_s))
    named = "" if start.utcoffset() == end.utcoffset() else " %Z"
    day = "" if start.date() == end.date() else "%Y-%m-%d "
    return f"{start:%Y-%m-%d %H:%M:%S{named}} to {end:{day}%H:%M:%S{named}}"


def seam_notes(placement: Placement, zone: tzinfo) -> list[str]:
    """About the places where files meet. They matter only where files are joined."""
    ends = [timeline.after for timeline in placement.timelines if timeline.after]
    inner = [seam for timeline in placement.timelines for seam in timeline.seams]
    gaps = [
        f"{stretch_words(seam.before.end_s, seam.after.start_s, zone)}, after {seam.before.name}"
        for seam in ends
        if seam.kind == "gap" and seam.before.reading.is_set
    ]
    set_back = [f"by {span_words(s.gap_s)} before {s.after.name}" for s in inner if s.kind == "set_back"]
    clashes = [one.name for one in placement.timelines if one.before and one.before.kind == "clash"]
    sentences = [
        (gaps, "No file covers {}. Work done then is in no case."),
        (set_back, "The camera's clock was set back {}. " + _ONLY_ITS_CASE),
        (
            clashes,
            "Other files of the same camera cover the same time as those from {}, but do not show the same "
            "work. Its clock was set back, or the paths do not tell two cameras apart. " + _ONLY_ITS_CASE,
        ),
        ([file.name for file in placement.repeats], "Other files show all of {}, so that is counted once."),
    ]
    return [sentence.format(_some(names)) for names, sentence in sentences if names]


def clock_notes(placement: Placement, zone: tzinfo) -> list[str]:
    """About the files' clock times."""
    files = sorted(placement.files.values(), key=lambda file: (file.start_s, file.name))
    seams = [seam for timeline in placement.timelines for seam in timeline.seams]
    changes = {
        f"{datetime.fromtimestamp(seam.after.start_s, zone):%Y-%m-%d}": None
        for seam in seams
        if seam.after.reading.is_set and _utc_offset(seam.before) != _utc_offset(seam.after)
    }
    sentences = [
        (list(changes), "The clocks were changed on {}. The files follow each other across the change."),
        (
            [file.name for file in files if not file.reading.is_set],
            "The camera's clock had lost the time, and was back in 2000 or earlier, for {}. Their cases have "
            "no clock time and no unit. Set the clock, and give the camera a time server.",
        ),
        (
            [file.name for file in files if file.is_guessed and file.reading.is_set],
            "The clock time of {} is in doubt: the hour occurred twice, or an earlier chapter is missing. "
            "Their cases get no unit.",
        ),
    ]
    return [sentence.format(_some(names)) for names, sentence in sentences if names]


def _utc_offset(file: File) -> timedelta | None:
    return datetime.fromtimestamp(file.start_s, file.reading.zone or UTC).utcoffset()


def _some(names: Sequence[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return "; ".join(names[:_MOST_NAMED]) + more
