"""The settings of the paper's engine."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stepmine_eventlog.section import Section

Levels = Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], Field(min_length=1, max_length=20)]


class PaperSettings(Section):
    """For `engine: paper`. The defaults suit a CPU; the paper's size is width 1, side 224, 16 clip_frames."""

    width: float = Field(0.25, gt=0, le=2)
    """The share of I3D's channels."""
    side: int = Field(48, ge=32, le=448, multiple_of=16)
    """Pictures are squeezed to this many pixels each way."""
    clip_frames: int = Field(32, ge=8, le=256, multiple_of=8)
    fps: float = Field(5.0, gt=0, le=60)
    time_stride: Literal[1, 2, 4, 8] = 2
    """Frames to each of the network's answers. I3D has 8, at 25 frames a second."""
    checkpoint: str | None = None
    """A 2D Inception-v1 to start from: torchvision's GoogLeNet, as .pth or .safetensors."""
    updates: int = Field(2400, ge=1)
    """The most training steps of the 3D network; the binary one gets twice as many. Few videos get fewer."""
    batch: int = Field(4, ge=1)
    """Clips in a training step."""
    learning_rate: float = Field(0.002, gt=0)
    thresholds: Levels = (0.3, 0.5, 0.7)
    """The paper's tau: a frame that scores above it counts as action."""
    tolerances: Levels = (0.8, 0.9, 1.0)
    """The paper's gamma: a proposal grows while this share of its frames is action. 1 allows no gap."""

    @property
    def depth(self) -> int:
        """The frames that are left of a clip in the network's last layers."""
        return self.clip_frames // self.time_stride

    @model_validator(mode="after")
    def _checkpoint_fits(self) -> Self:
        if self.checkpoint is not None and self.width != 1:
            raise ValueError(
                f"a checkpoint has all of Inception's channels, so set width to 1, not {self.width}"
            )
        return self
