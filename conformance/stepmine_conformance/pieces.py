"""What the cut into cases takes and gives. Times count from the start of a recording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Blind:
    """A stretch of a recording in which the work could not be seen."""

    start_s: float
    end_s: float
    seen: bool = False
    """Whether there are pictures of it, which show something else or stand still."""
    counted: bool = True
    """Whether it is a case of its own if it lies between whole cases."""
    late_s: float = 0.0
    """How much earlier than `end_s` the work may have come back into view."""

    def touches(self, start_s: float, end_s: float) -> bool:
        return self.start_s < end_s and start_s < self.end_s - self.late_s


@dataclass(frozen=True)
class Edges:
    """What is known of the time before and after a recording, and between its files."""

    starts_open: bool = False
    ends_open: bool = False
    """Whether the camera may have filmed on beyond that edge, so that a pause there ends no case."""
    cut_at_s: float | None = None
    """Where an earlier check cut it. The recording's cases start from there."""
    camera: str | None = None
    """A case that one of a camera's recordings leaves unfinished may go on in another that starts in one."""
    lossy_seams_s: tuple[float, ...] = ()
    """Where a few seconds may have been lost between two of its files."""


@dataclass(frozen=True)
class CaseWindow:
    """The part of a recording that is one case. Times count from the recording's start."""

    case_id: str
    recording: str
    start_s: float
    end_s: float
    hidden: tuple[Blind, ...] = ()
    """The stretches in which some of the case may lie."""
    starts_cut_off: bool = False
    ends_cut_off: bool = False
    """Whether the recording starts, or ends, in the middle of the case."""
    has_steps: bool = False
    may_go_on: bool = False
    """Whether more of it may follow beyond the recording's open end."""
    lossy_seams_s: tuple[float, ...] = ()
    """Those that may hide a step of it. One in the pause before or after it counts as at its edge."""
