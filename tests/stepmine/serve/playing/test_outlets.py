"""Hunts for leaks in all that gives pictures: clips, stills, previews and both players."""

import os
import shutil
import tarfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import stepmine
from stepmine.api.recognition import preprocess
from stepmine.pictures.gate import Gate, GatedCamera
from stepmine.pictures.homes import of_model
from stepmine.pictures.stored import StoredClips
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten, Period
from stepmine.storage.places import locate
from stepmine_ml.camera.pose import Pose
from stepmine_ml.settings import Region
from stepmine_ml.video.reader import Sampler
from tests.films import pictures_of, write_film
from tests.leaks import filmed, is_withheld, leaks, painted, wandering
from tests.plant import Plant, add_stations, configure
from tests.served import pictures_in

WINDOW = Region(left=0.15, top=0.05, right=0.35, bottom=0.2)
PRIVATE = {"blank": {"window": WINDOW.model_dump()}}
DAY_S = 86400


@pytest.fixture
def project(own_kitchen, kitchen_model):
    shutil.copytree(kitchen_model, own_kitchen / "model")
    return own_kitchen


@pytest.fixture(scope="module")
def deviating(kitchen):
    return painted(pictures_of(kitchen / "data/videos/no-plate.mp4"), WINDOW)


def briefly(pictures, pose):
    """The camera is out of place from 2.4 s to 4 s."""
    return [*pictures[:24], *filmed(pictures[24:40], [pose] * 16), *pictures[40:]]


def check(project, videos, out="report", **history):
    run = stepmine.recognize(videos, model=project / "model", out=project / "run")
    stepmine.check(run, project / "reference.yaml").write(project / out, **history)


def stored(folder):
    return sorted(folder.rglob("clip-*"))


def served(web, address, tmp_path):
    (file := tmp_path / f"served{Path(address).suffix}").write_bytes(
        web.get(address).raise_for_status().content
    )
    return pictures_of(file)


def played(web, path, at=0, count=500, **query):
    answer = web.get(f"{path}/pictures", params={"at": at, "fps": 1000, "count": count, **query})
    return [picture for _, picture in pictures_in(answer.raise_for_status().content) if picture is not None]


def assert_masked(pictures, least_shown=0.9):
    assert not any(map(leaks, pictures))
    assert np.mean([not is_withheld(picture) for picture in pictures]) >= least_shown


def test_no_outlet_shows_a_region_wherever_the_camera_goes(project, deviating, client_of, tmp_path):
    videos, ways = project / "cameras", ("brief", "wandering")
    write_film(videos / "brief.mp4", briefly(deviating, Pose(right=0.08)))
    write_film(videos / "wandering.mp4", filmed(deviating[:50], wandering(np.random.default_rng(1), 50)))
    configure(project, camera=PRIVATE)
    check(project, videos)
    preprocess(videos, model=project / "model", out=str(project / "prepared"), preview=True)
    web = client_of(project)

    assert {file.suffix for file in stored(project / "report")} == {".mp4", ".jpg"}
    for file in stored(project / "report"):
        assert_masked(pictures_of(file))
        assert web.get(f"/report/clips/{file.name}").content == file.read_bytes()
    for name in ways:
        assert_masked(played(web, "/api/play/report", recording=name))
        (sheet,) = pictures_of(project / f"prepared/{name}.png")
        assert not leaks(sheet[:, :224])  # the last column has the flow's colours
    for at in (2.4, 3, 3.9):
        assert_masked(played(web, "/api/play/report", at, 1, recording="brief"))


@pytest.mark.parametrize("has_model", [True, False])
def test_a_training_video_from_a_moved_camera_is_masked_or_withheld(project, deviating, client_of, has_model):
    poses = {"bumped": Pose(-0.07, 0.05, 3), "zoomed": Pose(zoom=1.1), "far": Pose(0.4, 0.3, 0, 1.8)}
    for name, pose in poses.items():
        write_film(project / f"data/train/{name}.mp4", filmed(deviating[:20], [pose] * 20))
    if not has_model:
        shutil.rmtree(project / "model")
    configure(project, camera=PRIVATE)
    web = client_of(project)
    for name in ("bumped", "zoomed", "training-0"):
        assert_masked(played(web, "/api/labels/play", count=20, name=name), 1)
    assert all(map(is_withheld, played(web, "/api/labels/play", count=3, name="far")))


def test_no_preview_is_left_of_what_may_not_be_shown(project, deviating):
    video = write_film(project / "far.mp4", filmed(deviating[:10], [Pose(0.4, 0.3, 0, 1.8)] * 10))
    for sections, count in (
        ({}, 1),
        ({"camera": PRIVATE}, 0),
        ({"camera": {"blank": {}}, "report": {"clips": False}}, 0),
    ):
        configure(project, **sections)
        preprocess(video, model=project / "model", out=str(project / "prepared"), preview=True)
        assert len(list(project.glob("prepared/*.png"))) == count


def test_a_station_shows_no_neighbour(project, kitchen, client_of, tmp_path):
    own = np.array(pictures_of(kitchen / "data/videos/no-plate.mp4"))
    hall = painted(np.concatenate([own, own], axis=2), Region(left=0.5, top=0, right=1, bottom=1))
    write_film(project / "hall.mp4", briefly(hall, Pose(right=-0.04)))
    left = {"left": 0, "top": 0, "right": 0.5, "bottom": 1}
    configure(project, camera={"stations": {"A": left}})
    check(project, project / "hall.mp4")
    web = client_of(project)
    assert_masked(played(web, "/api/play/report", recording="hall @ A"))
    clips = [f"/report/clips/{file.name}" for file in stored(project / "report")]
    assert clips
    assert_masked([picture for clip in clips for picture in served(web, clip, tmp_path)])

    configure(project, camera={"stations": {"A": left | {"right": 0.4}}})
    pictures = [
        *played(web, "/api/play/report", count=5, recording="hall @ A"),
        *served(web, clips[0], tmp_path),
    ]
    assert np.max(np.array(pictures)[:, :, 132:]) < 20


def test_a_new_region_holds_for_stored_clips_in_the_app_and_after_the_next_check(
    project, deviating, client_of, tmp_path
):
    video = write_film(project / "a.mp4", briefly(deviating, Pose(right=0.08)))
    check(project, video, history=project / "history", night="1")
    files, made_s = stored(project / "report"), time.time() - DAY_S
    assert files
    for file in files:
        assert leaks(pictures_of(file))
        os.utime(file, (made_s, made_s))

    configure(project, camera=PRIVATE)
    web = client_of(project)
    for file in files:
        assert_masked(served(web, f"/report/clips/{file.name}", tmp_path))
    assert f"clips/{files[0].name}" in web.get("/api/reviews/report").text

    check(project, project / "data/videos/good-1.mp4", "next", history=project / "history", night="2")
    for file in files:
        assert_masked(pictures_of(file))
        assert file.stat().st_mtime == pytest.approx(made_s)


def test_a_stations_own_settings_hold_for_its_stored_clips_and_the_next_night_masks_them(
    own_kitchen, kitchen_model, deviating, client_of, tmp_path
):
    plant = Plant(own_kitchen, kitchen_model)
    add_stations(plant.folder, "A")
    write_film(plant.cameras / "A/a.mp4", deviating)
    night, web = plant.night(), client_of(plant.folder)
    files = stored(Path(str(night.report)))
    addresses = [f"/{night.name}/A/clips/{file.name}" for file in files]
    addresses += [f"/{night.name}/clips/{files[0].name}?station=A"]

    def answers(**own):
        configure(plant.folder, stations={"A": {"videos": "cameras/A", **own}})
        return {web.get(address).status_code for address in addresses}

    for file in files:
        os.utime(file, (0, time.time() - 3 * DAY_S))
    assert answers(report={"clips": False}) == {403}
    assert answers(report={"keep_days": 2}) == {410}
    assert answers(camera=PRIVATE) == {200}
    assert_masked([picture for address in addresses[:-1] for picture in served(web, address, tmp_path)])
    assert all(leaks(pictures_of(file)) for file in files)
    plant.night()
    assert_masked([picture for file in files for picture in pictures_of(file)])


@pytest.mark.parametrize(("release", "name"), [("0.1.0", "plant"), ("0.2.0", "works")])
def test_clips_of_earlier_releases_are_masked_too(release, name, client_of, tmp_path):
    with tarfile.open(Path(__file__).parents[3] / f"released/{release}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    reports = tmp_path / name / "nights/reports"
    configure(tmp_path / name, camera=PRIVATE, report={"keep_days": None})
    web, files = client_of(tmp_path / name), stored(reports)[:4]
    assert files
    for file in files:
        pictures = np.array(served(web, f"/{file.relative_to(reports).as_posix()}", tmp_path))
        assert len(pictures) == len(pictures_of(file))
        assert pictures[:, 8:22, 26:54].max() < 20 < np.array(pictures_of(file))[:, 8:22, 26:54].mean()
        assert_masked(pictures)


def test_a_clip_on_s3_keeps_its_age_and_one_that_cannot_be_read_is_removed(
    project, deviating, bucket, monkeypatch
):
    clip, broken = (bucket / f"clips/clip-{digit * 20}.mp4" for digit in "01")
    clip.upload(write_film(project / "a.mp4", deviating[:10]))
    broken.write_bytes(b"no clip")
    gate = Gate(Settings.model_validate({"camera": PRIVATE}), (of_model(locate(project / "model")),))
    clips, made_s = StoredClips(gate, bucket, lambda: bucket), clip.stat().modified_s
    clips.mask_all()
    with clip.reading() as path:
        assert_masked(pictures_of(path))
    assert not broken.exists()
    monkeypatch.setattr(StoredClips, "_mask", None)
    monkeypatch.setattr(Gate, "has_expired", lambda gate, at_s: at_s <= made_s)
    clips.mask_all()
    assert (bucket / "clips").files() == []


def test_a_forgotten_video_or_time_gives_no_picture(project, client_of):
    video = project / "data/train/training-3.mp4"
    (project / FORGOTTEN).write_text(Forgotten(videos={locate(video).sha256()}).model_dump_json())
    check(project, video)
    web = client_of(project)
    assert stored(project / "report") == []
    assert "stepmine forget" in (project / "report/report.html").read_text(encoding="utf-8")
    assert web.get("/api/play/report?recording=training-3").status_code == 410
    assert web.get("/api/labels/play/pictures?name=training-3&at=0&fps=5&count=1").status_code == 410
    assert played(web, "/api/labels/play", count=1, name="training-2")

    start = datetime(2027, 3, 1, tzinfo=UTC)
    period = Period(start=start + timedelta(seconds=0.9), end=start + timedelta(seconds=2.1))
    part = Part(video=Video(name="a", address=str(video)))
    gate = Gate(Settings().with_forgotten(Forgotten(periods=[period])), ())
    camera = GatedCamera(gate, Recording(name="a", parts=[part], started_at=start), part, 64)
    assert [camera(frame).withheld for frame in Sampler(video, 1)][:4] == [
        None,
        "forgotten",
        "forgotten",
        None,
    ]


def test_without_a_region_no_pose_is_checked(project, client_of, monkeypatch):
    monkeypatch.setattr("stepmine.pictures.gate.masked", None)
    monkeypatch.setattr("stepmine.pictures.homes._scene", None)
    assert len(played(client_of(project), "/api/labels/play", count=3, name="training-0")) == 3
