"""Finds the inputs of a project's own report again.

A report names them as they were typed, in whichever folder the check ran. The project may have moved since.
"""

import os
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path, PurePath

from stepmine.checking.incremental import refuse_changed_inputs
from stepmine.checking.job import Job
from stepmine.checking.results import Gathered
from stepmine.checking.source import Source
from stepmine.findings.cases import Provenance
from stepmine.settings.project import Project
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError


def job_of_report(project: Project, reviews: Location) -> Job:
    """The check that made the project's report, with the `reviews` that were saved since."""
    gathered = Gathered.load(project.report)
    jobs: dict[object, Job] = {}
    # Any folder on the way to the run may have been the project's. The report's hashes tell which.
    for home in PurePath(gathered.provenance.source).parents:
        job = _job(project, gathered.provenance, home, reviews)
        jobs.setdefault((job.source, job.reference), job)
    *doubtful, last = jobs.values()
    for job in doubtful:
        with suppress(InputError):
            refuse_changed_inputs(job, Source.open(job), gathered)
            return job
    return last


def was_split(project: Project) -> bool:
    """Whether the project's report was made with `--split`, whatever the settings say."""
    with suppress(InputError):  # there is no report yet
        made = Gathered.load(project.report).provenance
        return made.settings["split"] if made.split_option is None else made.split_option
    return False


def _job(project: Project, made: Provenance, home: PurePath, reviews: Location) -> Job:
    """`home` is what the project's folder was called when the check ran."""

    def found(name: str) -> Path:
        path, folder = PurePath(name), project.folder
        upwards = PurePath(*dropwhile(lambda part: part == os.pardir, path.parts))
        places = [folder / path.relative_to(home)] if path.is_relative_to(home) else []
        places += [folder / path, *(parent / upwards for parent in folder.parents), Path(name).absolute()]
        return next((Path(os.path.normpath(place)) for place in places if place.exists()), folder / path)

    # The check may have been given corrections from elsewhere, which must go on to hold.
    others = [path for path in map(found, made.corrections) if not path.is_relative_to(str(reviews))]
    return Job(
        source=found(made.source),
        reference=found(made.reference),
        settings=project.settings.changed("check", **made.settings),
        scratch=project.folder,
        corrections=Path(os.path.commonpath(others)) if others else None,
        reviews=reviews,
        units=found(made.units) if made.units else project.units(),
        variants=found(made.variants) if made.variants else project.variants(),
    )
