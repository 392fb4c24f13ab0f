"""Several stations in one night."""

import json
import shutil

import pytest

import stepmine
from stepmine.api.stages import run_stage
from stepmine.nightly import tasks
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.publishing.alerts import alert_for
from stepmine.nightly.publishing.overview import night_rows
from stepmine.nightly.running.reopening import reopened
from stepmine.settings.airflow import NotifySettings
from stepmine_eventlog.errors import InputError
from tests.plant import add_stations, cases, configure, notes
from tests.recorder import SPLIT


def test_a_failing_or_silent_station_costs_no_other_and_is_named(plant):
    add_stations(plant.folder, "unmounted", "laying", "silent")
    (plant.cameras / "unmounted").rmdir()
    plant.film("laying/cam_20270301_060000", like="no-plate")
    configure(plant.folder, read=SPLIT["read"])
    station = plant.folder / "stations/laying"
    (station / "variants").mkdir()
    shutil.copy(station / "reference.yaml", station / "variants/with-plate.yaml")
    units = plant.folder / "units"
    (units / "monday.csv").write_text(
        "start,end,serial,variant\n2027-03-01 06:00:00,2027-03-01 06:00:10,SN-7,with-plate\n"
    )
    (units / "broken.csv").write_text("start,end,serial\nsoon,later,SN-8\n")
    night = plant.night()

    summary = json.loads((night.report / "summary.json").read_bytes())
    assert [(name, own["state"]) for name, own in summary["stations"].items()][:2] == [
        ("unmounted", "failed"),
        ("silent", "silent"),
    ]
    assert 'href="laying/report.html' in (night.report / "report.html").read_bytes().decode()
    (case,) = cases(night.report / "laying").values()
    assert (case["serial"], case["variant"], case["verdict"] != "unchecked") == ("SN-7", "with-plate", True)
    assert "broken.csv" in notes(night.report / "laying")
    assert stepmine.open_nights(plant.folder).cases[["station", "serial"]].values.tolist() == [
        ["laying", "SN-7"]
    ]

    (row,), _ = night_rows(plant.deployment)
    alert = alert_for(row, NotifySettings(notifier="a.B", deviating_share=1))
    for said in ("unmounted failed", "silent brought no videos", 'laying could not read "broken.csv"'):
        assert said in alert

    with reopened(plant.deployment.station("laying"), night.at_station("laying")) as review:
        for stage in ("judge", "report"):
            run_stage(stage, review.job, review.destination)
        assert review.job.review_places() == [night.at_station("laying").store.reviews]
        review.publish()
        assert review.is_current()

    plant.film("unmounted/late")
    following = plant.plan()
    assert following.plant.batches == {"laying": 0, "silent": 0, "unmounted": 1}
    assert tasks.batch_of(following, 0) == (following.at_station("unmounted"), 0)
    assert plant.plan(Form(station="laying")).plant.batches == {"laying": 1}
    with pytest.raises(InputError, match="Name the station"):
        plant.plan(Form(videos=["late"]))
