"""A project folder, as the DAGs see it."""

from typing import Self

from stepmine.nightly.store import Night, Store
from stepmine.nightly.succession import settings_today
from stepmine.settings.layout import UNNAMED, home_of
from stepmine.settings.project import Project
from stepmine.storage.places import Location, locate
from stepmine_eventlog.errors import InputError

PROJECT_VARIABLE = "STEPMINE_PROJECT"
"""The environment variable that tells Airflow where the project folder is."""


class Deployment(Project):
    """A project or one of its stations, with its storage."""

    def locate(self, place: str) -> Location:
        """An s3:// address, or a path that starts at the project folder."""
        return locate(self.address(place))

    @property
    def store(self) -> Store:
        return Store(self.whole.locate(self.whole.settings.airflow.storage), self.name)

    def of_report(self, name: str, station: str = UNNAMED) -> tuple[Self, Night]:
        """A published report's night, and its station as it is today, even if that has left the settings."""
        night = self.store.night(name).at_station(station)
        is_known = station in (UNNAMED, *self.layout.stations) or station in night.plant.stations
        if not (is_known and night.outcome_file.exists()):
            raise InputError(f"Night {name} has published no such report.")
        if station in self.layout.stations or (not station and night.plant_file.exists()):
            return self.station(station), night
        settings = settings_today(night, self.settings)
        return type(self)(self.folder / home_of(station), settings, station, self), night
