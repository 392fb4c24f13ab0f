"""The report in a real browser."""

import csv
import re
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from playwright.sync_api import expect

import stepmine
from stepmine.recordings.recording import Part
from stepmine.recordings.videos import Video
from stepmine.report.cases import page_data as cases
from stepmine.report.write import write_report
from stepmine.verdicts.findings import Finding
from stepmine_conformance.results import Deviation, Move
from tests.checks import check

expect.set_options(timeout=30_000)

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><script>alert(2)</script>",
    "=1+1",
    '"quoted", $x^$ \\N {{ 7*7 }} <!--',
    "__proto__",
    "工位 &amp; #1",
]


def listed(page):
    return page.locator(".case .name")


def play(page):
    """Plays the first clip for a moment, and gives the picture's width."""
    return page.locator("video").first.evaluate(
        """async (video) => {
          await video.play();
          while (video.currentTime < 0.3) await new Promise((go) => video.addEventListener("timeupdate", go));
          return video.videoWidth;
        }"""
    )


def test_the_first_screen_gives_the_counts_and_the_commonest_deviations(night, visit):
    page = visit(night[0].out / "report.html")
    expect(page.locator("h1")).to_have_text("2 of 4 checked cases deviate")
    expect(page.locator(".tile span")).to_have_text(
        ["2 deviate", "0 need a look", "1 not checked", "2 conform"]
    )
    expect(page.get_by_role("link", name="c was skipped in 1 of 4 checked cases")).to_be_in_viewport()


def test_a_case_has_a_link_a_timeline_and_a_clip_that_plays(night, visit):
    page = visit(night[0].out / "report.html", "#case=skips+c")
    expect(page.locator(".case[open] .name")).to_have_text(["skips c"])
    expect(page.locator(".case[open] summary")).to_be_in_viewport()
    expect(page.locator(".timeline .expected")).to_have_text(list("abcdef"))
    expect(page.locator(".timeline .marked .expected")).to_have_text(["c"])
    expect(page.locator(".timeline .marked")).to_contain_text("not seen")
    assert play(page) == 96
    assert page.get_by_role("link", name="Link to this case").get_attribute("href") == "#case=skips+c"


def test_a_moved_report_plays_its_clips_from_a_server(night, visit, tmp_path):
    shutil.copytree(night[0].out, tmp_path / "some night")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert play(visit(f"http://127.0.0.1:{server.server_port}/some%20night/report.html")) == 96
        finally:
            server.shutdown()


def test_a_removed_clip_is_explained(night, visit, tmp_path):
    shutil.copy(night[0].out / "report.html", tmp_path)
    page = visit(tmp_path / "report.html", expected_errors=["ERR_FILE_NOT_FOUND"])
    expect(page.locator(".no-clip")).to_contain_text("The clip is gone")


def test_cases_are_filtered_searched_and_sorted(night, visit):
    page = visit(night[0].out / "report.html")
    page.get_by_label("Order", exact=True).select_option("name")
    expect(listed(page)).to_have_text(["also good", "does x", "empty", "good", "skips c"])
    page.get_by_role("radio", name="Conforms").check()
    expect(listed(page)).to_have_text(["also good", "good"])
    page.get_by_role("searchbox").fill("ALSO")
    page.reload()
    expect(listed(page)).to_have_text(["also good"])
    page.get_by_role("link", name="x was an extra step").click()
    expect(listed(page)).to_have_text(["does x"])
    page.locator(".tile.unchecked").click()
    expect(page.locator(".case .what")).to_contain_text(["The file is empty."])
    page.locator(".variants a").first.click()
    expect(listed(page)).to_have_count(2)
    page.get_by_role("link", name="Show all").click()
    page.get_by_label("Order", exact=True).select_option("shortest")
    expect(listed(page).last).to_have_text("empty")


def test_hostile_names_stay_text(night, visit, tmp_path, with_settings):
    with (tmp_path / "<b>log.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [("case_id", "activity", "start_s", "end_s")]
        for case, skipped in zip(HOSTILE, reversed(HOSTILE), strict=True):
            rows += [(case, step, 3 * n, 3 * n + 2) for n, step in enumerate(HOSTILE) if step != skipped]
        csv.writer(file).writerows(rows)
    (tmp_path / "r.yaml").write_text(yaml.safe_dump({"name": HOSTILE[0], "steps": HOSTILE}))
    job = with_settings(night[0], report={"notice": HOSTILE[1], "title": "</title>" + HOSTILE[0]})
    job = replace(job, source=tmp_path / "<b>log.csv", reference=tmp_path / "r.yaml", out=tmp_path / "out")
    job = replace(job, history=tmp_path / "history", night="../<i>1")
    check(job)
    check(replace(job, night="../<i>2"))

    page = visit(job.out / "report.html")
    assert sorted(listed(page).all_text_contents()) == sorted(HOSTILE)
    assert set(HOSTILE) <= set(page.locator(".graph .box title").all_text_contents())
    assert page.locator(".node-name").all_text_contents() == HOSTILE
    assert set(HOSTILE) <= set(page.locator("#time .chart p span").all_text_contents())
    for name in HOSTILE:
        page.locator("ul.common a").filter(has_text=name).click()
        expect(page.locator(".finding b")).to_have_text([name])
        page.locator(".row", has_text=name).locator(".chip").click()
        expect(page.locator(".finding b")).to_have_text([name])
        page.get_by_role("link", name="Link to this case").click()
        expect(listed(page)).to_have_count(len(HOSTILE))
        expect(page.locator(".timeline .expected")).to_have_text(HOSTILE)
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert len(list(job.history.iterdir())) == 2


def test_a_hostile_file_name_stays_text_and_gets_its_clip(filmed, visit):
    job = filmed({HOSTILE[0]: "abdef"})
    check(job)
    page = visit(job.out / "report.html")
    expect(page.locator(".facts")).to_contain_text(f"{HOSTILE[0]}.mp4")
    assert play(page) == 96
    assert page.locator("img").count() == 0


def test_a_long_list_has_pages_and_a_limit(night, visit, tmp_path, monkeypatch):
    job, _ = night
    (tmp_path / "log.csv").write_text("case_id,activity\n" + "".join(f"{n},a\n" for n in range(50)))
    monkeypatch.setattr(cases, "MAX_CASES", 40)
    check(replace(job, source=tmp_path / "log.csv", out=tmp_path / "out"))
    page = visit(tmp_path / "out/report.html", "#case=20")
    expect(page.locator("h1")).to_have_text("50 of 50 cases deviate")
    expect(page.locator("#cases .notice")).to_contain_text("the 40 most pressing")
    expect(page.locator(".case[open] .name")).to_have_text(["20"])
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#page")).to_have_text("31 to 40 of 40")


@pytest.mark.parametrize(
    ("traces", "heading"),
    [({}, "There was nothing to check"), ({"a": None}, "The only case could not be checked")],
)
def test_a_night_without_a_verdict_says_so(filmed, visit, traces, heading):
    job = filmed(traces)
    check(job)
    expect(visit(job.out / "report.html").locator("h1")).to_have_text(heading)


def test_an_unlike_picture_is_said_on_the_first_screen(filmed, visit):
    job = filmed({"moved": "abdef"}, moved={"problems": [{"kind": "unlike"}]})
    check(job)
    page = visit(job.out / "report.html")
    expect(page.get_by_text("In 1 case the picture is unlike the training videos.")).to_be_in_viewport()
    expect(page.locator(".case .tag")).to_have_text(["Not checked"])


def test_the_trend_marks_a_new_model(night, visit, tmp_path):
    job, findings = night
    good = [case for case in findings.cases if case.verdict == "conforms"]
    older = findings.provenance.model_copy(update={"model": "older"})
    for earlier in (
        replace(findings, night="01", cases=good, provenance=older),
        replace(findings, night="02"),
    ):
        report = write_report(earlier, tmp_path / earlier.night, job.settings, tmp_path / "history")
    page = visit(report)
    expect(page.locator(".key tr").first.locator("td")).to_contain_text(["conform", "50%", "down from 100%"])
    expect(page.locator("#summary")).to_contain_text("The model changed")
    expect(page.locator("#trend .chart").get_by_text("M", exact=True)).to_have_count(5)


def test_a_case_lies_beside_a_typical_one_with_the_same_step_from_each(night, visit):
    page = visit(night[0].out / "report.html", "#case=skips+c")
    page.get_by_role("button", name="Compare with a typical case").click()
    expect(page.locator(".beside tbody th")).to_have_text(["a", "b", "c1", "d", "e", "f"])
    expect(page.locator(".beside .marked td")).to_have_text(["not here", re.compile(r"\d s")])
    page.get_by_role("button", name="Play both").click()
    expect(page.locator(".pair figcaption").last).to_contain_text("seen as: c")
    expect(page.locator(".pair figcaption").first).to_contain_text("seen as: d")


def test_the_number_is_on_the_right_one_of_two_absences_and_the_playhead_follows_scrubbing(
    night, visit, tmp_path
):
    job, findings = night
    case = next(case for case in findings.cases if case.case_id == "skips c")
    moves = [Move(None, "c"), *findings.moves(case)]
    findings = replace(findings, cases=[case.model_copy(update={"alignment": 0})], alignments=[moves])
    page = visit(write_report(findings, tmp_path, job.settings))
    rows = page.locator(".timeline tbody tr")
    assert rows.evaluate_all("(rows) => rows.findIndex((row) => row.matches('.marked'))") == 3
    page.locator("video").evaluate("(video) => { video.currentTime = 1 }")
    expect(page.locator(".timeline")).to_have_attribute("style", re.compile("--playhead"))
    playhead, moment = (rows.first.locator(part).bounding_box()["x"] for part in (".playhead", ".moment"))
    assert playhead == pytest.approx(moment, abs=4)


def test_the_charts_show_the_limits_of_time_rules(night, visit, tmp_path):
    rows = "".join(f"{case},a,0,2\n{case},b,22,27\n" for case in range(3))
    (tmp_path / "log.csv").write_text("case_id,activity,start_s,end_s\n" + rows)
    (tmp_path / "r.yaml").write_text("{lasts: 0s-2min, steps: [a, {wait: 20s+}, {step: b, lasts: 3s-8s}]}")
    check(replace(night[0], source=tmp_path / "log.csv", reference=tmp_path / "r.yaml", out=tmp_path / "out"))
    limits = visit(tmp_path / "out/report.html").locator(".limit")
    titles = limits.evaluate_all("(all) => all.map((one) => one.title)")
    assert titles == [f"Limit: {time}" for time in ("2 min", "3 s", "8 s", "20 s")]
    median = limits.page.locator(".median").last
    assert limits.last.bounding_box()["x"] == pytest.approx(median.bounding_box()["x"], abs=2)


def test_unknown_work_has_a_row_of_its_own_and_a_recorders_file_is_named(night, visit, tmp_path):
    job, findings = night
    case, events = findings.cases[-1], findings.log.events
    at_s = events[events["case_id"] == case.case_id]["end_s"].iloc[1]
    found = {"verdict": "deviates", "findings": (Finding(Deviation("unknown", "", at_s, at_s + 1)),)}
    (recording,) = (one for one in findings.manifest.recordings if one.name == case.case_id)
    earlier = Part(video=Video(name="earlier", address="earlier.mp4"), duration_s=2)
    parts = (earlier, recording.parts[0].model_copy(update={"offset_s": 2}))
    manifest = findings.manifest.model_copy(
        update={"recordings": [recording.model_copy(update={"parts": parts})]}
    )
    findings = replace(findings, cases=[case.model_copy(update=found)], manifest=manifest)
    page = visit(write_report(findings, tmp_path, job.settings))
    expect(page.locator("ul.common a")).to_have_text(["The case included unknown work in 1 of 1 case"])
    expect(page.locator(".timeline .seen")).to_contain_text(["a", "b", "Unknown work", "c", "d", "e", "f"])
    expect(page.locator(".timeline .marked")).to_have_count(1)
    expect(page.locator("figcaption")).to_have_text(f"From 0:{int(at_s - 2):02} in {case.case_id}.mp4")


def test_units_are_shown_and_found_and_each_variant_has_its_graph(visit, tmp_path):
    (tmp_path / "params.yaml").write_text("check: {noise_rates: []}")
    (tmp_path / "variants").mkdir()
    for name, steps in (("r", "ab"), ("variants/small", "ab"), ("variants/large", "ac")):
        (tmp_path / f"{name}.yaml").write_text(f"steps: {list(steps)}")
    units = [("SN-10", "small"), ("SN-1", "small"), ("SN-2", "large"), ("SN-3", "large"), ("<i>", "large")]
    rows = [f"2027-03-01 06:0{n},2027-03-01 06:0{n}:50,{','.join(unit)}\n" for n, unit in enumerate(units)]
    (tmp_path / "mes.csv").write_text("start,end,serial,variant\n" + "".join(rows))
    built = enumerate(["ac", "ab", "ac", "ab"])
    rows = [f"c{n},{step},2027-03-01 06:0{n}:{at + 1}0\n" for n, run in built for at, step in enumerate(run)]
    (tmp_path / "log.csv").write_text("case_id,activity,timestamp\n" + "".join(rows))
    files = {"units": tmp_path / "mes.csv", "params": tmp_path / "params.yaml"}
    report = stepmine.check(tmp_path / "log.csv", tmp_path / "r.yaml", **files).write(tmp_path / "out")

    page = visit(report, "#search=sn-1")
    expect(page.locator(".who small")).to_have_text(["SN-1", "SN-10"])
    page.get_by_role("searchbox").fill("<i>")
    expect(page.locator("#matching")).to_contain_text("among the units that no case matches")
    expect(page.locator("#unmatched tbody tr")).to_contain_text(["<i>"])
    expect(page.locator(".work h3")).to_have_text(["large 2 cases", "small 2 cases"])
    page.locator(".work").first.get_by_role("link", name="skipped in 1 case").click()
    expect(page.locator(".unit span")).to_have_text(["serial: SN-3", "variant: large"])
    page.get_by_role("button", name="Compare with a typical case").click()
    expect(page.locator(".beside thead")).to_contain_text("c2")


def test_the_page_says_what_would_be_caught_and_what_a_verdict_does_not_cover(night, visit, tmp_path):
    job, findings = night
    cases = [case.model_copy(update={"not_covered": ("b", "f")}) for case in findings.cases]
    findings = replace(findings, cases=cases, catch_rates={"a": 0.95, "b": 0.45})
    page = visit(write_report(findings, tmp_path, job.settings, kept_clips=[]), "#case=good")
    expect(page.locator(".uncovered")).to_contain_text("cover b (a skip is caught 45% of the time), f.")
    expect(page.locator("#catch-rates summary")).to_contain_text("a skipped b is caught 45% of the time")
    expect(page.locator(".rates li")).to_have_text(["b45%", "a95%"])
    expect(page.locator(".row", has_text="Not covered").locator(".node-name")).to_have_text(["b", "f"])


def test_a_review_of_a_finding_makes_no_step_certain(night, visit, tmp_path):
    job, findings = night
    log = replace(findings.log, events=findings.log.events.assign(confidence=1.0))
    cases = [findings.cases[-1].model_copy(update={"corrected": True})]
    report = write_report(replace(findings, cases=cases, log=log), tmp_path, job.settings)
    expect(visit(report, f"#case={cases[0].case_id}").locator(".timeline .number")).to_have_text(["99%"] * 6)
