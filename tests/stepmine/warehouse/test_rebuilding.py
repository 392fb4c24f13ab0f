"""The tables are derived, so nothing that befalls them changes an answer in silence."""

import shutil
from datetime import date, timedelta

import duckdb
import pytest

import stepmine
from stepmine.settings import Settings
from stepmine.storage import places
from stepmine.storage.places import locate
from stepmine.warehouse.publish import publish_tables

FIRST, SECOND = "2027-03-02_0200", "2027-03-03_0200"
CASES = f"cases/{FIRST}.parquet"


@pytest.fixture
def tables(works):
    works.publish(FIRST, press=[("p", "deviates", "03-01 08:00", {"serial": "SN-1"})])
    works.publish(SECOND, press=[("q", "conforms", "03-02 08:00", {"serial": "SN-2"})])
    publish_tables(locate(works.storage), Settings())
    return works.storage / "tables/v1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def flip(path):
    content = bytearray(path.read_bytes())
    content[20] ^= 255
    path.write_bytes(content)


def add_strays(tables):
    for name in ("cases/Thumbs.db", "cases/_SUCCESS", "steps/.DS_Store", "../../published/Thumbs.db"):
        (tables / name).write_text("x")
    for copy in (" - Copy", "_old"):
        shutil.copy(tables / CASES, tables / f"cases/{FIRST}{copy}.parquet")


MISHAPS = {
    "truncated": lambda tables: (tables / CASES).write_bytes((tables / CASES).read_bytes()[:200]),
    "one byte changed": lambda tables: flip(tables / CASES),
    "deleted": lambda tables: (tables / f"deviations/{FIRST}.parquet").unlink(),
    "another night's": lambda tables: shutil.copy(tables / f"cases/{SECOND}.parquet", tables / CASES),
    "all deleted": shutil.rmtree,
    "index damaged": lambda tables: (tables / "index.json").write_text("{"),
    "strays": add_strays,
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_answers_stay_and_only_the_app_stores_the_repair(works, tables, mishap):
    sound = contents(tables)
    MISHAPS[mishap](tables)
    before = contents(works.storage)
    nights = stepmine.open_nights(works.folder)
    assert nights.cases["serial"].tolist() == ["SN-1", "SN-2"]
    assert nights.commonest_deviations([])[["cases", "checked"]].to_numpy().tolist() == [[1, 2]]
    assert nights.gaps == [] and contents(works.storage) == before

    assert "50%" in works.page(since="2027-03-01", until="2027-03-02")
    assert all(path.read_bytes() == sound[path] for path in sound if path.suffix == ".parquet")
    assert publish_tables(locate(works.storage), Settings()) == []


def test_tables_that_are_behind_follow_the_report_also_on_a_storage_that_refuses_writes(
    works, tables, monkeypatch
):
    def refuse(self):
        raise PermissionError(13, "Read-only file system", str(self))

    works.publish(FIRST, press=[("p", "unsure", "03-01 08:00", {"serial": "SN-1"})])
    monkeypatch.setattr(places.Local, "writing", refuse)
    assert 'class="pill unsure"' in works.page(find="SN-1")


def test_a_night_that_is_lost_or_out_of_date_is_named(works, tables, stepmine):
    works.publish(SECOND, press=[("q", "unsure", "03-02 08:00", {"serial": "SN-2"})])
    (tables / CASES).unlink()
    for night in (FIRST, SECOND):
        (file := works.storage / f"reports/{night}/press/cases.csv").write_text(
            file.read_text().split("\n")[0]
        )
    for said in (stepmine("find", "SN-1", cwd=works.folder).stderr, works.page(find="SN-1")):
        assert f"{SECOND} is as it was before its latest change" in said
        assert f"night {FIRST} are left out" in said and "cases.csv: it does not have the cases" in said


@pytest.mark.parametrize("has_report", [True, False])
def test_the_names_in_released_tables_are_not_shown_and_go_at_the_next_night(works, tables, has_report):
    shutil.rmtree(tables / "units")
    (tables / "index.json").unlink()
    for path in tables.glob("*/*.parquet"):
        ours = "model, model_revision, reference, reference_sha256, earlier_verdicts"
        columns = f"* EXCLUDE ({ours})" if path.parent.name == "cases" else "*"
        rows = duckdb.sql(
            f"SELECT {columns}, 'Ann' AS Werker, 'Ann, Bo' AS unit_candidates FROM '{path}'"
        ).df()
        duckdb.from_df(rows).write_parquet(str(path))
    if not has_report:
        shutil.rmtree(works.storage / "reports")
    nights = stepmine.open_nights(works.folder)
    assert nights.find("Ann").empty and nights.find("SN-1")["verdict"].tolist() == ["deviates"]
    assert nights.gaps == []
    assert publish_tables(locate(works.storage), Settings()) == [FIRST, SECOND]
    assert "Ann" not in duckdb.read_parquet(f"{tables}/*/*.parquet", union_by_name=True).df().to_csv()


def test_one_days_figures_from_many_nights_on_s3_download_that_days_files(works, bucket):
    for number in range(6):
        day = date(2027, 3, 1) + timedelta(number)
        works.publish(
            f"{day + timedelta(1)}_0200", press=[(f"c{number}", "deviates", f"{day:%m-%d} 08:00", {})]
        )
    publish_tables(locate(works.storage), Settings())
    for folder in ("published", "tables"):
        (bucket / folder).upload(works.storage / folder)
    fetched = []
    places._client().meta.events.register(
        "before-parameter-build.s3.GetObject", lambda params, **_: fetched.append(params["Key"])
    )
    nights = stepmine.open_nights(str(bucket), since="2027-03-03", until="2027-03-03")
    assert nights.commonest_deviations()["cases"].tolist() == nights.cycle_times()["cases"].tolist() == [1]
    assert sorted(fetched) == [
        "tables/v1/cases/2027-03-04_0200.parquet",
        "tables/v1/deviations/2027-03-04_0200.parquet",
        "tables/v1/index.json",
    ]
