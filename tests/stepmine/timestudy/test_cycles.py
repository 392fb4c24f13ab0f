import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import stepmine
from stepmine_ml.camera.picture import Region
from tests.films import circling, pictures_of, scenery, write_film
from tests.leaks import leaks, painted
from tests.test_released import command

FPS = 5


def turns(lengths_s, pauses_s):
    """The square goes round once in each of these times, and then rests."""
    times = [
        time
        for length_s, pause_s in zip(lengths_s, pauses_s, strict=True)
        for time in (*np.linspace(0, 9, round(FPS * length_s), endpoint=False), *[9] * FPS * pause_s)
    ]
    return np.array(list(circling(times)))


def film(path, pictures):
    grain = np.random.default_rng(0).integers(-3, 4, (31, *pictures.shape[1:]))
    grainy = ((one + grain[n % 31]).clip(0, 255).astype(np.uint8) for n, one in enumerate(pictures))
    return write_film(path, grainy, fps=FPS, options={"crf": "15"})


@pytest.mark.parametrize("pause_s", [0, 8])
def test_cycles_are_counted_and_timed_and_shown_masked(tmp_path, pause_s):
    lengths_s, private = np.random.default_rng(1).uniform(8, 12, 9), {"left": 0.4, "right": 0.6, "top": 0.4}
    private["bottom"] = 0.6
    video = film(tmp_path / "a.mp4", painted(turns(lengths_s, [pause_s] * 9), Region(**private)))
    (tmp_path / "params.yaml").write_text(f"camera: {{blank: {{screen: {private}}}}}")
    assert "9 cycles" in command(
        "cycles", video, "--out", tmp_path / "cycles", "--params", tmp_path / "params.yaml"
    )
    found = pd.read_csv(tmp_path / "cycles/cycles.csv")
    assert set(found["video"]) == {"a.mp4"}
    assert (found["end_s"] - found["start_s"]).tolist() == pytest.approx(lengths_s, abs=1.5)
    assert found["idle_before_s"].median() == pytest.approx(pause_s, abs=1.5)
    clips = list(tmp_path.glob("cycles/clips/*.mp4"))
    assert clips and not any(leaks(picture) for clip in clips for picture in pictures_of(clip))


@pytest.mark.parametrize(("places", "seed"), [(1, 0), (50, 1), (50, 3)])
def test_rest_and_aimless_motion_have_no_cycle(tmp_path, places, seed):
    random, pictures = np.random.default_rng(seed), np.array([scenery()] * 600)
    arrivals, goals = np.sort(random.uniform(0, 600, places)), random.uniform(0, (96, 136), (places, 2))
    for number, picture in enumerate(pictures):
        top, left = (round(np.interp(number, arrivals, axis)) for axis in goals.T)
        picture[top : top + 24, left : left + 24] = 255
    found = stepmine.cycles(film(tmp_path / "a.mp4", pictures))
    assert found.cycles.empty and "No cycle was found" in found.write(tmp_path / "out").read_text()


def test_a_time_that_is_none_is_refused_before_any_video_is_read(tmp_path):
    for about in ("fast", "0.1s", "3h"):
        with pytest.raises(stepmine.InputError, match="time"):
            stepmine.cycles(tmp_path / "absent", about=about)


def test_a_new_project_first_shows_its_cycles(tmp_path, serving, visit):
    (tmp_path / "params.yaml").write_text("")
    film(tmp_path / "data/train/shift.mp4", turns([9, 11, 10, 8, 12, 10], [0] * 6))
    page = visit(serving(tmp_path).url, viewport={"width": 360, "height": 900}, bypass_csp=True)
    page.get_by_role("button", name="Find the cycles").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("6 cycles of about")
    page.locator("video").first.scroll_into_view_if_needed()
    page.wait_for_function("() => document.querySelector('video').duration > 8")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (results := Axe().run(page)).violations_count == 0, results.generate_report()
    expect(page.locator(".to-label a")).to_have_count(5)
    page.locator(".to-label a").last.click()
    page.wait_for_function("() => document.querySelector('#player').dataset.shown > 35")
