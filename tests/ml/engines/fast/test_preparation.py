import cv2
import numpy as np

from stepmine_ml.engines.fast.preparation import FLOW, Viewer
from tests.films import scenery


def test_a_noisy_picture_at_rest_has_no_flow_and_the_first_movement_has():
    random = np.random.default_rng(0)
    scene = cv2.resize(random.uniform(40, 200, (30, 40, 3)), (320, 240))
    pictures = np.stack([scene] * 70 + [np.roll(scene, 3, axis=1)])
    noisy = (pictures + random.normal(0, 3, pictures.shape)).astype(np.uint8)

    flow = Viewer()(noisy)["scene"][..., FLOW]

    assert flow[1:10].any()
    assert not flow[55:70].any()
    right, _, left, _ = flow[70].mean(axis=(0, 1))
    assert right > 10 * (left + 1)


def test_a_repeated_picture_at_rest_has_the_cells_that_it_would_have_alone():
    keys = (
        np.random.default_rng(0)
        .normal(scenery((240, 320)), 1, (9, 240, 320, 3))
        .clip(0, 255)
        .astype(np.uint8)
    )
    pictures, one_by_one = keys.repeat(10, axis=0), Viewer()
    singly = [one_by_one(picture[None]) for picture in pictures]
    for view, cells in Viewer()(pictures).items():
        assert np.array_equal(cells, np.concatenate([arrays[view] for arrays in singly]))
