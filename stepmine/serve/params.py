"""Changes single settings in a project's `params.yaml`, and keeps all else in it as it was typed."""

from collections.abc import Mapping

from filelock import FileLock

from stepmine.nightly.deployment import Deployment
from stepmine.serve.rewriting import rewrite
from stepmine.serve.work import work_of
from stepmine.settings import load_settings
from stepmine.settings.project import PARAMS
from stepmine_eventlog.files.documents import read_yaml_text
from stepmine_eventlog.files.yaml_edits import with_value

Keys = tuple[str, ...]


def own_keys(station: Deployment, *keys: str) -> Keys:
    """Where a setting of this station alone stands."""
    return ("stations", station.name, *keys) if station.name else keys


def change_settings(project: Deployment, values: Mapping[Keys, object]) -> None:
    """A value of None removes its key."""
    path = project.whole.folder / PARAMS
    with FileLock(work_of(project.whole) / "params.lock"):
        text = read_yaml_text(path)
        for keys, value in values.items():
            text = with_value(text, keys, value)
        rewrite(path, text.encode(), load_settings)
