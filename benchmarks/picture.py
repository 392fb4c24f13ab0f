"""Makes the pictures in the README and the guides, from the drawn demos as they are today.

python -m benchmarks.picture DEMO_FOLDER PLANT_FOLDER

A demo is run first if its folder is absent. Otherwise the first one's videos are only checked again.
"""

import argparse
import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import yaml
from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.commands import stepmine
from benchmarks.report import BROWSER_FLAGS
from stepmine.demo.plant_cases import PASSES_BOTH, TRIAL_STATION

PICTURES = Path(__file__).parents[1] / "docs/pictures"
WIDTH, HEIGHT = 1040, 2000
PRIVATE = {"window": {"left": 0.1, "top": 0, "right": 0.45, "bottom": 0.35}}
"""The region that the guides mask."""
TO_LABEL, LABELLED = 5, 2
CLIP_AT_ITS_MOMENT = """(video) => new Promise((shown) => {
  video.onseeked = shown;
  video.currentTime = video.duration / 2;
})"""


def save(name: str, png: bytes) -> None:
    """As WebP, a picture takes a third of the bytes."""
    Image.open(io.BytesIO(png)).save(PICTURES / f"{name}.webp", quality=80, method=6)


def save_between(name: str, first: Locator | None, last: Locator) -> None:
    """The page's whole width, from one element's top, or else the page's, to another's bottom."""
    start, end = first and first.bounding_box(), last.bounding_box()
    assert end, f"The page lacks what the picture {name} is to show."
    top = start["y"] - 8 if start else 0
    clip = {"x": 0, "y": top, "width": WIDTH, "height": end["y"] + end["height"] + 12 - top}
    save(name, last.page.screenshot(clip=clip))


@contextmanager
def served(project: Path, page: Page) -> Iterator[str]:
    """Opens a project's app in the page, and gives its address."""
    command = [sys.executable, "-m", "stepmine", "serve", project, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            page.goto(address)
            page.get_by_label("Your name").fill("Supervisor")
            page.get_by_label("Your name").blur()
            yield address.partition("/?")[0]
        finally:
            page.goto("about:blank")
            server.terminate()


def begin_station(demo: Path, project: Path) -> None:
    """A project as the first guide has it: a masked region, and five videos of which some are labelled."""
    stepmine("init", project)
    settings = yaml.safe_load((project / "params.yaml").read_text())
    settings["camera"]["blank"] = PRIVATE
    (project / "params.yaml").write_text(yaml.safe_dump(settings))
    shutil.copy(demo / "reference.yaml", project)
    labels = pd.read_csv(demo / "data/labels.csv")
    videos = labels.drop_duplicates("person")["video"][:TO_LABEL]
    for video in videos:
        shutil.copy(demo / "data/train" / video, project / "data/train")
    labels[labels["video"].isin(videos[:LABELLED])].to_csv(project / "data/labels.csv", index=False)


def setting_up(page: Page, app: str) -> None:
    page.goto(f"{app}/regions", wait_until="networkidle")
    save_between("regions", None, page.locator(".columns"))
    page.set_viewport_size({"width": WIDTH, "height": 720})
    page.goto(f"{app}/steps", wait_until="networkidle")
    page.get_by_role("button", name="Play its").nth(1).click()
    page.wait_for_timeout(1500)
    save_between("steps", None, page.locator("#examples"))
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
    page.goto(f"{app}/label")
    save_between("label-list", None, page.locator("#videos"))
    page.locator("#videos li", has_text="Done").first.get_by_role("link").click()
    page.locator("#track").wait_for()
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    page.wait_for_timeout(3000)
    save_between("labelling", None, page.locator(".shortcuts"))
    page.set_viewport_size({"width": 560, "height": HEIGHT})
    save("masked", page.locator("#player canvas").screenshot())
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
    page.goto(f"{app}/reference", wait_until="networkidle")
    page.locator("#drawing").wait_for()
    save_between("reference", None, page.locator("#add"))


def reviewing(page: Page, app: str) -> None:
    page.goto(f"{app}/report/report.html")
    page.locator("video").first.evaluate(CLIP_AT_ITS_MOMENT)
    page.wait_for_timeout(2000)  # The player's spinner fades.
    save_between("report", None, page.locator(".case[open] .sequence"))
    save_between("summary", None, page.locator("#summary"))
    save_between("case", page.locator("#queue"), page.locator(".case[open] .finding").last)
    page.set_viewport_size({"width": 760, "height": HEIGHT})
    save("graph", page.locator(".work").screenshot())
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def revising(page: Page, app: str) -> None:
    """The change is not saved."""
    page.goto(f"{app}/reference?station={TRIAL_STATION}", wait_until="networkidle")
    page.get_by_role("button", name="Remove Take the rag").click()
    page.get_by_label("Revision").fill("B")
    page.get_by_label("Valid from").fill("2027-03-01 06:00")
    page.wait_for_timeout(2000)
    page.locator("#save").click()
    page.get_by_role("button", name="Save the change").wait_for()
    save_between("effect", page.locator("#draft"), page.locator("#rows > li").nth(2))


def timing(page: Page, plant: Path, scratch: Path) -> None:
    stepmine("cycles", *sorted(plant.glob("stations/doors/data/train/*")), "--out", scratch / "cycles")
    page.goto((scratch / "cycles/cycles.html").as_uri())
    page.wait_for_timeout(3000)
    save_between("cycles", None, page.locator(".columns"))
    page.set_viewport_size({"width": WIDTH, "height": 3 * HEIGHT})
    page.goto((plant / "study/study.html").as_uri())
    page.wait_for_timeout(3000)
    save_between("study", None, page.locator("#balance"))
    for name, words in (("tenths", "slowest tenth"), ("comparison", "Compared:"), ("instruction", "Print")):
        card = page.locator(".station").last.locator(".card", has_text=words).first
        save_between(name, card, card)
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def nights(page: Page, app: str) -> None:
    page.goto(f"{app}/nights")
    save_between("nights", None, page.locator("#nights"))
    page.locator("#nights a").first.click()
    save_between("plant", page.locator(".eyebrow"), page.locator(".card.station").last)
    page.goto(f"{app}/months?find=SN-{PASSES_BOTH:04}")
    save_between("find", None, page.locator("#found"))
    save_between("escapes", page.locator("#escapes"), page.locator("#escapes"))


def queue(page: Page, app: str) -> None:
    """Goes on until a recurring alarm can be settled, and then takes its decisions back."""
    page.set_viewport_size({"width": WIDTH, "height": 700})
    page.goto(f"{app}/queue")
    decisions = 0
    while page.locator("#about h2").inner_text() and not page.locator("#offers button").count():
        with page.expect_response("**/api/queue/*"):
            page.keyboard.press("c")
        decisions += 1
    page.wait_for_timeout(3000)
    save_between("queue", None, page.locator(".keys"))
    for _ in range(decisions):
        with page.expect_response("**/api/queue/*"):
            page.keyboard.press("u")
        page.wait_for_timeout(1000)
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def main(demo: Path, plant: Path) -> None:
    if (demo / "run").is_dir():
        stepmine("check", demo / "run", "--reference", demo / "reference.yaml", "--out", demo / "report")
    else:
        stepmine("demo", demo)
    if not (plant / "nights").is_dir():
        stepmine("demo", plant, "--plant")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        begin_station(demo, station := Path(scratch, "line-1"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        visits = (station, setting_up), (demo, reviewing), (plant, revising), (plant, nights), (plant, queue)
        for project, visit in visits:
            with served(project, page) as app:
                visit(page, app)
        timing(page, plant, Path(scratch))
        page.goto((plant / f"stations/{TRIAL_STATION}/trial/trial.html").as_uri())
        save_between("trial", None, page.locator("#signatures"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", type=Path, metavar="DEMO_FOLDER")
    parser.add_argument("plant", type=Path, metavar="PLANT_FOLDER")
    given = parser.parse_args()
    main(given.demo.absolute(), given.plant.absolute())
