import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from stepmine_ml.engines.fast.batches import Batches, phases_of
from stepmine_ml.engines.fast.network import PHASES, WIDTH, Network
from stepmine_ml.engines.fast.novelty import Novelty, shapes_of
from stepmine_ml.engines.fast.playing import cut_together
from stepmine_ml.engines.fast.preparation import CHANGE, CHANNELS, EDGES, FLOW, FLOW_BACK, GRIDS, Viewer
from stepmine_ml.engines.fast.reading import Reading
from stepmine_ml.engines.fast.repeats import count_repeats, repetitions
from stepmine_ml.engines.fast.streams import STREAMS
from stepmine_ml.engines.fast.waiting import Calm
from stepmine_ml.engines.interface import Example, Recognition, pairs_of
from stepmine_ml.engines.segments import IDLE, IGNORED, decode_steps, paint, runs
from stepmine_ml.training.edits import Splice

UNSCALED = np.ones((2, len(GRIDS), CHANNELS))


def example(segments, frames):
    arrays = {view: np.zeros((frames, *grid, FLOW_BACK.stop), np.uint8) for view, grid in GRIDS.items()}
    return Example(arrays, np.array(segments), paint(np.array(segments), frames), "")


def batches_of(video, stream="motion"):
    return Batches([video], Reading(STREAMS[3][stream], UNSCALED), np.random.default_rng(0))


def test_each_label_runs_through_the_phases_once():
    steps, parts = np.divmod(phases_of(example([[1, 13, 2], [13, 16, 2], [3, 5, IGNORED]], 17)), PHASES)
    assert steps.tolist() == [IDLE, 2, 2, IGNORED, IGNORED, *[2] * 11, IDLE]
    assert parts[steps > IDLE].tolist() == [0, 0, 2, 2, 3, 3, 4, 4, 5, 5, 0, 2, 4]


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(IGNORED, 3)), min_size=1, max_size=12))
def test_any_labels_give_full_windows_of_their_own_classes(stretches):
    classes = np.repeat([step for _, step in stretches], [length for length, _ in stretches])
    for stream in ("motion", "moves"):
        cells, phases, backwards = batches_of(example(runs(classes), len(classes)), stream).draw()
        assert len(cells) == phases.numel() == backwards.numel()
        assert set((phases // PHASES).flatten().tolist()) <= {IDLE, *classes}


def test_ignored_time_takes_no_share_of_the_training():
    phases = batches_of(example([[0, 30, 1], [30, 60, 2], [60, 5000, IGNORED]], 5000)).draw()[1]
    assert phases.min() >= IDLE


def test_training_shows_whole_steps_in_orders_that_the_labels_never_have():
    batches = batches_of(example([[12 * n, 12 * n + 12, n + 1] for n in range(30)], 360), "moves")
    windows = np.concatenate([batches.draw()[1] for _ in range(40)])
    steps, parts = np.divmod(windows, PHASES)
    jumps = ~np.isin(np.diff(steps), [0, 1]) & (steps[:, 1:] > IDLE) & (steps[:, :-1] > IDLE)
    between_steps = (parts[:, :-1] == PHASES - 1) & (parts[:, 1:] == 0)
    # Jumps at random frames would fall between two steps once in PHASES**2 times.
    assert between_steps[jumps].mean() > 0.25


def test_a_long_video_is_classified_in_parts_as_it_would_be_whole():
    torch.manual_seed(0)
    network, codes = Network(STREAMS[3]["motion"], 3), torch.randn(9000, WIDTH)
    whole = network.head(network.in_context(codes[None])[0])
    torch.testing.assert_close(torch.cat([logits for _, logits in network.classify(codes)]), whole)


@given(st.lists(st.integers(6, 60), min_size=1, max_size=6), st.integers(0, 40), st.booleans())
def test_each_repetition_is_a_step_whatever_its_pace_and_a_pause_in_one_is_not(lengths, pause, between):
    phases = np.concatenate([np.linspace(0, PHASES, n, endpoint=False) for n in lengths]).astype(int)
    at = lengths[0] if between else lengths[0] // 2
    probabilities = np.eye(2)[np.insert(np.ones(len(phases), int), [at] * pause, IDLE)]
    progress = np.insert(np.eye(PHASES)[phases], [at] * pause, 1 / PHASES, axis=0)[:, None].repeat(2, axis=1)
    found = Recognition(probabilities, decode_steps(probabilities, 4), progress)
    steps = count_repeats(found, usual_frames=np.array([1, 18]), cost=0.6, sharp_frames=24)
    assert len(steps) == len(lengths)


def test_brief_repetitions_are_counted_though_their_phases_blur():
    def blurred(frames):
        phases = np.linspace(0, PHASES, frames, endpoint=False).astype(int)
        return np.tile(0.25 * np.eye(PHASES)[phases] + 0.75 / PHASES, (3, 1))

    assert len(repetitions(blurred(12), 12, cost=1.0, sharp_frames=24)) == 3
    assert repetitions(blurred(36), 12, cost=1.0, sharp_frames=24) == []


@pytest.mark.parametrize("fragment", [[0] * 9 + [5] * 9, [4] * 9 + [5] * 9], ids=["ends", "tail"])
def test_a_fragment_of_a_step_is_no_repetition(fragment):
    progress = np.eye(PHASES)[[*fragment, *np.repeat(range(PHASES), 3).tolist() * 2]]
    assert np.allclose(repetitions(progress, 18, cost=0.6), [(18, 36), (36, 54)], atol=1)


def test_grids_played_backwards_are_those_of_the_film_played_backwards():
    pictures = np.full((20, 240, 320, 3), 90, np.uint8)
    for number, picture in enumerate(pictures):
        picture[60 + 3 * number :][:60, 40 + 6 * number :][:, :60] = np.arange(60)[:, None] * 4
    forwards, backwards = (
        Viewer(both_ways=True)(pairs_of(pictures)),
        Viewer()(pairs_of(pictures[::-1]))["scene"],
    )
    played = cut_together([forwards], [Splice(0, 0, 20, "backwards")])["scene"]
    assert np.array_equal(played[:-1, ..., : CHANGE.stop], backwards[1:, ..., : CHANGE.stop])
    assert np.array_equal(forwards["close"][..., :CHANNELS], Viewer()(pairs_of(pictures))["close"])


@pytest.mark.parametrize("name", ["objects", "moves"])
def test_a_new_convolutional_stream_sees_a_thing_alike_wherever_it_is(name):
    torch.manual_seed(0)
    stream = STREAMS[3][name]
    cells = torch.zeros(3, *GRIDS[stream.views[0]], stream.channels)
    cells[0, 4:6, 4:6] = cells[1, 6:8, 6:8] = torch.randn(2, 2, stream.channels)
    here, there, absent = Network(stream, 3).encode(cells.flatten(1, 2))
    torch.testing.assert_close(here, there)
    assert not torch.allclose(here, absent, atol=0.01)


def station(seed, frames=200):
    """A video with a background of its own, and work in the right half."""
    random, video = np.random.default_rng(seed), example([[0, frames, 1]], frames)
    scene = video.arrays["scene"]
    scene[..., EDGES] = random.integers(20, 80, scene.shape[1:3])[..., None]
    scene[:, :, 8:, : EDGES.stop] += random.integers(0, 20, (frames, 12, 8, 1), np.uint8)
    return video


@pytest.mark.parametrize(
    ("columns", "gain", "is_strange"),
    [(slice(8, 12), 2, True), (slice(0, 2), 2, False), (slice(None), 0.7, False)],
)
def test_only_other_shapes_in_the_place_of_work_are_strange(columns, gain, is_strange):
    novelty, scene = Novelty(), station(99).arrays["scene"]
    novelty.fit([station(seed) for seed in range(12)])
    scene[50:100, :, columns] = scene[50:100, :, columns] * gain
    distances = novelty(shapes_of(scene), torch.ones(len(scene), dtype=bool))
    assert (distances[50:100].median() > 0) == is_strange
    assert distances[100:].median() < 0


def test_movement_beside_the_place_of_work_leaves_a_wait_calm():
    calm, scene = Calm(), station(99).arrays["scene"]
    calm.fit([station(seed) for seed in range(3)])
    scene[:100] = scene[:100, :, ::-1]
    scene[100:, ..., FLOW] *= 2
    found = calm(calm.movement(scene))
    assert found[:95].all()
    assert not found[105:195].any()
