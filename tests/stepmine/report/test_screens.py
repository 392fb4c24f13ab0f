"""The report on paper, on a phone, in the dark and to a screen reader, in a real browser."""

import shutil
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from stepmine.report.plant import StationReport, write_plant_report
from stepmine.report.write import write_report
from tests.checks import check

expect.set_options(timeout=30_000)

LONG = "部品を治具にセットして位置を確認してから固定レバーをしっかり締める" * 2
STEPS = [LONG, *(f"step {number} ends" for number in range(40))]
OPEN_ALL = "for (const part of document.querySelectorAll('details:not(.case)')) part.open = true"


@pytest.fixture(scope="module")
def report(night, tmp_path_factory):
    """The shared night after an earlier one, so that every section is filled."""
    job, findings = night
    folder = tmp_path_factory.mktemp("screens")
    unsure = findings.cases[1].model_copy(update={"verdict": "unsure"})
    findings = replace(findings, cases=[findings.cases[0], unsure, *findings.cases[2:]])
    for name in ("01", "02"):
        page = write_report(replace(findings, night=name), folder / "out", job.settings, folder / "history")
    return page


@pytest.fixture(scope="module")
def long_report(night, tmp_path_factory):
    """A log of 20 cases that each skip another step of a long procedure."""
    folder = tmp_path_factory.mktemp("long")
    rows = [
        f"unit-{case:02},{step},{3 * n},{3 * n + 2}\n"
        for case in range(20)
        for n, step in enumerate(STEPS)
        if n != case + 1
    ]
    (folder / "log.csv").write_text("case_id,activity,start_s,end_s\n" + "".join(rows), encoding="utf-8")
    (folder / "r.yaml").write_text(
        f"[{{any_order: [{', '.join(STEPS[:3])}]}}, {', '.join(STEPS[3:])}]", "utf-8"
    )
    check(replace(night[0], source=folder / "log.csv", reference=folder / "r.yaml", out=folder / "out"))
    return folder / "out/report.html"


def printed(page):
    """Without the box for background colours ticked, as browsers print by default."""
    return list(pypdfium2.PdfDocument(page.pdf(format="A4")))


def text_of(sheets):
    """Without spaces, which a PDF does not hold."""
    return "".join("".join(sheet.get_textpage().get_text_range() for sheet in sheets).split())


def test_print_has_each_flagged_case_with_findings_still_and_timeline(report, visit):
    page = visit(report, "#case=skips+c")
    page.get_by_role("button", name="Confirm").click()
    page.emulate_media(color_scheme="dark")
    page.wait_for_load_state("networkidle")
    sheets = printed(page)
    cases = text_of(sheets).partition("ProcessThereference")[0].partition("Cases")[2]
    for words in ("skipsc", "cwasskipped", "doesx", "xmayhavebeenanextrastep", "Thefileisempty"):
        assert words in cases
    assert "Confirmed:cwasskipped" in cases
    assert cases.count("ExpectedSeen") == 2
    assert not any(control in cases for control in ("Dismiss", "Mostpressing", "Comparewith", "alsogood"))
    assert "Madeby" in text_of(sheets)
    images = [one for sheet in sheets for one in sheet.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]
    assert [image.get_px_size() for image in images].count((96, 64)) == 2
    pixels = sheets[0].render(rev_byteorder=True).to_numpy()[..., :3]
    assert pixels.mean() > 220
    assert (pixels == (0x4B, 0x7B, 0xA6)).all(axis=-1).sum() > 100, "the timeline's bars"
    expect(page.locator(".printed")).to_have_count(0)


def test_print_passes_the_lists_page_and_cuts_no_box_of_the_graph(long_report, visit):
    page = visit(long_report)
    # Boxes of this height fill several sheets in any font. A box that is cut shows as two red stripes.
    page.add_style_tag(content=".flow .node { min-height: 30mm; background: #f00 !important }")
    sheets = printed(page)
    text = text_of(sheets)
    assert all(f"Deviatesunit-{case:02}" in text for case in range(20))
    assert "Madeby" in text
    stripes = []
    for sheet in sheets:
        is_red = (sheet.render(0.5, rev_byteorder=True).to_numpy()[..., :3] == (255, 0, 0)).all(axis=-1)
        stripes.append((np.diff(is_red.any(axis=1).astype(int), prepend=0) == 1).sum())
    assert sum(stripes) == page.locator(".flow .node").count() > max(stripes)


def test_on_a_phone_all_fits_and_can_be_read(report, long_report, visit):
    for page in (visit(report, "#case=skips+c&beside=skips+c"), visit(long_report)):
        page.set_viewport_size({"width": 360, "height": 740})
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        sizes = page.locator(".flow :is(a, span), .chart span").evaluate_all(
            "(all) => all.map((one) => parseFloat(getComputedStyle(one).fontSize))"
        )
        assert min(sizes) >= 12
        picture = page.locator(".picture svg")
        assert picture.bounding_box()["width"] == pytest.approx(float(picture.get_attribute("width")), abs=1)
    name, median = (page.locator(".boxes p").first.locator(part).bounding_box() for part in ("span", "small"))
    assert name["x"] + name["width"] < median["x"]
    page.get_by_role("button", name="Correct the steps").click()
    assert page.get_by_label("Name of step 1", exact=True).bounding_box()["width"] > 280
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(("scheme", "width", "beside"), [("light", 1200, ""), ("dark", 360, "skips+c")])
def test_axe_finds_no_fault(report, visit, scheme, width, beside):
    page = visit(report, f"#case=skips+c&case=does+x&beside={beside}")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.evaluate(OPEN_ALL)
    page.get_by_role("button", name="Correct the steps").last.click()
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(ground) < 50) == (scheme == "dark")
    results = Axe().run(page, options={"preload": False})
    assert results.violations_count == 0, results.generate_report()


def test_the_page_evaluates_no_text(report, visit):
    policy = visit(report).locator("meta[http-equiv]").get_attribute("content")
    (scripts,) = (rule.split()[1:] for rule in policy.split(";") if rule.split()[0] == "script-src")
    assert [source[:8] for source in scripts] == ["'sha256-"]


def test_the_plants_page_fits_a_phone_in_the_dark_and_leads_to_a_stations_cases(night, visit, tmp_path):
    folder = shutil.copytree(night[0].out, tmp_path / "left")
    stations = [StationReport("left", folder, "left/report.html"), StationReport(LONG, failure="No model.")]
    page = visit(write_plant_report(stations, tmp_path, "Morning report", "01"))
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (results := Axe().run(page)).violations_count == 0, results.generate_report()
    page.get_by_role("link", name="c was skipped in 1 of 4 checked cases").click()
    expect(page.locator(".case .name")).to_have_text(["skips c"])
