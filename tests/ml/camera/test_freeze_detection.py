import numpy as np
import pytest

from tests.films import circling, facts_of, write_film

TIMES = np.arange(120) / 10
KEPT = TIMES[(TIMES <= 4) | (TIMES >= 7)]
FROZEN = np.where((TIMES > 4) & (TIMES < 7), 4, TIMES)
PAUSED = np.where(TIMES > 4, np.maximum(4, TIMES - 3), TIMES)


def unseen(path):
    facts = facts_of(path)
    assert not facts.lost
    return [(one.kind, round(one.start_s), round(one.end_s)) for one in facts.unseen]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_gap_in_time_is_named(tmp_path, name):
    assert unseen(write_film(tmp_path / name, circling(KEPT), KEPT)) == [("missing", 4, 7)]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {"options": {"g": "10", "crf": "30"}}), ("a.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"})],
)
def test_a_gap_filled_with_copies_is_named_and_a_pause_is_not(tmp_path, name, options):
    assert unseen(write_film(tmp_path / name, circling(FROZEN), **options)) == [("frozen", 4, 7)]
    assert unseen(write_film(tmp_path / name, circling(PAUSED), **options)) == []


@pytest.mark.parametrize("seed", range(4))
def test_a_pause_in_uneven_work_is_at_most_doubtful_at_a_low_frame_rate(tmp_path, seed):
    strides = np.random.default_rng(seed).permutation(np.tile([0.05, 0.05, 0.2], 4))
    times = np.cumsum([*strides, 0.05, 0.05, *[0] * 15, 0.2, 0.05, *strides])
    found = unseen(write_film(tmp_path / "a.mp4", circling(times), np.arange(len(times)) / 5))
    assert found in ([], [("maybe_frozen", 3, 6)])


def test_a_recorder_may_write_nothing_during_a_pause(tmp_path):
    assert unseen(write_film(tmp_path / "a.mkv", circling(np.arange(len(KEPT)) / 10), KEPT)) == []


def test_a_cut_alone_is_no_still(tmp_path):
    assert unseen(write_film(tmp_path / "a.mp4", circling(KEPT))) == []


def test_a_gap_filled_with_one_colour_is_named(tmp_path):
    pictures = np.array(list(circling(TIMES)))
    pictures[40:60] = (0, 0, 200)
    assert unseen(write_film(tmp_path / "a.mp4", pictures)) == [("frozen", 4, 6)]


def test_a_clock_drawn_on_a_frozen_picture_does_not_hide_it(tmp_path):
    pictures = np.array(list(circling(FROZEN)))
    pictures[:, :5, :5] = (TIMES.astype(int) % 2 * 255)[:, None, None, None]
    assert unseen(write_film(tmp_path / "a.mp4", pictures)) == [("frozen", 4, 7)]


def test_a_change_of_light_is_no_jump(tmp_path):
    pictures = np.array(list(circling(np.minimum(TIMES, 4))))
    pictures[80:] //= 2
    assert "frozen" not in [kind for kind, *_ in unseen(write_film(tmp_path / "a.mp4", pictures))]


def test_a_picture_that_freezes_for_good_is_named(tmp_path):
    assert unseen(write_film(tmp_path / "a.mp4", circling(np.minimum(TIMES, 4)))) == [
        ("frozen_ending", 4, 12)
    ]


@pytest.mark.parametrize("rate", [0.5, 1, 2])
@pytest.mark.parametrize("filled", [False, True])
def test_too_low_a_rate_is_named(tmp_path, rate, filled):
    shown = np.where(TIMES < 2, TIMES, np.floor(TIMES * rate) / rate)
    times = TIMES if filled else np.unique(shown)
    facts = facts_of(write_film(tmp_path / "a.mp4", circling(shown if filled else times), times))
    slow = facts.unseen[0]
    assert (slow.kind, slow.start_s) == ("few_pictures", 2)
    assert slow.pictures_per_s == facts.pictures_per_s(5) == pytest.approx(rate, rel=0.05)


@pytest.mark.parametrize("fps", [4, 5, 6, 12.5])
def test_a_rate_that_is_enough_is_not(tmp_path, fps):
    assert unseen(write_film(tmp_path / "a.mp4", circling(np.arange(10 * fps) / fps), fps=fps)) == []
