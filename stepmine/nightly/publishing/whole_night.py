"""What a night publishes beside its stations' reports: the plant's page, and the Parquet tables."""

import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.api.stages import PAGE, SUMMARY, UNMATCHED
from stepmine.nightly.publishing.publish import queue_length
from stepmine.nightly.publishing.stored_clips import mask_stored_clips
from stepmine.nightly.records import Failure, Outcome, StationEnd
from stepmine.nightly.retention import remove_expired
from stepmine.nightly.store import Night
from stepmine.queue.cases import QUEUE_CASES
from stepmine.report.plant import OUTPUTS, StationReport, write_plant_report
from stepmine.warehouse.publish import publish_tables


def publish_whole_night(night: Night) -> None:
    """The night's last step, after which old clips and names are gone."""
    settings = night.plant.settings
    follow_stations(night)
    remove_expired(night.store, settings)
    mask_stored_clips(night, settings)


def follow_stations(night: Night) -> None:
    """Write the page and the tables from what the stations have published by now."""
    if night.layout.has_index:
        _publish_index(night)
    publish_tables(night.store.top, night.plant.settings, night.name)


def _publish_index(night: Night) -> None:
    plant, settings = night.plant, night.plant.settings
    ends = {name: _end(night.at_station(name)) for name in plant.stations}
    with TemporaryDirectory(prefix="stepmine-") as scratch:
        out = Path(scratch)
        reports = [_report(night.at_station(name), name, end, out / name) for name, end in ends.items()]
        write_plant_report(reports, out, settings.report.title, night.name, settings.report.notice)
        # The page knows which of the units that name no station another station has filmed.
        for name, said in json.loads((out / SUMMARY).read_bytes())["stations"].items():
            if own := ends[name].outcome:
                own = own.model_copy(update={"unfilmed_units": said["unfilmed_units"]})
                ends[name] = ends[name].model_copy(update={"outcome": own})
        queue = queue_length(out)
        for name in OUTPUTS:
            (night.report / name).upload(out / name)
    outcomes = [end.outcome for end in ends.values() if end.outcome]
    verdicts: Counter[str] = Counter()
    for outcome in outcomes:
        verdicts.update(outcome.verdicts)
    Outcome(
        at=plant.at,
        scheduled=plant.scheduled,
        run_id=plant.run_id,
        model=None,
        videos=sum(outcome.videos for outcome in outcomes),
        verdicts=verdicts,
        unfinished=[],
        failed=sum(outcome.failed for outcome in outcomes),
        stations=ends,
        queue=queue,
    ).write(night.outcome_file)


def _end(night: Night) -> StationEnd:
    return StationEnd(
        outcome=Outcome.read_if_sound(night.outcome_file), failure=Failure.read_if_sound(night.failure_file)
    )


def _report(night: Night, name: str, end: StationEnd, folder: Path) -> StationReport:
    if end.outcome is None:
        return StationReport(name, failure=end.failure.cause if end.failure else "Its task did not finish.")
    for file in (SUMMARY, "cases.csv", "deviations.csv", UNMATCHED, QUEUE_CASES):
        (night.report / file).download(folder / file)
    return StationReport(name, folder, f"{name}/{PAGE}", unreadable_exports=end.outcome.unreadable_exports)
