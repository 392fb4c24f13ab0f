import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.lighting import ORDINARY, TOO_POOR, bands, dim, lit, swing
from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import thumbnail
from stepmine_ml.light.change import REST_S, ChangeSignal
from stepmine_ml.light.correction import LightCorrection
from stepmine_ml.light.exposure import UsualExposure
from tests.films import circling, scenery

FPS = 5
WORK = np.array(list(circling(np.arange(60) / FPS)))
SCENE = Scene(np.stack([thumbnail(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY)) for one in WORK[::7]]), 0.5)
USUAL = UsualExposure(SCENE, SCENE.blanked)


def corrected(pictures, usual=USUAL):
    signal = ChangeSignal()
    correct = LightCorrection(signal, FPS, usual)
    return [correct(one, signal.add(n / FPS, one, n / FPS)) for n, one in enumerate(pictures)], signal


def moving(pairs):
    """Whether each pixel changes by as much as the engines take for motion."""
    return np.array([cv2.blur(cv2.absdiff(*pair[:2]).max(axis=2), (3, 3)) > 4 for pair in pairs])


def assert_only_the_work_moves(light, count=None):
    truly = moving(corrected(WORK[:count])[0])
    seen = moving(corrected(lit(WORK[:count], light, FPS))[0])
    near = np.array([cv2.dilate(one.astype(np.uint8), np.ones((7, 7))) > 0 for one in truly])
    assert seen[truly].mean() > 0.9
    assert seen[~near].mean() < 0.05


def test_steady_light_is_left_as_it_is():
    pairs, _ = corrected(WORK)
    assert np.array_equal([pair.after for pair in pairs], WORK)
    assert np.array_equal([pair.before for pair in pairs[1:]], WORK[:-1])


@pytest.mark.parametrize("name", ORDINARY)
def test_only_the_work_moves_in_ordinary_light(name):
    assert_only_the_work_moves(ORDINARY[name])


@settings(max_examples=12)
@given(st.floats(0, 0.1), st.floats(0.5, 6), st.floats(0.3, 5), st.floats(-20, 20), st.floats(0.4, 1))
def test_only_the_work_moves_in_any_mix_of_lights(depth, count, period_s, levels, share):
    def light(picture, time_s):
        banded = bands(depth, count, 1 / period_s)(picture, time_s)
        return dim(share, 2)(swing(period_s, levels)(banded, time_s), time_s)

    assert_only_the_work_moves(light, count=15)


def test_bands_run_down_the_picture_of_a_camera_on_its_side():
    assert_only_the_work_moves(
        lambda one, time_s: bands(0.08, 4, 0.7)(one.swapaxes(0, 1), time_s).swapaxes(0, 1)
    )


def test_a_dim_picture_is_given_the_exposure_of_the_training():
    pairs, _ = corrected(lit(WORK, dim(0.3, 3), FPS))
    assert np.abs(pairs[-1].after.astype(int) - WORK[-1]).mean() < 6


def test_another_scene_keeps_its_own_exposure():
    other = scenery(seed=1) // 2
    assert np.array_equal(corrected([other] * 3)[0][-1].after, other)


def test_a_private_region_stays_black():
    pictures = np.array(list(lit(WORK, swing(3, levels=30), FPS)))
    pictures[:, :30, :40] = 0
    assert not any(pair.after[:30, :40].any() for pair in corrected(pictures, None)[0])


def test_the_picture_is_right_at_once_when_the_lights_come_on():
    pairs, _ = corrected([*lit(WORK[:10], dim(0.02, 1), FPS), *WORK[10:20]])
    assert np.abs(pairs[12].after.astype(int) - WORK[12]).mean() < 3


@pytest.mark.parametrize("name", ["bands of 5%", "hunting gain", "clouds", "switched on", "30% of the light"])
def test_an_empty_station_comes_to_rest_in_changing_light_until_something_moves(name):
    still = round((REST_S + 1) * FPS)
    pairs, _ = corrected(lit([*[scenery()] * still, WORK[0]], ORDINARY[name], FPS))
    assert [pair.is_at_rest for pair in pairs[-2:]] == [True, False]


def test_a_slow_movement_is_no_rest():
    pairs, _ = corrected(circling(np.arange(60) / 1000))
    assert not any(pair.is_at_rest for pair in pairs)


@pytest.mark.parametrize("name", ORDINARY | TOO_POOR)
def test_only_light_that_hides_the_work_is_too_poor(name):
    _, signal = corrected(lit(WORK[:8], (ORDINARY | TOO_POOR)[name], FPS))
    assert USUAL.is_too_poor(signal.cells, signal.noise) == (name in TOO_POOR)
