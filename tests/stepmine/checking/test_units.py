"""Units and variants."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import stepmine
from stepmine_eventlog.read import read_log
from tests.recorder import SPLIT, START, Mishap, files_of, recorded
from tests.simulated import FPS, film

pytestmark = pytest.mark.usefixtures("unvalidated")

BUILT = {"right": "abc", "wrong": "abd", "doubtful": "abc", "odd": "abc", "no unit": "abc", "bad": "ac"}
UNITS = """Start;End;Serial;Variant;Reason
01.03.2027 06:00:00;01.03.2027 06:00:50;007;small;
01.03.2027 06:01:00;01.03.2027 06:01:50;=1+1;Small ;rework
01.03.2027 06:02:00;01.03.2027 06:02:10;A;small;
01.03.2027 06:02:10;01.03.2027 06:02:50;B;large;
01.03.2027 06:03:00;01.03.2027 06:03:50;C;huge;
02.03.2027 09:00:00;02.03.2027 09:00:50;late;small;
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "params.yaml").write_text("check: {noise_rates: []}")
    (tmp_path / "variants").mkdir()
    for name, steps in (("r", "abc"), ("variants/small", "abc"), ("variants/large", "abd")):
        (tmp_path / f"{name}.yaml").write_text(f"steps: {list(steps)}")
    (tmp_path / "mes.csv").write_text(UNITS)
    rows = [
        (case, step, f"2027-03-01 06:0{minute}:{10 * at:02}", "day")
        for minute, (case, steps) in enumerate(BUILT.items())
        for at, step in enumerate(steps)
    ]
    pd.DataFrame(rows, columns=["case_id", "activity", "timestamp", "crew"]).to_csv(
        tmp_path / "log.csv", index=False
    )
    return tmp_path


def test_each_case_is_checked_as_its_units_variant_and_nothing_is_guessed(project, stepmine):
    options = ("--reference", "r.yaml", "--units", "mes.csv", "--params", "params.yaml", "--out", "out")
    stepmine("check", "log.csv", *options, cwd=project)
    cases = pd.read_csv(project / "out/cases.csv", dtype=str, na_filter=False).set_index("case_id")
    assert cases.loc[list(BUILT), ["verdict", "Serial", "unit_match", "crew"]].to_numpy().tolist() == [
        ["conforms", "007", "matched", "day"],
        ["deviates", "'=1+1", "matched", "day"],
        ["unchecked", "", "unclear", "day"],
        ["unchecked", "C", "matched", "day"],
        ["unchecked", "", "none", "day"],
        ["deviates", "", "none", "day"],
    ]
    assert (cases["unit_candidates"]["doubtful"], cases["unit_Reason"]["wrong"]) == ("A, B", "rework")
    assert "its variant (huge) has none" in cases["reason"]["odd"]
    assert pd.read_csv(project / "out/unmatched-units.csv")["Serial"].tolist() == ["A", "B", "late"]
    assert read_log(project / "out/events.xes").case_columns["Serial"]["right"] == "007"


def test_a_folder_of_overlapping_exports_is_the_projects_default(project):
    (project / "units").mkdir()
    for name in ("monday.csv", "week.csv"):
        (project / "units" / name).write_text(UNITS)
    result = stepmine.check(project / "log.csv", project / "r.yaml", params=project / "params.yaml")
    assert result.cases.set_index("case_id")["Serial"]["right"] == "007"
    assert result.unmatched_units["Serial"].tolist() == ["A", "B"]


def test_a_logs_own_variant_column_chooses_the_reference(project):
    log = pd.DataFrame(
        {"case_id": [*"111222"], "activity": [*"abdabd"], "variant": ["large"] * 3 + ["small"] * 3}
    )
    result = stepmine.check(log, project / "r.yaml", variants=project / "variants")
    assert result.cases[["variant", "verdict"]].to_numpy().tolist() == [
        ["small", "deviates"],
        ["large", "conforms"],
    ]


def test_filmed_cases_are_cut_by_all_variants_and_judged_by_their_own(judged, project):
    (project / "variants/large.yaml").write_text("[a, b, x, e, f]")
    (project / "variants/small.yaml").write_text("[a, b, c, d, e, f]")
    times = ("06:00:10", "small"), ("06:00:35", "large"), ("06:00:58", "large")
    (project / "mes.csv").write_text("time,variant\n" + "".join(f"2027-03-01 {t},{v}\n" for t, v in times))
    files = files_of(film("abcdef" + "abxef" + "abcdef", 0, noise=0), [40])
    _, found = judged(files, units=project / "mes.csv", variants=project / "variants")
    cases = sorted(found.cases, key=lambda case: case.started_at)
    assert [(case.variant, case.verdict) for case in cases] == [
        ("small", "conforms"),
        ("large", "conforms"),
        ("large", "deviates"),
    ]


def test_without_clock_times_the_check_says_why_no_unit_matches(judged, project):
    _, found = judged({"a": film("abcdef", 0)}, settings={}, units=project / "mes.csv")
    assert any("No case has a clock time" in note for note in found.notes)


def test_a_night_lists_its_days_units_without_a_case_but_not_one_whose_case_waits(judged, project):
    times = {
        "before": "02-27 09:00:00",
        "lost": "02-28 09:00:00",
        "waits": "03-01 06:00:05",
        "new": "03-01 06:04:00",
    }
    (project / "mes.csv").write_text("time,serial\n" + "".join(f"2027-{t},{n}\n" for n, t in times.items()))
    night = {"more_to_come": True, "due_at": datetime(2027, 3, 1, 6, 5, tzinfo=UTC)}
    gathered, _ = judged(files_of(film("abc", 0), []), units=project / "mes.csv", **night)
    assert [unit["serial"] for unit in gathered.unmatched_units] == ["lost"]


def line_of(project, hours=(0,), count=8):
    """A shift of cases back to back, and an export of its units. Other hours have units of other lengths."""
    rows = []
    for hour in hours:
        films = [film("abcdef", 50 * hour + 100 + number, 0.3) for number in range(count)]
        edges_s = 3600 * hour + np.cumsum([0, *(len(one.probabilities) / FPS for one in films)])
        times = [f"{START + timedelta(seconds=edge_s):%Y-%m-%d %H:%M:%S}" for edge_s in edges_s]
        rows += [f"{start},{end},{hour}-{n}\n" for n, (start, end) in enumerate(pairwise(times))]
        if hour == 0:
            shift = replace(films[0], probabilities=np.concatenate([one.probabilities for one in films]))
    (project / "mes.csv").write_text("start,end,serial\n" + "".join(rows))
    return shift


def serials(gathered):
    return [case.unit.get("serial") for case in gathered.cases]


def test_a_camera_in_another_zone_gets_no_serial_until_that_is_set(judged, project):
    files, _ = recorded(line_of(project, hours=(-1, 0)), {70: Mishap()}, zone="Etc/GMT+1")
    gathered, _ = judged(files, units=project / "mes.csv")
    assert serials(gathered) == [None] * 8
    assert [case.unit["unit_candidates"][:3] for case in gathered.cases] == [f"0-{n}" for n in range(8)]
    assert "fit the units far better if filmed 1 h later" in gathered.notes[0]
    for setting in ({"file_name_zone": "Etc/GMT+1"}, {"clock_offset_s": 3600}):
        settings = SPLIT | {"read": SPLIT["read"] | setting}
        gathered, _ = judged(files, settings=settings, units=project / "mes.csv")
        assert serials(gathered) == [f"0-{n}" for n in range(8)]


@pytest.mark.parametrize(("clock_s", "last"), [(-7, ["0-6", "0-7"]), (-25, [None, None])])
def test_a_clock_that_was_set_back_gives_no_case_the_unit_before(judged, project, clock_s, last):
    files, _ = recorded(line_of(project), {160: Mishap(0, clock_s)})
    gathered, _ = judged(files, units=project / "mes.csv")
    assert (serials(gathered)[:5], serials(gathered)[-2:]) == ([f"0-{n}" for n in range(5)], last)


def test_a_lone_file_in_the_repeated_hour_gets_no_unit(judged, project):
    (project / "mes.csv").write_text("start,end,serial\n2026-10-25T00:30:00Z,2026-10-25T00:31:00Z,first\n")
    settings = SPLIT | {"read": SPLIT["read"] | {"time_zone": "Europe/Berlin"}}
    gathered, _ = judged({"20261025_023000": film("abcdef", 0)}, settings=settings, units=project / "mes.csv")
    assert gathered.cases[0].unit == {"unit_match": "unclear", "unit_candidates": "first"}
    assert "is in doubt" in gathered.notes[0]
