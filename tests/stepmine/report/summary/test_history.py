import os
from dataclasses import replace
from datetime import date

import pytest

from stepmine.findings.reviewed import Tally
from stepmine.history.nights import History
from stepmine.report.summary.history import sum_up, write_night
from stepmine.report.summary.trend import key_figures, trend_charts
from stepmine.report.write import write_report
from stepmine.storage.places import locate


def test_a_night_is_summed_up_over_its_checked_cases(night):
    figures = sum_up(night[1], [])
    assert figures.verdicts == {"deviates": 2, "unsure": 0, "unchecked": 1, "conforms": 2}
    assert figures.conforming == 0.5
    assert figures.fitness == pytest.approx((1 + 1 + 10 / 11 + 12 / 13) / 4)
    assert figures.name == date.today().isoformat()


def test_a_night_checked_again_replaces_its_entry_and_gives_the_same_page(night, tmp_path, with_settings):
    settings, history = with_settings(night[0], report={"clips": False}).settings, tmp_path / "history"

    def page(name):
        return write_report(replace(night[1], night=name), tmp_path / name, settings, history).read_bytes()

    pages = {name: page(name) for name in ("01", "02", "03")}
    assert page("02") == pages["02"]
    assert (tmp_path / "03/report.html").read_bytes() == pages["03"]
    assert [entry.name for entry in History(locate(history)).nights()] == ["01", "02", "03"]


def test_without_a_name_the_same_videos_are_the_same_night_and_others_are_not(night):
    findings, today = night[1], date.today().isoformat()
    first = sum_up(replace(findings, night="2020-01-01"), [])
    assert sum_up(findings, [first]).name == "2020-01-01"
    assert (
        sum_up(findings, [first.model_copy(update={"name": today, "source": "other"})]).name == f"{today}.02"
    )


def test_a_damaged_or_newer_entry_is_left_out(night, tmp_path):
    figures = sum_up(night[1], [])
    write_night(figures, night[1], tmp_path, tmp_path)
    (tmp_path / "cut.json").write_text("{")
    (tmp_path / "newer.json").write_text(
        figures.model_copy(update={"format": 2}).model_dump_json(warnings=False)
    )
    assert [entry.name for entry in History(locate(tmp_path)).nights()] == [figures.name]


def test_a_new_night_removes_the_old_clips_of_earlier_reports(night, tmp_path):
    job, findings = night
    write_report(replace(findings, night="01"), tmp_path / "01", job.settings, tmp_path / "history")
    young, *old = (tmp_path / "01/clips").iterdir()
    assert {path.suffix for path in old} == {".mp4", ".jpg"}
    for path in old:
        os.utime(path, (0, 0))
    write_report(replace(findings, night="02"), tmp_path / "02", job.settings, tmp_path / "history")
    assert list((tmp_path / "01/clips").iterdir()) == [young]


def test_one_slow_night_does_not_move_the_earlier_median(night):
    usual = sum_up(night[1], [])
    *recent, tonight = (usual.model_copy(update={"cycle_s": s}) for s in (60, 60, 60, 600, 90))
    changes = {figure.title: figure.change for figure in key_figures(tonight, recent)}
    assert changes["Median cycle time"] == "up from 1 min"


def test_the_share_of_confirmed_alarms_counts_only_reviewed_ones(night):
    usual = sum_up(night[1], [])
    tallies = [
        Tally(alarms=9, alarms_reviewed=n, alarms_confirmed=k) for n, k in ((1, 0), (0, 0), (9, 9), (2, 1))
    ]
    nights = [usual.model_copy(update={"reviews": tally}) for tally in tallies]
    (figure,) = (f for f in key_figures(nights[-1], nights[:-1]) if "confirmed" in f.title)
    assert (figure.value, figure.change) == ("50%", "down from 90%")
    (chart,) = (chart for chart in trend_charts(nights) if chart.title == figure.title)
    assert chart.picture.count('class="point"') == 3
