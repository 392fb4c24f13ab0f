"""Starts, follows and stops jobs."""

import os
import subprocess
import sys
import threading

from fastapi import APIRouter, HTTPException, Request
from filelock import FileLock
from pydantic import BaseModel

from stepmine.serve.jobs.state import BAR_FORMAT, Bar, JobFiles, Kind, Status
from stepmine.serve.labelling.suggestions import file_of
from stepmine.serve.visit import Station
from stepmine.serve.work import work_of
from stepmine_conformance.spans import parse_seconds
from stepmine_eventlog.errors import StepmineError

router = APIRouter(prefix="/api/job")


class JobAnswer(BaseModel):
    status: Status | None
    bar: Bar | None
    suggested_at_s: float | None
    """When suggestions were last added, which may be well before a job ends."""


class Wanted(BaseModel):
    kind: Kind
    about: str = ""
    """For `cycles`, roughly how long one lasts."""


@router.get("")
def follow(project: Station) -> JobAnswer:
    files = JobFiles(work_of(project))
    status = files.status()
    bar, suggested = files.bar() if status and status.state == "running" else None, file_of(project).stat()
    return JobAnswer(status=status, bar=bar, suggested_at_s=suggested.modified_s if suggested else None)


@router.post("")
def start(request: Request, project: Station, wanted: Wanted) -> JobAnswer:
    in_airflow = request.app.state.host.airflow_path is not None
    if in_airflow and wanted.kind in ("train", "check"):
        raise HTTPException(400, "In Airflow, the DAGs train and check. Trigger one of them.")
    files = JobFiles(work_of(project))
    with FileLock(files.folder / "start.lock"):
        if (status := files.status()) and status.state == "running":
            raise HTTPException(409, "Other work is running in this project. Wait for it, or stop it.")
        files.stop.unlink(missing_ok=True)
        command = [sys.executable, "-P", "-m", "stepmine.serve.jobs", wanted.kind, str(project.folder)]
        command += [f"--about={parse_seconds(wanted.about, 'cycle time')}"] if wanted.about else []
        with files.log.open("wb") as log:
            process = subprocess.Popen(
                [*command, *(["--newest-model"] if in_airflow else [])],
                env=os.environ | {"TQDM_BAR_FORMAT": BAR_FORMAT},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        threading.Thread(target=process.wait, daemon=True).start()
        assert process.stdout is not None
        with process.stdout as answer:
            if not answer.readline():
                raise StepmineError(f"The work could not be started. See {files.log}.")
    return follow(project)


@router.post("/stop")
def stop(project: Station) -> JobAnswer:
    with FileLock(work_of(project) / "start.lock"):
        JobFiles(work_of(project)).stop.touch()
    return follow(project)
