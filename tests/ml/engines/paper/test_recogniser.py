import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from stepmine_ml.engines.interface import Example, recogniser_of
from stepmine_ml.engines.paper.clips import windows
from stepmine_ml.engines.paper.recogniser import choose_held_out
from stepmine_ml.engines.paper.settings import PaperSettings
from stepmine_ml.engines.segments import paint
from stepmine_ml.settings import TrainSettings

TINY = PaperSettings(width=0.1, side=32, clip_frames=8, updates=2, batch=2)


def example(group, *steps):
    segments = np.array([(4 * place, 4 * place + 3, step) for place, step in enumerate(steps)])
    frames = np.random.default_rng(0).integers(0, 255, (4 * len(steps), 32, 32, 6), np.uint8)
    return Example({"frames": frames}, segments, paint(segments, len(frames)), group)


@given(st.lists(st.integers(1, 20), min_size=1, max_size=4))
def test_each_frame_is_in_two_clips_however_the_video_is_chunked(sizes):
    frames = np.arange(sum(sizes))
    found = list(windows(({"frames": part} for part in np.split(frames, np.cumsum(sizes)[:-1])), 8))
    clips = np.array([clip for clip, _ in found])
    assert found[-1][1] == len(frames)
    assert np.array_equal(clips[:-1, 4:].ravel()[: len(frames)], frames)
    assert np.array_equal(clips[1:, :4].ravel()[: len(frames)], frames)


def test_nobody_is_held_out_who_alone_shows_a_step():
    assert choose_held_out([example("a", 1, 2, 3), example("b", 1, 2)]) == [1]
    assert choose_held_out([example("a", 1), example("b", 2)]) == []
    assert choose_held_out([example("a", 1, 2)]) == []


def test_the_seed_decides_the_model_and_one_frame_can_be_read():
    def trained(seed):
        recogniser = recogniser_of(TrainSettings(engine="paper", seed=seed, paper=TINY), classes=3)
        assert len(recogniser.fit([example("a", 1, -1, 2), example("b", 2, 1)])) == 1
        return recogniser

    first, again, other = trained(1), trained(1), trained(2)
    torch.testing.assert_close(first.state_dict(), again.state_dict(), rtol=0, atol=0)
    assert not torch.equal(first.namer.rgb.head[1].weight, other.namer.rgb.head[1].weight)
    probabilities = first.recognise([{"frames": np.zeros((1, 32, 32, 6), np.uint8)}]).probabilities
    assert probabilities.sum(axis=1) == pytest.approx([1])


def test_the_engine_learns_the_kitchen_through_the_commands(kitchen, stepmine, tmp_path):
    data, model, params = kitchen / "data", tmp_path / "model", kitchen / "params.yaml"
    labels = "--labels", data / "labels.csv"
    stepmine("train", data / "train", *labels, "--out", model, "--engine", "paper", "--params", params)
    stepmine("preprocess", data / "videos", "--model", model, "--out", tmp_path / "frames", "--preview")
    stepmine("recognize", tmp_path / "frames", "--model", model, "--out", tmp_path / "run")
    scores = stepmine("evaluate", tmp_path / "run", "--labels", data / "true-labels.csv", "--json").stdout
    assert json.loads(scores)["f1"]["25"] > 80
    assert (tmp_path / "frames/good-1.png").read_bytes().startswith(b"\x89PNG")
