"""A station's reference as a file, and passing copies of what is being typed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from stepmine.project.pipeline import TEMPLATES
from stepmine.settings.project import Project
from stepmine_eventlog.files.documents import read_yaml_text
from stepmine_eventlog.files.yaml_edits import with_value


def own_reference(project: Project) -> Path | None:
    """The reference's file, unless it is still the example that a new project starts with."""
    path = project.reference
    is_own = path.is_file() and path.read_bytes() != (TEMPLATES / "reference.yaml").read_bytes()
    return path if is_own else None


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def saved_text(project: Project) -> str:
    """With all its revisions."""
    return read_yaml_text(path) if (path := own_reference(project)) else ""


@contextmanager
def as_file(project: Project, text: str) -> Iterator[Path]:
    """A file of the reference's name in a scratch folder. A drawn model that it names is still found."""
    with suppress(yaml.YAMLError, ValueError, RecursionError):  # the reader says what is wrong
        if isinstance(content := yaml.safe_load(text), dict) and isinstance(content.get("model"), str):
            text = with_value(text, ["model"], str(project.reference.parent / content["model"]))
    with TemporaryDirectory(prefix="stepmine-") as folder:
        (copy := Path(folder, project.reference.name)).write_text(text, encoding="utf-8")
        yield copy
