"""Checks that share a history folder, with a make-believe recogniser."""

import json

import pandas as pd
import pytest

import stepmine
from stepmine.reviews.entries import Entry, FindingKey
from stepmine.reviews.files import save_entries
from stepmine.storage.places import locate
from tests.simulated import film, with_slip, write_simulated_run

TRAINING = [film("abcdef", seed) for seed in range(100, 125)]
QUICK = {"check": {"noise_rates": []}, "report": {"clips": False}}


class Station:
    def __init__(self, folder):
        self.folder, self.history, self.corrections = folder, folder / "history", folder / "corrections"
        self.corrections.mkdir()
        self.reference = folder / "r.yaml"
        self.reference.write_text("steps: [a, b, c, d, e, f]")

    def film(self, night, good=0, **videos):
        videos |= {f"good{n}": film("abcdef", 1000 * night + n) for n in range(good)}
        hashes = {name: {"sha256": f"{night}-{name}"} for name in videos}
        write_simulated_run(self.folder / f"run-{night}", videos, TRAINING, **hashes)
        return self.check(night)

    def check(self, night, **settings):
        (params := self.folder / "p.yaml").write_text(
            json.dumps(QUICK | {"check": QUICK["check"] | settings})
        )
        result = stepmine.check(
            self.folder / f"run-{night}",
            self.reference,
            corrections=self.corrections,
            history=self.history,
            night=f"{night:02}",
            params=params,
        )
        result.write(self.folder / f"report-{night}")
        return result

    def decide(self, night, result, kind, *cases):
        rows = result.deviations[result.deviations["case_id"].isin(cases)]
        entries = [
            Entry(
                kind=kind,
                video=row.case_id,
                sha256=f"{night}-{row.case_id}",
                start_s=row.at_s,
                end_s=row.until_s,
                finding=FindingKey(kind=row.kind, activity=row.activity, at_s=row.at_s),
            )
            for row in rows.itertuples()
        ]
        assert entries
        save_entries(locate(self.corrections), entries)


@pytest.fixture
def station(tmp_path, monkeypatch):
    monkeypatch.setattr("stepmine.checking.gather.validate_log", lambda *_: [])
    return Station(tmp_path)


def verdicts(result):
    return result.cases.set_index("case_id")["verdict"]


def norm(result):
    (only,) = result.summary["judged_against"]["norms"]
    return only


def skips(count, seed=0):
    return {f"skip{n}": film("abdef", seed + n) for n in range(count)}


def test_the_budget_falls_as_cases_come_in_and_a_skip_still_alarms(station):
    first = station.film(1, good=200, **skips(2))
    assert (norm(first)["cases"], norm(first)["false_alarm_budget"]) == (0, 0.05)
    second = station.film(2, good=40, **skips(2, seed=50))
    assert norm(second)["cases"] == 200 and norm(second)["false_alarm_budget"] < 0.03
    assert set(verdicts(second).filter(like="skip")) == {"deviates"}
    assert (verdicts(second).filter(like="good") == "deviates").sum() <= 2
    assert "200 cases of 1 earlier night" in (station.folder / "report-2/report.html").read_text()


def test_a_night_keeps_its_verdicts_whatever_becomes_of_the_nights_before(station):
    first = station.film(1, good=20, **skips(1))
    second = station.film(2, good=10, **skips(1, seed=9))
    station.decide(1, first, "dismiss", "skip0")
    station.check(1)
    station.reference.write_text("steps: [a, b, c, d, f, e]")
    station.check(1)
    station.reference.write_text("steps: [a, b, c, d, e, f]")
    again = station.check(2)
    pd.testing.assert_frame_equal(again.cases, second.cases)
    assert again.summary["judged_against"] == second.summary["judged_against"]


@pytest.mark.parametrize("is_checked_again", [True, False])
def test_footage_like_that_which_was_dismissed_stops_alarming(station, is_checked_again):
    hidden = film("abdef", 7)
    first = station.film(1, good=10, hidden=hidden, swap=film("abdcef", 3))
    assert verdicts(first)[["hidden", "swap"]].tolist() == ["deviates"] * 2
    station.decide(1, first, "dismiss", "hidden")
    station.decide(1, first, "confirm", "swap")
    if is_checked_again:
        station.check(1)
    second = station.film(2, hidden=hidden, swap=film("abdcef", 4))
    assert verdicts(second)[["hidden", "swap"]].tolist() == ["unsure", "deviates"]
    assert norm(second)["cases"] == 11


def test_where_nobody_reviews_one_skip_does_not_excuse_the_next(station):
    for night in range(1, 5):
        result = station.film(night, good=4, **skips(2, seed=10 * night))
        assert set(verdicts(result).filter(like="skip")) == {"deviates"}
        assert result.summary["shared"] == []


def test_what_most_of_a_night_shares_is_said_once_and_never_becomes_the_norm(station):
    station.film(1, good=10)
    for night in (2, 3):
        result = station.film(night, good=2, **skips(8, seed=10 * night))
        assert set(verdicts(result).filter(like="skip")) == {"deviates"}
        assert norm(result)["cases"] == 10
    said = 'Most cases share one deviation: "c" is missing in 8 of 10.'
    assert [one["words"][: len(said)] for one in result.summary["shared"]] == [said]
    assert (station.folder / "report-3/report.html").read_text().count("Most cases share") == 1

    station.decide(3, result, "dismiss", *skips(8))
    result = station.film(4, good=2, **skips(8, seed=30))
    cases = result.cases[result.cases["case_id"].str.startswith("skip")]
    assert set(cases["verdict"]) == {"unsure"} and cases["p_deviates"].max() < 0.1
    assert norm(result)["cases"] == 10 and len(result.summary["shared"]) == 1


def test_only_another_model_or_another_order_of_steps_starts_anew(station):
    station.film(1, good=6)
    station.reference.write_text("# Approved again.\nname: Letters\nsteps: [a, b, c, d, e, f]")
    assert norm(station.film(2, good=1))["cases"] == 6
    station.reference.write_text("steps: [a, b, {optional: c}, d, e, f]")
    assert norm(station.film(3, good=1))["cases"] == 0
    for file in station.history.glob("*.json"):
        file.write_text(file.read_text().replace('"simulated"', '"earlier"'))
    assert norm(station.film(4, good=1))["cases"] == 0


def test_probabilities_do_not_depend_on_the_budget(station):
    station.film(1, good=10)
    slipped = {f"slip{n}": with_slip(film("abcdef", n), "x", 40, 6 + 2 * n) for n in range(6)}
    station.film(2, good=10, **slipped, **skips(2))
    loose, tight = (station.check(2, false_alarm_budget=b).cases.set_index("case_id") for b in (0.3, 0.001))
    assert (loose["verdict"] == "deviates").sum() > (tight["verdict"] == "deviates").sum()
    assert loose["p_deviates"].to_dict() == tight["p_deviates"].to_dict()


def test_a_case_is_not_judged_against_itself_and_the_history_names_none(station):
    station.film(1, good=3, secret=film("abcdef", 5))
    (station.folder / "run-1").rename(station.folder / "run-2")
    assert norm(station.check(2))["cases"] == 0
    assert not any("good" in file.name for file in station.history.rglob("*"))


def test_a_damaged_file_of_scores_costs_only_its_night(station):
    station.film(1, good=3)
    station.film(2, good=4)
    next(station.history.glob("scores/01.*")).write_text("{")
    assert norm(station.film(3, good=1))["cases"] == 4
    assert any("lost the scores of 1 of the nights" in note for note in station.check(2).summary["notes"])


def test_a_history_that_is_only_given_to_write_is_judged_against_too(station, tmp_path):
    station.film(1, good=5)
    station.film(2, good=1)
    result = stepmine.check(tmp_path / "run-2", station.reference, params=tmp_path / "p.yaml")
    assert norm(result)["cases"] == 0
    result.write(tmp_path / "out", history=station.history, night="02")
    assert norm(result)["cases"] == 5
    assert json.loads((tmp_path / "out/summary.json").read_text()) == result.summary


def test_a_renamed_step_keeps_the_thresholds_and_every_verdict(station):
    station.film(1, good=10)
    before = station.film(2, good=5, **skips(2))
    station.reference.write_text("steps: [a, b, Clamp, d, e, f]")
    after = station.check(2, renamed_steps={"c": "Clamp"})
    columns = ["case_id", "verdict", "p_deviates"]
    assert after.cases[columns].equals(before.cases[columns])
    assert (
        after.deviations["activity"].tolist() == before.deviations["activity"].replace("c", "Clamp").tolist()
    )
    assert norm(after)["cases"] == 10
