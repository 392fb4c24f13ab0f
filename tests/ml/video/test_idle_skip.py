import av
import cv2
import numpy as np
import pytest

from stepmine_ml.camera.picture import Camera, View
from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import thumbnail
from stepmine_ml.engines.interface import Preparation
from stepmine_ml.preprocessing.decoding import decode
from stepmine_ml.preprocessing.frame_analysis import DecodingJob
from tests.films import circling, scenery, write_film

KNOWN = thumbnail(cv2.cvtColor(scenery(), cv2.COLOR_RGB2GRAY))[None]
MOVING = np.r_[0:20, 204:212, 405:420]
"""The frames with work in them, at 10 a second. The second stretch lies between two key frames."""


@pytest.fixture(scope="module", params=[("a.mp4", "0"), ("a.ts", "2")])
def film(request, tmp_path_factory):
    name, b_frames = request.param
    pictures = np.array([scenery()] * 420)
    pictures[MOVING] = list(circling(MOVING))
    pictures += np.random.default_rng(0).integers(0, 5, pictures.shape, np.uint8)
    options = {"g": "20", "bf": b_frames, "sc_threshold": "0", "crf": "12"}
    return write_film(tmp_path_factory.mktemp("rest") / name, pictures, options=options)


def read(path, briefest_work_s, threads=1):
    keep = Preparation(
        "pictures", 5, (160, 120), lambda: lambda pairs: {"pictures": [p.after for p in pairs]}
    )
    job = DecodingJob(path, keep, (View((160, 120)),), threads, Scene(KNOWN, 0.5, briefest_work_s))
    *chunks, (facts,) = filter(None, decode(job))
    assert (facts.duration_s, facts.lost, facts.unseen) == (pytest.approx(42), [], ())
    return np.concatenate([chunk["pictures"] for (chunk,) in chunks]).astype(int)


def test_frames_at_rest_are_passed_over_and_no_work_is(film):
    whole, thinned = read(film, briefest_work_s=0), read(film, briefest_work_s=30)
    stood_in = np.flatnonzero((whole != thinned).any(axis=(1, 2, 3)))
    assert len(stood_in) > 40
    assert not np.isin(2 * stood_in, MOVING).any()
    assert np.abs(whole - thinned).mean(axis=(1, 2, 3)).max() < 2
    assert np.array_equal(read(film, briefest_work_s=30, threads=16), thinned)


def test_nothing_is_passed_over_if_work_could_fit_between_key_frames(film):
    assert np.array_equal(read(film, briefest_work_s=1.5), read(film, briefest_work_s=0))


def test_a_large_frame_is_shrunk_in_two_steps_to_the_same_picture():
    large = cv2.resize(scenery(), (1920, 1080))
    frame = av.VideoFrame.from_ndarray(large, "rgb24").reformat(format="yuv420p", dst_colorspace="ITU709")
    at_once = frame.to_ndarray(width=320, height=240, format="rgb24", interpolation="AREA").astype(int)
    assert np.abs(Camera(View((320, 240)))(frame) - at_once).mean() < 1
