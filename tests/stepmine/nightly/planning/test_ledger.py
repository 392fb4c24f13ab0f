import json
import os

import pytest

from stepmine.nightly.planning.ledger import MEMORY
from stepmine.storage import places
from stepmine_eventlog.errors import InputError
from tests.plant import cases, configure, notes, verdicts
from tests.stepmine.nightly.make_believe import MakeBelievePlant, sha256


@pytest.fixture
def plant(tmp_path, monkeypatch):
    return MakeBelievePlant(tmp_path, monkeypatch)


@pytest.fixture
def on_s3(tmp_path, monkeypatch, bucket):
    return MakeBelievePlant(tmp_path, monkeypatch, bucket)


def planned(night):
    return sorted(video.case_id for video in night.plan.videos)


def test_a_video_is_remembered_while_its_folder_is_away_but_not_for_ever(plant):
    video = plant.film("a").path
    plant.night()
    for days, expected in ((MEMORY.days - 2, []), (MEMORY.days, ["a"])):
        away = video.rename(plant.folder / "away.mp4")
        plant.pass_days(days)
        plant.plan()
        away.rename(video)
        assert planned(plant.plan()) == expected


def test_new_files_of_a_judged_ones_size_are_not_fetched(plant, monkeypatch):
    for number in range(3):
        plant.film(f"old-{number}")
    plant.night()
    for number in range(3):
        (plant.cameras / f"old-{number}.mp4").delete()
        plant.film(f"new-{number}")
    monkeypatch.delattr(places.Location, "sha256")
    assert len(planned(plant.plan())) == 3


def test_files_that_begin_alike_are_told_apart(plant):
    plant.film("a", "0" * 70_000 + "a")
    plant.night()
    (plant.cameras / "a.mp4").delete()
    plant.film("b", "0" * 70_000 + "b")
    assert planned(plant.plan()) == ["b"]


def test_a_dead_decoder_turns_the_run_red_and_is_tried_again(plant):
    plant.film("a")
    plant.film("b")
    plant.dying = {sha256(b"a"), sha256(b"b")}
    first = plant.night()
    assert first.outcome().failed == 2
    plant.dying = {sha256(b"b")}
    assert verdicts(plant.night(again=first).report) == {"a": "deviates", "b": "unchecked"}
    plant.dying = set()
    assert verdicts(plant.night().report) == {"b": "deviates"}


def test_a_night_run_again_takes_new_content_only_in_place_of_a_video_without_a_verdict(plant):
    plant.film("cam", "monday")
    plant.film("upload", "corrupt")
    night = plant.night()
    plant.film("cam", "tuesday")
    plant.film("upload", "whole")
    rows = cases(plant.night(again=night).report)
    assert {case: row["sha256"] for case, row in rows.items()} == {
        "cam": sha256(b"monday"),
        "upload": sha256(b"whole"),
    }
    assert planned(plant.plan()) == ["cam"]


def test_a_night_run_again_follows_a_moved_video_with_the_new_model(plant):
    video = plant.film("a").path
    night = plant.night()
    video.rename(video.with_name("moved.mp4"))
    plant.change_model(1)
    plant.night(again=night)
    assert (int(night.outcome().model.id, 16), verdicts(night.report)) == (1, {"a": "deviates"})


def test_a_lost_link_is_a_case_once_and_a_note_until_it_is_back(plant):
    (plant.cameras.path / "line-2").symlink_to(plant.folder / "share")
    first, second = plant.night(), plant.night()
    assert (verdicts(first.report), first.outcome().unreadable) == ({"line-2": "unchecked"}, ["line-2"])
    assert (verdicts(second.report), "line-2" in notes(second.report)) == ({}, True)
    places.locate(plant.folder / "share/a.mp4").write_bytes(b"a")
    assert verdicts(plant.night(again=first).report) == {"a": "deviates"}
    assert planned(plant.plan()) == []


def test_a_prefix_that_never_held_a_video_is_a_missing_folder(on_s3):
    video = on_s3.film("a")
    on_s3.plan()
    video.delete()
    assert planned(on_s3.plan()) == []
    configure(on_s3.folder, airflow={"videos": f"{on_s3.cameras}s"})
    with pytest.raises(InputError, match="no such folder"):
        on_s3.plan()


def test_an_archived_object_costs_itself_alone_and_is_judged_once_it_is_restored(on_s3):
    configure(on_s3.folder, airflow={"take_up_nights": 0})
    on_s3.film("old")
    on_s3.night()
    (on_s3.cameras / "old.mp4").delete()
    for name, content in (("moved", b"old"), ("frozen", b"frozen")):
        key = f"cameras/{name}.mp4"
        places._client().put_object(
            Bucket=on_s3.cameras.bucket, Key=key, Body=content, StorageClass="GLACIER"
        )
    on_s3.film("new")
    night = on_s3.night()
    assert verdicts(night.report) == {"new": "deviates", "moved": "unchecked", "frozen": "unchecked"}
    assert "InvalidObjectState" in notes(night.report)
    on_s3.film("moved", "old")
    on_s3.film("frozen")
    assert planned(on_s3.plan()) == ["frozen"]


@pytest.mark.parametrize("damaged", ["published/{}.json", "runs/{}/published.json", "runs/{}/plan.json"])
def test_an_earlier_nights_damaged_record_stops_no_later_one(plant, damaged):
    plant.film("a")
    os.truncate(plant.folder / "nights" / damaged.format(plant.night().name), 20)
    plant.film("b")
    assert verdicts(plant.night().report) == {"b": "deviates"}


def test_the_ledger_of_the_first_release_knows_a_moved_video(plant):
    video = plant.film("a")
    night, stamp = plant.night(), [1, video.stat().modified_s]
    entry = {"stamp": stamp, "nights": [night.name], "judged_as": "a.mp4", "last_seen": "2027-03-01"}
    night.store.ledger.write_bytes(json.dumps({"format": 1, "videos": {"a.mp4": entry}}).encode())
    video.path.rename(video.path.with_name("moved.mp4"))
    assert planned(plant.plan()) == []
