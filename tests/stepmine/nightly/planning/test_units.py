"""Which of a night's earlier units stay beside today's exports."""

import pandas as pd
import pytest

from stepmine.nightly.planning import units
from stepmine.settings import Settings
from tests.plant import cases
from tests.stepmine.nightly.make_believe import MakeBelievePlant

FIRST = ("08:00", "08:05", "press", "SN-1", "open")
SECOND = ("08:05", "08:10", "press", "SN-2", "open")


def table(*rows):
    timed = [
        (f"2027-03-01T{start}:00.000+00:00", f"2027-03-01T{end}:00.000+00:00", *rest)
        for start, end, *rest in rows
    ]
    return pd.DataFrame(timed, columns=["start", "end", "station", "serial", "status"])


@pytest.mark.parametrize(
    ("today", "stays", "is_news"),
    [
        (FIRST, False, False),
        (("08:00", "08:05", "press", "SN-1", "shipped"), False, False),
        (("08:00", "08:05", "press", "SN-9", "open"), False, True),  # a corrected serial number
        (("08:00", "08:04", "Press", "SN-1", "open"), False, True),  # a corrected end
        (("09:00", "09:05", "press", "SN-1", "open"), False, True),  # a corrected time zone
        (("09:00", "09:02", "press", "SN-1", "open"), True, True),  # rework
        (("08:00", "08:05", "packing", "SN-1", "open"), True, True),
        (("09:00", "09:05", "press", "SN-3", "open"), True, True),
    ],
)
def test_an_earlier_row_gives_way_only_to_its_own_correction(today, stays, is_news):
    earlier, settings = table(FIRST, SECOND), Settings()
    joined = units.updated(earlier, table(today), settings)
    assert sorted(joined.values.tolist()) == sorted(table(*[FIRST] * stays, SECOND, today).values.tolist())
    assert units.has_news(earlier, table(today), settings) == is_news


def test_a_night_keeps_only_the_units_near_it_and_lends_them_to_a_video_that_is_taken_up(
    tmp_path, monkeypatch
):
    plant = MakeBelievePlant(tmp_path, monkeypatch)
    plant.film("good", "video 0001")
    plant.film("unlucky", "video 0002")
    plant.export("monday", ["video 0001", "video 0002", "video 1000"])
    first = plant.night(failing={"unlucky"})
    assert units.stored_units(first)["serial"].tolist() == ["video 0001", "video 0002"]

    (tmp_path / "units/monday.csv").unlink()
    assert cases(plant.night().report)["unlucky"]["serial"] == "video 0002"
