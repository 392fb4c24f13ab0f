from datetime import UTC, datetime

import pandas as pd
import pytest
from pydantic import ValidationError

from stepmine_eventlog.clock import clock_reading, with_clock_time
from stepmine_eventlog.read import read_log
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.write import write_log

METADATA = datetime(2020, 1, 1, tzinfo=UTC)


def start_of(video, metadata, settings):
    return datetime.fromtimestamp(clock_reading(video, metadata, settings).times_s[0], UTC)


@pytest.mark.parametrize(
    ("pattern", "video", "expected"),
    [
        ("%Y%m%d%H%M%S", "/v/ch01_20260701060005.mp4", "2026-07-01T06:00:05+02:00"),
        (
            "%Y-%m-%d/*%H.%M.%S-",
            "s3://v/2026-01-09/001/19.53.47-19.54.00[M][0@0][0].mp4",
            "2026-01-09T19:53:47+01:00",
        ),
        ("%Y%m%dT%H%M%z", "20260701T0600Z.mkv", "2026-07-01T06:00:00+00:00"),
        ("%Y%m%d_%H%M%S", "20260701_060000_20260701_070000.mp4", "2026-07-01T06:00:00+02:00"),
        ("%Y%m%d_%H%M%S", "/20250101_000000/20260701_060000.mp4", "2026-07-01T06:00:00+02:00"),
        ("%s", "/v/2/cam2-1772438400.mp4", "2026-03-02T08:00:00+00:00"),
        ("%s", "/v/1772438400250_1.mp4", "2026-03-02T08:00:00.25+00:00"),
        ("%s-%f", "/v/1772438400-500000.mp4", "2026-03-02T08:00:00.5+00:00"),
        ("%s", "/v/2/cam2-95.mp4", "1970-01-01T00:01:35+00:00"),
        ("%Y%m%d_%H%M%S", "20261301_060000.mp4", METADATA.isoformat()),
        (None, "20260701_060000.mp4", METADATA.isoformat()),
    ],
)
def test_the_name_goes_before_the_metadata(pattern, video, expected):
    settings = ReadSettings(file_name_time=pattern, time_zone="Europe/Berlin")
    assert start_of(video, METADATA, settings) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("settings", "hour"), [({}, 4), ({"file_name_zone": "UTC"}, 6), ({"clock_offset_s": -3600}, 3)]
)
def test_names_may_have_a_zone_of_their_own(settings, hour):
    read = ReadSettings(file_name_time="%Y%m%d_%H", time_zone="Europe/Berlin", **settings)
    assert start_of("20260701_06.mp4", None, read) == datetime(2026, 7, 1, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    "settings", [{"file_name_time": "%H%M"}, {"file_name_time": "%Y%m%d%H%Q"}, {"time_zone": "Mars/Base"}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        ReadSettings(**settings)


@pytest.mark.parametrize("ending", [".csv", ".xes"])
def test_clock_time_reaches_the_files_across_a_change_of_the_clocks(tmp_path, ending):
    settings = ReadSettings(file_name_time="%Y%m%d_%H%M", time_zone="Europe/Berlin")
    events = pd.DataFrame({"case_id": ["a", "b"], "activity": "x", "start_s": 1.5, "end_s": 3600.0})
    starts = {"a": start_of("20260329_0130.mp4", None, settings), "b": None}
    write_log(
        with_clock_time(EventLog(events, ("a", "b")), starts, settings), path := tmp_path / f"log{ending}"
    )
    assert "2026-03-29T01:30:01.500+01:00" in path.read_text()
    assert "2026-03-29T03:30:00.000+02:00" in path.read_text()
    back = read_log(path).events
    assert back["start_s"].tolist() == [1.5, 1.5]
    assert back["start_time"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("clock", "zone", "hour"), [("auto", UTC, 6), ("auto", None, 4), ("local", UTC, 4), ("utc", None, 6)]
)
def test_a_cameras_clock_can_be_set_right(clock, zone, hour):
    settings = ReadSettings(metadata_time=clock, time_zone="Europe/Berlin")
    started = start_of("a.mp4", datetime(2026, 7, 1, 6, tzinfo=zone), settings)
    assert started == datetime(2026, 7, 1, hour, tzinfo=UTC)
