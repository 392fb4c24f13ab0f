"""Reviewing under a real `stepmine serve`, in a real browser."""

import tarfile
from pathlib import Path

from playwright.sync_api import expect

from stepmine.history.nights import History
from stepmine.reviews.files import read_entries
from stepmine.storage.places import locate
from tests.plant import cases, verdicts


def test_two_people_review_at_once_and_a_killed_server_loses_nothing(checked, serving, visit):
    folder = checked({"good": "abcdef", "short": "abdef", "long": "abcxdef"}, filmed=["short"])
    server, before = serving(folder), verdicts(locate(folder / "report"))

    def reviewer(name, case):
        page = visit(server.url)
        page.goto(f"{server.root}/report/report.html#case={case}")
        page.get_by_label("Your name").fill(name)
        return page

    def line(page, case):
        return page.locator(".case", has=page.locator(".name", has_text=case))

    ana, ben = reviewer("Ana", "short"), reviewer("Ben", "long")
    ana.get_by_role("button", name="Whole video").click()
    expect(ana.locator(".player[data-shown]")).to_be_visible()
    ana.get_by_role("button", name="Dismiss").click()
    ben.get_by_role("button", name="Confirm").click()
    for page in (ana, ben):
        expect(line(page, "short").locator(".tag")).to_have_text("Conforms")
        expect(line(page, "short").locator(".reviewed")).to_have_text("Reviewed by Ana")
        expect(line(page, "long").locator(".reviewed")).to_have_text("Reviewed by Ben")
        expect(page.locator("h1")).to_have_text("1 of 3 cases deviates")
        expect(page.locator("#process .chip")).to_have_count(1)
    ana.locator("#process .chip").click()
    expect(ana.locator(".case .name")).to_have_text(["long"])
    ana.get_by_role("button", name="Confirm", exact=True).click()
    expect(line(ben, "long").locator(".reviewed")).to_have_text("Reviewed by Ben, Ana")
    ana.go_back()
    assert verdicts(locate(folder / "report")) == {
        "good": "conforms",
        "short": "conforms",
        "long": "deviates",
    }

    # Typing goes on undisturbed while the verdicts of one's own edits come in.
    ana.route("**/api/reviews/*tag=*", lambda route: route.abort())
    ana.get_by_role("button", name="It was done: add the step").click()
    ana.get_by_label("start of step 1").fill("0:00")
    ana.keyboard.press("Tab")
    ana.keyboard.type("0:0")
    expect(ana.locator(".said li:not(.void)").last).to_contain_text("Ana")
    ana.unroute("**/api/reviews/*tag=*")
    ana.wait_for_function("() => !Object.keys(localStorage).length")
    ana.keyboard.type("3")
    assert ana.get_by_label("end of step 1").input_value() == "0:03"
    ana.keyboard.press("Enter")
    expect(ana.locator(".said li:not(.void)").last).to_contain_text("From 0:00.0 to 0:0")
    expect(ana.get_by_label("end of step 1")).to_have_value("0:03.00")
    expect(ana.locator(".player[data-shown]")).to_be_visible()

    # Ben's page has not heard of Ana's edit when he says that the steps are right.
    ben.route("**/api/reviews/*tag=*", lambda route: route.abort())
    ana.goto(f"{server.root}/report/report.html#case=long")
    ana.get_by_role("button", name="Correct the steps").click()
    with ana.expect_response(lambda answer: answer.request.method == "POST"):
        ana.get_by_label("Remove step 1").click()
    ben.get_by_label("Fully reviewed").click()
    expect(ben.locator("#save-count")).to_contain_text("Not saved: Ana has just reviewed the steps")
    ben.unroute("**/api/reviews/*tag=*")
    expect(ben.locator(".finding")).to_have_count(2)
    ana.get_by_label("Edits of this case").get_by_role("button").click()
    expect(ben.locator(".finding")).to_have_count(1)

    # Ben's first entry is saved but has reached no file; his second meets no server.
    with ben.expect_response(lambda answer: answer.request.method == "POST"):
        ben.get_by_role("button", name="Dismiss").click()
    server.kill()
    ben.get_by_label("Fully reviewed").check()
    expect(ben.locator("#save-count")).to_contain_text("Not saved yet. The server does not answer.")
    ben.get_by_label("Fully reviewed").uncheck()
    server.start()
    ben.reload()
    for page in (ana, ben):
        expect(page.locator("h1")).not_to_contain_text("1 of 3")
    expect(ben.locator(".said .void")).to_contain_text(["overruled by a later one", "taken back by Ben"])

    saved = read_entries(locate(folder / "corrections")).entries
    assert [e.kind for e in saved if e.by == "Ben"] == ["confirm", "dismiss", "watched", "retract"]
    assert {name: row["machine_verdict"] for name, row in cases(locate(folder / "report")).items()} == before
    (night,) = History(locate(folder / "history")).nights()
    assert night.verdicts["conforms"] == 3


def test_a_page_that_an_earlier_release_stored_still_takes_reviews(serving, visit, tmp_path):
    with tarfile.open(Path(__file__).parents[3] / "released/0.2.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for stage in (tmp_path / "plant/report/stages").glob("*.json"):
        stage.write_bytes(stage.read_bytes().replace(b"/srv/plant", bytes(tmp_path / "plant")))
    server = serving(tmp_path / "plant")
    page = visit(server.url)
    page.goto(f"{server.root}/report/report.html")
    page.get_by_label("Your name").fill("Cy")
    page.get_by_role("button", name="Whole video").click()
    expect(page.locator(".player .screen")).to_be_visible()
    version = page.locator("#save-bar").get_attribute("data-version")
    page.locator(".decision [aria-pressed=false]").first.click()
    expect(page.locator("#save-count")).to_have_text("Saved. Reload the page to see the new verdicts.")
    expect(page.locator("#save-bar")).not_to_have_attribute("data-version", version)
    page.reload()
    expect(page.get_by_role("link", name="Nights", exact=True)).to_be_visible()
    expect(page.locator(".reviewed", has_text="Cy")).to_be_visible()
