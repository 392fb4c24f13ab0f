"""How videos are looked at and how a model is trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stepmine_eventlog.section import Section
from stepmine_ml.engines.paper.settings import PaperSettings

Share = Annotated[float, Field(ge=0, le=1)]
Device = Literal["auto", "cpu", "cuda"]


class Region(Section):
    """A rectangle in the upright picture, in shares of its width and height from the top left."""

    left: Share
    top: Share
    right: Share
    bottom: Share

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self


class CameraSettings(Section):
    """What the picture holds."""

    blank: dict[str, Region] = {}
    """Private regions, by name: blacked out before recognition and in every picture."""
    stations: dict[str, Region] = {}
    """Work places, by name. Each is recognised on its own and gives its own cases."""


class FastSettings(Section):
    """The default engine."""

    fps: float = Field(5.0, ge=0.5, le=30)
    """Frames looked at in a second. A step should last four of them or more."""
    folds: int = Field(4, ge=2, le=16)
    """Networks in the ensemble. Each is validated on the people whom it left out."""
    steps: int | None = Field(None, ge=1)
    """Training steps for each network. By default they grow with the labelled time."""


class TrainSettings(Section):
    """How a model is trained."""

    engine: Literal["fast", "paper"] = "fast"
    seed: int = Field(0, ge=0)
    fast: FastSettings = FastSettings()
    paper: PaperSettings = PaperSettings()
