"""The study's page in a real browser: by keyboard, on a phone and on paper."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import stepmine
from tests.served import press
from tests.stepmine.report.test_screens import printed, text_of
from tests.stepmine.timestudy.conftest import line_log


@pytest.fixture
def line(reference, tmp_path, visit):
    found = stepmine.study(line_log(gain_s=6), reference, takt=50)
    return found, visit(found.write(tmp_path / "study").as_uri())


def test_a_step_is_moved_and_valued_with_the_keyboard_alone(line):
    found, page = line
    output, totals = page.locator("#output"), page.locator("#yamazumi small")
    means = found.stations["work_mean_s"]
    expect(totals).to_have_text([f"{mean:.1f} s" for mean in means])
    expect(output).to_contain_text(f"{3600 / means[0]:.0f} with ample ones")
    press(page, "Tab", "Tab", "ArrowDown", "ArrowDown", "Tab", "ArrowDown", "Tab", "Enter")
    put_s = found.step_times["per_unit_s"][2]
    expect(output).to_contain_text("With “Put” at pack")
    expect(totals).to_have_text([f"{means[0] - put_s:.1f} s", f"{means[1] + put_s:.1f} s"])
    paced, buffered = map(
        int, re.search(r"make (\d+) units .*, and (\d+) with", output.inner_text()).groups()
    )
    assert 3600 / means[0] < paced <= buffered
    press(page, "Tab", "Enter")
    expect(output).not_to_contain_text("With “Put”")

    expect(page.locator("#yamazumi .value_adding")).to_have_count(2)
    page.get_by_label("The worth of Put at fit").press("ArrowDown")
    page.reload()
    expect(page.locator("#yamazumi .value_adding")).to_have_count(3)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_it_fits_and_axe_finds_no_fault(line, scheme, width):
    _, page = line
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert (results := Axe().run(page)).violations_count == 0, results.generate_report()


def test_print_has_the_chart_and_no_controls(line):
    text = text_of(printed(line[1]))
    assert all(words in text for words in ("fitisthebottleneck", "Takt50.0s", "=Fit<b>", "Workinstruction"))
    assert "Tryit" not in text and "step-times.csv" not in text


def test_two_cycles_play_in_step_and_the_instruction_prints_alone(filmed, visit, tmp_path):
    job = filmed({f"unit {number}": "abcdef" for number in range(5)})
    page = visit(stepmine.study(job.source, job.reference).write(tmp_path / "study").as_uri())
    page.get_by_role("button", name="Play both").press("Enter")
    status = page.locator(".pair [role=status]")
    expect(status).to_have_text("b")
    page.get_by_role("button", name="Pause").click()
    steps = page.evaluate("JSON.parse(document.querySelector('.pair').dataset.steps)")
    at = [name for name, *_ in steps].index(status.inner_text())
    times = page.locator("video").evaluate_all("(all) => all.map((v) => v.currentTime + +v.dataset.start)")
    assert all(steps[at][side] - 0.1 <= times[side - 1] <= steps[at + 1][side] + 1 for side in (1, 2))

    page.evaluate("() => { window.print = () => null }")
    page.get_by_role("button", name="Print").click()
    expect(page.locator(".instruction.alone img")).to_have_count(6)
    (sheet,) = printed(page)
    assert "6.f" in text_of([sheet]) and "Eachstep" not in text_of([sheet])
