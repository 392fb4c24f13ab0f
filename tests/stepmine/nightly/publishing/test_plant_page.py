"""What the plant's page says of its stations."""

import json

from stepmine.report.plant import StationReport, write_plant_report


def station(folder, name, verdicts=("conforms",), deviations=(), unmatched=(), drift=(), **more):
    (folder := folder / name).mkdir()
    tables = {
        "cases.csv": ["case_id,verdict", *(f"{number},{v}" for number, v in enumerate(verdicts))],
        "deviations.csv": ["case_id,kind,activity", *deviations],
        "unmatched-units.csv": ["start,end,station", *unmatched],
        "summary.json": [json.dumps({"drift": drift})],
    }
    for file, lines in tables.items():
        (folder / file).write_text("\n".join(lines))
    return StationReport(name, folder, f"{name}/report.html", **more)


def written(folder, *stations):
    page = write_plant_report(stations, folder, "Plant", "tonight").read_text()
    said = json.loads((folder / "summary.json").read_bytes())["stations"]
    return page, [(name, own["state"], own["unfilmed_units"]) for name, own in said.items()]


def test_a_camera_that_died_or_an_unreadable_export_is_no_good_night(tmp_path):
    page, states = written(
        tmp_path,
        station(tmp_path, "blurred", unreadable_exports=["monday.csv"]),
        station(tmp_path, "careless", ["deviates", "conforms", "conforms"], ["0,missing,Fit"]),
        station(tmp_path, "dead", unmatched=["13:00,13:05,dead", "13:05,13:10,dead"]),
    )
    assert states == [("dead", "unfilmed", 2), ("careless", "deviates", 0), ("blurred", "unread", 0)]
    assert "conforms throughout" not in page
    assert "monday.csv" in page and 'href="dead/unmatched-units.csv"' in page


def test_a_unit_that_names_no_station_counts_only_if_no_station_filmed_it(tmp_path):
    first = station(tmp_path, "first", unmatched=["08:00,08:05,", "09:00,09:05,"])
    _, states = written(tmp_path, first, station(tmp_path, "second", unmatched=["09:00,09:05,"]))
    assert states == [("first", "unfilmed", 1), ("second", "unfilmed", 1)]


def test_one_case_with_many_findings_hides_no_other_case(tmp_path):
    findings = [*(f"0,missing,{step}" for step in "ABC"), "1,repeated,Tighten"]
    page, _ = written(tmp_path, station(tmp_path, "press", ["deviates"] * 2, findings))
    assert "<b>Tighten</b>" in page


def test_a_station_that_drifts_is_named_with_its_remedy(tmp_path):
    drifting = station(tmp_path, "weld", drift=[{"words": "Clean the lens."}])
    page, states = written(tmp_path, station(tmp_path, "press"), drifting)
    assert states[0][0] == "weld"
    assert "Drift at weld." in page and "Clean the lens." in page
