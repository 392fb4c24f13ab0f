"""Models as DVC revisions: git commits whose `dvc.lock` names the weights."""

import logging
import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from stepmine.nightly.deployment import Deployment
from stepmine.settings.layout import stage_of
from stepmine_eventlog.errors import InputError, StepmineError

if TYPE_CHECKING:
    import pygit2

MODEL = "model"
"""The folder of a project's model, or of a station's."""

_DESCRIBING = (
    "dvc.yaml",
    "dvc.lock",
    "params.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    "data/*.dvc",
    "stations/*/data/*.dvc",
)
log = logging.getLogger(__name__)


def train_revision(deployment: Deployment, tag: str, variables: Mapping[str, str]) -> None:
    """Run the DVC stage with these environment variables, push its data and weights, and tag the result."""
    project, stage = _stage(deployment)
    repository = _repository(project)
    import pygit2
    from dvc.config import Config

    if not pygit2.reference_is_valid_name(f"refs/tags/{tag}"):
        raise InputError(f'"{tag}" cannot be a git tag. Use letters, digits and "-".')
    if f"refs/tags/{tag}" in repository.references:
        log.info("%s is trained already.", tag)
        return
    # Reviews and the nights' videos are no dependencies of the stage, so DVC cannot tell when they change.
    _dvc(project, "repro", "--force", stage, **variables)
    if Config(str(project / ".dvc"))["core"].get("remote"):
        _dvc(project, "push", "--with-deps", stage)
    else:
        log.warning(
            "The project has no default DVC remote, so nothing is pushed. Add one with `dvc remote add -d`."
        )
    _tag(repository, project, tag)


def adopt_model(deployment: Deployment) -> None:
    """Have DVC take the model that lies in the project as the stage's result, so that it does not retrain."""
    project, stage = _stage(deployment)
    _dvc(project, "commit", "--force", "--no-relink", stage)


def export_model(deployment: Deployment, revision: str, target: Path) -> str:
    """Copy a revision's model from DVC's cache or remote. Gives a lasting name for the revision."""
    project, _ = _stage(deployment)
    repository = _repository(project)
    import pygit2
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        commit = str(repository.revparse_single(revision).peel(pygit2.Commit).id)
    except (KeyError, ValueError, pygit2.GitError):
        raise InputError(
            f'"{revision}" is no model version or git revision. See `stepmine model list`.'
        ) from None
    try:
        with Repo(str(project), rev=commit) as dvc:
            dvc.dvcfs.get(f"/{(deployment.folder / MODEL).relative_to(project).as_posix()}", str(target))
    except (DvcException, FileNotFoundError) as error:
        raise InputError(
            f"{revision}: DVC cannot give its {MODEL}/ ({error}). Check that it was pushed."
        ) from None
    return revision if f"refs/tags/{revision}" in list(repository.references) else commit[:12]


def _stage(deployment: Deployment) -> tuple[Path, str]:
    """The folder of `dvc.yaml`, and the stage in it that trains this model."""
    return deployment.whole.folder, stage_of(deployment.name, "train")


def _repository(project: Path) -> "pygit2.Repository":
    if find_spec("dvc") is None:
        raise InputError("DVC is not installed. In stepmine's source folder, run: pip install '.[dvc]'")
    import pygit2

    if (path := pygit2.discover_repository(project)) is None:
        raise InputError(
            f"{project}: versions are git revisions. Run `git init` and `dvc config -u core.no_scm`."
        )
    return pygit2.Repository(path)


def dvc_variables() -> dict[str, str]:
    """What DVC needs in its environment, so that a stage's `stepmine` is this very one."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    return {"PATH": path, "DVC_NO_ANALYTICS": "1"}


def _dvc(project: Path, *arguments: str, **variables: str) -> None:
    environment = {**os.environ, **variables, **dvc_variables()}
    if subprocess.run(
        [sys.executable, "-m", "dvc", *arguments], cwd=project, env=environment, stdout=2
    ).returncode:
        raise StepmineError(f"{project}: `dvc {' '.join(arguments)}` failed. Its message is above.")


def _tag(repository: "pygit2.Repository", project: Path, tag: str) -> None:
    """Commit on top of HEAD for the tag alone, leaving the user's branch and staged files as they are."""
    import pygit2

    index, parents = pygit2.Index(), []
    if not repository.head_is_unborn:
        parents = [repository.head.target]
        index.read_tree(repository.head.peel(pygit2.Tree))
    for path in (path for pattern in _DESCRIBING for path in project.glob(pattern)):
        name = path.relative_to(Path(repository.workdir).resolve()).as_posix()
        index.add(
            pygit2.IndexEntry(name, repository.create_blob(path.read_bytes()), pygit2.enums.FileMode.BLOB)
        )
    author = pygit2.Signature("stepmine", "stepmine@localhost")
    commit = repository.create_commit(
        None, author, author, f"Train {tag}", index.write_tree(repository), parents
    )
    repository.references.create(f"refs/tags/{tag}", commit)
