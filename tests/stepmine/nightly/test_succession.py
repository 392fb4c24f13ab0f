"""Stations that are renamed, or grow out of a project of one."""

import shutil

import pytest
import yaml

from stepmine.nightly.models.registry import choose_model, make_current
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.planning.units import stored_units
from stepmine_eventlog.errors import InputError
from tests.plant import add_stations, configure, film_shift, verdicts
from tests.recorder import SPLIT
from tests.stepmine.nightly.make_believe import MakeBelievePlant
from tests.visiting import client_of

LEFT, RIGHT = ({"left": left, "top": 0, "right": left + 0.5, "bottom": 1} for left in (0, 0.5))


@pytest.fixture
def quick(tmp_path, monkeypatch):
    return MakeBelievePlant(tmp_path, monkeypatch)


def set_stations(plant, **stations):
    for name in stations:
        plant.name_station(name)
    params = yaml.safe_load((plant.folder / "params.yaml").read_text())
    params["stations"] = {name: {"videos": "cameras", **own} for name, own in stations.items()}
    (plant.folder / "params.yaml").write_text(yaml.safe_dump(params))


def test_only_a_station_in_the_same_part_of_the_picture_takes_over(quick):
    quick.film("a")
    set_stations(quick, press={"region": LEFT}, packing={"region": RIGHT})
    first = quick.night()
    set_stations(
        quick, stamping={"region": LEFT | {"right": 0.55}}, packing={"region": RIGHT}, new={"region": RIGHT}
    )
    assert quick.night().plant.batches == {"new": 1, "packing": 0, "stamping": 0}

    quick.night(again=first)
    assert {name: end.outcome.videos for name, end in first.outcome().stations.items()} == {
        "packing": 1,
        "press": 1,
    }
    set_stations(quick, other={})
    with pytest.raises(InputError, match="published for other stations"):
        quick.plan(again=first)
    assert verdicts(first.report) == {"a @ packing": "deviates", "a @ press": "deviates"}
    assert quick.plan(Form()).plant.batches == {"other": 1}


def test_an_open_case_keeps_its_unit_and_a_neighbour_takes_nothing_over(quick):
    configure(quick.folder, check={"split": True})
    quick.film("a", "video 0001")
    (quick.folder / "other").mkdir()
    (quick.folder / "units").mkdir()
    (quick.folder / "units/a.csv").write_text("time,station,serial\n2027-02-01 00:10:00,press,SN-1\n")
    set_stations(quick, press={}, packing={"videos": "other"})
    quick.night()
    set_stations(quick, stamping={}, packing={"videos": "other"})
    shutil.copy(quick.cameras.path / "a.mp4", quick.folder / "other")
    night = quick.night()
    assert night.outcome().stations["packing"].outcome.videos == 1
    assert verdicts(night.report) == {"a @ stamping": "deviates"}
    assert ["stamping", "SN-1"] in stored_units(night.at_station("stamping"))[
        ["station", "serial"]
    ].values.tolist()


def test_a_renamed_station_keeps_its_trend_and_the_model_that_it_went_back_to(quick):
    quick.film("a")
    set_stations(quick, press={})
    old = quick.night().at_station("press")
    quick.change_model(1)
    choose_model(quick.deployment.station("press"))
    make_current(old.store, old.plan.model)
    set_stations(quick, stamping={})
    new = quick.night().at_station("stamping")
    assert new.plan.model == old.plan.model
    assert [file.relative for file in new.store.history.files()] == [f"{old.name}.json", f"{new.name}.json"]


def test_old_reports_open_under_the_privacy_of_whichever_station_followed(quick):
    quick.film("a")
    first = quick.night()
    set_stations(quick, press={})
    second = quick.night()
    set_stations(quick, stamping={"camera": {"blank": {"desk": LEFT}}, "report": {"clips": False}})
    client = client_of(quick.folder)
    for path in (
        f"{first.name}/report.html",
        f"{second.name}/press/report.html",
        f"{second.name}/report.html",
    ):
        assert client.get(f"/{path}").status_code == 200
    assert client.get(f"/{second.name}/stamping/report.html").status_code == 404
    for night, station in ((first, ""), (second, "press")):
        settings = quick.deployment.of_report(night.name, station)[0].settings
        assert ([dict(r) for r in settings.camera.blank.values()], settings.report.clips) == ([LEFT], False)
    (clip,) = (first.report / "clips").files()
    assert client.get(f"/{first.name}/clips/{clip.relative}").status_code == 403


def test_a_case_that_is_open_when_one_station_becomes_a_plant_counts_once(plant):
    configure(plant.folder, **SPLIT, report={"clips": False})
    early, late = film_shift(plant.folder, ["good-1", "no-plate", "good-2"], [20], plant.folder / "recorder")
    early = early.rename(plant.cameras / early.name)
    first = plant.night()
    add_stations(plant.folder, "laying")
    for video in (early, late):
        shutil.copy(video, plant.cameras / "laying")
    early.unlink()
    first.store.ledger.delete()
    found = [verdicts(night.report) for night in (first, plant.night(), plant.night())]
    assert (len(found[0]), len(found[1]) + len(found[2])) == (1, 2)
    assert not any("unchecked" in some.values() for some in found)
