"""Nothing lost, nothing counted twice: each promise, through the real stages."""

import json
import os
import time
from datetime import date

import pytest

from stepmine.history.nights import History
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.running import checking, joining, recognising
from stepmine_eventlog.errors import InputError, StepmineError
from tests.plant import cases, configure, notes, verdicts


def planned(night):
    return sorted(video.case_id for video in night.plan.videos)


def judged(night):
    return sorted(case for case, verdict in verdicts(night.report).items() if verdict != "unchecked")


def backdate(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_a_late_video_and_those_of_an_outage_are_judged_once(plant):
    plant.film("monday")
    first = plant.night()
    backdate(plant.film("late"), days=30)
    plant.film("tuesday")
    plant.pass_days(2)
    second = plant.night()

    assert (judged(first), judged(second)) == (["monday"], ["late", "tuesday"])
    assert planned(plant.plan()) == []
    assert len(History(plant.deployment.store.history).nights()) == 2


def test_a_video_that_is_being_uploaded_waits(plant):
    configure(plant.folder, airflow={"settle_minutes": 5})
    video = plant.film("uploading")
    backdate(plant.film("wrong-clock"), days=-400)
    assert planned(plant.plan()) == ["wrong-clock"]
    backdate(video, days=1)
    assert "uploading" in planned(plant.plan())


def test_an_upload_that_stalled_and_goes_on_is_judged_once_whole(plant):
    video = plant.film("stalled")
    whole = video.read_bytes()
    video.write_bytes(whole[: len(whole) // 2])
    first = plant.plan()
    recognising.preprocess_batch(first, 0)
    video.write_bytes(whole)
    recognising.recognize_batch(first, 0)
    plant.finish(first)

    assert "changed" in cases(first.report)["stalled"]["reason"]
    assert (judged(first), first.outcome().failed) == ([], 0)
    assert judged(plant.night()) == ["stalled"]


def test_touching_or_moving_a_judged_video_does_not_count_it_again(plant):
    touched, moved = plant.film("touched"), plant.film("moved", like="good-2")
    plant.film("replaced", like="no-plate")
    plant.night()
    backdate(touched, days=1)
    (plant.cameras / "archive").mkdir()
    moved.rename(plant.cameras / "archive/old.mp4")
    (plant.cameras / "replaced.mp4").rename(plant.cameras / "replaced.1.mp4")
    plant.film("replaced", like="good-1")
    assert planned(plant.plan()) == ["replaced"]


def test_a_manual_run_takes_nothing_from_the_next_night(plant):
    plant.film("a")
    manual = plant.night(Form(noise_rate=0.35))
    summary = json.loads((manual.report / "summary.json").read_bytes())

    assert judged(manual) == planned(plant.plan()) == ["a"]
    assert [spread["rate"] for spread in summary["noisy_baseline"]] == [0.35]
    assert plant.deployment.store.history.files() == []


def test_the_form_chooses_videos(plant):
    for name in ("line-1/a", "line-2/b", "c[M][0]"):
        plant.film(name)
    os.utime(plant.cameras / "line-1/a.mp4", (1_600_000_000,) * 2)

    assert planned(plant.plan(Form(videos=["line-2", "c[M][0].mp4"]))) == ["b", "c[M][0]"]
    assert planned(plant.plan(Form(videos=["line-*"], until=date(2020, 9, 13)))) == ["a"]
    assert planned(plant.plan(Form(since=date(2020, 9, 14)))) == ["b", "c[M][0]"]
    for form, message in (
        (Form(videos=["nobody"]), "No video matches"),
        (Form(videos=["line-2", "a"], since=date(2020, 9, 14)), '"a" was written on 2020-09-13'),
        (Form(reference="../elsewhere.yaml"), "outside the project"),
        (Form(model="never-tagged"), "no model version"),
    ):
        with pytest.raises(InputError, match=message):
            plant.plan(form)


def test_a_night_run_again_gives_the_same_report_from_finished_work(plant, monkeypatch):
    plant.film("a")
    archived = plant.film("b", like="no-plate")
    night = plant.night()
    before = {file.relative: file.location.read_bytes() for file in night.report.files()}
    plant.film("newer")
    with monkeypatch.context() as patch:
        patch.delattr(recognising, "preprocess")
        patch.delattr(recognising, "recognize")
        plant.night(again=night)
        assert {file.relative: file.location.read_bytes() for file in night.report.files()} == before
        archived.unlink()
        assert judged(plant.night(again=night)) == ["a", "b"]
    assert planned(plant.plan()) == ["newer"]


def test_a_changed_camera_setting_is_recognised_anew(plant):
    plant.film("a")
    plant.recognise(night := plant.plan())
    assert plant.plan(again=night).finished(0)
    configure(plant.folder, camera={"blank": {"door": {"left": 0, "top": 0, "right": 0.1, "bottom": 0.1}}})
    assert plant.plan(again=night).finished(0) is None


def test_a_night_without_videos_says_so(plant):
    night = plant.night()
    assert (night.outcome().videos, night.outcome().failed) == (0, 0)
    assert b"No video or case came in" in (night.report / "report.html").read_bytes()


def test_a_name_that_is_no_text_waits_and_stops_nothing(plant):
    plant.film("工位 1/é")
    odd = plant.film(os.fsdecode(b"caf\xe9"))
    plant.film("zero\u200bwidth")
    configure(plant.folder, camera={"stations": {"left ": {"left": 0, "top": 0, "right": 1, "bottom": 1}}})
    night = plant.night()
    assert judged(night) == ["zero\\u200bwidth @ left", "é @ left"]
    assert "not UTF-8" in notes(night.report)
    odd.rename(plant.cameras / "café.mp4")
    assert planned(plant.plan()) == ["café"]


def test_a_missing_camera_folder_is_no_quiet_night(plant):
    plant.cameras.rmdir()
    with pytest.raises(InputError, match="no such folder"):
        plant.plan()


def test_a_corrupt_video_is_unchecked_once_and_fails_nothing(plant):
    (plant.cameras / "broken.mp4").write_text("no video")
    night = plant.night()
    assert (verdicts(night.report), night.outcome().failed) == ({"broken": "unchecked"}, 0)
    assert planned(plant.plan()) == []


def test_the_videos_of_a_failed_task_are_taken_up_a_set_number_of_times(plant):
    configure(plant.folder, airflow={"take_up_nights": 1})
    plant.film("unlucky")
    plant.film("hopeless")
    first = plant.night(failing={"unlucky", "hopeless"})
    second = plant.night(failing={"hopeless"})

    assert verdicts(first.report) == {"unlucky": "unchecked", "hopeless": "unchecked"}
    assert (first.outcome().failed, second.outcome().failed) == (2, 1)
    assert judged(second) == ["unlucky"]
    assert planned(plant.plan()) == []

    plant.night(again=first)
    assert judged(first) == []
    assert second.name in cases(first.report)["unlucky"]["reason"]


def test_a_failed_validation_keeps_the_last_report_and_loses_no_video(plant, monkeypatch):
    configure(plant.folder, airflow={"take_up_nights": 0})
    plant.film("a")
    first = plant.night()
    page = (first.report / "report.html").read_bytes()
    plant.film("b")
    write = joining.write_run

    def write_wrongly(*arguments):
        run = write(*arguments)
        (run.folder / "events.csv").write_text("case_id,activity,start_s,end_s,confidence\na,Step,1,2,7\n")
        return run

    with monkeypatch.context() as patch:
        patch.setattr(joining, "write_run", write_wrongly)
        for night in (plant.plan(again=first), plant.plan()):
            plant.recognise(night)
            with pytest.raises(InputError, match="damaged"):
                checking.gather(night)
            with pytest.raises(InputError, match="no validated log"):
                checking.publish(night)

    assert [night.name for night in plant.deployment.store.published_nights()] == [first.name]
    assert (first.report / "report.html").read_bytes() == page
    assert planned(plant.plan()) == ["b"]


def test_a_night_cannot_publish_what_a_later_one_has_taken_up(plant):
    plant.film("a")
    stuck = plant.plan()
    plant.recognise(stuck)
    checking.gather(stuck)
    assert planned(plant.plan()) == ["a"]
    with pytest.raises(InputError, match="later night"):
        checking.publish(stuck)


def test_a_task_that_needs_a_gpu_says_that_it_has_none(plant, monkeypatch):
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: False)
    plant.film("a")
    with pytest.raises(StepmineError, match=r"built without CUDA.*without_gpu"):
        recognising.recognize_batch(plant.plan(), 0, need_gpu=True)


def test_corrections_the_split_and_retention_reach_the_night(plant):
    configure(plant.folder, check={"split": True}, report={"keep_days": 2})
    plant.film("a", like="no-plate")
    plant.film("b", like="good-1")
    labels = (plant.folder / "data/true-labels.csv").read_text().splitlines()
    rows = [row.replace("good-1", "b") for row in labels if "good-1" in row]
    (plant.folder / "corrections/b.csv").write_text("\n".join([labels[0], *rows[:2], *rows[3:]]))
    night = plant.night()

    corrected = cases(night.report)["b#1"]
    assert (corrected["verdict"], corrected["corrected"].lower()) == ("deviates", "true")
    clips = list((night.report / "clips").path.iterdir())
    assert clips
    for clip in clips:
        backdate(clip, days=3)
    plant.night()
    assert (night.report / "clips").files() == []
    assert (plant.deployment.store.work / "prepared").files() == []


def test_a_night_on_s3_equals_recognize(plant, kitchen_run, bucket):
    bucket.upload(plant.folder / "data/videos")
    configure(plant.folder, airflow={"videos": str(bucket), "storage": f"{bucket}/own", "max_batches": 2})
    night = plant.night()

    assert len(night.plan.batches) == 2
    assert (night.report / "events.csv").read_bytes() == (kitchen_run / "events.csv").read_bytes()
    assert (night.report / "clips").files()
    assert planned(plant.plan()) == [], "the report's own clips are no new videos"
