"""Which unlabelled videos are read, and which of them are joined."""

from datetime import datetime, timedelta

import numpy as np

from stepmine.recordings.videos import find_videos, name_videos
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine.training.unlabelled import Sample, sampled_recordings
from stepmine_ml.model import Model
from tests.films import pictures_of, write_film


def numbers(videos):
    return [int(video.name) for video in videos]


def test_short_files_are_taken_in_stretches_and_those_around_a_review_come_first():
    videos = name_videos(f"/camera/{number:03}.mp4" for number in range(400))
    sample = Sample(videos[:333] + videos[334:], cycle_s=20, cycles=240, reviewed=[videos[333]])
    ranked = numbers(sample.ranked(video_s=10))
    assert ranked[:25] == [*range(331, 336), *range(10), *range(320, 330)]
    assert sorted(ranked) == list(range(400))


def read(folder, model, cycles=240):
    sample = Sample(find_videos([locate(folder)]), cycle_s=2, cycles=cycles)
    settings = Settings.model_validate({"read": {"file_name_time": "%Y%m%d_%H%M%S"}})
    return sampled_recordings(sample, Model.open(model).preparation(), settings, locate(folder / ".work"))


def record(kitchen, folder, starts_s):
    pictures = pictures_of(kitchen / "data/videos/good-1.mp4")
    for number, start_s in enumerate(starts_s):
        start = datetime(2027, 3, 1, 8) + timedelta(seconds=start_s)
        write_film(folder / f"cam_{start:%Y%m%d_%H%M%S}.mp4", pictures[10 * number :][:30], fps=10)


def test_files_are_joined_only_where_nothing_was_lost_between_them(kitchen, kitchen_model, tmp_path):
    record(kitchen, tmp_path, [0, 3, 6, 60, 63])
    with read(tmp_path, kitchen_model) as (first, second):
        assert (len(first.parts), len(second.parts)) == (3, 2)
        for name, rows in first.arrays(0, len(first)).items():
            assert np.array_equal(rows, np.concatenate([part.file.mapped()[name] for part in first.parts]))


def test_no_more_is_read_than_the_cycles_that_are_wanted(kitchen, kitchen_model, tmp_path):
    record(kitchen, tmp_path, [0, 3, 6, 9, 12])
    with read(tmp_path, kitchen_model, cycles=3) as (recording,):
        assert len(recording.parts) == 2
