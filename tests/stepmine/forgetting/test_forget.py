"""`stepmine forget`, on projects as a release left them and as today's nights do."""

import json
import shutil
import zipfile

import pytest
import safetensors.numpy
from typer.testing import CliRunner

import stepmine
from stepmine.cli import app
from stepmine.privacy.archives import archive_without_people
from stepmine_eventlog.settings import ReadSettings
from tests.plant import cases, configure
from tests.stepmine.forgetting.conftest import FAULTY, NIGHT, contents, holding
from tests.test_released import command, run_night, written


def clips(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("clip-*")}


def test_a_video_loses_its_pictures_and_names_for_good_and_no_other_does(works, dismiss):
    export = works / "units/day-2.csv"
    export.write_text(export.read_text().replace("SN-7,WO-2,plate,fitter-1", "SN-7,WO-2,plate,Zofia"))
    night, video = run_night(works, NIGHT), works / f"cameras/packing/{FAULTY}.mp4"
    command("plant", "check", "packing", "--project", works)
    command("plant", "report", "--project", works)
    before, verdicts, had = contents(works), written(night), clips(works)
    assert len(holding(works, "Zofia")) > 10

    preview = command("forget", video, "--project", works)
    assert "This would erase" in preview and "Nothing was erased" in preview and contents(works) == before
    receipt = command("forget", video, "--project", works, "--yes").partition("Receipt")[2]
    assert "3 clips" in receipt and "3 stills" in receipt and "DVC's cache" in receipt

    def assert_it_is_gone():
        assert holding(works, "Zofia") == []
        assert clips(night) == set() and clips(works) <= had
        assert cases(night)["cam_20270102_080000 @ packing"]["operator"] == "fitter-1"
        assert len(stepmine.open_nights(works).cases) == 8

    assert_it_is_gone()
    assert clips(works / "nights/reports/2027-01-02_0200") and clips(works / "report/stations/packing")
    assert written(night) == verdicts and video.read_bytes() == before[video]
    assert "Nothing that is stored" in command("forget", FAULTY, "--project", works)

    run_night(works, NIGHT)
    command("plant", "check", "packing", "--project", works)
    shutil.rmtree(works / "nights/tables")
    assert "Zofia" not in dismiss(works, f"{NIGHT}?station=packing", f"{FAULTY} @ packing")
    assert_it_is_gone()


def test_a_period_is_erased_from_nights_on_s3(works, bucket):
    bucket.upload(works / "nights")
    shutil.rmtree(works / "nights")
    configure(works, airflow={"storage": str(bucket)})
    period = ("--since", "2027-01-01", "--until", "2027-01-02 12:00")
    assert "6 videos" in command("forget", *period, "--project", works, "--yes")
    assert not [file for file in bucket.files() if "/clips/" in file.relative]
    assert len(clips(works)) == len(clips(works / "report/stations/laying")) == 4, "those of a later video"
    assert [
        name for name in holding(bucket, "fitter-1") if "/2027-01-02" in name and "units.csv" not in name
    ] == []
    units = (bucket / f"stations/laying/runs/{NIGHT}/units.csv").read_bytes().decode().splitlines()
    assert [row.split(",")[3] for row in units if "fitter-1" in row] == ["SN-4", "SN-5"]
    assert len(stepmine.open_nights(works).cases) == 8


def test_a_column_is_erased_even_if_it_names_the_unit(works, dismiss):
    command("forget", "--column", "Operator", "--column", "work order", "--project", works, "--yes")
    assert holding(works, "fitter-1") == holding(works, "WO-2") == [] and clips(works)
    dismiss(works, "report?station=packing", f"{FAULTY} @ packing")
    assert holding(works, "fitter-1") == holding(works, "WO-2") == []
    assert stepmine.open_nights(works).find("SN-7")["verdict"].tolist() == ["deviates"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_frames_previews_and_a_runs_thumbnails_go_in_a_project_of_one_station(plant, release):
    def black(run):
        scene = safetensors.numpy.load_file(plant / run / "calibration.safetensors").get("scene", [])
        return [number for number, thumbnail in enumerate(scene) if not thumbnail.any()]

    video, model = plant / "data/videos/good-1.mp4", contents(plant / "model")
    trained = stepmine.Model.open(plant / "model").card.videos[1].name
    prepare = ("preprocess", video, "--model", plant / "model", "--out", plant / "again", "--preview")
    command(*prepare)
    assert (plant / "again/good-1.png").exists()
    receipt = command("forget", video, trained, "--project", plant, "--yes")
    assert f"The model {plant / 'model'}, which learnt from 1 of these" in receipt
    assert black("run") == ([] if release == "0.1.0" else list(range(6, 12))), "0.1.0 kept no thumbnails"
    assert contents(plant / "model") == model

    command(*prepare)
    command("recognize", plant / "again", "--model", plant / "model", "--out", plant / "new")
    assert [*plant.rglob("*.frames"), *plant.rglob("*.png")] == [] and black("new") == black("run")
    result = stepmine.check(plant / "run", plant / "reference.yaml", corrections=plant / "corrections")
    assert dict(result.cases[["case_id", "verdict"]].values) == {
        c: v[0] for c, v in written(plant / "report").items()
    }


def test_videos_without_a_clock_go_by_their_night_and_the_rest_are_named(plant):
    receipt = command("forget", "--since", "2027-01-03", "--until", "2027-01-03", "--project", plant, "--yes")
    assert clips(plant / "nights/reports" / NIGHT) == set() and clips(plant / "nights/reports")
    assert "Videos without a clock time" in receipt


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "nothing to forget"),
        (["nobody.mp4"], "no such video"),
        (["--since", "2027-01-01"], "Add --until"),
        (["--until", "Monday"], "not a time"),
        (["--since", "2027-01-02", "--until", "2027-01-01"], "Correct the two"),
        (["--until", "2027-01-02", "--station", "oven"], "no station"),
    ],
)
def test_a_wrong_request_changes_nothing(tmp_path, arguments, complaint):
    (tmp_path / "params.yaml").write_text("{}")
    done = CliRunner().invoke(app, ["forget", *arguments, "--project", str(tmp_path), "--yes"])
    assert isinstance(done.exception, stepmine.InputError) and complaint in str(done.exception)
    assert list(contents(tmp_path)) == [tmp_path / "params.yaml"]


def test_archived_corrections_lose_their_person_and_nothing_else(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "inputs.zip", "w") as archive:
        archive.writestr("corrections/a.csv", 'video;Worker;activity\r\n1.mp4;Zoë;"a; b"\r\n')
        archive.writestr("corrections/b.json", json.dumps({"person": 'Zoë "Z"', "by": "Ana"}))
    path.write_bytes(archive_without_people(path.read_bytes(), "corrections", "units", ReadSettings()))
    with zipfile.ZipFile(path) as archive:
        assert archive.read("corrections/a.csv") == b'video;Worker;activity\r\n1.mp4;;"a; b"\r\n'
        assert json.loads(archive.read("corrections/b.json")) == {"person": "", "by": "Ana"}
