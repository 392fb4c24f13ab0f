"""Where a station's files lie. This is the one place that tells a plant from a project of one station.

Every project is a plant. One without `stations` has a single station with no name, whose files lie in the
project's own folders and whose report is the project's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

STATIONS = "stations"
UNNAMED = ""
"""The name of the one station of a project without `stations`."""


@dataclass(frozen=True)
class Layout:
    """The stations of a project, or of one of its nights.

    >>> Layout.of(["press"]).has_index, Layout.of([]).has_index, Layout.of([]).stations
    (True, False, ('',))
    """

    stations: tuple[str, ...]

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        return cls(tuple(names) or (UNNAMED,))

    @property
    def has_index(self) -> bool:
        """Whether a page of the plant leads to the stations' reports, and names those that failed."""
        return self.stations != (UNNAMED,)


def home_of(station: str) -> str:
    """What comes before a station's paths in the project, in its `report/` and in the nightly storage.

    >>> home_of("press"), home_of(UNNAMED)
    ('stations/press/', '')
    """
    return f"{STATIONS}/{station}/" if station else ""


def stage_of(station: str, stage: str) -> str:
    """A station's stage in `dvc.yaml`.

    >>> stage_of("press", "train"), stage_of(UNNAMED, "train")
    ('train@press', 'train')
    """
    return f"{stage}@{station}" if station else stage
