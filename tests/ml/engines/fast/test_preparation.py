import cv2
import numpy as np

from stepmine_ml.engines.fast.preparation import FLOW, Viewer
from stepmine_ml.engines.interface import FramePair, pairs_of
from tests.films import scenery


def resting(pictures, samples):
    return [FramePair(*pair[:2], number in samples) for number, pair in enumerate(pairs_of(pictures))]


def test_a_noisy_picture_at_rest_has_no_flow_and_the_first_movement_has():
    random = np.random.default_rng(0)
    scene = cv2.resize(random.uniform(40, 200, (30, 40, 3)), (320, 240))
    pictures = np.stack([scene] * 70 + [np.roll(scene, 3, axis=1)])
    noisy = (pictures + random.normal(0, 3, pictures.shape)).astype(np.uint8)

    flow = Viewer()(resting(noisy, range(40, 70)))["scene"][..., FLOW]

    assert flow[1:10].any()
    assert not flow[40:70].any()
    right, _, left, _ = flow[70].mean(axis=(0, 1))
    assert right > 10 * (left + 1)


def test_a_repeated_picture_at_rest_has_the_cells_that_it_would_have_alone():
    keys = (
        np.random.default_rng(0)
        .normal(scenery((240, 320)), 1, (9, 240, 320, 3))
        .clip(0, 255)
        .astype(np.uint8)
    )
    pairs, one_by_one = resting(keys.repeat(10, axis=0), range(50, 90)), Viewer()
    singly = [one_by_one([pair]) for pair in pairs]
    for view, cells in Viewer()(pairs).items():
        assert np.array_equal(cells, np.concatenate([arrays[view] for arrays in singly]))
