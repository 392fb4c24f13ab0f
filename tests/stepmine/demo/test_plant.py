import json
from datetime import UTC, datetime, timedelta

import av
import pandas as pd
import pytest

import stepmine
from stepmine.demo.cases import Script, visit
from stepmine.demo.filming import FPS
from stepmine.demo.plant import run_plant_demo
from stepmine.demo.recorder import FILE_S, Session


def test_a_recorder_writes_only_the_files_that_have_ended_and_loses_no_frame(tmp_path):
    start = datetime(2027, 3, 4, 1, 59, tzinfo=UTC)
    session = Session(start, [Script(name, 0, visit("plate", "spoon")) for name in "ab"])
    session.record(tmp_path, "cam", start + timedelta(seconds=FILE_S + 1), width=64)
    assert [path.name for path in tmp_path.iterdir()] == ["cam_20270304_015900.mp4"]
    session.record(tmp_path, "cam", start + timedelta(days=1), width=64)
    frames = [av.open(path).streams.video[0].frames for path in sorted(tmp_path.iterdir())]
    assert frames[0] == FILE_S * FPS and sum(frames) == sum(take.frames for _, take in session.takes())


@pytest.mark.demo
def test_the_plant_demo_shows_what_it_was_drawn_to_show(tmp_path):
    page = run_plant_demo(tmp_path / "plant")
    assert "laying" in page.read_text() and "doors" in page.read_text()
    nights = stepmine.open_nights(tmp_path / "plant")
    cases = nights.cases
    assert len(cases) == 34 and cases["serial"].nunique() == 33 and cases["night"].nunique() == 3
    assert nights.find("SN-0013")[["station", "verdict"]].values.tolist() == [
        ["doors", "deviates"],
        ["laying", "conforms"],
    ]
    found = nights.deviations.query("verdict == 'deviates'")
    assert found["serial"].nunique() == 8
    assert found.query("station == 'doors'")["detail"].tolist() == ["2 of 3"] * 5
    assert found.query("kind == 'too_soon'")["serial"].nunique() == 2

    models = cases.groupby(["station", "night"])["model"].first()
    assert models["doors"].nunique() == 1 and models["laying"].duplicated().tolist() == [False, True, False]

    queue = pd.read_csv(page.with_name("queue.csv"))
    assert set(queue["station"]) == {"laying", "doors"} and queue.loc[0, "critical"]
    assert queue["recurring"].max() == 4 and "Recurring at doors" in page.read_text()
    (escapes,) = nights.escapes().itertuples()
    assert escapes.alarms_confirmed == 2 and escapes.spot_checks >= 4
    trial = json.loads((tmp_path / "plant/stations/doors/trial/trial.json").read_bytes())
    assert [(trial[name]["count"], trial[name]["of"]) for name in ("misses", "false_alarms")] == [(0, 3)] * 2

    study = tmp_path / "plant/study"
    assert "laying is the bottleneck" in (study / "study.html").read_text()
    assert len(list(study.glob("clips/*.jpg"))) > 10
    changes = pd.read_csv(study / "comparison.csv").query("result != 'noise'")
    assert {*zip(changes["station"], changes["result"], strict=True)} == {("laying", "faster")}
    checked = nights.steps.query("verdict != 'unchecked'").eval("seconds = end_s - start_s")
    counted = checked.groupby(["station", "activity"])["seconds"].agg(["count", "median"])
    stated = pd.read_csv(study / "step-times.csv").set_index(["station", "activity"]).sort_index()
    assert stated[["count", "median_s"]].to_numpy() == pytest.approx(counted.to_numpy(), abs=1e-3)
