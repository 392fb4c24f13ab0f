"""Publishes the one page of a plant's night, which leads to its stations' reports."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.api.stages import PAGE, SUMMARY
from stepmine.nightly.publishing.publish import add_to_months
from stepmine.nightly.records import Failure, Outcome, StationEnd
from stepmine.nightly.store import Night
from stepmine.report.plant import OUTPUTS, StationReport, write_plant_report
from stepmine.storage.retention import remove_old_clips


def publish_cover(night: Night) -> None:
    """Write it from what the stations have published by now."""
    plant = night.plant
    assert plant is not None
    settings = plant.settings
    ends = {name: _end(night.at_station(name)) for name in plant.batches}
    with TemporaryDirectory(prefix="stepmine-") as scratch:
        out = Path(scratch)
        reports = [_report(night.at_station(name), name, end, out / name) for name, end in ends.items()]
        write_plant_report(reports, out, settings.report.title, night.name, settings.report.notice)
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
    ).write(night.outcome_file)
    own_days = {name: settings.of_station(name).report.keep_days for name in settings.stations}
    remove_old_clips(night.store.reports, settings.report.keep_days, own_days)
    add_to_months(night)


def _end(night: Night) -> StationEnd:
    return StationEnd(
        outcome=Outcome.read_if_sound(night.outcome_file), failure=Failure.read_if_sound(night.failure_file)
    )


def _report(night: Night, name: str, end: StationEnd, folder: Path) -> StationReport:
    if end.outcome is None:
        return StationReport(name, failure=end.failure.cause if end.failure else "Its task did not finish.")
    for file in (SUMMARY, "cases.csv", "deviations.csv"):
        (night.report / file).download(folder / file)
    return StationReport(name, folder, f"{name}/{PAGE}")
