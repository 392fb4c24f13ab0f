"""Files are placed by their names and lengths."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from stepmine.recordings.open_end import OpenEnd
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.repeats import Repeat
from stepmine.recordings.timelines import place
from stepmine.recordings.videos import name_videos
from stepmine_eventlog.settings import ReadSettings

BERLIN = ZoneInfo("Europe/Berlin")
START, AUTUMN = datetime(2026, 3, 2, 6, 50, tzinfo=UTC), datetime(2026, 10, 25, 1, tzinfo=UTC)
NAME = "%Y%m%d_%H%M%S"

LAYOUTS = {
    "Frigate": "{utc:%Y-%m-%d/%H}/bench{camera}/{utc:%M.%S}.mp4",
    "Reolink": "{camera}/{at:%Y-%m-%d}/RecM02_{dst}{at:%Y%m%d_%H%M%S}_{end:%H%M%S}_6D28808_{size:X}.mp4",
    "Dahua": "{at:%Y-%m-%d}/00{camera}/dav/{at:%H}/{at:%H.%M.%S}-{end:%H.%M.%S}[{flag}][0@0][0].dav",
    "Hikvision": "{at:%Y-%m-%d}/192.168.1.64_0{camera}_{at:%Y%m%d%H%M%S}000_{number}.mp4",
    "Hikvision export": "D0{camera}_{at:%Y%m%d%H%M%S}.mp4",
    "MediaMTX": "recordings/bench{camera}/{at:%Y-%m-%d_%H-%M-%S-%f}.mp4",
}
UNKNOWN = {
    "a counter": "{camera}/{number}_{at:%Y%m%d_%H%M%S}.mp4",
    "a hash": "{at:%Y%m%d_%H%M%S}-{camera}-{size:x}.mkv",
    "a word": "cam{camera}_{at:%Y%m%d_%H%M%S}_{word}.mp4",
}


def paths(layout, starts, length_s=300, camera=1):
    return [
        "/v/"
        + layout.format(
            utc=start,
            at=(at := start.astimezone(BERLIN)),
            end=(start + timedelta(seconds=length_s)).astimezone(BERLIN),
            dst="DST" if at.dst() else "",
            camera=camera,
            number=number,
            size=0x19C0B2E + 77_777 * number,
            flag="RMM"[number % 3],
            word=("timer", "motion")[number % 2],
        )
        for number, start in enumerate(starts)
    ]


def every(seconds, count, start=START):
    return [start + timedelta(seconds=seconds * number) for number in range(count)]


def placed(addresses, length_s=300, started_at=None, compare=None, resumed=None, **settings):
    recordings = [
        Recording(name=video.name, parts=[Part(video=video, duration_s=length_s)], started_at=started_at)
        for video in name_videos(sorted(addresses))
    ]
    return place(recordings, ReadSettings(time_zone="Europe/Berlin", **settings), compare, resumed)


def addresses_in(placement):
    return sorted([file.video.address for file in timeline.files] for timeline in placement.timelines)


def starts_in(timeline):
    return [timeline.moment(offset_s) for offset_s in timeline.offsets_s[:-1]]


@pytest.mark.parametrize("start", [START, AUTUMN - timedelta(minutes=70)])
@pytest.mark.parametrize("make", LAYOUTS | UNKNOWN)
def test_two_cameras_of_a_recorder_are_two_timelines(make, start):
    starts = every(307, 30, start)
    cameras = [paths((LAYOUTS | UNKNOWN)[make], starts, 307, camera) for camera in (1, 2)]
    placement = placed(cameras[0] + cameras[1], 307, file_name_time=NAME if make in UNKNOWN else None)
    assert addresses_in(placement) == cameras
    assert [starts_in(timeline) for timeline in placement.timelines] == [starts, starts]
    assert not any(file.is_guessed for file in placement.files.values())


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(("back_s", "timelines"), [(7, 1), (200, 1), (1000, 2)])
def test_a_clock_that_is_set_back_once_in_a_day_spoils_one_seam(layout, back_s, timelines):
    starts = [start - timedelta(seconds=back_s * (n >= 122)) for n, start in enumerate(every(300, 287))]
    placement = placed(addresses := paths(layout, starts))
    assert len(placement.timelines) == timelines
    in_time = sorted(placement.timelines, key=lambda timeline: timeline.moment(0))
    assert [file.video.address for timeline in in_time for file in timeline.files] == addresses
    doubted = [s.after.recording.video.address for t in in_time for s in t.seams if s.kind != "sound"]
    assert doubted == [addresses[122]] * (timelines == 1)


def test_two_cameras_that_cut_at_different_times_are_told_apart():
    layout = "10.0.0.{camera}/{at:%Y%m%d_%H%M%S}.mp4"
    cameras = [paths(layout, every(300, 6, START + timedelta(seconds=s)), camera=s) for s in (0, 150, 20)]
    assert addresses_in(placed([a for own in cameras for a in own], file_name_time=NAME)) == sorted(cameras)


def test_videos_with_one_creation_time_are_not_one_cameras():
    assert len(placed([f"/v/case-{n}.mp4" for n in range(5)], started_at=START).timelines) == 5


def test_a_very_short_file_is_not_passed_over():
    lengths_s = {"060000": 20, "060020": 1, "060021": 20}
    recordings = [
        Recording(name=video.name, parts=[Part(video=video, duration_s=lengths_s[video.name[-6:]])])
        for video in name_videos(f"/v/20260302_{time}.mp4" for time in lengths_s)
    ]
    (timeline,) = place(recordings, ReadSettings(file_name_time=NAME)).timelines
    assert timeline.offsets_s == [0, 20, 21, 41]


def test_an_overlap_is_cut_where_the_pictures_say():
    addresses = paths(LAYOUTS["Reolink"], every(292, 3))
    (timeline,) = placed(addresses, compare=lambda *pair: Repeat(pair[2] + 0.4, True)).timelines
    assert timeline.offsets_s == [0, 292.4, 584.8, 884.8]
    assert [until_s for _, until_s in timeline.recording(range(1, 3)).shown] == [292.4, float("inf")]


def test_where_both_passes_of_an_hour_have_the_same_names_no_file_is_joined_on_a_guess():
    starts = every(300, 30, AUTUMN - timedelta(minutes=75))
    placement = placed(addresses := paths(LAYOUTS["Reolink"], starts))
    for timeline in placement.timelines:
        numbers = [addresses.index(file.video.address) for file in timeline.files]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        for file, start, number in zip(timeline.placed, starts_in(timeline), numbers, strict=True):
            assert file.is_guessed or start == starts[number]


@pytest.mark.parametrize(
    "names", [["GH010155", "GH020155", "GH030155"], ["GOPR0155", "GP010155", "GP020155"]]
)
def test_a_gopros_chapters_follow_each_other_also_in_the_next_night(names):
    addresses = [f"/v/{name}.MP4" for name in names]
    (timeline,) = placed(addresses, started_at=START).timelines
    assert ([file.name for file in timeline.files], starts_in(timeline)) == (names, every(300, 3))

    end = OpenEnd(videos=(), station=None, from_s=0, cases_named=0, placed_s=timeline.placed[1].start_s)
    (later,) = placed(addresses[1:], started_at=START, resumed={names[1]: end}).timelines
    assert starts_in(later) == every(300, 3)[1:] and not any(file.is_guessed for file in later.placed)

    first, last = placed(addresses[::2], started_at=START).timelines
    assert (first.after.kind, last.placed[0].is_guessed) == ("gap", True)


def test_a_clock_that_falls_to_1970_still_orders_its_files():
    addresses = ["/v/b-1772438400.mp4", "/v/b-12.mp4", "/v/b-312.mp4"]
    lost, kept = placed(addresses, file_name_time="%s").timelines
    assert (starts_in(lost), starts_in(kept)) == ([None, None], [datetime(2026, 3, 2, 8, tzinfo=UTC)])
    assert {seam.kind for one in (lost, kept) for seam in (one.before, one.after)} == {"unset"}
