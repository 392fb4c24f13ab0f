"""The figures by which a camera's picture is followed from night to night."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Appearance:
    """How a video looks most of the time. Both figures are at most 1."""

    likeness: float
    """To the training videos."""
    brightness: float | None
    """None for frames that an earlier release prepared."""
