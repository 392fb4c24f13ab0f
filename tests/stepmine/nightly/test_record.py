"""A verdict may change, but never without trace. Each promise, through the real stages."""

import pandas as pd

import stepmine
from stepmine.nightly.planning.run_options import Form
from stepmine.storage.editions import Editions
from tests.plant import cases, configure, notes
from tests.recorder import SPLIT
from tests.visiting import dismiss


def test_a_late_export_is_matched_and_outlasts_its_file_and_a_new_reference(plant):
    configure(plant.folder, read=SPLIT["read"], check={"noise_rates": []}, report={"clips": False})
    plant.film("cam_20270228_060000", like="no-plate")
    export, reference = plant.folder / "units/export.csv", plant.folder / "reference.yaml"
    export.write_text("start,end,serial\nsoon,later,SN-7\n")
    first, old_reference = plant.night(), reference.read_bytes()
    (before,) = cases(first.report).values()
    assert first.outcome().unreadable_exports == ["export.csv"]

    export.write_text(
        "start,end,serial,Werker\n"
        "2027-02-28 06:00:00,2027-02-28 06:00:10,SN-7,Ada\n"
        "2027-02-28 15:00:00,2027-02-28 15:00:10,SN-8,Ada\n"
    )
    plant.night()
    assert stepmine.open_nights(plant.folder).find("SN-7")["verdict"].tolist() == [before["verdict"]]
    assert (first.outcome().unreadable_exports, first.outcome().unfilmed_units) == ([], 1)
    assert "left out" not in notes(first.report)

    export.unlink()
    reference.write_bytes(b"steps: [" + b", ".join(f'"{step}"'.encode() for step in steps_of(first)) + b"]")
    (after,) = cases(plant.night(again=first).report).values()
    assert (after["serial"], after["verdict"] != before["verdict"]) == ("SN-7", True)

    (found,) = stepmine.open_nights(plant.folder).find("SN-7").to_dict("records")
    (earlier,) = found["earlier_verdicts"]
    assert (earlier["verdict"], earlier["model"]) == (before["verdict"], first.outcome().model.id)
    kept = first.store.top / "references" / earlier["reference_sha256"] / "reference.yaml"
    assert kept.read_bytes() == old_reference
    assert [edition.cause for edition in Editions.read(first.report).editions] == ["run", "units", "run"]
    assert b"Ada" not in (first.report / "editions.json").read_bytes()


def test_a_dismissal_in_a_manual_runs_report_reaches_the_scheduled_night_and_leaves_a_trace(plant):
    configure(plant.folder, check={"noise_rates": []}, report={"clips": False})
    plant.film("a", like="no-plate")
    night = plant.night()
    before = cases(night.report)["a"]["verdict"]
    dismiss(plant.folder, "a", plant.night(Form()).name)
    (found,) = stepmine.open_nights(plant.folder).find("a").to_dict("records")
    assert found["verdict"] == "conforms"
    assert [(one["verdict"], one["replaced_by"]) for one in found["earlier_verdicts"]] == [(before, "review")]


def steps_of(night):
    return pd.read_csv(night.report.path / "steps.csv")["activity"]
