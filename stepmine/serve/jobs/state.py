"""A job as its files show it, so that any server process can follow it, also one that started later."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from stepmine.storage.places import locate
from stepmine.storage.records import read_record, write_record
from stepmine_eventlog.files.records import Record

Kind = Literal["suggest", "train", "check", "cycles"]
_BAR = "\x1e"
BAR_FORMAT = _BAR + "{n}\t{total}\t{desc}\n"
"""How a job's progress bars write themselves into its log."""
_TAIL = 4096


class Status(Record):
    remedy = "Delete it."

    format: Literal[1] = 1
    kind: Kind
    state: Literal["running", "done", "failed", "stopped"]
    message: str = ""
    warnings: list[str] = []


class Bar(BaseModel):
    doing: str
    done: int
    total: int | None


@dataclass(frozen=True)
class JobFiles:
    folder: Path

    @property
    def lock(self) -> FileLock:
        """Held by the job's process, and so given up however that ends."""
        return FileLock(self.folder / "job.lock")

    @property
    def log(self) -> Path:
        return self.folder / "job.log"

    @property
    def stop(self) -> Path:
        """The job ends when this file appears."""
        return self.folder / "job.stop"

    def tell(self, status: Status) -> None:
        write_record(status, locate(self.folder / "job.json"))

    def status(self) -> Status | None:
        """The latest job's."""
        status = self._told()
        if status and status.state == "running":
            try:
                with self.lock.acquire(timeout=0):
                    status = self._told()
            except Timeout:
                return status
        if status and status.state == "running":
            message = f"The work was cut off, perhaps for lack of memory. See {self.log}, and start it again."
            return Status(kind=status.kind, state="failed", message=message)
        return status

    def bar(self) -> Bar | None:
        with self.log.open("rb") as log:
            log.seek(max(0, log.seek(0, 2) - _TAIL))
            _, *bars = log.read().decode(errors="replace").split(_BAR)
        if not (whole := [bar.partition("\n")[0] for bar in bars if "\n" in bar]):
            return None
        done, total, doing = whole[-1].split("\t", 2)
        return Bar(doing=doing, done=int(float(done)), total=int(total) if total.isdigit() else None)

    def _told(self) -> Status | None:
        return read_record(Status, locate(self.folder / "job.json"))
