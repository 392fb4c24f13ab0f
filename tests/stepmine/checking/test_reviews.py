"""Entries, from the folder that holds them to the verdicts."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from stepmine.api.stages import Chain
from stepmine.findings.reviewed import Tally, tally
from stepmine.reviews.entries import Entry
from stepmine.reviews.files import save_entries
from stepmine.storage.places import locate
from tests.simulated import film, with_slip, write_simulated_run

pytestmark = pytest.mark.usefixtures("unvalidated")

TRAINING = [film("abcdef", seed) for seed in range(100, 125)]


def clean(trace, seed=0):
    return film(trace, seed, noise=0)


class Night:
    """A check whose videos can be recognised anew, and a reviewer who looks at its latest findings."""

    def __init__(self, job, folder):
        (folder / "corrections").mkdir()
        self.job = replace(job, source=folder / "run", corrections=folder / "corrections")

    def recognise(self, videos, split=False, **recordings):
        for old in self.job.source.parent.glob("run*"):
            shutil.rmtree(old)
        write_simulated_run(self.job.source, videos, TRAINING, **recordings)
        self.job = replace(self.job, settings=self.job.settings.changed("check", split=split))
        return self.check()

    def check(self):
        self.findings = Chain(replace(self.job)).findings()
        self.cases = {case.case_id: case for case in self.findings.cases}
        return {
            name: [case.verdict, *(f"{d.kind} {d.activity}" for d in case.deviations)]
            for name, case in self.cases.items()
        }

    def steps(self, name):
        events = self.findings.log.events
        return events.loc[events["case_id"] == name, ["activity", "start_s", "end_s"]].to_dict("records")

    def say(self, kind, name, start_s, end_s, **more):
        case = self.cases[name]
        about = {"video": case.video or name, "sha256": case.known_by or f"sha-{case.recording}"}
        return self.save(Entry(kind=kind, start_s=start_s, end_s=end_s, **about | more))

    def save(self, entry):
        save_entries(locate(self.job.corrections), [entry])
        return entry

    def decide(self, kind, name, activity, **more):
        found = next(d for d in self.cases[name].deviations if d.activity == activity)
        finding = {"kind": found.kind, "activity": activity, "at_s": found.at_s}
        return self.say(kind, name, found.at_s, found.until_s, finding=finding, **more)

    def give(self, name, activity, start_s, end_s, **more):
        steps = [{"activity": activity, "start_s": start_s, "end_s": end_s}] if activity else []
        return self.say("steps", name, start_s, end_s, steps=steps, **more)

    def watch(self, name, steps=None, **more):
        case = self.cases[name]
        return self.say("watched", name, case.start_s, case.end_s, steps=steps or self.steps(name), **more)

    def gap(self, name, activity):
        return next(d.at_s for d in self.cases[name].deviations if d.activity == activity)


@pytest.fixture
def night(job, tmp_path):
    return Night(job, tmp_path)


def test_two_people_who_review_one_video_or_one_shift_keep_each_others_work(night):
    night.recognise({"one": clean("acdf"), "shift": clean("abdef" + "abcdef" + "abcef")}, split=True)
    night.decide("dismiss", "one#1", "b", by="Ana")
    night.give("one#1", "e", (at := night.gap("one#1", "e")) - 1, at, by="Ben")
    night.decide("dismiss", "shift#1", "c", by="Ana")
    night.decide("dismiss", "shift#3", "d", by="Ben")
    assert list(night.check().values()) == [["conforms"]] * 4
    assert [entry.by for entry in night.cases["one#1"].review.entries] == ["Ana", "Ben"]
    assert not night.cases["shift#2"].corrected


def test_of_two_decisions_the_later_holds_and_either_can_be_taken_back(night, outcome):
    night.recognise({"v": clean("abdef")})
    first, second = night.decide("confirm", "v", "c"), night.decide("dismiss", "v", "c")
    assert outcome(night.job)["v"] == ["conforms"]
    assert pd.read_csv(night.job.out / "cases.csv")["machine_verdict"].tolist() == ["deviates"]
    night.save(second.retraction("Ana"))
    assert night.check()["v"] == ["deviates", "missing c"]
    assert tally(night.findings.cases) == Tally(alarms=1, alarms_reviewed=1, alarms_confirmed=1)
    night.save(first.retraction("Ana"))
    night.check()
    assert (night.cases["v"].corrected, len(night.cases["v"].review.entries)) == (False, 4)


@pytest.mark.parametrize("added", "xa")
def test_a_step_added_at_the_end_of_a_case_stays_in_that_case(night, added):
    night.recognise({"shift": clean("abcdef" * 3)}, split=True)
    last = night.steps("shift#1")[-1]
    night.give("shift#1", added, last["end_s"] - 1, last["end_s"], one_case=(last["start_s"], last["end_s"]))
    found = night.check()
    assert found.pop("shift#1")[0] == "deviates"
    assert found == {"shift#2": ["conforms"], "shift#3": ["conforms"]}


def test_a_step_removed_from_the_end_of_a_case_is_missing_from_that_case(night):
    night.recognise({"shift": clean("abcdef" * 2)}, split=True)
    *_, before, last = night.steps("shift#1")
    night.give("shift#1", None, last["start_s"], last["end_s"], one_case=(before["start_s"], last["end_s"]))
    assert night.check() == {"shift#1": ["deviates", "missing f"], "shift#2": ["conforms"]}
    assert night.cases["shift#1"].machine_verdict == "conforms"


def test_one_case_of_a_shift_can_be_watched_and_a_new_cut_keeps_what_was_said(night):
    night.recognise({"shift": clean("abcdef" * 3)}, split=True)
    night.watch("shift#2", [s for s in night.steps("shift#2") if s["activity"] != "c"], spot_check=True)
    assert night.check()["shift#2"] == ["deviates", "missing c"]
    assert [name for name, case in night.cases.items() if case.reviewed] == ["shift#2"]
    assert tally(night.findings.cases) == Tally(
        passed=3, found=1, spot_checks=1, spot_misses=1, spot_misses_confirmed=1
    )
    night.recognise({"shift": clean("abcdef" * 3)})
    assert "".join(step["activity"] for step in night.steps("shift")) == "abcdef" + "abdef" + "abcdef"
    assert not night.cases["shift"].reviewed


def test_a_fault_that_a_spot_check_reports_holds_until_a_second_look_settles_it(night):
    night.recognise({"fine": clean("abcdef"), "faulty": clean("abcdef")})
    seen = {"kind": "missing", "activity": "c", "at_s": 11}
    for name, finding in (("fine", None), ("faulty", seen)):
        night.say("inspected", name, 0, night.cases[name].end_s, finding=finding, spot_check=True)
    assert night.check() == {"faulty": ["deviates", "missing c"], "fine": ["conforms"]}
    counted = Tally(passed=2, spot_checks=2, found=1, spot_misses=1)
    assert tally(night.findings.cases) == counted and not night.cases["fine"].reviewed
    night.decide("confirm", "faulty", "c")
    night.check()
    assert tally(night.findings.cases) == counted + Tally(spot_misses_confirmed=1)
    night.decide("dismiss", "faulty", "c")
    assert night.check()["faulty"] == ["conforms"]
    assert tally(night.findings.cases) == Tally(passed=2, spot_checks=2)


def test_an_alarm_that_was_settled_unseen_does_not_count_as_watched(night):
    night.recognise({"one": clean("abdef"), "other": clean("abdef")})
    night.decide("dismiss", "one", "c", unseen=True)
    night.decide("confirm", "other", "c", unseen=True)
    assert night.check() == {"one": ["conforms"], "other": ["deviates", "missing c"]}
    assert tally(night.findings.cases) == Tally(alarms=2, alarms_dismissed_unseen=1)


def test_watching_stands_in_for_a_picture_that_the_recogniser_could_not_use(night):
    unlike = {"problems": [{"kind": "unlike", "start_s": 5, "end_s": 15}]}
    assert night.recognise({"v": clean("abcdef")}, v=unlike)["v"] == ["unchecked"]
    night.say("watched", "v", 0, 9, steps=night.steps("v")[:1])
    assert night.check()["v"][0] != "conforms"
    night.recognise({"w": clean("abcdef")}, w=unlike)
    night.watch("w")
    assert (night.check()["w"], night.cases["w"].machine_verdict) == (["conforms"], "unchecked")


def test_after_retraining_a_dismissal_holds_and_the_old_slips_are_gone(night):
    night.recognise({"v": with_slip(with_slip(clean("abdef"), "e", 14), "a", 75)})
    assert len(night.steps("v")) > 5
    night.decide("dismiss", "v", "c")
    assert night.recognise({"v": clean("abdef")})["v"] == ["conforms"]
    assert len(night.steps("v")) == 5


def test_a_step_that_was_added_is_not_doubled_when_a_new_model_sees_it(night):
    true = clean("abcdef")
    start, end, _ = true.segments[2]
    night.recognise({"v": with_slip(true, "b", start, end - start)})
    night.give("v", "c", start / 5 + 0.8, end / 5 - 1.8)
    assert night.check()["v"] == night.recognise({"v": true})["v"] == ["conforms"]
    assert "".join(step["activity"] for step in night.steps("v")) == "abcdef"


@pytest.mark.parametrize(
    ("seen", "step", "fault"), [("abdef", "c", "missing c"), ("abcxdef", "x", "extra x")]
)
def test_a_confirmation_outlives_a_model_that_misses_it_but_not_the_reference(night, seen, step, fault):
    night.recognise({"v": clean(seen)})
    night.decide("confirm", "v", step)
    assert night.recognise({"v": clean("abcdef")})["v"] == ["deviates", fault]
    night.job.reference.write_text("{name: New, steps: [a, b, {optional: c}, d, e, f], allow_anywhere: [x]}")
    assert night.check()["v"] == night.recognise({"v": clean(seen)})["v"] == ["conforms"]


def test_a_confirmation_makes_only_that_finding_certain_and_yields_to_a_later_edit(night):
    night.recognise({"v": film("abdef", 1)})
    before, at = night.findings.log.events, night.gap("v", "c")
    night.decide("confirm", "v", "c")
    assert (night.check()["v"], night.cases["v"].p_deviates) == (["deviates", "missing c"], 1)
    assert night.findings.log.events["confidence"].tolist() == before["confidence"].tolist()
    night.give("v", "c", at - 0.5, at + 0.5)
    assert night.check()["v"] == ["conforms"]
    assert (night.findings.log.events["confidence"] == 1).sum() == (before["confidence"] == 1).sum() + 1


def test_an_edit_does_not_accuse_the_worker_of_the_recognisers_other_slips(night):
    night.recognise({"v": with_slip(with_slip(clean("abcdef"), "e", 14), "a", 75)})
    last = night.steps("v")[-1]
    night.give("v", "f", last["start_s"] + 0.4, last["end_s"])
    assert night.check()["v"] == ["conforms"]
    night.give("v", "x", last["start_s"], last["end_s"])
    assert sorted(night.check()["v"]) == ["deviates", "extra x", "missing f"]


@pytest.mark.parametrize("clock", [False, True])
def test_a_review_of_mondays_case_leaves_tuesdays_alone(night, tmp_path, clock):
    def check(day, cases):
        rows = [
            f"{case},{step}" + f",2026-07-0{day}T06:00:0{at}" * clock
            for case in cases
            for at, step in enumerate("abdef")
        ]
        (tmp_path / "log.csv").write_text("\n".join(["case_id,activity" + ",timestamp" * clock, *rows]))
        return night.check()["1"]

    night.job = replace(night.job, source=tmp_path / "log.csv")
    check(1, "12")
    night.decide("dismiss", "1", "c")
    assert check(1, "123" if clock else "12") == ["conforms"]
    assert night.cases["1"].machine_verdict == "deviates"
    assert check(2, "13") == ["deviates", "missing c"]


def test_a_step_given_to_a_plain_log_gets_its_clock_time(night, tmp_path):
    rows = [f"1,{step},2026-07-01T06:00:{at}0,2026-07-01T06:00:{at}5" for at, step in enumerate("abdef")]
    (tmp_path / "log.csv").write_text("\n".join(["case_id,activity,start_time,end_time", *rows]))
    night.job = replace(night.job, source=tmp_path / "log.csv")
    night.check()
    night.give("1", "c", 16, 18)
    assert (night.check()["1"], night.cases["1"].machine_verdict) == (["conforms"], "deviates")
    assert night.findings.log.events["start_time"].dt.second.tolist() == [0, 10, 16, 20, 30, 40]


def test_a_note_is_passed_over_and_a_bad_file_is_named_and_costs_no_other_case(night):
    night.recognise({"v": clean("abdef")})
    night.decide("dismiss", "v", "c")
    files = {"notes.txt": "Ask Ana", "cut.json": '{"format": 1, "entr', "empty.csv": ""}
    for name, text in files.items():
        (night.job.corrections / name).write_text(text)
    assert night.check()["v"] == ["conforms"]
    assert [name for name in files if any(name in note for note in night.findings.notes)] == list(files)[1:]
