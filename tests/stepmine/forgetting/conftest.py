"""The released projects, a review of one, and a search through every byte that is stored."""

import io
import zipfile

import duckdb
import pytest

from stepmine.serve.reviewing import live_report
from stepmine.storage.places import locate
from tests.stepmine.serve.conftest import client_of  # noqa: F401
from tests.stepmine.serve.reviewing.test_routes import Page
from tests.test_released import copy_of, plant, unpacked, works  # noqa: F401

NIGHT = "2027-01-03_0200"
FAULTY = "cam_20270102_090000"
"""A video of that night at the station `packing`, whose case deviates."""


@pytest.fixture
def release():
    return "0.2.0"


@pytest.fixture
def dismiss(client_of, monkeypatch):  # noqa: F811
    """Dismisses a case's findings in the app, and gives the page's data once the files have followed."""
    monkeypatch.setattr(live_report, "_QUIET_S", 0)

    def review(project, report, case):
        page = Page(client_of(project), report)
        page.send(*(page.entry(case, "dismiss", n) for n in range(len(page.case(case)["deviations"]))))
        page.published()
        assert page.case(case)["verdict"] != "deviates"
        return str(page.state())

    return review


def texts_of(file):
    """Its bytes, and those that an archive or a table holds packed."""
    yield (content := file.location.read_bytes())
    if file.relative.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield from map(archive.read, archive.namelist())
    if file.relative.endswith(".parquet"):
        with file.location.reading() as path:
            yield duckdb.read_parquet(str(path)).df().to_csv().encode()


def holding(place, text):
    """The files with this text, but for the user's own exports and saved answers."""
    files = (file for file in locate(place).files() if not file.relative.startswith(("units/", "answers/")))
    return [file.relative for file in files if any(text.encode() in content for content in texts_of(file))]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
