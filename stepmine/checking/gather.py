"""The first stage: reads the run or log, validates it, applies reviews and cuts it into cases."""

import logging
from dataclasses import replace
from pathlib import Path

from stepmine.checking.cases import cases_of
from stepmine.checking.job import Job
from stepmine.checking.results import Columns, Gathered, Variants
from stepmine.checking.reviewed import Files, with_reviews
from stepmine.checking.revisions import with_revisions
from stepmine.checking.source import Source, shown_readings
from stepmine.checking.steps import in_spelling_of
from stepmine.checking.units import with_units
from stepmine.findings.bump_words import bump_notes
from stepmine.findings.cases import Provenance
from stepmine.privacy.erasure import without_names
from stepmine.recordings.run import EVENTS
from stepmine.reviews.apply import kept_together, with_given_steps, without_watched_problems
from stepmine.reviews.identity import case_hashes
from stepmine.reviews.read import read_reviews
from stepmine.version import __version__
from stepmine_conformance.deviations import unknown_step
from stepmine_conformance.net import Net
from stepmine_eventlog.read import read_log
from stepmine_eventlog.validate import validate_log

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 10


def gather(job: Job, source: Source) -> Gathered:
    """Read every input but the probabilities, so that bad input stops the check before it writes anything."""
    read, net, run = job.settings.read, job.references.any, source.run
    baseline = read_log(job.baseline_log, read) if job.baseline_log else None
    durations_s = {r.name: r.duration_s for r in source.recordings if r.duration_s is not None}
    expectations = validate_log(
        source.log, run.folder / EVENTS if run else job.shown(job.source), durations_s or None
    )
    harmless = [step for step in net.allow_anywhere if step not in net.steps]
    if baseline and job.baseline_log:
        validate_log(baseline, job.baseline_log)
        baseline = in_spelling_of(net, baseline, job.renames)
        baseline = replace(baseline, events=baseline.events[~baseline.events["activity"].isin(harmless)])
    validated = Gathered(
        manifest=None,
        cases=[],
        events=Columns(),
        time_zone=read.time_zone,
        harmless=harmless,
        baseline=Variants.of(baseline) if baseline else None,
        expectations=expectations,
        provenance=Provenance(
            version=__version__,
            source=job.shown(job.source),
            model=run.manifest.model.id if run else None,
            model_revision=job.model_revision,
            reference=job.shown(job.reference),
            reference_name=net.name,
            reference_sha256=job.references.sha256,
            baseline_log=job.shown(job.baseline_log) if job.baseline_log else None,
            units=job.shown(job.units) if isinstance(job.units, Path) else None,
            variants=job.shown(job.variants) if job.variants else None,
            split_option=job.split_option,
            settings=job.settings.check.model_dump(mode="json"),
        ),
    )
    gathered = with_cases(validated, job, source)
    for table in (*gathered.provenance.tables, *shown_readings(job, baseline.readings if baseline else ())):
        logger.info(table)
    _warn_of_unknown_steps(gathered.events.texts["activity"][0], net)
    return gathered


def with_cases(validated: Gathered, job: Job, source: Source) -> Gathered:
    """Add the cases and their steps, with the reviews as they are now."""
    run, files = source.run, source.recordings
    hashes = {r.name: r.video.sha256 for r in files if r.video.sha256} if run else case_hashes(source.log)
    timed = source.log.events["start_s"].notna().any() or any(file.duration_s for file in files)
    reviews = read_reviews(job.review_places(), files, hashes, job.settings.read, timed, job.renames)
    log = in_spelling_of(job.references.any, with_given_steps(source.log, files, reviews), job.renames)
    recordings = [without_watched_problems(file, reviews) for file in files]
    cut = cases_of(log, recordings, job, kept_together(reviews), run)
    units = with_units(cut, source.log.case_columns, job)
    dated = with_revisions(units.cases, cut.log, job)
    cases = with_reviews(dated.cases, cut.log, Files(files, cut.recordings), reviews)
    if not run:
        cases = [case.model_copy(update={"known_by": hashes[case.recording or ""]}) for case in cases]
    filmed = cut.as_filmed(files) if run else None
    kept = without_names(
        cases, cut.log.events, units.unmatched, filmed, job.settings, validated.names_expired
    )
    tables = shown_readings(job, [*source.log.readings, *units.readings])
    corrections = sorted({job.shown(place) for place in reviews.sources})
    return validated.model_copy(
        update={
            "manifest": run and run.manifest.model_copy(update={"recordings": filmed}),
            "cases": kept.cases,
            "events": Columns.of(kept.steps),
            "provenance": validated.provenance.model_copy(
                update={"corrections": corrections, "tables": tables}
            ),
            "open_ends": cut.open_ends,
            "unmatched_units": kept.unmatched_units,
            "notes": [
                *(f"A review was left out. {job.without_scratch(fault)}" for fault in reviews.faults),
                *cut.notes,
                *(note for table in tables for note in table.notes()),
                *units.notes,
                *dated.notes,
                *kept.notes,
                *bump_notes(files),
            ],
        }
    )


def _warn_of_unknown_steps(steps: list[str], net: Net) -> None:
    known = (*net.steps, *net.allow_anywhere)
    unknown = [step for step in steps if step not in known]
    for step in unknown[:_MOST_WARNINGS]:
        logger.warning(f'"{step}" counts as extra, as it is {unknown_step(step, known)}')
    if len(unknown) > _MOST_WARNINGS:
        logger.warning(f"{len(unknown) - _MOST_WARNINGS:,} more steps are not in the reference.")
