"""Videos as cameras spoil them, all the way to the verdict."""

import shutil

import cv2
import numpy as np
import pytest

import stepmine
from benchmarks.disturbances import DISTURBANCES
from stepmine.api.recognition import preprocess
from stepmine.findings.bump_words import bump_notes
from stepmine.recognition.preprocess import read_prepared
from stepmine.recordings.workers import Opened
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine_ml.camera.picture import View
from tests.films import bumped, pictures_of, write_film
from tests.kitchen import STEPS


@pytest.fixture(scope="module")
def pictures(kitchen):
    return np.array(pictures_of(kitchen / "data/videos/good-1.mp4"))


@pytest.fixture
def judge(kitchen, kitchen_model, tmp_path):
    def cases(videos, **camera):
        params = Settings.model_validate({"camera": camera})
        stepmine.recognize(videos, model=kitchen_model, out=tmp_path / "run", params=params)
        return stepmine.check(tmp_path / "run", kitchen / "reference.yaml").cases.set_index("case_id")

    return cases


def test_what_happens_around_the_work_accuses_nobody(pictures, judge, tmp_path):
    middle = len(pictures) // 2
    for name, disturb in {"dimmed": lambda picture, _: picture // 4 * 3, **DISTURBANCES}.items():
        large = [cv2.resize(picture, (320, 240)) for picture in pictures]
        large[middle:] = [disturb(picture, number / 10) for number, picture in enumerate(large[middle:])]
        write_film(tmp_path / f"v/{name}.mp4", large)
    verdicts = judge(tmp_path / "v")["verdict"]
    assert verdicts.pop("bystander") in ("conforms", "unsure")  # so small a model loses a step beside one
    assert set(verdicts) == {"conforms"}


def test_another_task_in_the_same_scene_is_unknown_work(kitchen, kitchen_model, pictures, tmp_path):
    middle = len(pictures) // 2
    juggling = [pictures[middle].copy() for _ in range(100)]
    for number, picture in enumerate(juggling):
        for ball in range(5):
            turn = number / 4 + 1.26 * ball
            place = round(80 + 30 * np.cos(turn)), round(55 + 30 * np.sin(turn))
            cv2.circle(picture, place, 9, (20, 20, 20), cv2.FILLED)
    write_film(tmp_path / "juggling.mp4", [*pictures[:middle], *juggling, *pictures[middle:]])
    run = stepmine.recognize(tmp_path / "juggling.mp4", model=kitchen_model, out=tmp_path / "run")
    result = stepmine.check(run, kitchen / "reference.yaml")
    assert result.cases["verdict"].tolist() == ["deviates"]
    (unknown,) = result.deviations.query("kind == 'unknown'").itertuples()
    assert [unknown.at_s, unknown.until_s] == pytest.approx([middle / 10, middle / 10 + 10], abs=1.5)


def test_no_step_is_missing_where_pictures_are(pictures, judge, tmp_path):
    numbers = np.arange(len(pictures))
    kept, slow = numbers[(numbers <= 25) | (numbers >= 70)], numbers[(numbers < 30) | (numbers % 10 == 0)]
    write_film(tmp_path / "v/gap.mp4", pictures[kept], kept / 10)
    write_film(tmp_path / "v/copies.mp4", pictures[np.where(np.isin(numbers, kept), numbers, 25)])
    write_film(tmp_path / "v/for-good.mp4", pictures[np.minimum(numbers, 20)])
    write_film(tmp_path / "v/slow.mp4", pictures[slow], slow / 10)
    write_film(
        tmp_path / "v/padded.mp4", pictures[np.arange(len(pictures) + 50).clip(max=len(pictures) - 12)]
    )
    cases = judge(tmp_path / "v")
    assert cases.index[cases["verdict"] != "unchecked"].tolist() == ["padded"]
    assert "no pictures from 0:00:02 to 0:00:07" in cases["reason"]["gap"]
    assert "frozen from 0:00:03 to 0:00:07" in cases["reason"]["copies"]
    assert "frozen from 0:00:02" in cases["reason"]["for-good"]
    assert "frame rate falls to 1 a second" in cases["reason"]["slow"]


def test_a_private_region_added_after_training_is_named_if_it_hides_work(kitchen, judge):
    video = kitchen / "data/videos/good-1.mp4"
    window = {"left": 0, "top": 0, "right": 0.45, "bottom": 0.2}
    shelf = {"left": 0.3, "top": 0.3, "right": 0.7, "bottom": 0.6}
    assert judge(video, blank={"window": window})["verdict"].item() == judge(video)["verdict"].item()
    hidden = judge(video, blank={"window": window, "shelf": shelf}).iloc[0]
    assert hidden["verdict"] == "unchecked"
    assert hidden["reason"].startswith('The private region "shelf" hides work')
    assert "camera" not in hidden["reason"]


def test_frames_of_the_first_format_do_not_hide_a_gap(pictures, kitchen_model, judge, tmp_path):
    numbers, folder = np.arange(len(pictures)), tmp_path / "prepared"
    video = write_film(tmp_path / "a.mp4", pictures[np.where((numbers > 25) & (numbers < 70), 25, numbers)])
    preprocess(video, model=kitchen_model, out=str(folder))
    (file,), (recording,) = folder.glob("*.frames"), read_prepared(locate(folder)).recordings
    preparation = stepmine.Model.open(kitchen_model).preparation()
    key = Opened(recording, preparation, View(preparation.frame_size), None, None).key_in(1)
    content = file.read_bytes().replace(b'"format":3', b'"format":1').replace(b'"unseen"', b'"absent"')
    (folder / f"{key}.frames").write_bytes(content.replace(b'"thumbnails"', b'  "glimpses"'))
    file.unlink()
    for _ in ("with the video", "and without"):
        assert "frozen from 0:00:03 to 0:00:07" in judge(folder)["reason"]["a"]
        video.unlink(missing_ok=True)
        shutil.rmtree(tmp_path / ".stepmine-work")


def test_a_bumped_camera_is_moved_back_for_each_station(pictures, kitchen_model, tmp_path):
    hall = list(np.concatenate([pictures, pictures], axis=2))
    write_film(
        tmp_path / "v/bumped.mp4", hall[:50] + bumped(hall[50:], right=0.04, down=-0.09, turn_degrees=2)
    )
    write_film(tmp_path / "v/steady.mp4", hall)
    halves = {
        name: {"left": x, "top": 0, "right": x + 0.5, "bottom": 1} for name, x in (("A", 0), ("B", 0.5))
    }
    params = Settings.model_validate({"camera": {"stations": halves}})
    preprocess(tmp_path / "v", model=kitchen_model, out=str(tmp_path / "prepared"), params=params)
    stepmine.recognize(tmp_path / "prepared", model=kitchen_model, out=tmp_path / "run")
    run = stepmine.Run.open(tmp_path / "run")
    assert list(run.log().traces().values()) == [tuple(STEPS)] * 4
    assert not any(recording.problems for recording in run.manifest.recordings)
    (note,) = bump_notes(run.manifest.recordings)
    assert '"bumped @ B"' in note
    assert "steady" not in note
    assert "shifted 9% up and turned 2° clockwise from 0:00:05" in note
