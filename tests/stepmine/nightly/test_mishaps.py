"""What goes wrong in a plant, through the real stages."""

import os
import shutil

import pytest

from stepmine.nightly import tasks
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.publishing.alerts import alert_for
from stepmine.nightly.publishing.overview import night_rows
from stepmine.nightly.running import recognising
from stepmine.nightly.running.reopening import reopened
from stepmine.settings.airflow import NotifySettings
from stepmine.storage.retention import is_clip
from stepmine_eventlog.errors import InputError
from tests.plant import cases, configure, notes, verdicts
from tests.stepmine.nightly.models.test_promotion import variant

NOTIFY = NotifySettings(notifier="a.B", deviating_share=1)


def clips(night):
    files = (file for file in (night.report / "clips").files() if is_clip(file.relative))
    return {file.relative: round(file.modified_s, 2) for file in files}


def test_verdicts_and_clips_outlast_their_videos_under_a_new_model_and_new_settings(plant):
    plant.film("good")
    video = plant.film("bad", like="no-plate")
    night = plant.night()
    before = verdicts(night.report), clips(night), night.outcome().model
    history = (night.store.history / f"{night.name}.json").read_bytes()
    assert before[1]
    assert "unchecked" not in before[0].values()

    video.unlink()
    night.store.work.delete_folder()
    other = variant(plant, "other", spoil=True)
    shutil.copytree(plant.folder / "other", plant.folder / "model", dirs_exist_ok=True)
    configure(plant.folder, camera={"blank": {"door": {"left": 0, "top": 0, "right": 0.02, "bottom": 0.02}}})
    plant.night(again=night)

    assert (verdicts(night.report), night.outcome().model) == (before[0], before[2])
    assert clips(night).items() >= before[1].items()
    assert "keeps what this night found" in cases(night.report)["bad"]["reason"]
    assert '"bad" could not be looked at again' in notes(night.report)
    assert history[:200] == (night.store.history / f"{night.name}.json").read_bytes()[:200]
    assert plant.plan().plan.model == other

    configure(plant.folder, report={"clips": False})
    assert clips(plant.night(again=night)) == {}


def test_publishing_again_still_shows_the_clip_of_a_video_that_is_gone(plant):
    video = plant.film("bad", like="no-plate")
    night = plant.night()
    before, page = clips(night), (night.report / "report.html").read_bytes()
    video.unlink()
    with reopened(plant.deployment, night) as review:
        assert review.clips == {f"clips/{name}" for name in before}
        assert (review.destination.out / "stages/judge.json").exists()
        assert review.is_current()
        tasks.publish(night)
        assert not review.is_current()
    assert (clips(night), (night.report / "report.html").read_bytes()) == (before, page)


def test_damaged_work_is_done_again_and_damaged_inputs_give_a_message(plant):
    plant.film("a")
    night = plant.plan()
    recognising.preprocess_batch(night, 0)
    (frames,) = night.store.work.path.rglob("*.frames")
    os.truncate(frames, 1000)
    recognising.recognize_batch(night, 0)

    os.truncate(night.batch(0).path / "frames.safetensors", 10)
    tasks.run(night, "gather")
    assert night.finished(0) is None
    recognising.preprocess_batch(night, 0)
    (finished,) = (night.store.work / "recognised").files()
    os.truncate(finished.location.path, 100)
    recognising.recognize_batch(night, 0)
    assert not night.finished(0).may_pass

    os.truncate(night.inputs.path, 50)
    with pytest.raises(InputError, match=r"inputs\.zip: it is damaged"):
        tasks.run(night, "gather")


def test_a_note_or_a_bad_file_among_the_corrections_costs_no_case(plant, caplog):
    plant.film("a")
    (plant.folder / "corrections/notes.txt").write_text("Ask the late shift about Tuesday.")
    (plant.folder / "corrections/bad.csv").write_text("video,activity,start_s,end_s\nother.mp4,Step,9,2\n")
    night = plant.plan()
    assert "bad.csv" in caplog.text
    plant.recognise(night)
    plant.finish(night)
    assert verdicts(night.report)["a"] != "unchecked"
    assert "bad.csv" in notes(night.report)


def test_a_failed_night_is_listed_with_its_cause_until_it_is_published(plant):
    configure(plant.folder, airflow={"time_zone": "Asia/Tokyo"})
    plant.cameras.rmdir()
    at, night = next(plant._days), plant.deployment.store.night("2027-03-01_1100")
    for name, form in ((night.name, None), ("2027-03-01_0900_manual_1", Form())):
        with pytest.raises(InputError):
            tasks.find(plant.deployment, name, at, form, run_id=f"run of {name}")
    with pytest.raises(InputError, match="was planned"):
        tasks.run(night, "gather")

    (row, trial), more = night_rows(plant.deployment)
    assert (row.run_id, f"{row.at:%H:%M %Z}", row.outcome, more) == (
        f"run of {night.name}",
        "11:00 JST",
        None,
        False,
    )
    assert "no such folder" in row.failure.cause
    assert "no such folder" in alert_for(row, NOTIFY)
    assert (trial.scheduled, alert_for(trial, NOTIFY)) == (False, None)

    plant.cameras.mkdir()
    tasks.find(plant.deployment, night.name, at, None)
    plant.finish(night)
    (row,), more = night_rows(plant.deployment, count=1)
    assert (row.failure, row.outcome.videos, more) == (None, 0, True)
