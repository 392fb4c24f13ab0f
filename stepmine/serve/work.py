"""Where the app keeps what belongs to neither git nor DVC."""

from pathlib import Path

from stepmine.nightly.deployment import Deployment
from stepmine.storage.finished import work_folder
from stepmine.storage.places import Location, locate


def work_of(project: Deployment) -> Path:
    """A folder inside the project's work folder. It never holds a picture."""
    return Path(str(work_folder(None, project.folder / "model"))) / "serve"


def cycles_file(project: Deployment) -> Location:
    return locate(work_of(project) / "cycles.json")
