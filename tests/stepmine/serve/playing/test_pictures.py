import os
import threading
import time
from pathlib import Path

import pytest

from stepmine.pictures import opening
from stepmine.pictures.gate import Gate
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.videos import Video
from stepmine.serve.playing.pictures import Footage
from stepmine.settings import Settings
from stepmine.storage.places import locate
from tests.checks import Check, run_stage
from tests.films import write_film
from tests.served import number_of, numbered, pictures_in
from tests.simulated import film, write_simulated_run


def fetch(web, path="/api/labels/play", at=0, fps=1000, count=1, **query):
    return web.get(f"{path}/pictures", params={"at": at, "fps": fps, "count": count, **query})


def shown(answer):
    assert answer.status_code == 200, answer.text
    return [(round(t, 2), p if p is None else number_of(p)) for t, p in pictures_in(answer.content)]


@pytest.mark.parametrize(
    ("file", "codec"),
    [
        ("c.mp4", "libx265"),
        ("c.mkv", "libx264"),
        ("c.ts", "libx264"),
        ("c.avi", "mpeg4"),
        ("c.webm", "libvpx"),
        ("c.h264", "libx264"),
    ],
)
@pytest.mark.parametrize("as_large", [False, True])
def test_a_seek_gives_the_very_frame_in_any_codec(client_of, to_label, file, codec, as_large, monkeypatch):
    if as_large:
        monkeypatch.setattr(opening, "_QUICK_TO_READ", 0)
    options = {"g": "20"} | ({"bf": "0"} if file == "c.h264" else {})
    write_film(to_label / "data/train" / file, numbered(100), fps=25, codec=codec, options=options)
    web = client_of(to_label)
    about = web.get("/api/labels/play", params={"name": "c"}).json()
    assert about == pytest.approx({"duration_s": 4, "period_s": 0.04}, rel=0.03)
    for at, first in ((0, 0), (2.5, 62), (1.6, 40), (1.59, 39)):
        assert shown(fetch(web, name="c", at=at, count=3)) == [(n / 25, n) for n in range(first, first + 3)]
    assert shown(fetch(web, name="c", at=3.97, count=9)) == [(3.96, 99), (4, None)]


def test_a_large_file_whose_clock_restarts_plays_on_the_clock_of_recognition(
    client_of, to_label, monkeypatch
):
    monkeypatch.setattr(opening, "_QUICK_TO_READ", 0)
    pictures, file = list(numbered(100)), to_label / "data/train/c.ts"
    halves = [
        write_film(file, half, options={"g": "10"}).read_bytes() for half in (pictures[:50], pictures[50:])
    ]
    file.write_bytes(b"".join(halves))
    web = client_of(to_label)
    web.get("/api/labels/play?name=c")
    for thread in threading.enumerate():
        if thread.name == "timeline":
            thread.join()
    assert shown(fetch(web, name="c", at=7)) == [(7, 70)]


def test_at_speed_only_some_frames_are_sent(client_of, to_label):
    assert shown(fetch(client_of(to_label), name="a", at=3, fps=2, count=3)) == [(3, 30), (3.5, 35), (4, 40)]


@pytest.mark.parametrize("second_s", [20, 17])
def test_a_recording_plays_on_from_one_file_into_the_next_and_no_second_plays_twice(to_label, second_s):
    parts = [
        Part(
            video=Video(address=str(to_label / f"data/train/{name}.mp4"), name=name),
            offset_s=at,
            duration_s=20,
        )
        for name, at in (("a", 0), ("b", second_s))
    ]
    footage = Footage(Recording(name="shift", parts=parts), Gate(Settings(), ()))

    def played(from_s):
        return [round(p.time_s - second_s, 2) for p in footage.pictures(second_s + from_s, 1000) if p]

    assert played(-0.2)[:4] == [-0.2, -0.1, 0, 0.1]
    assert played(19.9) == [19.9, 20]


def test_todays_settings_hold_for_labelling(client_of, to_label):
    web = client_of(to_label)
    assert fetch(web, name="a").status_code == 200
    (to_label / "params.yaml").write_text("report: {clips: false}")
    assert fetch(web, name="a").status_code == 403
    assert {file.suffix for file in (to_label / ".stepmine-work").rglob("*.*")} <= {".lock"}


def test_only_the_projects_own_videos_play(client_of, to_label):
    outside = write_film(to_label / "private.mp4", numbered(3))
    (to_label / "data/train/notes.mp4").write_text("no video")
    web = client_of(to_label)
    assert {fetch(web, name=name).status_code for name in (str(outside), "../../private", "")} == {404}
    assert "not a video" in fetch(web, name="notes").json()["detail"]


def checked(project: Path, video):
    """Give a project a report whose case `good` is that video."""
    source = {"video": str(video), "sha256": locate(video).sha256()}
    write_simulated_run(project / "run", {"good": film("abcdef", 0)}, [film("abcdef", 1)], good=source)
    (project / "reference.yaml").write_text("{name: Letters, steps: [a, b, c, d, e, f]}")
    run_stage(
        "validate", Check(project / "run", project / "reference.yaml", Settings(), out=project / "report")
    )
    (project / "report/report.html").write_text("")


def test_the_video_behind_a_case_plays_while_it_is_that_video_and_is_young_enough(client_of, to_label):
    video, web = to_label / "data/train/a.mp4", client_of(to_label)
    checked(to_label, video)

    def case(name="good"):
        return fetch(web, "/api/play/report", at=5, recording=name)

    assert shown(case()) == [(5, 50)]
    assert case("b").status_code == 404

    age = video.stat().st_mtime
    (to_label / "data/train/b.mp4").replace(video)
    assert shown(case()) == [(5, 50)]
    write_film(video, numbered(100))
    os.utime(video, (age, age))
    assert "Another video" in case().json()["detail"]
    video.unlink()
    assert "no longer" in case().json()["detail"]
    os.utime(to_label / "run/run.json", (0, time.time() - 31 * 86400))
    assert "keep_days" in case().json()["detail"]


def test_a_large_video_on_s3_plays_without_being_fetched(client_of, to_label, bucket, monkeypatch):
    (bucket / "a.mp4").upload(to_label / "data/train/a.mp4")
    checked(to_label, bucket / "a.mp4")
    monkeypatch.setattr(opening, "_QUICK_TO_READ", 0)
    monkeypatch.setattr(opening, "timeline_of", None)
    monkeypatch.setattr("stepmine.serve.playing.checked._QUICK_TO_HASH", 0)
    monkeypatch.setattr(type(bucket), "reading", None)
    assert shown(fetch(client_of(to_label), "/api/play/report", at=15, recording="good")) == [(15, 150)]
