import cv2
import numpy as np
import pytest

from benchmarks.disturbances import moved
from stepmine_ml.camera.masking import Masker, surroundings
from stepmine_ml.camera.pose import Pose
from stepmine_ml.camera.scene_similarity import thumbnail
from stepmine_ml.settings import Region
from tests.films import pictures_of, scenery
from tests.leaks import filmed, leaks, painted, wandering

WINDOW = Region(left=0.15, top=0.1, right=0.35, bottom=0.3)
COUNT = 24


def grey(picture):
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def thumbnails(*videos):
    return np.array(
        [thumbnail(grey(video[at])) for video in videos for at in range(0, len(video), len(video) // 6 + 1)]
    )


def shown(pictures, scene, hidden=(WINDOW,), station=None):
    """The pictures that are not withheld, masked."""
    masker, copies = Masker(scene, station, hidden), [picture.copy() for picture in pictures]
    return [picture for picture in copies if masker.mask(picture, grey(picture))]


def black(pictures):
    return (np.max(pictures, axis=3) == 0).mean()


@pytest.fixture(scope="module")
def training(kitchen):
    return [pictures_of(kitchen / f"data/train/training-{number}.mp4") for number in range(3)]


@pytest.fixture(scope="module")
def video(kitchen):
    return np.array(pictures_of(kitchen / "data/videos/good-1.mp4"))[20::3][:COUNT]


@pytest.mark.parametrize(("reach", "least_shown"), [(1, 0.9), (3, 0.3)])
def test_however_the_camera_moves_no_region_shows(training, video, reach, least_shown):
    scene, counts = thumbnails(*training), []
    for seed in range(10):
        random = np.random.default_rng([reach, seed])
        left, top = random.integers(0, 16, 2) / 20
        region = Region(left=left, top=top, right=left + 0.25, bottom=top + 0.25)
        pictures = shown(filmed(painted(video, region), wandering(random, COUNT, reach)), scene, [region])
        assert not any(map(leaks, pictures)), seed
        counts.append(len(pictures))
    assert np.mean(counts) > least_shown * COUNT


def test_a_picture_that_is_blurred_by_the_move_shows_no_region(training, video):
    pictures = list(painted(video[:6], WINDOW))
    way = [filmed([pictures[3]], [Pose(right=right)])[0] for right in np.linspace(0, 0.06, 12)]
    pictures[3:] = [np.mean(way, axis=0).astype(np.uint8), way[-1], way[-1]]
    assert not any(map(leaks, shown(pictures, thumbnails(*training))))


ROWS = np.linspace(0, 3, 120)[:, None, None]
LIGHTS = {
    "steady": lambda picture, number, random: picture,
    "bands": lambda picture, number, random: picture * (1 + 0.05 * np.sin(2 * np.pi * (ROWS + number / 5))),
    "hunting": lambda picture, number, random: picture + 20 * np.sin(number),
    "switched": lambda picture, number, random: picture + 35 * (number > 10),
    "dim": lambda picture, number, random: picture * 0.3 + random.normal(0, 4, picture.shape),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_no_light_withholds_a_picture_or_spreads_the_mask(training, video, light):
    random = np.random.default_rng(0)
    lit = [
        LIGHTS[light](one.astype(float), n, random).clip(1, 255).astype(np.uint8)
        for n, one in enumerate(video)
    ]
    pictures = shown(lit, thumbnails(*training))
    assert len(pictures) == COUNT
    assert 0.04 < black(pictures) < 0.1


def test_another_room_and_a_covered_lens_are_withheld_and_the_view_comes_back(training, video):
    pictures = [*video[:2], scenery(seed=1), np.full_like(video[0], 30), *video[2:4]]
    assert len(shown(pictures, thumbnails(*training))) == 4
    assert shown(video[:2], np.empty(0, np.uint8)) == []


@pytest.mark.parametrize("pose", [Pose(right=0.08), Pose(zoom=1.1), Pose(zoom=2)])
@pytest.mark.parametrize("others", [1, 3])
def test_a_moved_camera_among_the_training_videos_is_no_home(training, video, pose, others):
    scene = thumbnails(*training[:others], [moved(picture, pose) for picture in training[0]])
    assert not any(map(leaks, shown(filmed(painted(video[:4], WINDOW), [pose] * 4), scene)))
    if others > 1:
        assert 0.04 < black(shown(video[:4], scene)) < 0.1


def test_a_station_shows_no_neighbour(training, video):
    station = Region(left=0, top=0, right=0.6, bottom=1)
    (neighbour,) = surroundings(station)
    scene = thumbnails(*(np.array(one)[:, :, :96] for one in training))
    for seed in range(4):
        whole = filmed(painted(video, neighbour), wandering(np.random.default_rng(seed), COUNT, 0.7))
        pictures = shown(np.array(whole)[:, :, :96], scene, surroundings(station), station)
        assert len(pictures) > 0.8 * COUNT
        assert not any(map(leaks, pictures))
