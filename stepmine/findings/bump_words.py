"""A camera's bumps as sentences, for display only."""

from collections.abc import Iterable
from datetime import timedelta

from stepmine.recordings.recording import Recording
from stepmine_eventlog.names import listed
from stepmine_ml.camera.pose import Bump


def bump_notes(recordings: Iterable[Recording]) -> list[str]:
    """A note for the report, if any camera was out of place."""
    moved = [(r.name, part.offset_s, part.bumps[0]) for r in recordings for part in r.parts if part.bumps]
    if not moved:
        return []
    name, offset_s, bump = moved[0]
    names = list(dict.fromkeys(name for name, *_ in moved))
    since = timedelta(seconds=round(offset_s + bump.start_s))
    return [
        f"The camera has moved since the training, in {listed(names)}. "
        f'In "{name}" the picture is {_how(bump)}{f" from {since}" if since else ""}. '
        "This was undone, and stations and private regions followed it. Put the camera back."
    ]


def _how(bump: Bump) -> str:
    """
    >>> from stepmine_ml.camera.pose import Pose
    >>> _how(Bump(0, 9, Pose(right=-0.08, down=0.002, turn_degrees=3.1, zoom=0.95)))
    'shifted 8% left, turned 3° clockwise and 5% smaller'
    """
    pose = bump.pose
    amounts = [
        (pose.right * 100, "shifted {}% right", "shifted {}% left"),
        (pose.down * 100, "shifted {}% down", "shifted {}% up"),
        (pose.turn_degrees, "turned {}° clockwise", "turned {}° anticlockwise"),
        ((pose.zoom - 1) * 100, "{}% larger", "{}% smaller"),
    ]
    *first, last = [
        (more if amount > 0 else less).format(round(abs(amount)))
        for amount, more, less in amounts
        if abs(amount) >= 1
    ] or ["slightly shifted"]
    return f"{', '.join(first)} and {last}" if first else last
