"""Tables that a guess would misread. In each, the one case does Take and then Put."""

import openpyxl
import pytest

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.read import read_log

EARLY, LATE = "2026-01-01T10:00:00", "2026-01-01T10:01:00"
RIGHT = {"1": ("Take", "Put")}


def table(header, take, put, key="case_id"):
    """With the rows in the wrong order, so that only the times can put them right."""
    return f"{key},activity,{header}\n1,Put,{put}\n1,Take,{take}\n"


@pytest.mark.parametrize(
    ("header", "take", "put"),
    [
        ("completed", "1", "0"),
        ("completed", "yes", "no"),
        ("started,completed", "1,1", "1,0"),
        ("from,to", "7,9", "2,3"),
        ("from,to", "Store,Line 2", "Line 2,Dock"),
        ("end", "1", "0"),
        ("stop", "12", "3"),
        ("offset", "500", "20"),
        ("seconds", "90", "5"),
        ("time (s)", "90", "5"),
        ("times", "4", "1"),
        ("start date", "2026-01-01", "2026-01-01"),
        ("completed at", "2026-01-02 08:00", "2026-01-02 08:00"),
        ("start,end", ",", ","),
        ("confidence", "high", "low"),
    ],
)
@pytest.mark.parametrize("times", [(EARLY, LATE), ("100.5", "160.5")])
def test_a_column_whose_values_do_not_fit_its_name_is_not_a_time(read, header, take, put, times):
    if header in ("start date", "completed at") and times[0] != EARLY:
        times = ("2026-01-01 09:00", "2026-01-01 09:01")
    events = read(table(f"timestamp,{header}", f"{times[0]},{take}", f"{times[1]},{put}")).events
    assert events["activity"].tolist() == ["Take", "Put"]
    assert (events["start_s"].diff().iloc[1], events["end_s"].diff().iloc[1]) == (60, 60)


@pytest.mark.parametrize(
    ("header", "take", "put"),
    [
        ("from,to", "0.5,1", "60.5,70"),
        ("started,completed", f"{EARLY},{EARLY}", f"{LATE},{LATE}"),
        ("start,seconds", "0,90", "60,5"),
        ("start,time", "100,9", "160,5"),
        ("date,end", "2026-01-01,08:00:01", "2026-01-01,08:01:01"),
        ("start,completed", "0,1", "60,0"),
        ("start_s,end_s,start,end", ",,0,1", ",,60,61"),
        ("Start date,Start time,End time", "2026-01-01,23:59,23:59", "2026-01-02,00:00,00:01"),
        ("timestamp", "1772438400000", "1772438460000"),
        ("timestamp", "20260101235930", "20260102000030"),
        ("time (ms)", "500", "60500 ms"),
        ("timestamp", "Jan 01 2026 11:00:00 GMT+0100 (CET)", "2026-01-01T10:01:00Z"),
        ("Start (min),End (min)", "1,1.5", "2,3"),
        ("Start [h]", "0.25", "0:16"),
        ("Start (hh:mm),End (hh:mm)", "08:05,08:06", "08:06,08:30"),
        ("onset,offset", "00:00:01:500,00:00:04:000", "00:01:01:500,00:01:09:000"),
        ("ordinal,onset,offset", "1,1500,4000", "2,61500,69000"),
        ("date,time", "31.12.2025,24:00:00", "01.01.2026,00:01:00"),
        ("timestamp", "2026-02-28T23:59:00Z", "2026-02-28T24:00:00Z"),
        ("start,end", f"NA,{EARLY}", f"{LATE},NULL"),
        ("start (ms),end (ms)", "0.5,1.125", "60000.5,70000"),
    ],
)
def test_times_under_other_names_and_in_other_forms(read, header, take, put):
    events = read(table(header, take, put)).events
    assert events["activity"].tolist() == ["Take", "Put"]
    assert events["start_s"].diff().iloc[1] == pytest.approx(60)


@pytest.mark.parametrize(
    ("header", "take", "put", "message"),
    [
        ("start (ms),end (ms)", "200,800", '"1,100","2,250"', r'row 2: "1,100" can be read in two ways'),
        ("start (ms),end (ms)", "200,800", "1.100,2.250", r"read\.decimal_mark"),
        ("start_frame", "200", '"1,000"', "two ways"),
        ("start_s", "200", '"1,100"', "two ways"),
        ("start_s", '"1,100"', '"1,200,300"', "two ways"),
        ("start_ms", "200", "1:05", '"1:05" is not a number of milliseconds'),
        ("from,to", "2,3", "7,9", 'row 3: the column "from" may hold the steps\' times'),
        ("timestamp,start,end", f"{EARLY},7,9", f"{LATE},2,3", 'the column "timestamp" may hold'),
        ("created_at", EARLY, LATE, 'the column "created_at" may hold'),
        ("Start (ticks)", "1", "2", r'the column "Start \(ticks\)" may hold'),
        ("time", "23:59:00", "00:01:00", "row 3: .* the evening before"),
        ("date,time", "46083,09:00:00", "46084,08:00:00", "a date that lost its format"),
        ("time", EARLY, "9999-12-31T23:59:59", "row 2: .* is not a date and time"),
        ("time", "26-03-31 08:00", "26-04-01 08:00", "day first or year first"),
        (
            "time",
            "2026-01-01T11:00+01:00",
            "2026-01-01 10:30",
            r"row 2: some times name a zone.*read\.time_zone",
        ),
    ],
)
def test_times_that_can_be_read_in_two_ways_are_refused(read, header, take, put, message):
    with pytest.raises(InputError, match=message):
        read(table(header, take, put))


def test_thousands(read):
    text = "video;activity;start_s;end_s\n1;Take;200;800\n1;Put;1.100;2.250\n"
    for mark, other in (".,", ",."):
        with pytest.raises(InputError, match=r"row 3: .*read\.decimal_mark"):
            read(text.replace(".", mark))
        assert read(text.replace(".", mark), decimal_mark=other).events["end_s"].tolist() == [800, 2250]
        clear = text.replace("200;800", "0;1").replace(".", mark)
        assert read(clear).events["end_s"].tolist() == [1, 2.25]


@pytest.mark.parametrize(
    "text",
    [
        "case_id,activity,completed\n1,Take,1\n1,Put,0\n",
        "case_id,step,task\n1,10,Take\n1,20,Put\n",
        "case_id,label,step\n1,0,Take\n1,1,Put\n",
        "case_id,activity,status\n1,Take,completed\n1,Put,started\n",
        "case_id,activity\n1,Take\nCase ID,Activity\n1,Put\n",
        "```csv\ncase_id,activity\n1,Take\n1,Put\n```\nIf you need more, just ask.\n",
        "case_id,activity\n1,Take\n# shift change\n1,Put\n```,\n",
        "case_id,activity\n1,Take\n1,Put\nTotal,2 steps\n",
        "| case_id | activity |\n|---|:---|\n| 1 | Take |\n| 1 | Put |\n",
        "case_id,activity,confidence\n1,Take,1\n1,Put,1\nTotal,,2\n",
        "case_id,activity,start,end\n1,Take,0,1\n1,Put,1,2\n1 Total,,1,3\nGrand total,2,1,3\n",
        "activity,case_id,start,end\nTake,1,0,1\nPut,1,1,2\nTOTAL:,,1,3\n",
        "case_id,activity,cost\n1,Take,1\n1,Put,1\nYhteensä,,2\n",
        "case_id,activity\n1,Take\n1,Put\n(2 rows affected)\n",
        "case_id,activity\n1,Take\n1,Put\nExported by Ann,\n",
        "case_id,activity\n1,Take\n1,Put\n,\nAsk Ann about the rest,\n",
    ],
)
def test_only_steps_are_read(read, text):
    assert read(text).traces() == RIGHT


def test_a_workbooks_total_is_no_case(tmp_path):
    book = openpyxl.Workbook()
    for row in (["case", "activity", "confidence"], [1, "Take", 1], [1, "Put", 1], [2], ["Total", None, 2]):
        book.active.append(row)
    book.save(path := tmp_path / "log.xlsx")
    assert read_log(path).traces() == RIGHT | {"2": ()}


def test_cases_and_steps_may_be_called_like_totals(read):
    log = read("case_id,activity\nTotal,Count parts\nTotal,2\n1,Sum\n")
    assert log.traces() == {"Total": ("Count parts", "2"), "1": ("Sum",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case_id,activity\n1,Take\n,Count parts\n", "row 3: the case is empty"),
        ("case_id,activity\n1,Take\nactivity,case_id\nPut,1\n", "row 3: this is a second header"),
        ("case_id,activity\n1.23457E+15,Take\n", "row 2: .* what a spreadsheet left"),
        ("case,step,cost\nAnn,Take,1\nAnn,Put,2\nYhteensä,,3\n", "row 4: the activity is empty"),
        ("case,step,start\n1,Take,1\n1,Put,0\n", 'the column "start" may hold'),
        ("case,step,day,time\n1,Take,1,15:00:00\n1,Put,2,09:00:00\n", 'the column "day" may hold'),
        (f"video,step,time,from,to\n1,Take,{EARLY},7,9\n1,Put,{LATE},2,3\n", 'the column "time" may hold'),
        ("case_id,activity\n1,#REF!\n", "row 2: .* what a spreadsheet left"),
        ("case,step,x\n1,Take,ein\n1,Take,aus\n1,Put,ein\n1,Put,aus\n", 'row 2: .*"ein" and "aus" in .*"x"'),
        ("case,step,x\n1,Take,start\n1,Take,failed\n1,Take,end\n", 'row 3: .*"failed" is neither'),
    ],
)
def test_rows_in_doubt_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["status", "Behavior type", "event", "lifecycle", "Zustand"])
@pytest.mark.parametrize("words", [("start", "complete"), ("START", "STOP"), ("Started", "Finished")])
@pytest.mark.parametrize("time", ["time", "start"])
def test_a_start_and_its_end_are_one_step(read, name, words, time):
    rows = [("Take", 0, 2), ("Put", 0, 3), ("Take", 1, 4), ("Put", 1, 9), ("Put", 0, 9), ("Put", 1, 11)]
    text = f"case,{name},task,{time}\n" + "".join(f"1,{words[w]},{step},{at}\n" for step, w, at in rows)
    steps = read(text).events[["activity", "start_s", "end_s"]].to_numpy().tolist()
    assert steps == [["Take", 2, 4], ["Put", 3, 9], ["Put", 9, 11]]


def test_a_station_has_one_spelling(read):
    log = read("video,activity,station\na,Take,Left\na,Put,left\na,Put,left\n")
    assert log.traces() == {"a @ left": ("Take", "Put", "Put")}
