"""Logs through a whole check: an order or a length that the file does not show accuses nobody."""

import json

import pandas as pd
import pytest

import stepmine
from stepmine.checking.steps import as_aligned
from stepmine.report.times.timing import cycle_times
from stepmine_conformance.results import Move
from stepmine_eventlog.read import read_log
from stepmine_eventlog.table import EventLog

DAY = "2026-05-04"
ORDERS = {
    "tie": ("a 08:00:07, c 08:05:07, b 08:05:07, d 08:09:07", "conforms"),
    "newest first": ("d 08:03, c 08:02, b 08:02, a 08:00", "conforms"),
    "bare date": ("a 08:00:07, b 08:05:07, c 08:07:07, d", "conforms"),
    "date as midnight": ("a 08:00:07, b 00:00:00, c 08:07:07, d 08:08:07", "conforms"),
    "minute among seconds": ("a 08:00:07, b 08:05:40, c 08:05, d 08:09:07", "conforms"),
    "only dates": ("d, c, b, a", "conforms"),
    "next minute": ("a 08:00:07, c 08:05, b 08:06:00, d 08:09:07", "deviates"),
    "at midnight": ("b 00:00:00, a 00:01:07, c 00:02:07, d 00:03:07", "deviates"),
    "tie and a gap": ("c 08:05, b 08:05, a 08:05", "deviates"),
}
LENGTHS = {
    "kept": ("08:00:01 08:00:09, 08:00:30 08:00:50", "conforms"),
    "too soon": ("08:00:01 08:00:09, 08:00:10 08:00:30", "deviates"),
    "a wait within a minute": ("07:59:51 08:00, 08:00:10 08:00:30", "unchecked"),
    "a length within two minutes": ("07:58:01 07:58:09, 08:00 08:01", "unchecked"),
    "too long by minutes": ("07:58:01 07:58:09, 08:00 08:05", "deviates"),
    "no start": ("08:00:01 08:00:09, NA 08:30:00", "unchecked"),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "params.yaml").write_text("check: {noise_rates: []}")
    return tmp_path


def test_steps_that_the_times_cannot_order_may_stand_in_any(folder, stepmine):
    rows = [
        f"{case},{step[0]},{DAY}{step[1:]}"
        for case, (steps, _) in ORDERS.items()
        for step in steps.split(", ")
    ]
    (folder / "log.csv").write_text("\n".join(["case,step,timestamp", *rows, "Total,35,"]))
    (folder / "r.yaml").write_text("[a, b, c, d]")
    done = stepmine(
        "check", "log.csv", "--reference", "r.yaml", "--params", "params.yaml", "--out", "out", cwd=folder
    )
    cases = pd.read_csv(folder / "out/cases.csv").set_index("case_id")
    assert cases["verdict"].to_dict() == {case: verdict for case, (_, verdict) in ORDERS.items()}
    assert cases["reason"]["tie and a gap"] == '"d" is missing (at the end).'
    steps = pd.read_csv(folder / "out/steps.csv")
    assert "".join(steps["activity"][steps["case_id"] == "tie"]) == "acbd"
    assert not steps.filter(like="blur").size

    assert done.stderr.count('log.csv is read with columns {case_id: "case"') == 1
    (table,) = json.loads((folder / "out/stages/log.json").read_text())["provenance"]["tables"]
    assert table["passed_over"][0]["rows"] == [len(rows) + 2]
    assert f"row {len(rows) + 2}: a total." in (folder / "out/report.html").read_text()


def test_a_length_that_the_times_do_not_show_breaks_no_rule(folder):
    rows = [
        ",".join([case, step, *(time if time == "NA" else f"{DAY} {time}" for time in times.split())])
        for case, (steps, _) in LENGTHS.items()
        for step, times in zip("ab", steps.split(", "), strict=True)
    ]
    (folder / "log.csv").write_text("\n".join(["case,step,start,end", *rows]))
    (folder / "r.yaml").write_text("[a, wait: 5s-10min, {step: b, lasts: 10s-30s}]")
    cases = stepmine.check(folder / "log.csv", folder / "r.yaml", params=folder / "params.yaml").cases
    assert cases.set_index("case_id")["verdict"].to_dict() == {
        c: verdict for c, (_, verdict) in LENGTHS.items()
    }


def test_an_exports_bad_row_is_listed_in_the_report_and_costs_no_other(folder):
    (folder / "log.csv").write_text(f"case,step,start,end\n1,a,{DAY} 08:00:01,{DAY} 08:00:50\n")
    (folder / "r.yaml").write_text("[a]")
    (folder / "mes.csv").write_text(f"serial,start,end\nS-1,{DAY} 08:00:00,{DAY} 08:01:00\nS-2,,\n")
    inputs = {"units": folder / "mes.csv", "params": folder / "params.yaml"}
    result = stepmine.check(folder / "log.csv", folder / "r.yaml", **inputs)
    assert result.cases["serial"].tolist() == ["S-1"]
    assert "row 3: this unit has no time yet." in result.write(folder / "out").read_text()


def test_the_report_has_tied_steps_in_the_order_of_their_alignment():
    steps = pd.DataFrame({"case_id": "1", "activity": [*"acb"], "start_s": [0, 5, 5], "end_s": [1, 9, 6]})
    log = as_aligned(EventLog(steps, ("1",)), {"1": [Move(step, step) for step in "abc"]})
    assert log.events[["activity", "end_s"]].to_numpy().tolist() == [["a", 1], ["b", 6], ["c", 9]]


def test_a_bare_date_does_not_stretch_its_case_back_to_midnight(folder):
    rows = f"1,a,{DAY} 08:00:07\n1,b,{DAY} 08:01:07\n1,c,{DAY}\n2,a,{DAY}\n2,b,2026-05-05\n"
    (folder / "log.csv").write_text("case,step,time\n" + rows)
    assert cycle_times(read_log(folder / "log.csv").events).to_dict() == {"1": 60, "2": 86400}
