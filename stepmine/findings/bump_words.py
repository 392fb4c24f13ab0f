"""A camera's bumps as sentences, for display only."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from stepmine.recordings.recording import Recording
from stepmine_eventlog.names import listed
from stepmine_ml.camera.pose import Bump

_UNDONE = "This was undone, and stations and private regions followed it. Put the camera back."
_TOO_FAR = (
    "That is too far to undo, so the work was not checked there. Put the camera back, "
    "or train on videos from its new place."
)


def bump_notes(recordings: Iterable[Recording]) -> list[str]:
    """A note on the moves of a camera that were undone, and one on those that left a stretch unchecked."""
    moves = defaultdict(list)
    for recording in recordings:
        for part in recording.parts:
            for bump in part.bumps:
                start_s, end_s = part.offset_s + bump.start_s, part.offset_s + bump.end_s
                outcome = _TOO_FAR if _is_unlike(recording, start_s, end_s) else _UNDONE
                moves[outcome].append((recording.name, start_s, bump))
    return [f"{_moved(alike)} {outcome}" for outcome, alike in moves.items()]


def _is_unlike(recording: Recording, start_s: float, end_s: float) -> bool:
    unlike = (problem.stretch for problem in recording.problems if problem.kind == "unlike")
    return any(stretch is None or (stretch[0] < end_s and start_s < stretch[1]) for stretch in unlike)


def _moved(moves: list[tuple[str, float, Bump]]) -> str:
    name, start_s, bump = moves[0]
    names, since = list(dict.fromkeys(name for name, *_ in moves)), timedelta(seconds=round(start_s))
    return (
        f"The camera has moved since the training, in {listed(names)}. "
        f'In "{name}" the picture is {_how(bump)}{f" from {since}" if since else ""}.'
    )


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
