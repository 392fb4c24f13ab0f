from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.units.export import read_units
from stepmine_eventlog.units.matching import MOST_CANDIDATES, CaseTime, match_units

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
        (CLEAN + "008,left,,\n", "row 3: this unit has no time"),
        (CLEAN.replace("007", "1.23457E+15"), "row 2: .* what a spreadsheet left"),
    ],
)
def test_a_fault_is_named(units, text, message):
    with pytest.raises(InputError, match=message):
        units(text)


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
