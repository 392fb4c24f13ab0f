"""Changing light and still pictures, all the way to the verdict."""

import numpy as np
import pytest

import stepmine
from benchmarks.lighting import ORDINARY, TOO_POOR, lit
from tests.films import pictures_of, write_film

WAIT = 25
"""The frames in a pause or a freeze."""


@pytest.fixture(scope="module")
def good(kitchen):
    return pictures_of(kitchen / "data/videos/good-1.mp4")


@pytest.fixture
def judge(kitchen, kitchen_model, tmp_path):
    def cases(films, fps=10, split=False):
        videos = [write_film(tmp_path / f"{name}.mp4", pictures, fps=fps) for name, pictures in films.items()]
        run = stepmine.recognize(videos, model=kitchen_model, out=tmp_path / "run")
        return stepmine.check(run, kitchen / "reference.yaml", split=split).cases.set_index("case_id")

    return cases


def test_ordinary_light_accuses_nobody_and_hides_no_fault(kitchen, good, judge):
    faulty = pictures_of(kitchen / "data/videos/no-plate.mp4")
    films = {name: lit(good[::2], light, 5) for name, light in ORDINARY.items()}
    films |= {
        f"faulty {name}": lit(faulty[::2], ORDINARY[name], 5) for name in ("bands of 5%", "30% of the light")
    }
    verdicts = judge(films, fps=5)["verdict"].to_dict()
    assert verdicts == {name: "conforms" if name in ORDINARY else "deviates" for name in films}


def test_light_that_hides_the_work_is_named(good, judge):
    films = {name: [*good[:30], *lit(good[30:70], light, 10), *good[70:]] for name, light in TOO_POOR.items()}
    for case in judge(films).itertuples():
        assert case.verdict == "unchecked"
        assert "The light is too poor to show the work, 0:00:03 to 0:00:07" in case.reason
        assert "frozen" not in case.reason


def test_an_exactly_repeated_pause_is_no_freeze_but_one_that_hides_work_is(good, judge):
    pictures, films = np.array(good[::2]), {}
    numbers = np.arange(len(pictures))
    for first in (10, 18, 26, 34):
        films[f"pause-{first}"] = pictures[np.insert(numbers, first, [first] * (WAIT // 2))]
        films[f"freeze-{first}"] = pictures[
            np.where((numbers > first) & (numbers < first + WAIT), first, numbers)
        ]
    is_unchecked = judge(films, fps=5)["verdict"] == "unchecked"
    assert is_unchecked.to_dict() == {name: name.startswith("freeze") for name in films}


def test_videos_that_were_joined_are_judged_unless_a_case_could_lie_in_their_seam(good, judge):
    def joined(frames):
        return [*good, *[good[-1]] * frames, *good]

    cases = judge({"brief": joined(15), "long": joined(len(good))}, split=True)["verdict"]
    assert cases.filter(like="brief").tolist() == ["conforms"] * 2
    assert "unchecked" in cases.filter(like="long").tolist()


def test_a_run_tells_how_bright_each_video_was_filmed_and_how_like_the_training(
    kitchen_model, good, tmp_path
):
    films = {"usual": good[:20], "dim": [picture // 2 for picture in good[:20]]}
    videos = [write_film(tmp_path / f"{name}.mp4", pictures, fps=10) for name, pictures in films.items()]
    run = stepmine.recognize(videos, model=kitchen_model, out=tmp_path / "run")
    looks = {recording.name: recording.parts[0].appearance for recording in run.manifest.recordings}
    assert looks["dim"].brightness == pytest.approx(looks["usual"].brightness / 2, rel=0.05)
    assert min(one.likeness for one in looks.values()) > 0.8
