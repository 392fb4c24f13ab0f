from dataclasses import astuple

import cv2
import numpy as np
import pytest

from stepmine_ml.camera.picture import Camera, View
from stepmine_ml.camera.pose import Pose
from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import thumbnail
from stepmine_ml.camera.shift_detection import BumpedError
from stepmine_ml.settings import Region
from stepmine_ml.video.reader import Sampler
from tests.films import bumped, circling, facts_of, scenery, write_film

PICTURES = list(circling(np.arange(100) / 5))
SCENE = Scene(np.stack([thumbnail(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY)) for p in PICTURES[:45:4]]), 0.5)
PLAIN = View((160, 120))
POSES = [
    Pose(right=0.1, down=-0.1),
    Pose(down=0.03),
    Pose(turn_degrees=-6),
    Pose(zoom=1.1),
    Pose(zoom=0.9),
    Pose(-0.05, 0.06, 4, 1.05),
]


def bumps_in(path, view=PLAIN):
    try:
        return facts_of(path, view, SCENE).bumps
    except BumpedError as error:
        return error.bumps[0]


@pytest.mark.parametrize("pose", POSES)
def test_a_bump_is_found_with_its_time(tmp_path, pose):
    pictures = PICTURES[:33] + bumped(PICTURES[33:77], *astuple(pose)) + PICTURES[77:]
    (bump,) = bumps_in(write_film(tmp_path / "a.mp4", pictures, fps=5))
    assert (bump.start_s, bump.end_s) == pytest.approx((6.6, 15.4))
    assert np.abs(bump.pose.matrix(4 / 3) - pose.matrix(4 / 3)).max() < 0.015
    assert bump.pose.is_slight


def test_a_camera_in_its_place_or_in_another_room_has_no_bump(tmp_path):
    assert bumps_in(write_film(tmp_path / "a.mp4", [p // 2 for p in PICTURES], fps=5)) == ()
    assert bumps_in(write_film(tmp_path / "b.mp4", [scenery(seed=1)] * 50, fps=5)) == ()


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("first", [0, 97])
def test_a_private_region_is_never_uncovered(tmp_path, pose, first):
    door = Region(left=0.6, top=0, right=0.8, bottom=0.3)
    pictures = np.array(PICTURES)
    pictures[:, :36, 96:128] = (255, 0, 0)
    pictures = [*pictures[:first], *bumped(pictures[first:], *astuple(pose))]
    path = write_film(tmp_path / "a.mp4", pictures, fps=5)
    camera = Camera(View(512, None, (door,), bumps_in(path, View((160, 120), None, (door,)))))
    shown = np.array([camera(frame) for frame in Sampler(path, 5)]).astype(int)
    assert (shown[..., 0] - shown[..., 1]).max() < 170
    assert (shown.max(axis=3) == 0).mean() < 0.15
