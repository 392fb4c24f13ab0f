from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.units.export import read_units
from stepmine_eventlog.units.matching import MOST_CANDIDATES, CaseTime, match_units
from stepmine_eventlog.units.merging import read_exports

CLEAN = "serial,station,start,end\n007,left,2026-03-14 08:00:00,2026-03-14 08:01:00\n"


def at(seconds):
    return datetime(2026, 3, 14, 8, tzinfo=UTC) + timedelta(seconds=seconds)


@pytest.fixture(scope="module")
def units(tmp_path_factory):
    def run(text, **settings):
        (path := tmp_path_factory.getbasetemp() / "units.csv").write_text(text)
        return read_units(path, ReadSettings(**settings))

    return run


@pytest.fixture(scope="module")
def match(units):
    """Cases and units are (start, end) or (start, end, station). Both are known by their place, from 0."""

    def run(cases, built):
        rows = "".join(f"{n},{at(a)},{at(b)},{''.join(rest)}\n" for n, (a, b, *rest) in enumerate(built))
        times = [CaseTime(str(n), "".join(rest), at(a), at(b)) for n, (a, b, *rest) in enumerate(cases)]
        found = match_units(times, units("serial,start,end,station\n" + rows))
        assert found.case_columns["serial"] == {case: str(row - 2) for case, row in found.matched.items()}
        assert {*found.unmatched} == {*range(2, len(built) + 2)} - {*found.matched.values()}
        return [
            found.matched[case] - 2 if case in found.matched else "?" if case in found.unclear else None
            for case, *_ in times
        ]

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("2026-03-14", "14.03.2026"),
        "From,2026-03-01\n\n" + CLEAN + "Total,1,,\n",
        CLEAN + "\nExported by Ann\n",
        "serial,Station,Start date,Start time,End date,End time\n007,left,14/03/2026,8:00,14/03/2026,8:01\n",
    ],
)
def test_an_export_as_people_save_it(units, text):
    read = units(text)
    assert read.times.to_numpy().tolist() == [[at(0), at(60), "left"]]
    assert read.columns.to_dict("list") == {"serial": ["007"]}


def test_one_time_in_the_settings_zone(units):
    read = units("timestamp,serial,completed\n2026-03-14 09:00,NA,1\n", time_zone="Europe/Berlin")
    assert read.times.to_numpy().tolist() == [[at(0), at(0), ""]]
    assert read.columns.to_numpy().tolist() == [["NA", "1"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("serial,built\n1,2026-03-14\n", 'no column "start" and "end", or "time"'),
        (CLEAN.replace("2026-03-14 ", ""), "row 2: a unit needs a date and a time of day"),
        ("serial,date\n1,2026-03-14\n", "row 2: a unit needs a date and a time of day"),
        (CLEAN.replace("2026-03-14", "03/04/2026"), r"row 2: .*read\.date_order"),
        (CLEAN.replace("08:01", "07:01"), "row 2: this unit ends before it starts"),
        (CLEAN.replace("007", "1.23457E+15"), "row 2: .* what a spreadsheet left"),
    ],
)
def test_a_fault_is_named(units, text, message):
    with pytest.raises(InputError, match=message):
        units(text)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("Ann,left,,", "no time yet"),
        ("Ann,left,NULL,NULL", "no time yet"),
        ("Ann,left,2026-03-14 09:00:00,9999-12-31 23:59:59", "still open"),
        ("Ann,left,2026-03-14 07:00:00,2099-12-31 00:00:00", "lasts over a year"),
        ("Ann,left,2026-10-25 02:10:00,2026-10-25 02:11:00", "the clocks change"),
        ("Ann,left,2026-03-14 09:00:00,2026-03-14 08:59:00", "ends before it starts"),
        ("Ann,left,Ann,2026-03-14 09:00:00", 'the cell under "start" is not a date'),
        ("Ann,left,2026-03-14,", "needs a date and a time of day"),
        ("Ann,left,2026-03-14 09:00:00,2026-03-14 09:01:00,Ann", "it has 5 cells"),
        ('"Ann,left,2026-03-14 09:00:00,2026-03-14 09:01:00', "quotation mark"),
        ("1.23457E+15,left,2026-03-14 09:00:00,2026-03-14 09:01:00", "what a spreadsheet left"),
    ],
)
@pytest.mark.parametrize("at_row", [2, 3, 4])
def test_a_bad_row_costs_only_itself_and_is_listed_without_its_cells(units, row, reason, at_row):
    lines = [*CLEAN.splitlines(), "008,left,2026-03-14 08:02:00,2026-03-14 08:03:00"]
    lines.insert(at_row - 1, row)
    read = units("\n".join(lines), time_zone="Europe/Berlin")
    assert read.columns["serial"].tolist() == ["007", "008"]
    ((lost,),) = (reading.passed_over for reading in read.readings)
    assert (lost.rows, lost.is_fault) == ((at_row,), True)
    assert reason in lost.reason
    assert "Ann" not in repr(read.readings)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("serial,date,start,end\n1,2026-03-14,23:59,00:01\n", {"time_unit": "s"}),
        ("serial,date,start,end\n1,14.03.26,11:59 PM,12:01 AM\n2,,,\n", {}),
        ("serial,start,end\n1,26-03-14 23:59,26-03-15 00:01\n", {"date_order": "year_first"}),
        ("serial,start,end\n1,1773532740,1773532860\n2,soon,\n", {}),
        (
            "SERNR;ISDD;ISDZ;IEDD;IEDZ\n1;20260314;23:59:00;20260315;00:01:00\n"
            "2;00000000;00:00:00;00000000;00:00:00\n",
            {"columns": {"start": "ISDZ", "end": "IEDZ"}},
        ),
    ],
)
def test_a_unit_across_midnight(units, text, settings):
    assert units(text, **settings).times[["start", "end"]].to_numpy().tolist() == [[at(57540), at(57660)]]


def test_a_short_year_that_may_come_first_is_asked_about(units):
    with pytest.raises(InputError, match=r"row 2: .*Set read\.date_order to day_first or year_first"):
        units("serial,time\n1,26-03-02 08:00\n")


def test_one_unit_in_two_exports_is_one_and_the_later_export_counts(tmp_path):
    exports = {
        "b.csv": ["status,Serial,start,end", f"open,3,{at(0)},", f"open,4,{at(100)},{at(160)}"],
        "a.csv": ["status,serial,start,end", f"shipped,3,{at(0)},{at(60)}", f"open,3,{at(900)},{at(960)}"],
        "c.csv": ["status,serial,start,end", f"open,5,{at(100)},{at(160)}"],
        "d.csv": ["status,serial,start,end", f"open,6,{at(60)},{at(0)}"],
    }
    for name, lines in exports.items():
        (tmp_path / name).write_text("\n".join(lines))
    read = read_exports(tmp_path, ReadSettings())
    cases = [CaseTime(str(start), None, at(start), at(start + 60)) for start in (0, 100, 900)]
    found = match_units(cases, read)
    assert found.case_columns == {"status": {"0": "shipped", "900": "open"}, "serial": {"0": "3", "900": "3"}}
    assert [sorted(read.columns["serial"][list(rows)]) for rows in found.unclear.values()] == [["4", "5"]]
    assert [len(reading.notes()) for reading in read.readings] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("cases", "built", "expected"),
    [
        ([(0, 60), (60, 120), (300, 360)], [(65, 125), (5, 65), (500, 560)], [1, 0, None]),
        ([(0, 60)], [], [None]),
        ([(30, 90)], [(0, 60), (60, 120)], ["?"]),
        ([(0, 60)], [(40, 100)], ["?"]),
        ([(0, 60), (70, 100)], [(0, 100)], [0, 0]),
        ([(0, 60), (60, 120)], [(50, 70)], ["?", "?"]),
        ([(0, 60, "Left"), (0, 60, "right")], [(0, 60, "right"), (0, 60, "left")], [1, 0]),
        ([(0, 60, "left"), (0, 60, "right")], [(0, 60)], ["?", "?"]),
        ([(0, 60)], [(0, 60, "right"), (0, 60, "left")], ["?"]),
        ([(0, 60), (61, 120), (200, 260)], [(59, 59), (122, 122), (290, 290)], [0, 1, None]),
        ([(0, 60), (64, 120)], [(62, 62)], ["?", "?"]),
        ([(0, 60)], [(10, 10), (50, 50)], ["?"]),
    ],
)
def test_a_match_is_made_only_where_it_is_clear(match, cases, built, expected):
    assert match(cases, built) == expected


def test_a_case_without_clock_time_has_no_unit(units):
    found = match_units([CaseTime("a", None, None, None)], units(CLEAN))
    assert (found.matched, found.unclear, found.unmatched) == ({}, {}, (2,))


def test_units_that_were_never_closed_are_not_all_compared_with_every_case(units):
    built = units("serial,start,end\n" + f"1,{at(0)},{at(9999)}\n" * 500)
    found = match_units([CaseTime(str(n), None, at(n + 9), at(n + 10)) for n in range(500)], built)
    assert {len(rows) for rows in found.unclear.values()} == {MOST_CANDIDATES + 1}


@given(st.lists(st.tuples(st.integers(30, 90), st.integers(-3, 3)), min_size=1, max_size=6), st.randoms())
def test_clocks_that_differ_by_seconds_change_no_match(match, cycles, random):
    starts = [sum(length for length, _ in cycles[:n]) for n in range(len(cycles))]
    cases = [(start, start + length) for start, (length, _) in zip(starts, cycles, strict=True)]
    order = random.sample(range(len(cases)), len(cases))
    built = [(cases[n][0] + cycles[n][1], cases[n][1] + cycles[n][1]) for n in order]
    assert match(cases, built) == [order.index(n) for n in range(len(cases))]
