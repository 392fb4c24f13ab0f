import pandas as pd
import pytest

import stepmine
from stepmine.timestudy.sources import Timed
from stepmine.timestudy.study import Study
from tests.plant import Plant
from tests.stepmine.timestudy.conftest import line_log
from tests.test_released import command


def test_the_figures_equal_a_count_from_the_log(reference, tmp_path):
    (log := line_log(gain_s=6)).to_csv(tmp_path / "log.csv", index=False)
    options = "--reference", reference, "--out", tmp_path / "study", "--takt", "50s"
    assert "Bottleneck: fit" in command("study", tmp_path / "log.csv", *options)
    steps, stations = (pd.read_csv(tmp_path / f"study/{name}.csv") for name in ("step-times", "stations"))

    log["seconds"] = (log["end_time"] - log["start_time"]).dt.total_seconds()
    counted = log.groupby(["station", "activity"], sort=False)["seconds"].agg(["count", "median"])
    assert steps[["count", "median_s"]].to_numpy() == pytest.approx(counted.to_numpy(), abs=0.002)
    assert steps["activity"][1] == "'=Fit <b>" and steps["wait_median_s"][1] == pytest.approx(2)
    assert steps["value"].fillna("")[:3].tolist() == ["necessary", "value_adding", ""]

    units = log.groupby(["station", "case_id"], sort=False).agg({"start_time": "min", "end_time": "max"})
    work_s = (units["end_time"] - units["start_time"]).dt.total_seconds().groupby("station")
    cycle_s = units["start_time"].groupby("station").diff().dt.total_seconds().loc[lambda s: s < 600]
    assert stations["work_mean_s"].tolist() == pytest.approx(work_s.mean().tolist(), abs=0.002)
    assert stations["cycle_median_s"].tolist() == pytest.approx(
        cycle_s.groupby("station").median().tolist(), abs=0.002
    )
    assert stations["work_over_takt"].tolist() == [round((work_s.get_group("fit") > 50).mean(), 3), 0]
    assert stations[["cases", "cycles", "breaks"]].to_numpy().tolist() == [[60, 56, 3]] * 2

    changes = pd.read_csv(tmp_path / "study/comparison.csv").query("result != 'noise'")
    assert changes[["station", "part", "result"]].to_numpy().tolist() == [
        ["fit", "work", "faster"],
        ["fit", "step", "faster"],
    ]
    assert ((changes["low_s"] < -6) & (changes["high_s"] > -6)).all()


def timed(log):
    """As if every case of the log had been found to conform."""
    seconds = {f"{e}_s": log[f"{e}_time"].map(pd.Timestamp.timestamp) for e in ("start", "end")}
    steps = log.assign(case=pd.factorize(log["case_id"])[0], **seconds).astype({"activity": "category"})
    cases = steps.drop_duplicates("case").reset_index(drop=True).rename(columns={"start_s": "at_s"})
    cases = cases.assign(day=cases["start_time"].dt.strftime("%F"), verdict="conforms", timeline=0)
    return Timed(cases.assign(night="", shift="", variant="", revision=""), steps, None, lambda _: {}, [])


def test_another_mix_of_variants_changes_no_step():
    log = line_log(units=40).query("station == 'fit'")
    day, unit = (log["case_id"].str.split("-").str[part].astype(int) for part in (1, 2))
    is_plain = unit < 5 + 30 * day
    both = timed(log[~is_plain | (log["activity"] != "Put")].reset_index(drop=True))
    both.cases["variant"] = both.cases["case_id"].isin(log["case_id"][is_plain]).map(str)
    steps = Study(both).comparison.query("part == 'step'").set_index("activity")
    assert set(steps["result"]) == {"noise"} and steps["second_cases"].tolist() == [40, 40, 5]
    assert Study(both, compare="variant").comparison.query("activity == 'Put'")["result"].item() != "noise"


def test_days_that_differ_by_chance_are_called_noise():
    logs = (line_log(seed, days=10, units=20, moods=0.1) for seed in range(15))
    changed = [Study(timed(log)).comparison.query("result != 'noise'")["station"].nunique() for log in logs]
    assert sum(changed) <= 3, "of 30 stations, at a risk of 5% each"


def test_a_skipped_step_is_no_gain_and_makes_no_fast_cycle(reference):
    log = line_log().query("station == 'fit'")
    skipping = log["case_id"].str.fullmatch(r"fit-1-1\d") & (log["activity"] == "=Fit <b>")
    log.loc[log.index[skipping] + 1, ["start_time", "end_time"]] -= pd.Timedelta(seconds=18)
    found = stepmine.study(log[~skipping], reference)
    assert set(found.comparison["result"]) == {"noise"} and found.tenths["fastest_s"][1] > 20
    assert found.step_times["count"].tolist() == [60, 50, 60]


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"takt": "soon"}, "takt"),
        ({"takt": 0}, "takt"),
        ({"compare": "shift"}, "two sides"),
        ({"compare": "2020-01-01"}, "two sides"),
        ({"since": "2027-03-02"}, "studied whole"),
    ],
)
def test_what_cannot_be_studied_is_refused(reference, asked, said):
    with pytest.raises(stepmine.InputError, match=said):
        stepmine.study(line_log(units=4), reference, **asked)


def test_a_log_without_times_is_refused(reference):
    with pytest.raises(stepmine.InputError, match="have times"):
        stepmine.study(line_log(units=4)[["case_id", "activity"]], reference)


def test_nights_are_studied_with_pictures_that_forget_finds(own_kitchen, kitchen_model, client_of):
    plant, out = Plant(own_kitchen, kitchen_model), own_kitchen / "study"
    for name in ("good-1", "good-2", "no-plate"):
        plant.film(name, name)
    (plant.cameras / "broken.mp4").write_bytes(b"no video")
    plant.night()
    command("study", own_kitchen, "--out", out)
    assert pd.read_csv(out / "stations.csv").loc[0, ["cases", "unchecked"]].tolist() == [3, 1]
    assert len(list(out.glob("clips/*.jpg"))) == 6
    served = client_of(own_kitchen).get("/study/step-times.csv")
    assert served.content == (out / "step-times.csv").read_bytes()

    command("forget", "good-1", "good-2", "--project", own_kitchen, "--yes")
    assert not list(out.glob("clips/*"))
    command("study", own_kitchen, "--out", out)
    assert not list(out.glob("clips/*")) and "Work instruction" in (out / "study.html").read_text()
