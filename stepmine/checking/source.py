"""A check's run or plain log, as it is before any review."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stepmine.checking.job import Job
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.renamed import renamed_run
from stepmine.recordings.run import Run
from stepmine.recordings.videos import Video
from stepmine_eventlog.read import read_log
from stepmine_eventlog.table import EventLog, TableReading


@dataclass(frozen=True)
class Source:
    """Its steps, and a recording for each video and station or for each of a plain log's cases."""

    run: Run | None
    log: EventLog
    recordings: list[Recording]

    @classmethod
    def open(cls, job: Job) -> "Source":
        if job.run_folder:
            run = renamed_run(Run.open(job.run_folder), job.renames)
            return cls(run, run.log(), run.manifest.recordings)
        log = job.source if isinstance(job.source, EventLog) else read_log(job.source, job.settings.read)
        return cls(None, log, _as_recordings(log))


def shown_readings(job: Job, readings: Iterable[TableReading]) -> list[TableReading]:
    """How a check's tables were read, with their files named as in the report."""
    return [replace(reading, source=job.without_scratch(reading.source)) for reading in readings]


def _as_recordings(log: EventLog) -> list[Recording]:
    """A plain log's cases, for corrections and the split to work on."""

    def first(column: str) -> dict[str, str]:
        if column not in log.events:
            return {}
        filled = log.events[log.events[column].fillna("") != ""]
        return filled.groupby("case_id", sort=False)[column].first().to_dict()

    videos, stations = first("video"), first("station")
    return [
        Recording(
            name=case,
            parts=(Part(video=Video(address=videos.get(case, case), name=case)),),
            station=stations.get(case),
        )
        for case in log.cases
    ]
