"""A project folder with its settings. A command finds the one that it works in without being told."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stepmine.settings import Settings, load_settings
from stepmine.settings.layout import STATIONS, UNNAMED, Layout, home_of
from stepmine_conformance.settings import CheckSettings
from stepmine_eventlog.errors import InputError

PARAMS = "params.yaml"
HEADING = "# stepmine's settings."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Project:
    """Settings, and the folder at which their paths start. Each station of a plant is a project too."""

    folder: Path
    settings: Settings
    name: str = UNNAMED
    """Of the station."""
    plant: Self | None = None
    """The project that has it under `stations`."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open a project's folder, or a station's."""
        folder = folder.resolve()
        if (folder / PARAMS).is_file():
            return cls.of_file(folder / PARAMS)
        if folder.parent.name == STATIONS and (folder.parents[1] / PARAMS).is_file():
            return cls.open(folder.parents[1]).station(folder.name)
        raise InputError(f"{folder}: there is no {PARAMS} here. Make a project with `stepmine init`.")

    @classmethod
    def of_file(cls, params: Path) -> Self:
        return cls(params.absolute().parent, load_settings(params))

    def address(self, place: str) -> str:
        """An s3:// address as it is, or a path of the settings in full."""
        return place if place.startswith("s3://") else str(self.folder / place)

    @property
    def whole(self) -> Self:
        """The project with all its stations."""
        return self.plant or self

    @property
    def layout(self) -> Layout:
        return Layout.of(self.whole.settings.stations)

    @property
    def is_station(self) -> bool:
        """Whether it has a model, a reference and videos of its own."""
        return self.name in self.layout.stations

    @property
    def report(self) -> Path:
        """The folder of the report that `dvc repro` writes."""
        return self.whole.folder / "report" / home_of(self.name)

    @property
    def original(self) -> Self:
        """The station that it is like, whose labels and reference it uses. Most are their own."""
        like = self.plant and self.is_station and self.plant.settings.stations[self.name].like
        return self.whole.station(like) if like else self

    @property
    def reference(self) -> Path:
        return self.original.folder / self.settings.airflow.reference

    @property
    def model(self) -> Path:
        """The folder of its model, which is the original's until it has one of its own."""
        return (self if (self.folder / "model/card.json").is_file() else self.original).folder / "model"

    def stations(self) -> dict[str, Self]:
        """By name. A station has only itself."""
        names = [self.name] if self.is_station else self.layout.stations
        return {name: self.station(name) for name in names}

    def station(self, name: str) -> Self:
        """A station's folder, with the plant's settings and its own on top."""
        if name == self.name:
            return self
        if name not in self.settings.stations:
            raise InputError(f'{self.folder / PARAMS}: "{name}" is not under `stations`. Add it there.')
        plant, own = self.settings, self.settings.stations[name]
        settings = plant.of_station(name).changed(
            "airflow",
            videos=self.address(own.videos),
            storage=f"{self.address(plant.airflow.storage).rstrip('/')}/{home_of(name)}".rstrip("/"),
        )
        if "units" not in own.check and (units := self.units()):
            settings = settings.changed("check", units=str(units))
        return type(self)(self.folder / home_of(name), settings, name, self)

    def holding(self, paths: Iterable[Path]) -> Self:
        """The station whose folder holds one of the paths, or else this project."""
        inside = [path.resolve() for path in paths]
        folders = {name: (self.folder / home_of(name)).resolve() for name in self.settings.stations}
        held = (name for path in inside for name, folder in folders.items() if path.is_relative_to(folder))
        return self.station(name) if (name := next(held, None)) else self

    def units(self) -> Path | None:
        """The file or folder of a manufacturing system's exports."""
        return self._optional("units")

    def variants(self) -> Path | None:
        """The folder with a reference for each variant."""
        return self.original._optional("variants")

    def _optional(self, key: str) -> Path | None:
        """A place that was set must be there, but the usual one need not."""
        place = getattr(self.settings.check, key)
        is_usual = place == CheckSettings.model_fields[key].default
        return (
            None
            if place is None or (is_usual and not (self.folder / place).exists())
            else self.folder / place
        )


def find_project(paths: Iterable[Path]) -> Project | None:
    """The first project that holds one of the paths, or else the working folder."""
    places = [path.resolve() for path in (*paths, Path())]
    for folder in (folder for place in places for folder in (place, *place.parents)):
        if _is_project(folder):
            logger.info("Using the settings in %s.", folder / PARAMS)
            return Project.open(folder).holding(places)
    return None


def _is_project(folder: Path) -> bool:
    """Other tools have a `params.yaml` too. That of stepmine's own source is for its demo alone."""
    params, pipeline = folder / PARAMS, folder / "dvc.yaml"
    if not params.is_file() or (folder / "stepmine/version.py").is_file():
        return False
    return HEADING.encode() in params.read_bytes() or (
        pipeline.is_file() and b"cmd: stepmine " in pipeline.read_bytes()
    )
