"""Keeps `dvc repro` from showing an old result after a change to a file that DVC does not know of."""

import os
from pathlib import Path

import yaml

from stepmine_eventlog.errors import InputError


def require_tracked(*inputs: object) -> None:
    """In a DVC stage, refuse the inputs that a reference or a setting names and the stage does not."""
    name, _, key = os.environ.get("DVC_STAGE", "").rpartition(":")[2].partition("@")
    pipeline = Path("dvc.yaml")
    if not (name and pipeline.is_file()):
        return
    stage = yaml.safe_load(pipeline.read_bytes()).get("stages", {}).get(name, {})
    named = (dep.replace("${key}", key) for dep in stage.get("do", stage).get("deps", ()))
    tracked = [Path(path).resolve() for path in named]
    for path in inputs:
        if isinstance(path, Path) and not any(map(path.resolve().is_relative_to, tracked)):
            raise InputError(
                f"{path}: `dvc repro` would not notice a change to it. "
                f"In dvc.yaml, add it to the `deps` of the stage {name}."
            )
