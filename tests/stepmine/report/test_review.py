"""Reviewing on a report that is opened from disk, in a real browser."""

import csv
import json
from dataclasses import replace

import pytest
import yaml
from playwright.sync_api import expect

from stepmine.api.stages import Chain
from stepmine.findings.tables import read_written
from stepmine.reviews.entries import Entry
from stepmine.reviews.files import read_entries
from stepmine.reviews.labels import watched_labels
from stepmine.settings import Settings
from stepmine.storage.places import locate
from tests.checks import check
from tests.recorder import SPLIT, files_of
from tests.simulated import film, write_simulated_run

expect.set_options(timeout=30_000)


def save(page, folder):
    with page.expect_download() as download:
        page.locator("#save").click()
    download.value.save_as(
        path := folder / f"{len(list(folder.glob('*')))}-{download.value.suggested_filename}"
    )
    return path


def recheck(job, corrections):
    return {
        case.case_id: [case.verdict, *(f"{d.kind} {d.activity}" for d in case.deviations)]
        for case in Chain(replace(job, corrections=corrections)).findings().cases
    }


def type_in(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def name_step(page, number, name):
    page.get_by_label(f"Name of step {number}").select_option(name)
    press(page, "Apply")


def saved_entries(path):
    return read_entries(locate(path)).entries


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_two_tabs_and_a_rebuilt_report_keep_unsaved_work(night, visit, tmp_path, with_settings):
    job, _ = night
    first, second = (visit(job.out / "report.html", f"#case={name}") for name in ("does+x", "good"))
    press(first, "Dismiss")
    press(second, "Correct the steps")
    name_step(second, 6, "x")
    for page in (first, second):
        expect(page.locator("#save-count")).to_have_text("2 changes not saved yet.")

    (tmp_path / "r.yaml").write_text("{name: Other, steps: [a, b, {optional: c}, d, e, f]}")
    rebuilt = with_settings(job, report={"clips": False})
    check(replace(rebuilt, reference=tmp_path / "r.yaml", out=tmp_path / "out"))
    page = visit(tmp_path / "out/report.html", "#case=does+x")
    expect(page.get_by_role("button", name="Dismiss", exact=True)).to_have_attribute("aria-pressed", "true")
    found = recheck(job, save(page, tmp_path))
    assert found["does x"] == found["also good"] == ["conforms"]
    assert sorted(found["good"]) == ["deviates", "extra x", "missing f"]
    assert found["skips c"] == ["deviates", "missing c"]


def test_the_next_report_shows_who_decided_and_lets_it_be_taken_back(night, visit, tmp_path, with_settings):
    job = replace(
        with_settings(night[0], report={"clips": False}), corrections=tmp_path, out=tmp_path / ".out"
    )
    page = visit(night[0].out / "report.html", "#case=does+x")
    press(page, "Dismiss")
    page.get_by_label("Your name").fill("Ana <b>")
    save(page, tmp_path)
    check(job)

    page = visit(job.out / "report.html", "#case=does+x")
    expect(page.locator("#save-bar")).to_be_hidden()
    expect(page.locator(".case[open] summary")).to_contain_text("Conforms")
    expect(page.locator(".case[open] .reviewed")).to_have_text("Reviewed by Ana <b>")
    expect(page.locator(".said li")).to_contain_text(["Before review: Deviates", "Dismissed: x was an extra"])
    press(page, "Take back")
    save(page, tmp_path)
    assert recheck(job, tmp_path)["does x"] == ["deviates", "extra x"]


def test_keys_go_through_the_queue_and_its_spot_checks(night, visit, tmp_path):
    page = visit(night[0].out / "report.html")
    status, opened = page.locator("#queue [role=status]"), page.locator(".case[open] .name")
    expect(status).to_have_text("0 of 4 reviewed. 4 left, with 2 spot checks.")
    page.keyboard.press("d")  # No finding is in view yet.
    names = read_written(night[0].out / "queue.csv")["case_id"].tolist()
    page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    for name, keys in zip(names, ("duc", "d", "", ""), strict=True):
        page.keyboard.press("j")
        expect(opened).to_have_text([name])
        expect(page.locator(".case[open] summary")).to_be_in_viewport()
        for key in keys:
            page.keyboard.press(key)
    page.get_by_label("Fully reviewed").check()
    expect(status).to_have_text("3 of 4 reviewed. 1 left, with 1 spot check.")
    page.keyboard.press("k")
    expect(opened).to_have_text([names[2]])
    entries = saved_entries(save(page, tmp_path))
    assert [(e.kind, e.spot_check) for e in entries] == [
        ("confirm", False),
        ("dismiss", False),
        ("watched", True),
    ]


def test_a_time_that_is_refused_blocks_the_save_and_a_step_can_move_past_its_end(filmed, visit, tmp_path):
    job = filmed({"v": "abdef"})
    check(job)
    page = visit(job.out / "report.html")
    press(page, "Dismiss")
    press(page, "It was done: add the step")
    for wrong, why in (
        ("soon", "Write a time"),
        ("9:00", "must lie between"),
        ("0:00.1", "end after it starts"),
    ):
        type_in(page, "end of step 1", wrong)
        expect(page.locator(".problem").first).to_contain_text(why)
    page.locator("#save").click()
    expect(page.locator("#save-count")).to_contain_text("not recorded")
    expect(page.get_by_label("Name of step 1")).to_be_focused()
    type_in(page, "start of step 1", "0")
    expect(page.locator(".problem").first).to_be_empty()
    type_in(page, "start of step 1", "2")
    expect(page.locator(".problem").first).to_contain_text("end after it starts")
    type_in(page, "end of step 1", "0:06,5")
    expect(page.get_by_label("start of step 1")).to_have_value("0:02.00")
    expect(page.get_by_label("start of step 2")).to_have_value("0:06.50")
    shown = [field.input_value() for field in page.locator(".editor .time").all()]

    findings = Chain(replace(job, corrections=save(page, tmp_path))).findings()
    times = findings.log.events[["start_s", "end_s"]].to_numpy().ravel()
    assert [f"0:{time:05.2f}" for time in times] == shown
    assert findings.cases[0].verdict == "conforms"
    page.get_by_label("Fully reviewed").check()
    labels = watched_labels([save(page, tmp_path)], job.settings.read)
    assert labels["activity"].tolist() == [*"abcdef", "ignore"]
    assert labels.loc[0, ["start_s", "end_s"]].tolist() == [2, 6.5]


def test_only_what_was_meant_is_recorded(night, visit, tmp_path):
    page = visit(night[0].out / "report.html", "#case=skips+c")
    count, rows = page.locator("#save-count"), page.locator(".editor tbody tr")
    page.get_by_role("button", name="Confirm").dblclick()
    press(page, "Confirm")
    press(page, "Correct the steps")
    page.get_by_label("Add a step after step 1").click()
    press(page, "Apply")
    expect(page.locator(".draft .problem")).to_contain_text("Give the step a name")
    page.keyboard.press("Escape")
    page.get_by_label("Name of step 2").press("ArrowDown")
    page.get_by_label("Fully reviewed").click()
    expect(count).to_contain_text("not recorded")
    page.keyboard.press("Escape")
    page.locator(".span .end_s").first.click()
    expect(count).to_have_text("1 change not saved yet.")

    page.get_by_label("Remove step 1").dblclick()
    expect(rows).to_have_count(4)
    page.get_by_label("Fully reviewed").check()
    edits = page.get_by_label("Edits of this case").locator("li")
    expect(edits.first).to_contain_text("first take back the later ones")
    page.get_by_label("Fully reviewed").uncheck()
    edits.get_by_role("button").click()
    expect(rows).to_have_count(5)

    handle = page.locator(".span .end_s").last
    handle.hover()
    page.mouse.down()
    page.mouse.move(handle.bounding_box()["x"] - 20, handle.bounding_box()["y"])
    page.mouse.up()
    confirmed, dragged = saved_entries(save(page, tmp_path))
    assert (confirmed.kind, [step.activity for step in dragged.steps]) == ("confirm", ["f"])
    assert dragged.steps[0].end_s < dragged.end_s


def test_an_entry_that_an_earlier_page_left_waiting_is_saved(night, visit, tmp_path):
    job, findings = night
    (video,) = (r.video for r in findings.manifest.recordings if r.name == "does x")
    (found,) = (vars(case.deviations[0]) for case in findings.cases if case.case_id == "does x")
    entry = Entry(kind="dismiss", video=video.address, sha256=video.sha256, finding=found)
    kept = json.dumps({"entry": entry.model_dump(mode="json", exclude_none=True), "saved": False})
    page = visit(job.out / "report.html")
    page.evaluate("([id, kept]) => localStorage.setItem(`stepmine-entry-1-${id}`, kept)", [entry.id, kept])
    page.reload()
    expect(page.locator("#save-count")).to_have_text("1 change not saved yet.")
    assert recheck(job, save(page, tmp_path))["does x"] == ["conforms"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_steps_skipped_together_are_added_in_the_order_of_the_reference(filmed, visit, tmp_path, order):
    job = filmed({"short": "abef"})
    check(job)
    page = visit(job.out / "report.html")
    for number in order:
        page.locator(".finding").nth(number).get_by_role("button", name="Dismiss").click()
        press(page, "add the step")
    steps = Chain(replace(job, corrections=save(page, tmp_path))).findings().log.events
    assert steps["activity"].tolist() == list("abcdef")


def test_each_case_of_a_shift_keeps_what_was_said_at_its_edge(filmed, visit, tmp_path):
    job = filmed({"shift": "abcdef" + "abcxdef" + "abcdef" + "abcdef"}, split=True)
    check(job)
    page = visit(job.out / "report.html", "#case=shift%232")
    press(page, "Dismiss")
    press(page, "It did not happen: remove the step")
    expect(page.locator(".editor tbody tr")).to_have_count(6)
    page.get_by_label("Fully reviewed").check()
    page = visit(job.out / "report.html", "#case=shift%233")
    press(page, "Correct the steps")
    page.get_by_label("Add a step after step 6").click()
    name_step(page, 7, "x")

    cases = Chain(replace(job, corrections=save(page, tmp_path))).findings().cases
    assert sorted((case.case_id, case.verdict, case.reviewed) for case in cases) == [
        ("shift#1", "conforms", False),
        ("shift#2", "conforms", True),
        ("shift#3", "deviates", False),
        ("shift#4", "conforms", False),
    ]


def test_a_case_that_spans_a_recorders_files_gives_an_entry_for_each(night, visit, tmp_path):
    files = files_of(film("abcdef" + "abdef", 0, noise=0), [4, 12, 31])
    run = write_simulated_run(tmp_path / "run", files, [film("abcdef", seed) for seed in range(100, 125)])
    job = replace(night[0], source=run.folder, out=tmp_path / "out")
    job = replace(job, settings=Settings.model_validate(SPLIT | {"report": {"clips": False}}))
    check(job)
    page = visit(job.out / "report.html")
    press(page, "Dismiss")
    press(page, "add the step")
    page.get_by_label("Fully reviewed").check()

    entries = saved_entries(path := save(page, tmp_path))
    third, last = (f"sha-{name}" for name in list(files)[2:])
    assert [(entry.kind, entry.sha256) for entry in entries] == [
        *[("dismiss", last), ("steps", last)],
        *[("watched", third), ("watched", last)],
    ]
    assert entries[-1].start_s == 0
    findings = Chain(replace(job, corrections=path)).findings()
    assert sorted((case.verdict, case.reviewed) for case in findings.cases) == [
        ("conforms", False),
        ("conforms", True),
    ]
    assert "".join(findings.log.events["activity"]) == "abcdef" * 2


@pytest.mark.parametrize("timed", [True, False])
def test_a_plain_logs_hostile_names_stay_text(night, visit, tmp_path, timed):
    names = ["=1+1", '"quoted", <img src=x>', "__proto__"]
    with (tmp_path / "log.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [("case_id", "activity", "start_s", "end_s")]
        for case, skipped in zip(names, reversed(names), strict=True):
            rows += [(case, step, 3 * n, 3 * n + 2) for n, step in enumerate(names) if step != skipped]
        csv.writer(file).writerows(row if timed else row[:2] for row in rows)
    (tmp_path / "r.yaml").write_text(yaml.safe_dump({"name": "r", "steps": names}))
    job = replace(night[0], source=tmp_path / "log.csv", reference=tmp_path / "r.yaml", out=tmp_path / "out")
    check(job)
    page = visit(job.out / "report.html", "#cases")
    for done in range(1, 4):
        press(page, "Dismiss")
        if timed:
            press(page, "add the step")
        expect(page.locator("#queue")).to_contain_text(f"{done} of 3 reviewed")
        page.locator(".case").nth(done - 1).locator("summary").click()
        page.locator(".case").nth(done % 3).locator("summary").click()
    assert page.locator("#cases img").count() == 0
    assert recheck(job, save(page, tmp_path)) == {name: ["conforms"] for name in names}
