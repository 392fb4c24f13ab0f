import datetime
import gzip

import openpyxl
import pytest

from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.files import limits
from stepmine_eventlog.read import read_log
from stepmine_eventlog.settings import ReadSettings

CLEAN = "case_id,activity,start_s,end_s\nA,Take cup,1.5,3\nA,Pour,3,65.5\nB,Pour,0,2\n"
STEPS = [("A", "Take cup", 1.5, 3.0), ("A", "Pour", 3.0, 65.5), ("B", "Pour", 0.0, 2.0)]


def steps(log):
    return list(log.events[["case_id", "activity", "start_s", "end_s"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Night shift; line 2\n\n" + CLEAN,
        CLEAN.replace("case_id,activity,start_s,end_s", "Case ID,Activity ,Start (s),End time"),
        CLEAN.replace("start_s,end_s", "Timestamp,End"),
        CLEAN.replace("65.5", "1:05.5"),
        CLEAN.replace("65.5", '"00:01:05,500"'),
        CLEAN.replace("65.5", "65.5 s"),
        CLEAN.replace("B,Pour", "B,pour "),
        CLEAN.replace("B,", "case_id,activity,start_s,end_s\nB,"),
        "case,step,start_ms,end_ms\nA,Pour,3000,65500\nB,Pour,0,2000\nA,Take cup,1500,3000\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    assert steps(read(text)) == STEPS


def test_a_workbook_reads_as_the_clean_file(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Steps")
    for row in (["Line 2"], [], ["Case ID", "Activity", "Start", "End"], *STEPS):
        sheet.append(row)
    sheet["D5"] = datetime.time(0, 1, 5, 500_000)
    book.save(path := tmp_path / "log.XLSX")
    log = read_log(path)
    assert steps(log) == STEPS
    assert log.events["row"].tolist() == [4, 5, 6]

    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match=r"read\.sheet"):
        read_log(path)
    assert steps(read_log(path, ReadSettings(sheet="Steps"))) == STEPS


def test_the_papers_two_columns_go_by_row(read):
    log = read("Video ID,Action label\nv2,b\nv1,z\nv2,a\nv2,a\n")
    assert log.traces() == {"v2": ("b", "a", "a"), "v1": ("z",)}
    assert log.events["start_s"].isna().all()


def test_names_stay_as_typed(read):
    log = read("case_id,activity\nNA,No\n007,null\n1.0,E\n1,e\n7,NaN\n")
    assert log.traces() == {"NA": ("No",), "007": ("null",), "1.0": ("E",), "1": ("e",), "7": ("NaN",)}


def test_a_case_keeps_the_narrow_space_that_macos_puts_in_file_names(read):
    assert read("case_id,activity\n9.41\u202fAM,a\n").cases == ("9.41\u202fAM",)


def test_equal_times_keep_the_files_order(read):
    assert read("case,activity,time\n1,z,5\n1,y,5\n1,first,1\n1,x,5\n").traces()["1"] == ("first", *"zyx")


def test_labels_are_a_log_of_videos_without_ignored_time(read):
    log = read("video,activity,start_s,end_s\na/1.mp4,x,0,1\nb/1.mp4,Ignore,0,1\nb/2.MOV,y,0,1\n")
    assert log.traces() == {"a/1": ("x",), "b/1": (), "2": ("y",)}


def test_other_column_names_can_be_set(read):
    with pytest.raises(InputError, match=r'"Auftrag", "Schritt".*read\.columns'):
        read("Auftrag;Schritt\n1;a\n")
    assert read("Auftrag;Schritt\n1;a\n", columns={"case_id": "Auftrag", "activity": "Schritt"}).cases == (
        "1",
    )


@pytest.mark.parametrize(
    ("early", "late", "first"),
    [
        ("12/01/2026", "13/02/2026", "2026-01-12T00:00:00"),
        ("1/12/2026 9:05 AM", "2/13/2026 1:00 PM", "2026-01-12T09:05:00"),
        ("02.01.26 08:00", "01.02.26 08:00", "2026-01-02T08:00:00"),
        ("2026-10-25T02:30:00+02:00", "2026-10-25 02:10:00+0100", "2026-10-25T00:30:00"),
        ("9 Jan 2026 10:00", "2026/02/01 10:00:00.5", "2026-01-09T10:00:00"),
    ],
)
def test_clock_times(read, early, late, first):
    events = read(f"case,activity,timestamp\n1,b,{late}\n1,a,{early}\n").events
    assert events["activity"].tolist() == ["a", "b"]
    assert events["start_time"][0].isoformat() == f"{first}+00:00"
    assert events["start_s"][0] == 0


def test_dates_that_fit_both_orders(read, caplog):
    text = "case,activity,time\n1,a,01/02/2026\n1,b,02/01/2026\n"
    with pytest.raises(InputError, match=r"row 2: .*01/02/2026.*read\.date_order"):
        read(text)
    assert read(text, date_order="day_first").traces()["1"] == ("b", "a")
    assert read(text, date_order="month_first").traces()["1"] == ("a", "b")

    same_day = read("case,activity,time\n1,b,01/02/2026 10:01\n1,a,01/02/2026 10:00\n")
    assert steps(same_day) == [("1", "a", 0, 0), ("1", "b", 60, 60)]
    assert "start_time" not in same_day.events
    assert "read.date_order" in caplog.text


def test_a_date_column_carries_times_of_day_over_midnight(read):
    log = read("case,activity,date,time\n1,b,2026-01-02,00:01\n1,a,2026-01-01,23:59\n")
    assert steps(log) == [("1", "a", 0, 0), ("1", "b", 120, 120)]


def test_local_times_take_the_settings_zone(read):
    text = "case,activity,time\n1,a,2026-03-29 01:30\n1,b,2026-03-29 03:30\n1,c,2026-03-29T02:30Z\n"
    assert read(text, time_zone="Europe/Berlin").events["start_s"].tolist() == [0, 3600, 7200]
    with pytest.raises(InputError, match=r"row 3: .*clocks change"):
        read(text.replace("03:30", "02:30"), time_zone="Europe/Berlin")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("case_id,start_s\n1,2\n", 'no column "activity"'),
        (CLEAN.replace("65.5", "#N/A"), 'row 3: "#N/A" is not a time'),
        (CLEAN.replace("65.5", "inf"), 'row 3: "inf" is not a time'),
        (CLEAN.replace("65.5", "65,5"), "row 3: it has 5 cells"),
        (CLEAN.replace("A,Pour,3,", 'A,Pour,"1,003",'), 'row 3: "1,003" can be read in two ways'),
        (CLEAN.replace("A,Pour", 'A,"Pour'), "row 3: a quotation mark"),
        (CLEAN.replace("A,Pour", ",Pour"), "row 3: the case is empty"),
        (CLEAN + "C,,4.5,70.5\n", "row 5: the activity is empty"),
        (CLEAN + "A,Stir,,\n", 'row 5: "Stir" has no time'),
        (CLEAN.replace("end_s", "Start S"), 'row 1: there are 2 columns "start_s"'),
        ("case,activity,time\n1,a,46023.5\n", "row 2: .* a date that lost its format"),
        (
            "case,activity,time\n1,a,13/01/2026\n1,b,01/14/2026\n",
            "row 3: .* like the others with the day first",
        ),
        ("case,activity,time\n1,a,2026-01-01\n1,b,2026-01-02\n1,c,now\n", 'row 4: "now" is not a date'),
        (CLEAN.replace("Pour", "Gießen").encode("cp1252"), r"read\.encoding"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=rf"log\.csv.*{message}"):
        read(content)


def xes(*traces, head=""):
    def event(name, phase, minute):
        return (
            f'<event><string key="concept:name" value="{name}">'
            '<string key="concept:name" value="an attribute of the attribute"/></string>'
            f'<string key="lifecycle:transition" value="{phase}"/>'
            f'<date key="time:timestamp" value="2026-01-01T10:{minute:02}:00+01:00"/></event>\n'
        )

    body = "".join(
        f'<trace>{"".join(event(*one) for one in events)}<string key="concept:name" value="{case}"/></trace>'
        for case, events in traces
    )
    return f'{head}<log><global scope="event"><string key="concept:name" value="x"/></global>{body}</log>'


def test_xes_gives_one_event_a_step_and_keeps_empty_traces(read):
    first = [
        ("Rühren", "schedule", 0),
        ("Rühren", "START", 1),
        ("b", "complete", 2),
        ("Rühren", "complete", 3),
    ]
    first += [("b", "start", 4), ("b", "ate_abort", 5), ("b", "start", 6)]
    text = xes(
        ("1", first),
        ("empty", []),
        ("1", [("c", "start", 0)]),
        head='<?xml version="1.0" encoding="ISO-8859-1"?>',
    )
    log = read(gzip.compress(text.encode("latin-1")), "log.xes.gz")
    assert log.traces() == {"1": ("Rühren", "b"), "empty": (), "1 (trace 3)": ("c",)}
    assert steps(log)[0] == ("1", "Rühren", 60, 180)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (xes(("1", [("&a;", "complete", 0)]), head='<!DOCTYPE log [<!ENTITY a "aaa">]>'), "entities"),
        (xes(("1", [("a", "complete", 0)]))[:-9], "line 2: this is not valid XML"),
        (xes(("1", [("a", "complete", 0), ("", "complete", 1)])), "line 2: this event has no concept:name"),
        ("<pnml/>", "holds a <pnml>"),
    ],
)
def test_bad_xes_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "log.xes")


@pytest.mark.parametrize("limit", ["MAX_EVENTS", "MAX_LOG_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(LimitError):
        read(CLEAN)
    with pytest.raises(LimitError):
        read(xes(("1", [("a", "complete", 0)] * 3)), "log.xes")


@pytest.mark.parametrize(
    ("names", "cases", "events"),
    [
        (["running-example.xes", "running-example.csv", "running_example_semicolon.csv"], 6, 42),
        (["roadtraffic100traces.xes", "roadtraffic100traces.csv"], 100, 390),
        (["a12f0n20.xes.gz"], 1000, 5950),
        (["sepsis.xes.gz"], 1050, 15214),
        (["repairExample.xes.gz"], 1104, 7733),
        (["salads_recognised.csv"], 50, 1076),
    ],
)
def test_public_logs(data, names, cases, events):
    logs = [read_log(data / "logs" / name) for name in names]
    assert {(len(log.cases), len(log.events)) for log in logs} == {(cases, events)}
    assert all(log.traces() == logs[0].traces() for log in logs)
