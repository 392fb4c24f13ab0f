import numpy as np
import pytest

from stepmine_ml.engines.interface import pairs_of, preparation_of
from stepmine_ml.engines.paper.preparation import FLOW, TARGET, Preprocessor
from stepmine_ml.engines.paper.preview import TITLES, preview
from stepmine_ml.settings import TrainSettings


def test_formulas_1_to_5_on_a_small_picture():
    preprocess, still = Preprocessor(), np.zeros((32, 32, 3), np.uint8)
    picture = still.copy()
    picture[2, 2] = picture[4:9, 20:25] = picture[20:22, 4:28] = (90, 200, 30)
    preprocess(still)
    stages = preprocess(picture)

    lit = picture.any(axis=2)
    assert np.array_equal(stages.grey, 200 * lit)
    assert np.array_equal(stages.masks.subtracted > 0, lit)
    # The median keeps a pixel where five of its nine are lit: not the dot, nor any corner.
    square, bar = np.zeros((2, 32, 32), bool)
    square[5:8, 20:25] = square[4:9, 21:24] = bar[20:22, 5:27] = True
    assert np.array_equal(stages.masks.filtered > 0, square | bar)
    # The opening keeps what a 3x3 element fits into: not the bar, which is two pixels high.
    assert np.array_equal(stages.masks.opened > 0, square)
    assert np.array_equal(stages.target, 200 * square)


@pytest.fixture
def sliding():
    """A patterned square that enters a still scene and moves right by four pixels a frame."""
    chance = np.random.default_rng(0)
    pictures = np.full((12, 128, 128, 3), 20, np.uint8)
    pattern = chance.integers(90, 255, (8, 8, 1)).repeat(4, 0).repeat(4, 1)
    for frame in range(1, 12):
        pictures[frame, 48:80, 4 * frame : 4 * frame + 32] = pattern
    return pictures


def test_flow_follows_the_target_and_is_zero_elsewhere(sliding):
    *_, stages = map(Preprocessor(), sliding[:4])
    assert np.median(stages.flow[52:76, 16:40], axis=(0, 1)) == pytest.approx([4, 0], abs=0.5)
    assert not stages.flow[:40].any()


def test_chunks_do_not_change_the_prepared_frames(sliding):
    preparation = preparation_of(TrainSettings(engine="paper"))
    pairs = pairs_of(sliding)
    whole, in_parts = preparation.start()(pairs)["frames"], preparation.start()
    assert np.array_equal(
        whole, np.concatenate([in_parts(part)["frames"] for part in (pairs[:5], pairs[5:])])
    )
    assert whole.shape == (12, 48, 48, 6)
    assert (whole[0, ..., FLOW] == 128).all()
    assert not whole[0, ..., TARGET].any()


def test_the_preview_has_a_column_for_each_stage(sliding):
    sheet = preview(sliding, frames_apart=4)
    assert sheet.shape == (28 + 3 * 228, len(TITLES) * 228, 3)
    assert all(column[28:252, :224].any() for column in np.hsplit(sheet, len(TITLES)))
