"""Regions, steps and the reference, in a real browser."""

import shutil

import httpx
import yaml
from playwright.sync_api import expect

from stepmine.nightly.deployment import Deployment
from stepmine.project.folder import init_project
from stepmine.serve.jobs import tasks
from stepmine.settings import load_settings
from stepmine_conformance.reference.read import read_revisions
from tests.films import pictures_of
from tests.kitchen import QUICK, STEPS
from tests.plant import Plant, cases, configure


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()


def test_from_an_empty_project_and_an_instruction_to_a_reviewed_report_with_a_mask(
    serving, visit, kitchen, kitchen_model, tmp_path
):
    init_project(folder := tmp_path / "line")
    for name in ("train", "videos"):
        shutil.copytree(kitchen / "data" / name, folder / "data" / name, dirs_exist_ok=True)
    server = serving(folder)
    page = visit(server.url)

    page.get_by_role("link", name="Regions").click()
    expect(page.locator("#still img")).to_be_visible()
    box = page.locator("#still").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.12 * box["width"], box["y"] + 0.12 * box["height"])
    page.mouse.up()
    page.keyboard.type("window\n")
    expect(page.locator("#regions")).to_contain_text("window")
    region = load_settings(folder / "params.yaml").camera.blank["window"]
    assert (region.left, region.top, round(region.right, 2), round(region.bottom, 2)) == (0, 0, 0.12, 0.12)
    assert "# Private regions" in (folder / "params.yaml").read_text()

    page.get_by_role("link", name="Reference").click()
    pasted = [STEPS[1], STEPS[0], *STEPS[2:], "Whistle"]
    page.get_by_label("Steps to add").fill("\n".join(f"{n}. {step}" for n, step in enumerate(pasted, 1)))
    page.get_by_role("button", name="Add these steps").click()
    page.get_by_role("button", name=f"Move {STEPS[0]} up").click()
    page.get_by_role("button", name="Remove Whistle").click()
    page.get_by_label("Critical").nth(1).check()
    save(page)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert yaml.safe_load((folder / "reference.yaml").read_text()) == {
        "steps": [*STEPS],
        "critical": [STEPS[1]],
    }

    shutil.copy(kitchen / "data/labels.csv", folder / "data")
    shutil.copytree(kitchen_model, folder / "model")
    configure(folder, **QUICK)
    tasks.run("check", Deployment.open(folder), with_newest_model=False)
    page.goto(f"{server.root}/report/report.html#case=no-plate")
    page.get_by_role("button", name="Confirm").first.click()
    expect(page.locator(".case[open] .reviewed").first).to_contain_text("reviewed by", ignore_case=True)
    clips = list((folder / "report/clips").glob("*.mp4"))
    assert clips and all(picture[:8, :8].max() < 20 for clip in clips for picture in pictures_of(clip))
    page.locator("#app-links").get_by_role("link", name="Months").click()
    expect(page.get_by_role("heading", name="Months")).to_be_visible()


def test_a_renamed_step_and_a_dated_revision_raise_no_alarm(serving, visit, own_kitchen, kitchen_model):
    plant = Plant(own_kitchen, kitchen_model)
    configure(own_kitchen, read={"file_name_time": "%Y%m%d_%H%M%S"})
    plant.film("cam_20270228_090000")
    plant.night()
    server = serving(own_kitchen)
    page = visit(server.url)

    page.get_by_role("link", name="Steps").click()
    page.get_by_role("button", name="Play its").first.click()
    expect(page.locator("#playing")).to_contain_text(f"{STEPS[0]}: 2 of")
    assert (
        page.locator("#steps img").first.evaluate("picture => picture.decode().then(() => picture.width)") > 0
    )
    page.get_by_label(f"The name of {STEPS[0]}").fill("Open up")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()

    page.get_by_role("link", name="Reference").click()
    page.get_by_label("Step 6", exact=True).fill("Shut it")
    expect(page.locator("#questions")).to_contain_text("does not know “Shut it”")
    page.get_by_role("button", name="Yes, rename it").click()
    expect(page.locator("#questions")).to_be_empty()
    for step in STEPS[1:3]:
        page.get_by_role("button", name=f"Remove {step}").click()
    page.get_by_label("Revision").fill("B")
    page.get_by_label("Valid from").fill("2027-03-01 12:00")
    save(page)
    expect(page.locator("#effect")).to_contain_text("no longer conform")
    assert len(read_revisions(own_kitchen / "reference.yaml")) == 1
    page.get_by_role("button", name="Save the change").click()
    expect(page.locator("#saved")).to_have_text("Saved")

    plant.film("cam_20270301_110000", like="good-2")
    plant.film("cam_20270301_130000", like="no-plate")
    judged = {
        name[-6:]: (case["revision"], case["verdict"]) for name, case in cases(plant.night().report).items()
    }
    assert judged == {"110000": ("first", "conforms"), "130000": ("B", "conforms")}
    assert len(httpx.get(server.url.replace("/?", "/nights.csv?"), trust_env=False).text.splitlines()) == 3


def test_a_private_region_holds_for_every_station_in_the_picture(client_of, to_label):
    stations = {
        name: {"videos": videos} for name, videos in (("a", "data/train"), ("b", "data/train"), ("c", "x"))
    }
    (to_label / "params.yaml").write_text(yaml.safe_dump({"stations": stations}))
    web, region = client_of(to_label), {"left": 0, "top": 0, "right": 0.5, "bottom": 1}

    def draw(kind, name, region):
        return web.post(
            "/api/regions?station=a", json={"kind": kind, "name": name, "region": region}
        ).status_code

    assert (draw("blank", "door", region), draw("stations", "b", region)) == (204, 204)
    assert (draw("blank", "door", region | {"top": 0.5}), draw("stations", "c", region)) == (409, 400)
    settings = load_settings(to_label / "params.yaml")
    assert [list(settings.of_station(name).camera.blank) for name in "abc"] == [["door"], ["door"], []]
    assert settings.stations["b"].region.right == 0.5
    assert draw("blank", "door", None) == 204
    assert not load_settings(to_label / "params.yaml").of_station("b").camera.blank
