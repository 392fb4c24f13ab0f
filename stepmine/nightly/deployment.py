"""A project folder, as the DAGs see it."""

from stepmine.nightly.store import Store
from stepmine.settings.project import Project
from stepmine.storage.places import Location, locate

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
