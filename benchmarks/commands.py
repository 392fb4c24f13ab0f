"""Runs a command as a whole process, and measures it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stepmine.nightly.models.revisions import dvc_variables

RELEASE = "99cebd1"
"""The commit of 0.2.0."""

MEASURE = """
import pathlib, resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[2:])
wall_s, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
pathlib.Path(sys.argv[1]).write_text(f"{wall_s} {used.ru_utime + used.ru_stime} {used.ru_maxrss}")
sys.exit(status)
"""
"""A process inherits its parent's peak memory, so a small one has to start it."""


@dataclass(frozen=True)
class Done:
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest one process."""
    output: str
    messages: str


def python(*arguments: object, cwd: os.PathLike | None = None, **variables: str) -> Done:
    with tempfile.NamedTemporaryFile("r") as figures:
        command = [sys.executable, "-c", MEASURE, figures.name, sys.executable, *map(str, arguments)]
        environment = os.environ | dvc_variables() | variables
        process = subprocess.run(
            command, capture_output=True, text=True, cwd=cwd, env=environment, check=False
        )
        if process.returncode:
            sys.exit(f"{arguments[:3]} failed:\n{process.stderr[-3000:]}")
        wall_s, cpu_s, peak_kb = map(float, figures.read().split())
    return Done(wall_s, cpu_s, peak_kb / 1024, process.stdout, process.stderr)


def stepmine(*arguments: object) -> Done:
    return python("-m", "stepmine", *arguments)


def released(folder: Path) -> Callable[..., Done]:
    """The last release's `stepmine`, taken from git into a folder. Give it absolute paths."""
    if not folder.exists():
        archive = subprocess.run(["git", "archive", RELEASE], capture_output=True, check=True).stdout
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
    roots = os.pathsep.join(str(folder / name) for name in ("conformance", "eventlog", "ml"))
    return partial(python, "-m", "stepmine", cwd=folder, PYTHONPATH=roots)
