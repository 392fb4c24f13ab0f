"""`find` says all that is known of a unit, and marks all that falls short of being its case."""

import json
from datetime import UTC, datetime

import pytest

import stepmine
from stepmine.settings import Settings
from stepmine.storage.editions import Edition, Editions, PublishedCase
from stepmine.storage.places import locate
from stepmine.warehouse.publish import publish_tables
from tests.stepmine.warehouse.conftest import MADE

FIRST, SECOND = "2027-03-02_0200", "2027-03-03_0200"


def found(works, text, *columns):
    rows = stepmine.open_nights(works.folder).find(text)
    return sorted(rows[list(columns)].fillna("").to_numpy().tolist())


def test_all_spellings_of_a_header_are_one_column(works):
    works.publish(
        FIRST,
        press=[("p", "conforms", "03-01 08:00", {"serial": "SN-1", "Work Order": "W1"})],
        packing=[("k", "deviates", "03-01 09:00", {"Serial": "SN-1", "work_order": "W1"})],
    )
    works.publish(SECOND, press=[("q", "unsure", "03-02 08:00", {"SERIAL": "SN-1", "Work-Order": "W1"})])
    assert found(works, "SN-1", "case_id", "serial", "work_order") == [[c, "SN-1", "W1"] for c in "kpq"]


def test_matches_candidates_and_bookings_are_all_shown_and_marked(works, stepmine):
    unclear = {"serial": "", "unit_match": "unclear", "unit_candidates": "SN-1, SN-12"}
    booked = {
        "packing": [("03-01 09:00", {"serial": "SN-1"}), ("03-01 09:00", {"serial": "SN-12"})],
        "press": [("03-01 23:59", {"serial": "SN-2"}), ("03-01 12:00", {"serial": "SN-1", "Werker": "Ann"})],
    }
    press = [("p", "conforms", "03-01 08:00", {"serial": "SN-1"})]
    works.publish(FIRST, booked, press=press, packing=[("k", "deviates", "03-01 09:00", unclear)])
    works.publish(
        SECOND,
        {"press": booked["press"][1:]},
        press=[("late", "conforms", "03-01 23:59", {"serial": "SN-2"})],
    )
    assert found(works, "sn-1", "station", "found_as", "verdict", "match") == [
        ["packing", "candidate", "deviates", "exact"],
        ["press", "booking", "unchecked", "exact"],
        ["press", "case", "conforms", "exact"],
    ]
    assert found(works, "SN-2", "found_as") == [["case"]], "the next night matched it"
    assert found(works, "Ann", "found_as") == found(works, "unclear", "found_as") == []
    for shown in (stepmine("find", "SN-1", cwd=works.folder).stdout, works.page(find="SN-1")):
        assert "ay be this unit" in shown and "ooked, but no case matches" in shown and "partial" not in shown


def test_partial_matches_and_a_cut_list_are_said(works, stepmine):
    units = ({"serial": f"SN-{number:04}", "work_order": "WO-7"} for number in range(260))
    works.publish(FIRST, press=[(unit["serial"][3:], "conforms", "03-01 08:00", unit) for unit in units])
    assert found(works, "SN-001", "match") == [["partial"]] * 10
    assert (
        "These only contain it" in (page := works.page(find="SN-001")) and page.count("Partial match") == 10
    )
    assert "latest 200 of 260" in works.page(find="WO-7")
    cut = stepmine("find", "WO-7", cwd=works.folder)
    assert "latest 200 of 260" in cut.stderr and cut.stdout.endswith("and 60 more. Add --all to see them.\n")
    whole = stepmine("find", "WO-", "--all", "--json", cwd=works.folder)
    assert [(row["match"], row["found_in_all"]) for row in json.loads(whole.stdout)] == [
        ("partial", 260)
    ] * 260
    assert "only contain it" in whole.stderr and "cut" not in whole.stderr


def test_a_case_has_its_model_its_reference_and_its_earlier_verdicts(works):
    def add(cause, reference, **cases):
        made = MADE | {"reference_sha256": reference * 64}
        edition = Edition(at=datetime(2027, 3, 9, tzinfo=UTC), cause=cause, version="1", **made)
        said = {n: PublishedCase(verdict=v, unit={"serial": serial}) for n, (v, serial) in cases.items()}
        Editions.read(report).with_edition(edition, said).write(report)

    report = locate(works.storage / "reports" / FIRST / "press")
    add("run", "b", p=("unsure", "SN-1"), gone=("deviates", "SN-2"), q=("conforms", "SN-3"))
    add("run", "a", p=("deviates", "SN-1"), q=("conforms", "SN-3"))
    add("review", "a", p=("conforms", "SN-1"), q=("conforms", "SN-3"))
    add("units", "a", p=("conforms", "SN-1"), q=("conforms", "SN-4"))
    reviewed = {"machine_verdict": "deviates"}
    works.publish(
        FIRST,
        press=[
            ("p", "conforms", "03-01 08:00", reviewed | {"serial": "SN-1"}),
            ("q", "conforms", "03-01 09:00", {"serial": "SN-4"}),
        ],
        packing=[("released", "conforms", "03-01 10:00", reviewed | {"serial": "SN-5"})],
    )

    def history(serial):
        (row,) = stepmine.open_nights(works.folder).find(serial).to_dict("records")
        earlier = [
            (e["verdict"], e["reference_sha256"][0], e["replaced_by"]) for e in row["earlier_verdicts"]
        ]
        return row["found_as"], earlier

    assert found(works, "SN-1", "model", "reference") == [["m1", "r.yaml"]]
    assert history("SN-1") == ("case", [("unsure", "b", "run"), ("deviates", "a", "review")])
    assert history("SN-2") == ("withdrawn", [("deviates", "b", "run")])
    assert history("SN-3") == ("withdrawn", [("conforms", "b", "run"), ("conforms", "a", "units")])
    assert history("SN-5") == ("case", [("deviates", "a", "review")])
    assert len(stepmine.open_nights(works.folder).cases) == 3
    said = "Earlier: deviates, by model m1 and r.yaml (aaaaaaaaaaaa); replaced by a review on 2027-03-09."
    assert said in works.page(find="SN-1")


def test_a_night_that_is_run_again_after_a_rename_counts_each_case_once(works):
    def case(name, verdict, video):
        return name, verdict, "03-01 08:00", {"video": video, "serial": video}

    works.publish(FIRST, press=[case("1 @ press", "deviates", "v1")], oven=[case("2 @ oven", "unsure", "v2")])
    works.publish(FIRST, stamping=[case("1 @ stamping", "conforms", "v1")])
    nights = stepmine.open_nights(works.folder)
    assert sorted(nights.cases["case_id"]) == ["1 @ stamping", "2 @ oven"]
    assert nights.deviations.empty
    assert found(works, "v1", "station", "found_as") == [["press", "withdrawn"], ["stamping", "case"]]


@pytest.mark.parametrize("header", ["Werker", "pers_no", "Name of fitter", "operator"])
def test_only_the_units_columns_and_those_that_are_listed_last(works, header):
    columns = {
        header: "Ann",
        "resource_lot": "L1",
        "Kennung": "K1",
        "model": "X9",
        "unit_candidates": "Ann, Bo",
    }
    works.publish(
        FIRST, {"press": [("03-01 09:00", {header: "Bo"})]}, press=[("p", "conforms", "03-01 08:00", columns)]
    )
    publish_tables(locate(works.storage), Settings())
    nights = stepmine.open_nights(works.folder)
    assert [len(nights.find(text)) for text in ("Ann", "Bo", "K1", "L1", "X9")] == [0, 0, 0, 1, 1]
    assert "Ann" not in nights.steps.to_csv()

    (works.folder / "params.yaml").write_text("report: {unit_columns: [kennung]}")
    assert found(works, "K1", "Kennung", "unit_model", "model") == [["K1", "X9", "m1"]]
