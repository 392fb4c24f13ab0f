from random import Random

from playwright.sync_api import expect

from stepmine.nightly.deployment import Deployment
from stepmine.recordings.videos import find_videos
from stepmine.serve.labelling.suggestions import Found, Suggested, Suggestions
from stepmine_eventlog.labels import fit_to_videos, read_labels
from tests.served import go_to, name_step, open_video, press, saved_rows


def test_a_video_is_labelled_by_keys_corrected_by_dragging_and_undone(serving, visit, to_label):
    page = visit(serving(to_label).url)
    assert "token" not in page.evaluate("location.href")
    page.get_by_role("link", name="Open the video").click()
    page.get_by_label("Person").fill("Ann")
    page.get_by_label("Person").press("Enter")
    assert saved_rows(page, to_label) == [("ignore", 0, 20)]
    page.reload()
    expect(page.get_by_label("Person")).to_have_value("Ann")
    press(page, "0", "ArrowRight")
    name_step(page, "<b>Fetch</b>")
    press(page, "ArrowRight", "ArrowRight")
    expect(page.locator("#player")).to_have_attribute("data-shown", "6")
    press(page, ",", ",", ",", ".")  # the key would have come too late
    expect(page.locator("#player")).to_have_attribute("data-shown", "5.8")
    name_step(page, "Fit")
    press(page, "ArrowRight", "1", "ArrowRight", "z", "2", "ArrowRight", "x", "ArrowRight", "Escape")
    steps = [("<b>Fetch</b>", 2, 5.8), ("Fit", 5.8, 7.8), ("Fit", 7.8, 9.8), ("ignore", 9.8, 11.8)]
    assert saved_rows(page, to_label) == [*steps, ("ignore", 11.8, 20)]

    lanes, edge = page.locator(".lanes").bounding_box(), page.locator(".span .end_s").first
    edge.hover()
    page.mouse.down()
    page.mouse.move(lanes["x"] + lanes["width"] / 5, edge.bounding_box()["y"], steps=3)
    page.mouse.up()
    (_, _, end_s), (_, start_s, _), *_ = saved_rows(page, to_label)
    assert 4 < end_s == start_s < 4.2
    press(page, "Delete")
    assert len(saved_rows(page, to_label)) == 4
    press(page, "z", "z")
    assert saved_rows(page, to_label)[:4] == steps

    go_to(page, 12)
    press(page, *["ArrowUp"] * 4, "1", " ")
    expect(page.locator(".clock")).to_have_text("0:20.00 / 0:20")
    page.get_by_role("button", name="The rest is idle").click()
    assert saved_rows(page, to_label) == [*steps, ("<b>Fetch</b>", 12, 20)]
    page.get_by_role("link", name="Go on").click()
    expect(page.get_by_role("heading")).to_have_text("b")
    expect(page.locator("#keys button")).to_have_text(["1<b>Fetch</b>", "2Fit"])
    assert (to_label / "data/labels.csv").read_text().count("Ann") == 5
    page.go_back()
    page.locator(".span").nth(1).click()
    name_step(page, "FIT")
    assert [row[0] for row in saved_rows(page, to_label)[1:3]] == ["FIT", "FIT"]
    press(page, "z")
    assert saved_rows(page, to_label)[:4] == steps


def test_two_people_and_a_killed_server_lose_nothing(serving, visit, to_label):
    (to_label / "reference.yaml").write_text("{name: Two, steps: [Fetch, Fit]}")
    server = serving(to_label)
    ann, bo = (open_video(visit(server.url), server.root, "a") for _ in "ab")
    press(ann, "1", "ArrowRight", "Escape")
    go_to(bo, 10)
    press(bo, "2", "ArrowRight", "Escape")
    for page in (ann, bo):
        expect(page.locator(".span")).to_have_text(["Fetch", "Fit"])

    server.kill()
    press(ann, "2", "ArrowRight", "1", "ArrowRight", "Escape")
    expect(ann.locator("#saved")).to_have_text("Not saved yet")
    bo.route("**/api/labels?*", lambda route: route.abort())  # so that Bo's edit is the later one
    go_to(bo, 3)
    press(bo, "1", "ArrowRight", "Escape")
    server.start()
    wanted = [("Fetch", 0, 2), ("Fit", 2, 4), ("Fetch", 4, 6), ("ignore", 6, 10), ("Fit", 10, 12)]
    assert saved_rows(ann, to_label)[:5] == wanted
    bo.unroute("**/api/labels?*")
    expect(bo.get_by_role("alert")).to_contain_text("Someone else")
    expect(bo.locator(".span")).to_have_text(["Fetch", "Fit", "Fetch", "Fit"])
    expect(bo.locator("#saved")).to_have_text("Not saved")
    assert saved_rows(ann, to_label)[:5] == wanted


def test_labels_outlast_another_tabs_pen_and_an_unreadable_file(serving, visit, to_label):
    (to_label / "reference.yaml").write_text("{name: Two, steps: [Fetch, Fit]}")
    server, file = serving(to_label), to_label / "data/labels.csv"
    ann = open_video(visit(server.url), server.root, "a")
    bo = open_video(visit(server.url, has_touch=True, is_mobile=True), server.root, "a")
    press(ann, "1", *["ArrowRight"] * 3)
    expect(bo.locator(".span")).to_have_attribute("title", "Fetch, 0:00.00 to 0:06.00")
    go_to(bo, 2)
    bo.get_by_role("button", name="Fit").tap()
    press(bo, "ArrowRight")
    bo.get_by_role("button", name="Stop").tap()
    expect(ann.locator(".span")).to_have_text(["Fetch", "Fit", "Fetch"])
    press(ann, "Escape")
    assert saved_rows(ann, to_label)[:3] == [("Fetch", 0, 2), ("Fit", 2, 4), ("Fetch", 4, 6)]

    bo.locator(".span").last.tap()
    assert bo.locator(".selected .end_s").bounding_box()["width"] >= 24
    bo.get_by_label("Remove step 3").tap()
    press(bo, " ")
    bo.get_by_label("Name a new step").tap()
    expect(bo.get_by_role("button", name="Play")).to_be_visible()
    assert saved_rows(bo, to_label)[:2] == [("Fetch", 0, 2), ("Fit", 2, 4)]

    # A key begins a step at the playhead, though a far one is selected. It waits for a readable file.
    expect(ann.locator(".span")).to_have_count(2)
    ann.locator(".span").first.click()
    go_to(ann, 10)
    readable = file.read_bytes()
    file.write_text("video,activity,start_s,end_s\na.mp4,Fetch,soon,2\n")
    press(ann, "2", "ArrowRight", "Escape")
    expect(ann.locator("#saved")).to_have_text("Not saved yet")
    ann.on("dialog", lambda dialog: dialog.accept())
    ann.get_by_role("link", name="Nights").click()
    expect(ann.get_by_role("alert")).to_contain_text("Some labels of “a” are not saved")
    file.write_bytes(readable)
    expect(ann.get_by_role("alert")).to_have_count(0)
    steps = [row for row in saved_rows(bo, to_label) if row[0] != "ignore"]
    assert steps == [("Fetch", 0, 2), ("Fit", 2, 4), ("Fit", 10, 12)]


def test_a_suggestion_is_no_label_until_it_is_accepted(serving, visit, to_label):
    def found(video, confidence):
        file = video.location.stat()
        places = (("Fetch", 1), ("Fetch", 5), ("Fit", 9), ("Fit", 13))
        steps = [Suggested(activity=a, start_s=s, end_s=s + 3, confidence=confidence) for a, s in places]
        return Found(stamp=(file.size, file.modified_s), duration_s=20, is_unlike=False, steps=steps)

    a, b = find_videos([to_label / "data/train"])
    Suggestions(recordings={"a": found(a, 0.99), "b": found(b, 0.5)}).write(Deployment.open(to_label))
    page = visit(serving(to_label).url)
    expect(page.locator("#videos a")).to_have_text(["b", "a"])
    page.get_by_role("link", name="Open the video").click()
    expect(page.locator(".suggestion")).to_have_count(4)
    assert not (to_label / "data/labels.csv").exists()
    press(page, "Enter", "2")
    assert saved_rows(page, to_label) == [("Fetch", 1, 4), ("Fit", 5, 8), ("ignore", 9, 20)]
    press(page, "0")
    page.get_by_role("button", name="Accept all").click()
    # The model may have missed a step in the last four seconds, so they stay unlabelled.
    assert saved_rows(page, to_label) == [("Fetch", 1, 4), ("Fit", 5, 8), ("Fit", 13, 16), ("ignore", 16, 20)]


def test_whatever_is_pressed_gives_labels_fit_to_train_on_and_can_be_undone(serving, visit, to_label):
    file, random = to_label / "data/labels.csv", Random(0)
    file.write_text("video,activity,start_s,end_s,note\na.mp4,Fetch,1,4,slow\na.mp4,Fit,4,9,\n")
    server = serving(to_label)
    page = open_video(visit(server.url), server.root, "a")
    before, lanes = saved_rows(page, to_label), page.locator(".lanes").bounding_box()
    keys = [*"120x[]z,.", "Delete", "Escape", "ArrowLeft", *["ArrowRight"] * 3]
    for _ in range(15):
        page.mouse.click(lanes["x"] + lanes["width"] * random.random(), lanes["y"] + random.choice([8, 35]))
        press(page, *random.choices(keys, k=6))
    press(page, "Escape")
    rows = saved_rows(page, to_label)
    assert rows != before
    assert len(fit_to_videos(read_labels(file), {"a.mp4": 20}, slack_s=0).events) == len(rows)
    expect(page.locator(".span")).to_have_count(len(rows))
    while page.get_by_role("button", name="Undo").is_enabled():
        press(page, "z")
    assert saved_rows(page, to_label) == before
    assert "slow" in file.read_text()
