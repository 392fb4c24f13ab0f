"""How a log is checked against the reference."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from stepmine_eventlog.names import Renames, step_key, tidy
from stepmine_eventlog.section import Section

Fraction = Annotated[float, Field(ge=0, le=1)]


class Weights(Section):
    """The four weights of GED_NAR. The paper calls them wskipn, wskipe, alpha and sigma."""

    nodes: Fraction = 1.0
    edges: Fraction = 1.0
    ged: Fraction = 0.5
    nar: Fraction = 0.5

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        if self.nodes + self.edges == 0:
            raise ValueError("nodes and edges cannot both be 0")
        if not math.isclose(self.ged + self.nar, 1):
            raise ValueError("ged and nar must add up to 1")
        return self


class CheckSettings(Section):
    """How a log is checked against the reference."""

    review_minutes: float = Field(15, ge=0, le=1440)
    """How long the clips of the review queue play. A plant's stations share this time."""
    false_alarm_budget: float | None = Field(None, gt=0, le=0.5)
    """The share of good cases that may be called `deviates`. Unset, it falls from 5% to 0.5% by itself."""
    split: bool = False
    """Whether each recording holds many cases, to be cut apart."""
    split_idle_s: float | None = Field(None, gt=0)
    """With `split`, a pause this long always ends a case."""
    units: str | None = "units"
    """A manufacturing system's export, or a folder of them, whose units are matched to cases by time."""
    variants: str | None = "variants"
    """A folder with a reference for each variant, named as the column `variant` has it."""
    renamed_steps: dict[str, str] = {}
    """By a step's former name, its name today. `stepmine steps rename` keeps this up."""
    miner: Literal["inductive", "directly_follows", "heuristics", "alpha"] = "inductive"
    noise_threshold: Fraction = 0.05
    """How much rare behaviour the inductive and directly-follows miners leave out; 0 keeps all."""
    noise_rates: tuple[Fraction, ...] = (0.05, 0.1, 0.2)
    """The shares of steps that the noisy baseline spoils. An empty list turns it off."""
    noise_seeds: int = Field(3, ge=1, le=100)
    weights: Weights = Weights()

    @property
    def renames(self) -> Renames:
        return Renames(self.renamed_steps)

    @field_validator("renamed_steps")
    @classmethod
    def _lead_to_todays_names(cls, renamed: dict[str, str]) -> dict[str, str]:
        renames = Renames(renamed)
        for new in renamed.values():
            if not tidy(new) or step_key(renames(new)) != step_key(new):
                raise ValueError(f'"{new}" is empty, or is itself renamed. Give the name of today')
        return renamed
