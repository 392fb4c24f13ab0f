import struct

import av
import numpy as np
import pytest

from stepmine_ml.settings import Region
from stepmine_ml.video import container
from stepmine_ml.video.container import VideoError
from stepmine_ml.video.packet_index import stated_timeline
from stepmine_ml.video.reader import Sampler, frame_times, read_frames
from tests.films import circling, facts_of, flashing, noisy, remux, write_film


def flashes(path, **options):
    return [
        i / 5 for i, picture in enumerate(read_frames(path, 5, (32, 24), **options)) if picture.mean() > 128
    ]


def read_through(path, threads=1):
    sampler = Sampler(path, 5, threads=threads)
    assert list(sampler)
    return sampler


KINDS = {
    "a.mp4": {},
    "a.MP4": {"format": "mp4"},
    "a.mov": {},
    "a.mkv": {},
    "a.avi": {},
    "a.ts": {},
    "a.h264": {},
    "a.webm": {"codec": "libvpx"},
    "hevc.mp4": {"codec": "libx265"},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "ten-bit.mp4": {"pix_fmt": "yuv420p10le"},
    "grey.mkv": {"codec": "ffv1", "pix_fmt": "gray"},
    "no-b-frames.mp4": {"options": {"bf": "0"}},
    "19.53.47-19.54.00[M][0@0][0].mp4": {},
    "pipe:1.mp4": {},
}


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_file_keeps_time(tmp_path, name):
    path = write_film(tmp_path / name, flashing(np.arange(100) / 25, 3), fps=25, **KINDS[name])
    assert flashes(path) == [3.0]
    assert flashes(path, start_s=2, end_s=3.5) == [1.0]
    sampler = read_through(path)
    assert (sampler.duration_s, sampler.lost) == (pytest.approx(4, abs=0.05), [])


@pytest.mark.parametrize(
    ("name", "codec", "settings", "is_spared"),
    [
        ("a.mp4", "x264", "bframes=0", True),
        ("a.ts", "x264", "bframes=0", True),
        ("a.mkv", "x265", "bframes=0:open-gop=0", True),
        ("a.mp4", "x264", "bframes=3:b-adapt=0", True),
        ("a.mp4", "x264", "bframes=0:intra-refresh=1", False),
        ("a.mp4", "x264", "bframes=0:open-gop=1", None),
        ("a.mp4", "x264", "bframes=3:b-adapt=0:open-gop=1", None),
        ("a.mp4", "x265", "bframes=3:open-gop=1", None),
    ],
)
def test_sparing_frames_changes_no_sample(tmp_path, name, codec, settings, is_spared):
    options = {f"{codec}-params": f"keyint=30:min-keyint=30:scenecut=0:{settings}"}
    film = write_film(
        tmp_path / name, circling(np.arange(150) / 30), fps=30, codec=f"lib{codec}", options=options
    )
    sampler, every = Sampler(film, 5), list(Sampler(film, 5).timed_frames(every=True))
    assert [f.to_ndarray().tobytes() for f in sampler] == [f.to_ndarray().tobytes() for _, f in every[::6]]
    assert (sampler.duration_s, sampler.lost) == (pytest.approx(5, abs=0.05), [])
    if is_spared is not None:
        assert (len(list(sampler.timed_frames(every=False))) <= 130) == is_spared


@pytest.mark.parametrize("name", ["a.avi", "a.h264", "a.ts"])
def test_a_seek_to_just_before_a_key_frame_gives_the_frame_then_on_show(tmp_path, name):
    path = write_film(
        tmp_path / name, noisy(60, (16, 16)), options={"g": "10", "x264-params": "b-adapt=0:scenecut=0"}
    )
    assert next(iter(Sampler(path, 5, 3.9))).time == pytest.approx(3.9)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, name):
    path = write_film(tmp_path / name, flashing(np.arange(20) / 10, 1), tags={"title": "Kamera Sued"})
    path.write_bytes(path.read_bytes().replace(b"Kamera Sued", "Kamera Süd ".encode("latin-1")))
    assert flashes(path) == [1.0]


def counting(count):
    """Pictures that tell their numbers, in binary, over noise."""
    pictures = noisy(count, (64, 128)) // 4
    bits = np.arange(count)[:, None] >> np.arange(8) & 1
    pictures[:, :16] = 255 * bits.repeat(16, axis=1)[:, None, :, None]
    return pictures


def numbers_in(frames):
    return [int((f.to_ndarray(format="gray")[8, 8::16] > 128) @ (1 << np.arange(8))) for f in frames]


def with_edit_list(path, stretches_s):
    """Make an MP4 show only these stretches, as an editor does that trims without encoding again."""
    content = bytearray(path.read_bytes())
    at = content.rindex(b"elst") - 4
    size, _, _, _, _, delay = struct.unpack_from(">I4sIIIi", content, at)
    (ticks,) = struct.unpack_from(">I", content, content.rindex(b"mdhd") + 16)
    edits = [
        struct.pack(">IiI", round((to_s - from_s) * 1000), delay + round(from_s * ticks), 1 << 16)
        for from_s, to_s in stretches_s
    ]
    box = struct.pack(">I4sII", 16 + 12 * len(edits), b"elst", 0, len(edits)) + b"".join(edits)
    for parent in (content.rindex(name) - 4 for name in (b"edts", b"trak", b"moov")):
        struct.pack_into(
            ">I", content, parent, struct.unpack_from(">I", content, parent)[0] + len(box) - size
        )
    path.write_bytes(content[:at] + box + content[at + size :])
    return path


@pytest.mark.parametrize("b_frames", [0, 3])
@pytest.mark.parametrize(
    "stretches_s",
    [
        [(0, 6.4)],
        [(3.6, 14.4)],
        [(0, 6.4), (13.6, 20)],
        [(1, 5), (10, 12), (17.4, 19)],
        [(12.4, 16), (2.4, 7)],
    ],
)
def test_only_what_an_edit_list_shows_is_sampled(tmp_path, stretches_s, b_frames):
    options = {"x264-params": f"keyint=50:scenecut=0:b-adapt=0:bframes={b_frames}"}
    path = with_edit_list(write_film(tmp_path / "a.mp4", counting(200), options=options), stretches_s)
    shown = [number for a, b in stretches_s for number in range(round(10 * a), round(10 * b))]
    sampler = Sampler(path, 5)
    sampled = numbers_in(sampler)
    # FFmpeg places a cut by the order of decoding, so B-frames move what follows by as many frames.
    assert all(abs(shown.index(number) - 2 * at) <= b_frames for at, number in enumerate(sampled))
    assert sampler.duration_s == pytest.approx(len(shown) / 10, abs=0.01 + b_frames / 10)
    assert sampler.lost == []
    for at in range(1, len(sampled), 7):
        assert numbers_in([next(iter(Sampler(path, 5, at / 5)))]) == [sampled[at]]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_seek_into_a_stream_with_intra_refresh_gives_the_frame_then_on_show(tmp_path, name):
    options = {"x264-params": "keyint=20:scenecut=0:bframes=0:intra-refresh=1"}
    path = write_film(tmp_path / name, counting(100), options=options)
    every = [frame.to_ndarray().astype(int) for frame in Sampler(path, 10)]
    for number in range(3, 100, 11):
        sampler = Sampler(path, 10, number / 10)
        assert np.abs(next(iter(sampler)).to_ndarray() - every[number]).mean() < 3
        assert list(sampler) and sampler.lost == []


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flv", "libx264"), ("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.wmv", "wmv2")]
)
def test_sound_that_outlasts_the_picture_is_no_loss(tmp_path, name, codec):
    with av.open(str(path := tmp_path / name), "w") as film:
        picture = film.add_stream(codec, 10, width=64, height=48)
        sound = film.add_stream("aac", 44100, layout="mono")
        for one in noisy(40):
            film.mux(picture.encode(av.VideoFrame.from_ndarray(one, "rgb24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 7 * 44100), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 44100, 0
        film.mux([*picture.encode(), *sound.encode(silence), *sound.encode()])
    sampler = read_through(path)
    assert (sampler.duration_s, sampler.lost) == (pytest.approx(4, abs=0.11), [])


def test_an_android_phone_states_the_time_at_which_it_stopped(tmp_path):
    tags = {"com.android.version": "14", "creation_time": "2026-07-01T06:00:03Z"}
    path = write_film(tmp_path / "a.mp4", noisy(30), tags=tags, muxer={"movflags": "use_metadata_tags"})
    assert read_through(path).started_at.isoformat() == "2026-07-01T06:00:00+00:00"


def test_odd_sizes(tmp_path):
    path = write_film(tmp_path / "a.mp4", flashing(np.arange(20) / 10, 1, (47, 61)), pix_fmt="yuv444p")
    assert flashes(path) == [1.0]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("first_s", [0, 100])
def test_a_changing_frame_rate_and_a_late_first_timestamp(tmp_path, name, first_s):
    times = np.concatenate([np.arange(25) / 5, 5 + np.arange(150) / 30])
    path = write_film(tmp_path / name, flashing(times, 7), times + first_s, fps=30)
    assert flashes(path) == [7.0]
    assert frame_times(path) == pytest.approx(times, abs=0.002)
    assert read_through(path).lost == []


def test_ntsc_rate_does_not_drift(tmp_path):
    times = np.arange(9000) * 1001 / 30000
    path = write_film(tmp_path / "a.mp4", flashing(times, 299.9, (16, 16)), fps=30000 / 1001)
    assert flashes(path) == [300.0]


def assert_as_clean(path, at_s, duration_s):
    """From the start, and after a seek as for a clip."""
    assert flashes(path) == at_s
    assert flashes(path, start_s=at_s[-1] - 1) == [1.0]
    sampler = read_through(path)
    assert (sampler.duration_s, sampler.lost) == (pytest.approx(duration_s, abs=0.11), [])


B_FRAMES = pytest.mark.parametrize(
    "options", [{"g": "10", "bf": "0"}, {"g": "10", "x264-params": "b-adapt=0"}]
)


@B_FRAMES
@pytest.mark.parametrize("second_starts_s", [0, 5, 6.1])
def test_recordings_joined_end_to_end_run_on(tmp_path, options, second_starts_s):
    first, second = np.arange(81) / 10 + 0.3, np.arange(59) / 10
    pieces = [
        write_film(tmp_path / "1.ts", flashing(first, 1.3), first, options=options),
        write_film(tmp_path / "2.ts", flashing(second, 2.9), second + second_starts_s + 0.3, options=options),
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(piece.read_bytes() for piece in pieces))
    assert_as_clean(tmp_path / "a.ts", [1.0, 11.0], 14)


@B_FRAMES
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("late", [[1], [25], [30], range(20, 32)])
def test_frames_stamped_late_change_no_other_time(tmp_path, name, options, late):
    def delay(number, packet):
        packet.pts += round(120 / packet.time_base) * (number in late)

    clean = write_film(tmp_path / "clean.mp4", flashing(np.arange(120) / 10, 9), options=options)
    assert_as_clean(remux(clean, tmp_path / name, delay), [9.0], 12)


def test_frames_that_were_held_up_go_back_into_the_gap(tmp_path):
    times = np.arange(100) / 10
    stamps = np.where((times > 3) & (times < 6), 5.9 + times / 100, times)
    path = write_film(tmp_path / "a.mp4", flashing(times, 4), stamps, options={"bf": "0"})
    assert_as_clean(path, [4.0], 10)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.avi"])
def test_a_file_that_starts_between_key_frames_has_lost_nothing(tmp_path, name):
    options = {"g": "30", "bf": "0", "sc_threshold": "0"}
    whole = write_film(tmp_path / "whole.ts", flashing(np.arange(100) / 10, 8), options=options)
    assert_as_clean(remux(whole, tmp_path / name, lambda number, packet: number >= 5), [5.0], 7)


def test_a_first_key_frame_that_is_damaged_is_a_lost_beginning(tmp_path):
    options = {"g": "30", "bf": "0", "sc_threshold": "0"}
    path = write_film(tmp_path / "a.mp4", noisy(100), options=options)
    with av.open(str(path)) as film:
        first = next(film.demux())
    content = bytearray(path.read_bytes())
    content[first.pos : first.pos + first.size] = bytes(first.size)
    path.write_bytes(content)
    assert read_through(path).lost == [(0, pytest.approx(3))]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_preview_in_the_first_track_is_passed_over(tmp_path, name):
    with av.open(str(tmp_path / name), "w") as film:
        tracks = [film.add_stream("libx264", 10, width=64, height=48) for _ in range(2)]
        for track, count in zip(tracks, (1, 40), strict=True):
            for picture in flashing(np.arange(count) / 10, 3):
                film.mux(track.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            film.mux(track.encode())
    assert_as_clean(tmp_path / name, [3.0], 4)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.avi"])
def test_a_stream_is_read_from_a_late_key_frame_by_its_header_alone(tmp_path, name):
    path = write_film(tmp_path / name, flashing(np.arange(100) / 10, 8), options={"g": "10"})
    with path.open("rb") as stream:
        timeline = stated_timeline(stream)
        shown = [frame for _, frame in Sampler(stream, 5, 7.5, timeline=timeline).timed_frames(every=True)]
    assert timeline.promised_s == pytest.approx(10, abs=0.3)
    assert 4.5 < shown[0].time <= 7.5
    assert next(frame.time for frame in shown if frame.to_ndarray(format="gray").mean() > 128) == 8


@pytest.mark.parametrize(
    ("tags", "start"),
    [
        ({}, "2026-07-01T06:00:00+00:00"),
        ({"make": "GoPro", "firmware": "HD9.01.01.60.00"}, "2026-07-01T06:00:00"),
        ({"make": "GoPro", "firmware": "H23.01.02.20.00"}, "2026-07-01T06:00:00+00:00"),
    ],
)
def test_a_camera_that_writes_local_time_gives_a_start_without_a_zone(tmp_path, tags, start):
    tags |= {"creation_time": "2026-07-01T06:00:00Z"}
    path = write_film(tmp_path / "a.mp4", noisy(3), tags=tags, muxer={"movflags": "use_metadata_tags"})
    assert read_through(path).started_at.isoformat() == start


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("fps", [24, 25, 30000 / 1001, 60])
def test_leaving_out_unused_frames_changes_no_sample(tmp_path, name, fps):
    path = write_film(
        tmp_path / name, noisy(120, (16, 16)), fps=fps, options={"x264-params": "b-adapt=0:scenecut=0"}
    )
    every = list(Sampler(path, 5).timed_frames(every=True))
    assert len(list(Sampler(path, 5).timed_frames(every=False))) < 0.8 * len(every)
    for index, frame in enumerate(Sampler(path, 5)):
        expected = [shown for time_s, shown in every if time_s <= index / 5 + 0.002][-1]
        assert np.array_equal(frame.to_ndarray(), expected.to_ndarray())


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_all_eight_orientations_are_read_upright(tmp_path, rotation, mirrored):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:32, :12] = 255
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -rotation // 90)
    path = write_film(tmp_path / "a.mp4", [stored] * 5, rotation=rotation, mirrored=mirrored)
    picture = next(read_frames(path, 5, 64))
    assert picture.shape == upright.shape
    assert np.abs(picture.astype(int) - upright).mean() < 5


@pytest.mark.parametrize(("rotation", "shape"), [(0, (48, 128, 3)), (90, (128, 48, 3))])
def test_pixels_that_are_not_square_are_stretched(tmp_path, rotation, shape):
    path = write_film(tmp_path / "a.mp4", noisy(3), pixel_aspect=2, rotation=rotation)
    assert next(read_frames(path, 5, 512)).shape == shape


def test_regions_are_blanked_and_cut_out(tmp_path):
    path = write_film(tmp_path / "a.mp4", [np.full((48, 64, 3), 200, np.uint8)] * 5)
    left, corner = Region(left=0, top=0, right=0.5, bottom=1), Region(left=0, top=0, right=0.25, bottom=0.5)
    picture = next(read_frames(path, 5, 48, region=left, blank=[corner]))
    assert picture.shape == (48, 32, 3)
    assert picture[:24, :16].max() == 0
    assert picture[28:].min() > 190


DAMAGED = {
    "a.mp4": {"muxer": {"movflags": "faststart"}},
    "a.mkv": {},
    "a.flv": {},
    "a.avi": {"codec": "mpeg4"},
    "a.webm": {"codec": "libvpx"},
    "hevc.mp4": {"codec": "libx265", "muxer": {"movflags": "faststart"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}


@pytest.mark.parametrize("name", DAMAGED)
@pytest.mark.parametrize("threads", [1, 16])
def test_half_a_file_says_what_is_lost(tmp_path, name, threads):
    path = write_film(tmp_path / name, noisy(200), **DAMAGED[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    ((from_s, to_s),) = read_through(path, threads).lost
    assert (from_s, to_s) == (pytest.approx(10, abs=3), pytest.approx(20, abs=0.3))


@pytest.mark.parametrize("name", [*DAMAGED, "a.ts"])
@pytest.mark.parametrize("share", [0.06, 0.2])
@pytest.mark.parametrize("threads", [1, 16])
def test_zeroed_bytes_say_what_is_lost(tmp_path, name, share, threads):
    path = write_film(tmp_path / name, noisy(200), options={"g": "20"}, **DAMAGED.get(name, {}))
    content = bytearray(path.read_bytes())
    first, count = int(len(content) * 0.45), int(len(content) * share)
    content[first : first + count] = bytes(count)
    path.write_bytes(content)
    facts = facts_of(path, threads=threads)
    stretches = facts.lost + [(one.start_s, one.end_s) for one in facts.unseen]
    assert any(from_s < 10.5 and to_s > 8.5 for from_s, to_s in stretches)


@pytest.mark.parametrize("threads", [1, 16])
def test_a_header_that_overstates_a_little_is_no_loss(tmp_path, threads):
    path = write_film(tmp_path / "a.mp4", noisy(100), **DAMAGED["a.mp4"])
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.97)])
    sampler = read_through(path, threads)
    assert 9 < sampler.duration_s <= 10
    assert sampler.lost == []


def write_sound(path):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        output.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("notes\n" * 100), "not a video"),
        (write_sound, "only sound"),
        (lambda path: path.write_text("ffconcat version 1.0\nfile other.ts\n"), "playlist"),
        (
            lambda path: path.write_text(
                "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"
            ),
            "playlist",
        ),
        (lambda path: None, "cannot be opened"),
    ],
)
def test_what_is_no_video_is_refused_with_the_cause(tmp_path, write, cause):
    write_film(tmp_path / "other.ts", noisy(20))
    write(tmp_path / "a.mp4")
    with pytest.raises(VideoError, match=cause):
        read_through(tmp_path / "a.mp4")


def test_limits(tmp_path, monkeypatch):
    long = write_film(tmp_path / "long.mkv", noisy(3), [0, 1, 49 * 3600])
    with pytest.raises(VideoError, match="49 hours, past the limit"):
        read_through(long)
    large = write_film(tmp_path / "large.mp4", noisy(3))
    jpegs = write_film(tmp_path / "large.avi", noisy(3), codec="mjpeg", pix_fmt="yuvj420p")
    monkeypatch.setattr(container, "MAX_PIXELS", 1000)
    for path in (large, jpegs):
        with pytest.raises(VideoError, match="64x48, past the limit"):
            read_through(path)
