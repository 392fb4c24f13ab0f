import json
import shutil
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pandas as pd
import pytest

from stepmine.api.recognition import preprocess, recognize
from stepmine.findings.problem_words import problem_words
from stepmine.recordings.run import Run
from stepmine.settings import Settings
from stepmine.training.evaluation import evaluate
from stepmine_eventlog.errors import InputError, StepmineError
from stepmine_ml.preprocessing import decoder
from stepmine_ml.settings import CameraSettings, Region
from tests.films import pictures_of, write_film
from tests.kitchen import STEPS


@pytest.fixture(scope="module")
def videos(kitchen):
    return kitchen / "data/videos"


@pytest.fixture(scope="module")
def pictures(videos):
    return pictures_of(videos / "good-1.mp4")


@pytest.fixture
def recognise(kitchen_model, tmp_path):
    def run(*sources, camera=None):
        return recognize(
            sources, model=kitchen_model, out=tmp_path / "run", params=camera and Settings(camera=camera)
        )

    return run


def problems(run):
    return {recording.name: problem_words(recording.problems) for recording in run.manifest.recordings}


def times(run, case):
    return run.log().events.query("case_id == @case")[["start_s", "end_s"]].to_numpy()


def test_unseen_videos_give_their_steps(kitchen, kitchen_run, stepmine):
    events = pd.read_csv(kitchen_run / "events.csv")
    assert list(events) == ["case_id", "activity", "start_s", "end_s", "confidence", "video"]
    assert tuple(events.query("video == 'good-1.mp4'").activity) == tuple(STEPS)
    labels = kitchen / "data/true-labels.csv"
    scores = json.loads(stepmine("evaluate", kitchen_run, "--labels", labels, "--json").stdout)
    assert scores["accuracy"] > 80
    assert scores["f1"]["25"] > 90


def test_evaluate_warns_of_training_videos(kitchen, recognise, caplog):
    scores = evaluate(recognise(kitchen / "data/train/training-0.mp4"), [kitchen / "data/labels.csv"])
    assert scores.videos == 1
    assert "flatter" in caplog.text


def test_the_two_halves_give_the_same_run(videos, kitchen_model, kitchen_run, stepmine, tmp_path):
    stepmine("preprocess", videos, "--model", kitchen_model, "--out", tmp_path / "prepared", "--preview")
    stepmine("recognize", tmp_path / "prepared", "--model", kitchen_model, "--out", tmp_path / "run")
    for name in ("events.csv", "frames.safetensors"):
        assert (tmp_path / "run" / name).read_bytes() == (kitchen_run / name).read_bytes()
    assert cv2.imread(str(tmp_path / "prepared/good-1.png")).std() > 10


def test_frames_prepared_without_blanking_are_refused(videos, kitchen_model, tmp_path):
    preprocess(videos / "good-1.mp4", model=kitchen_model, out=str(tmp_path / "prepared"))
    private = CameraSettings(blank={"door": Region(left=0, top=0, right=0.1, bottom=0.1)})
    with pytest.raises(InputError, match="other camera settings"):
        recognize(
            tmp_path / "prepared", model=kitchen_model, out=tmp_path / "run", params=Settings(camera=private)
        )


def test_awkward_names_are_cases_and_bad_files_cost_only_themselves(videos, recognise, tmp_path):
    folder = tmp_path / "night"
    for name in (
        "工位 1/é.mp4",
        "[M][0@0].MP4",
        "-x.mp4",
        "a/1.mp4",
        "b/1.mp4",
        "=1+1.mp4",
        "NA.mp4",
        "._a.mp4",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(videos / "good-1.mp4", folder / name)
    for name in (".DS_Store", "Thumbs.db", "empty.mp4"):
        (folder / name).touch()
    run = recognise(folder)
    good = {"é", "[M][0@0]", "-x", "a/1", "b/1", "=1+1", "NA"}
    assert run.log().traces() == dict.fromkeys(good, tuple(STEPS)) | {"empty": ()}
    assert "empty" in problems(run)["empty"]
    assert run.probabilities("empty") is None


def test_another_size_rate_or_codec_gives_the_same_steps(videos, pictures, recognise, tmp_path):
    large = [cv2.resize(picture, (480, 360)) for picture in pictures]
    write_film(tmp_path / "v/large.mkv", large)
    write_film(tmp_path / "v/quick.ts", np.repeat(pictures, 3, axis=0), fps=30, options={"crf": "18"})
    write_film(tmp_path / "v/turned.mov", np.rot90(pictures, -1, (1, 2)), rotation=90, options={"crf": "18"})
    write_film(tmp_path / "v/mjpeg.avi", pictures, codec="mjpeg", pix_fmt="yuvj420p")
    run = recognise(videos / "good-1.mp4", tmp_path / "v")
    assert set(run.log().traces().values()) == {tuple(STEPS)}
    assert not any(problems(run).values())
    for case in run.log().cases:
        assert times(run, case) == pytest.approx(times(run, "good-1"), abs=0.201)


def test_a_picture_unlike_the_training_videos_is_said_so(pictures, recognise, tmp_path):
    dark = np.random.default_rng(0).integers(5, 12, pictures[0].shape, np.uint8)
    write_film(tmp_path / "v/covered.mp4", [dark] * 100)
    write_film(tmp_path / "v/covered-later.mp4", pictures[:60] + [dark] * 90)
    write_film(tmp_path / "v/moved.mp4", [np.roll(picture, (15, 25), (0, 1)) for picture in pictures])
    write_film(tmp_path / "v/other.mp4", [picture[::-1] for picture in pictures])
    write_film(tmp_path / "v/dimmer.mp4", [(picture * 0.7).astype(np.uint8) for picture in pictures])
    recordings = {r.name: r for r in recognise(tmp_path / "v").manifest.recordings}
    assert {case for case, r in recordings.items() if r.is_unlike} == {"covered", "moved", "other"}
    said = problem_words(recordings["covered-later"].problems)
    assert "0:00:06 to 0:00:15" in said and "the lens is clear" in said


def test_half_a_video_names_the_lost_stretch(pictures, recognise, tmp_path):
    path = write_film(tmp_path / "half.mp4", pictures, muxer={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert f"to 0:00:{round(len(pictures) / 10)} is lost" in problems(recognise(path))["half"]


def test_each_station_is_a_case(videos, pictures, recognise, tmp_path):
    other = pictures_of(videos / "no-plate.mp4")
    other += [other[-1]] * len(pictures)
    path = write_film(tmp_path / "hall.mp4", map(np.hstack, zip(pictures, other, strict=False)))
    stations = {
        "A": Region(left=0, top=0, right=0.5, bottom=1),
        "B": Region(left=0.5, top=0, right=1, bottom=1),
    }
    run = recognise(path, camera=CameraSettings(stations=stations))
    assert run.log().traces() == {
        "hall @ A": tuple(STEPS),
        "hall @ B": tuple(s for s in STEPS if "plate" not in s),
    }
    assert set(run.log().events.video) == {"hall.mp4"}


def test_what_happens_in_a_blanked_region_changes_nothing(pictures, recognise, tmp_path):
    busy = np.array(pictures)
    busy[:, :10, :14] = np.random.default_rng(0).integers(0, 255, busy[:, :10, :14].shape)
    for name, film in (("calm", pictures), ("busy", busy)):
        write_film(tmp_path / f"v/{name}.mkv", film, codec="ffv1", pix_fmt="bgr0")
    run = recognise(
        tmp_path / "v", camera=CameraSettings(blank={"door": Region(left=0, top=0, right=0.1, bottom=0.1)})
    )
    assert np.array_equal(run.probabilities("calm"), run.probabilities("busy"))


def test_a_killed_run_resumes(pictures, kitchen_model, stepmine, tmp_path):
    for number in range(8):
        write_film(tmp_path / f"v/{number}.mp4", pictures[number:])
    arguments = ["recognize", tmp_path / "v", "--model", kitchen_model, "--out", tmp_path / "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "stepmine", *arguments], stderr=subprocess.DEVNULL
    ) as process:
        while not list(tmp_path.glob(".stepmine-work/recognised/*/[!.]*")) and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "run/run.json").exists()
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob(".stepmine-work/recognised/*/[!.]*")}
    assert f"Recognised {8 - len(finished)}, reused {len(finished)}" in stepmine(*arguments).stderr
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert len(Run.open(tmp_path / "run").log().cases) == 8


@pytest.mark.parametrize(("fault", "times"), [(signal.SIGKILL, 1), (signal.SIGSTOP, 2)])
def test_a_decoder_that_crashes_or_hangs_is_tried_again(
    videos, kitchen_run, recognise, monkeypatch, fault, times
):
    receive, faults = decoder._receive, iter([fault] * times)

    def failing(process, patience_s):
        if (this := next(faults, None)) is None:
            return receive(process, patience_s)
        process.send_signal(this)
        return receive(process, 0.2)

    monkeypatch.setattr(decoder, "_receive", failing)
    monkeypatch.setenv("STEPMINE_CORES", "1")
    first, second = recognise(videos / "good-1.mp4", videos / "good-2.mp4").manifest.recordings
    assert [(p.kind, p.may_pass) for p in first.problems] == [("decoder_died", True)] * (times - 1)
    assert second == Run.open(kitchen_run).manifest.recordings[1]


@pytest.fixture
def break_decoder(tmp_path, monkeypatch):
    """Has each decoding process run some code first. Gives a function that mends it again."""

    def plant(code):
        (tmp_path / "broken").mkdir()
        (file := tmp_path / "broken/sitecustomize.py").write_text(code)
        monkeypatch.syspath_prepend(file.parent)
        return file.unlink

    return plant


def test_an_error_in_the_decoders_code_costs_one_video_and_is_not_held_against_it(
    videos, recognise, break_decoder, caplog
):
    mend = break_decoder(
        "import av\n"
        "real = av.open\n"
        "av.open = lambda file, *a, **k: real(file, *a, **k, **({'gone': 1} if 'good-1' in file else {}))"
    )
    both = videos / "good-1.mp4", videos / "good-2.mp4"
    run = recognise(*both)
    assert [[(p.kind, p.may_pass) for p in r.problems] for r in run.manifest.recordings] == [
        [("internal_error", True)],
        [],
    ]
    assert problems(run)["good-1"].startswith("An error within stepmine (TypeError: ")
    assert "in open_video" in caplog.text
    mend()
    assert problems(recognise(*both)) == {"good-1": "", "good-2": ""}


def test_an_installation_that_reads_no_video_says_so_and_writes_nothing(
    videos, recognise, break_decoder, tmp_path
):
    break_decoder("import sys; sys.modules['stepmine_ml.preprocessing.decoding'] = None")
    with pytest.raises(StepmineError, match=r"within stepmine \(ModuleNotFoundError") as raised:
        recognise(videos / "good-1.mp4")
    assert not isinstance(raised.value, InputError)
    assert not (tmp_path / "run").exists()


def test_prepared_frames_that_are_cut_short_are_made_again(videos, kitchen_model, recognise, tmp_path):
    preprocess(videos / "good-1.mp4", model=kitchen_model, out=str(tmp_path / "prepared"))
    (file,) = (tmp_path / "prepared").glob("*.frames")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert recognise(tmp_path / "prepared").log().traces() == {"good-1": tuple(STEPS)}
    preprocess(videos / "good-1.mp4", model=kitchen_model, out=str(tmp_path / "prepared"))
    assert file.read_bytes() == whole


def test_videos_on_s3(videos, kitchen_model, kitchen_run, s3_endpoint, stepmine, tmp_path, monkeypatch):
    import boto3

    server = boto3.client("s3", endpoint_url=s3_endpoint)
    server.create_bucket(Bucket="cameras")
    for video in videos.glob("*.mp4"):
        server.upload_file(str(video), "cameras", f"night/{video.name}")
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    stepmine("recognize", "s3://cameras/night/", "--model", kitchen_model, "--out", tmp_path / "run")
    assert (tmp_path / "run/events.csv").read_bytes() == (kitchen_run / "events.csv").read_bytes()


def test_a_run_finds_its_videos_after_the_project_moves(videos, kitchen_model, tmp_path):
    shutil.copytree(videos, tmp_path / "here/videos")
    recognize(tmp_path / "here/videos/good-1.mp4", model=kitchen_model, out=tmp_path / "here/run")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert Run.open(moved / "run").manifest.recordings[0].video.address == str(moved / "videos/good-1.mp4")


def test_a_damaged_or_later_model_is_refused(videos, kitchen_model, tmp_path):
    model = shutil.copytree(kitchen_model, tmp_path / "model")
    (model / "weights.safetensors").write_bytes(b"half")
    with pytest.raises(InputError, match=r"weights\.safetensors: it is damaged"):
        recognize(videos, model=model, out=tmp_path / "run")
    (model / "card.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade stepmine"):
        recognize(videos, model=model, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_wrong_path_exits_2(kitchen_model, stepmine, tmp_path):
    done = stepmine(
        "recognize", tmp_path / "nowhere", "--model", kitchen_model, "--out", tmp_path / "run", code=2
    )
    assert "nowhere: there is no video here" in done.stderr
