import json

import pandas as pd
import pytest

from tests.films import noisy, pictures_of, write_film


@pytest.fixture
def folder(tmp_path):
    """Frigate's files of 20 s, with an overlap, a gap and a broken file; and a video that states no time."""
    film = write_film(tmp_path / "videos/loose.mp4", noisy(20, (16, 16)), fps=1)
    for name in ("06/bench/59.20", "06/bench/59.40", "06/bench/59.52", "07/bench/10.12"):
        (path := tmp_path / f"videos/2026-03-02/{name}.mp4").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(film.read_bytes())
    (tmp_path / "videos/2026-03-02/07/bench/00.12.mp4").touch()
    (tmp_path / "params.yaml").write_text("read: {time_zone: Europe/Berlin}")
    return tmp_path


def test_it_shows_cameras_times_gaps_and_overlaps(folder, stepmine):
    shown = stepmine("videos", "videos", "--params", "params.yaml", cwd=folder).stdout
    for text in (
        "videos/*/*/bench/*.mp4\n  4 files, 1 min 20 s, with times from the name (Frigate)",
        "From 2026-03-02 07:59:20 CET to 2026-03-02 08:10:32 CET",
        "8 s before 2026-03-02 07:59:52 CET",
        "10 min before 2026-03-02 08:10:12 CET",
        "00.12.mp4: The file is empty.",
        f"(set read.file_name_time): 1\n    {folder}/videos/loose.mp4",
    ):
        assert text in shown


def test_a_bucket_as_json(folder, stepmine, bucket):
    (bucket / "line").upload(folder / "videos")
    videos = json.loads(stepmine("videos", bucket / "line", "--json").stdout)["videos"]
    assert [(video["start"], video["seam"], video["gap_s"]) for video in videos[:4]] == [
        ("2026-03-02T06:59:20+00:00", None, None),
        ("2026-03-02T06:59:40+00:00", "sound", 0),
        ("2026-03-02T06:59:52+00:00", "overlap", -8),
        ("2026-03-02T07:10:12+00:00", "gap", 600),
    ]
    assert len(videos) == 6


def test_a_folder_without_videos_is_refused(tmp_path, stepmine):
    assert "there is no video here" in stepmine("videos", tmp_path, code=2).stderr


def test_pre_roll_is_cut_and_a_clock_that_is_set_back_is_not(kitchen, kitchen_model, tmp_path, stepmine):
    """`whole` is one file of three cases. The other cameras' files overlap by 8 s, going by their names."""
    likes = ("good-1", "no-plate", "good-2")
    films = [pictures_of(kitchen / f"data/videos/{like}.mp4") for like in likes]
    pictures, first, second = [p for one in films for p in one], 110, len(films[0]) // 10 * 10 + 90
    cameras = {
        "whole": {0: pictures},
        "repeats": {
            0: pictures[:first],
            first - 80: pictures[first - 80 : second],
            second - 80: pictures[second - 80 :],
        },
        "jumps": {0: pictures[:first], first - 80: pictures[first:]},
    }
    for camera, files in cameras.items():
        for at, own in files.items():
            write_film(tmp_path / f"videos/{camera}-{1772438400 + at // 10}.mp4", own, options={"crf": "12"})
    (tmp_path / "p.yaml").write_text('{read: {file_name_time: "%s"}, check: {noise_rates: []}}')
    stepmine(
        "recognize", "videos", "--model", kitchen_model, "--out", "run", "--params", "p.yaml", cwd=tmp_path
    )
    reference = kitchen / "reference.yaml"
    stepmine(
        "check",
        "run",
        "--reference",
        reference,
        "--split",
        "--out",
        "out",
        "--params",
        "p.yaml",
        cwd=tmp_path,
    )
    cases = pd.read_csv(tmp_path / "out/cases.csv").sort_values("case_id")
    assert cases.groupby(cases["case_id"].str.partition("-")[0])["verdict"].agg(list).to_dict() == {
        "whole": ["conforms", "deviates", "conforms"],
        "repeats": ["conforms", "deviates", "conforms"],
        "jumps": ["unchecked", "deviates", "conforms"],
    }
