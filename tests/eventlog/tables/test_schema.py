"""A table's schema is said in a line, each part of it can be set, and what is open is asked once."""

import pytest

from stepmine_eventlog.errors import InputError

BY_HOUR = "case,step,start,end\n1,Take,09:15,09:30\n1,Put,09:30,10:05\n"
TWO_DAYS = "Order;Text;{};{}\n7;Put;03.03.2026;06:00:00\n7;Take;02.03.2026;21:00:00\n"


def times(log):
    return log.events[["activity", "start_s", "end_s"]].to_numpy().tolist()


def test_the_line_gives_each_part_in_the_words_of_the_settings(read, tmp_path):
    log = read(
        "Shift 2\nCase ID;Task;Date;Time\n1;Take;13/02/2026;09:15\nTotal;1;;\n", time_zone="Asia/Tokyo"
    )
    (reading,) = log.readings
    assert str(reading) == (
        f'{tmp_path / "log.csv"} is read with columns {{case_id: "Case ID", activity: "Task", time: "Time", '
        'date: "Date"}, date_order day_first, time_zone Asia/Tokyo; 2 rows are passed over.'
    )
    assert list(map(str, reading.passed_over)) == ["row 1: text above the header.", "row 4: a total."]
    assert read("video;step;start (ms)\na;Take;1,5\n").readings[0].schema.endswith('ms, decimal_mark ","')
    assert read("case,step\n1,Take\n").readings[0].schema.endswith("no times, in the order of its rows")


def test_two_fields_that_may_be_times_of_day_are_asked_about_once(read):
    with pytest.raises(InputError, match=r'row 2: "09:15" may be hours and minutes') as refusal:
        read(BY_HOUR)
    assert str(refusal.value).count("read.time_unit") == 1
    assert times(read(BY_HOUR, time_unit="hh:mm")) == [["Take", 33300, 34200], ["Put", 34200, 36300]]
    by_stopwatch = [["Take", 555, 570], ["Put", 570, 605]]
    assert (
        times(read(BY_HOUR, time_unit="mm:ss"))
        == times(read(BY_HOUR.replace("case", "video")))
        == by_stopwatch
    )
    assert times(read(BY_HOUR.replace("09:15", "0:15")))[0] == ["Take", 15, 570]


def test_all_that_is_open_is_asked_in_one_message(read):
    text = 'case,step,start_ms,timestamp\n1,Take,"1,200",01/02/2026 09:00\n1,Put,"3,400",02/01/2026 09:00\n'
    with pytest.raises(InputError, match=r"row 2: .*read\.decimal_mark.*\n.*row 2: .*read\.date_order"):
        read(text)
    assert read(text, decimal_mark=".", date_order="month_first").events["start_s"].tolist() == [1.2, 3.4]


def test_a_unit_comes_from_the_header_and_else_from_the_settings(read):
    text, columns = "video,step,von,bis\na,Take,2000,5000\n", {"start": "von", "end": "bis"}
    with pytest.raises(InputError, match=r"read\.time_unit"):
        read(text, columns=columns)
    assert times(read(text, columns=columns, time_unit="ms")) == [["Take", 2, 5]]
    assert times(read(text, columns=columns, time_unit="frame", fps=25)) == [["Take", 80, 200]]
    assert times(read("case,step,Von (min)\n1,Take,2\n", columns={"start": "Von (min)"}, time_unit="ms")) == [
        ["Take", 120, 120]
    ]
    assert times(read("video,step,onset\na,Take,00:00:02:000\n", time_unit="ms")) == [["Take", 2, 2]]
    assert times(read("video,step,start\na,Take,2\n", time_unit="hh:mm")) == [["Take", 2, 2]]
    datavyu = "video,x.ordinal,x.onset,x.offset,x.code\na,1,2000,5000,Take\n"
    named = {"activity": "x.code", "start": "x.onset", "end": "x.offset"}
    assert times(read(datavyu, columns=named)) == [["Take", 2, 5]]


def test_the_date_of_a_time_of_day_has_a_like_name_or_is_set_or_asked_for(read):
    columns, right = {"case_id": "Order", "activity": "Text"}, [["Take", 0, 0], ["Put", 32400, 32400]]
    assert times(read(TWO_DAYS.format("ISDD", "ISDZ"), columns=columns | {"start": "ISDZ"})) == right
    text, columns = TWO_DAYS.format("Tag", "Uhr"), columns | {"start": "Uhr"}
    for doubtful in (text, text.replace("06:00", "22:00")):
        with pytest.raises(InputError, match=r'"Tag" may hold.*read\.columns.*start_date'):
            read(doubtful, columns=columns)
    assert times(read(text, columns=columns | {"start_date": "Tag"})) == right


def test_a_column_that_only_looks_like_times_can_be_named_or_ignored(read):
    text = "case,step,saved\n1,Put,2026-01-01 10:01\n1,Take,2026-01-01 10:00\n"
    with pytest.raises(InputError, match=r"read\.columns.*read\.ignore_columns"):
        read(text)
    assert read(text, columns={"time": "saved"}).traces() == {"1": ("Take", "Put")}
    assert read(text, ignore_columns=["saved"]).traces() == {"1": ("Put", "Take")}


@pytest.mark.parametrize("row", ["B-2x,,,w2", "B-2x", "spare,,,w2", "\nB-2x,,,", "20,,,w2"])
def test_a_case_without_steps_counts_in_the_last_row_as_in_any_other(read, row):
    first, second = "B-1,Take,0,w1\nB-1,Put,1,w3\n", "B-3,Take,0,w1\n"
    for rows in (f"{first}{second}{row}\n", f"{first}{row}\n{second}"):
        log = read("case,step,start,crew\n" + rows)
        assert log.traces()[row.strip().split(",")[0]] == ()
        assert not log.readings[0].passed_over


def test_a_case_may_be_named_on_its_first_row_only(read):
    log = read("case,product,step\nM1,Box,Take\n,,Put\n,,Close\nM2,Tin,\nM3,Box,Take\n,,Put\n")
    assert log.traces() == {"M1": ("Take", "Put", "Close"), "M2": (), "M3": ("Take", "Put")}
    assert log.case_columns["product"] == {"M1": "Box", "M2": "Tin", "M3": "Box"}


def test_a_process_engines_events_and_gateways_are_listed_and_are_no_steps(read):
    rows = "1,,startEvent,0\n1,Take,userTask,1\n1,Fits?,exclusiveGateway,2\n1,,fork,3\n2,,startEvent,0\n"
    log = read("case,activity,activityType,start\n" + rows)
    assert log.traces() == {"1": ("Take",), "2": ()}
    assert [one.rows for one in log.readings[0].passed_over] == [(2, 4, 5, 6)]
    with pytest.raises(InputError, match="row 7: the activity is empty"):
        read("case,activity,activityType,start\n" + rows + "1,,userTask,4\n")


def test_work_that_is_not_done_is_listed_and_a_complete_may_stand_above_its_start(read):
    rows = (
        "1,Put,start,9\n1,Put,complete,5\n1,Put,start,5\n1,Take,abort,2\n1,Take,start,1\n1,Take,schedule,0\n"
    )
    log = read("case,activity,lifecycle,time\n" + rows)
    assert times(log) == [["Put", 5, 5]]
    assert [(one.rows, one.is_fault) for one in log.readings[0].passed_over] == [
        ((2,), True),
        ((5, 6, 7), False),
    ]
