import shutil
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from stepmine.findings.stretches import Stretch
from stepmine.pictures.gate import Gate
from stepmine.queue.cases import queue_cases
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.videos import Video
from stepmine.report.cases.typical import typical_cases
from stepmine.report.clips.cutting import Clip, cut_clips
from stepmine.report.clips.selection import Moment, plan_clips, write_clips
from stepmine.report.write import page_data, write_report
from stepmine.settings import Settings
from stepmine.verdicts.findings import Finding
from stepmine_conformance.results import Deviation
from tests.checks import check

LEFT = {"left": 0, "top": 0, "right": 0.25, "bottom": 1}


def pictures(path):
    with av.open(path) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def seconds_shown(path):
    return (pictures(path).mean(axis=(1, 2, 3)) - 60) / 4


def clips_of(findings, out, settings):
    return write_clips(plan_clips(findings, {}, settings), out)


def with_deviations(case, *deviations):
    return case.model_copy(update={"findings": tuple(map(Finding, deviations))})


def with_recordings(findings, **change):
    recordings = [recording.model_copy(update=change) for recording in findings.manifest.recordings]
    return replace(findings, manifest=findings.manifest.model_copy(update={"recordings": recordings}))


def test_each_deviation_has_a_clip_of_its_moment(night, tmp_path):
    job, findings = night
    clips = clips_of(findings, tmp_path, job.settings)
    assert set(clips) == {Moment("skips c", 0), Moment("does x", 0)}
    for case in findings.cases[:2]:
        clip = clips[Moment(case.case_id, 0)]
        shown_s = seconds_shown(tmp_path / clip.address)
        assert shown_s[0] == pytest.approx(clip.stretch.start_s, abs=0.8)
        assert clip.stretch.start_s < case.deviations[0].at_s < clip.stretch.end_s
        assert (cv2.imread(tmp_path / clip.still).mean() - 60) / 4 == pytest.approx(
            clip.stretch.still_s, abs=0.8
        )
        assert shown_s[-1] - shown_s[0] == pytest.approx(2, abs=0.6)


def test_without_the_training_scene_clips_are_withheld_and_say_so(night, tmp_path, with_settings):
    job, findings = night
    page = write_report(findings, tmp_path, with_settings(job, camera={"blank": {"desk": LEFT}}).settings)
    assert "cannot be masked for sure" in page.read_text(encoding="utf-8")
    assert not list(tmp_path.glob("clips/*"))


def test_turning_clips_off_removes_them_and_nothing_else(night, tmp_path, with_settings):
    job, findings = night
    write_report(findings, tmp_path, job.settings)
    (tmp_path / "clips/clip-mine.mp4").write_text("mine")
    report = write_report(findings, tmp_path, with_settings(job, report={"clips": False}).settings)
    assert [path.name for path in (tmp_path / "clips").iterdir()] == ["clip-mine.mp4"]
    assert "clips/clip-" not in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: shutil.copy(path.with_name("fine.mp4"), path)])
def test_a_lost_or_replaced_video_costs_its_own_clips(filmed, tmp_path, harm):
    job = filmed({"harmed": "abdef", "fine": "abcxdef"})
    harm(job.source.parent / "harmed.mp4")
    clips = clips_of(check(job), job.out, job.settings)
    assert "gone, changed or unreadable" in clips[Moment("harmed", 0)]
    assert list(job.out.glob("clips/*.mp4")) == [job.out / clips[Moment("fine", 0)].address]


def test_every_case_gets_one_clip_before_any_gets_two(night, tmp_path, with_settings):
    job, findings = night
    cases = [
        with_deviations(case, replace(d, at_s=1, until_s=1, confidence=0.1), d)
        for case in findings.cases
        for d in case.deviations
    ]
    clips = clips_of(
        replace(findings, cases=cases), tmp_path, with_settings(job, report={"max_clips": 2}).settings
    )
    assert {moment for moment, clip in clips.items() if isinstance(clip, Clip)} == {
        Moment("skips c", 1),
        Moment("does x", 1),
    }
    assert "limit of 2" in clips[Moment("skips c", 0)]


def test_the_queue_gets_its_clips_before_any_other_case(night, with_settings):
    job, findings = night
    settings, last = with_settings(job, report={"max_clips": 1}).settings, findings.cases[1].case_id
    planned = plan_clips(findings, {}, settings, queued=[last])
    assert [moment for moment, clip in planned.items() if isinstance(clip, Clip)] == [Moment(last, 0)]


def test_a_video_on_s3_gives_clips(night, tmp_path, bucket):
    job, findings = night
    recordings = []
    for recording in findings.manifest.recordings:
        if recording.duration_s:
            (stored := bucket / Path(recording.video.address).name).upload(Path(recording.video.address))
            recordings.append(recording.with_video(address=str(stored)))
    manifest = findings.manifest.model_copy(update={"recordings": recordings})
    clips = clips_of(replace(findings, manifest=manifest), tmp_path, job.settings)
    assert [len(pictures(tmp_path / clip.address)) for clip in clips.values()] == [24, 24]


@pytest.mark.parametrize("name", ["clock.mp4", "clock.avi", "clock.ts"])
def test_clips_far_apart_overlapping_and_at_the_end_each_show_their_own_time(clock_video, tmp_path, name):
    clock_video(tmp_path / name, 40)
    parts = (Part(video=Video(name=name, address=str(tmp_path / name))),)
    recording, gate = Recording(name=name, parts=parts), Gate(Settings(), ())
    clips = [Clip(recording, Stretch(start_s, start_s + 2, start_s), gate) for start_s in (20.5, 3, 21, 39)]
    cut_clips(clips, tmp_path)
    shown_s = [seconds_shown(tmp_path / clip.address) for clip in clips]
    assert [times[0] for times in shown_s] == pytest.approx([20.5, 3, 21, 39], abs=0.8)
    assert [len(times) for times in shown_s] == pytest.approx([24, 24, 24, 12], abs=3)


def clip_of(findings, deviation, out, settings):
    """The clip of a deviation that is put into the first case."""
    case = with_deviations(findings.cases[0], deviation)
    (clip,) = clips_of(replace(findings, cases=[case]), out, settings).values()
    return clip


def test_a_clip_reaches_the_end_for_a_step_that_is_missing_there(night, tmp_path):
    job, findings = night
    events, name = findings.log.events, findings.cases[0].case_id
    at_s = events[events["case_id"] == name]["end_s"].iloc[-2]
    last = events[events["case_id"] == name]["activity"].iloc[-1]
    clip = clip_of(findings, Deviation("missing", last, at_s, at_s), tmp_path, job.settings)
    shown_s = seconds_shown(tmp_path / clip.address)
    assert shown_s[0] < at_s < clip.parts[0].duration_s - 2
    assert shown_s[-1] == pytest.approx(clip.parts[0].duration_s, abs=0.8)


@pytest.mark.parametrize(("longest_s", "speed"), [(30, 1), (5, 3)])
def test_a_swap_is_shown_whole_and_faster_if_it_is_long(night, tmp_path, monkeypatch, longest_s, speed):
    monkeypatch.setattr("stepmine.findings.stretches._LONGEST_CLIP_S", longest_s)
    clip = clip_of(night[1], Deviation("out_of_order", "b", 4, 14), tmp_path, night[0].settings)
    shown_s = seconds_shown(tmp_path / clip.address)
    assert [shown_s[0], shown_s[-1]] == pytest.approx([3.5, 14.5], abs=0.8)
    assert (clip.stretch.speed, len(shown_s)) == (speed, 11 * 12 // speed)


def test_a_clip_spans_a_recorders_files_and_keeps_time_over_the_gap(night, clock_video, tmp_path):
    job, findings = night
    parts = []
    for number, offset_s in enumerate((0, 11, 21)):
        clock_video(path := tmp_path / f"{number}.mp4", 10)
        parts.append(Part(video=Video(name=path.name, address=str(path)), offset_s=offset_s, duration_s=10))
    findings = with_recordings(findings, parts=tuple(parts))

    across = clip_of(findings, Deviation("too_late", "b", 8.5, 13.5), tmp_path, job.settings)
    assert across.parts == tuple(parts[:2])
    each_second = seconds_shown(tmp_path / across.address)[6::12]
    assert each_second == pytest.approx([8.5, 9.5, 9.9, 0.5, 1.5, 2.5], abs=0.8)
    within = clip_of(findings, Deviation("too_late", "b", 25, 26), tmp_path, job.settings)
    assert seconds_shown(tmp_path / within.address)[0] == pytest.approx(3.5, abs=0.8)


def test_the_typical_case_shows_the_same_step_and_comes_last_within_the_limit(night, with_settings):
    job, findings = night
    typical = typical_cases(findings)
    moment, events = Moment("skips c", 0, typical=True), findings.log.events
    step = events[(events["case_id"] == typical["skips c"].case_id) & (events["activity"] == "c")].iloc[0]
    clip = plan_clips(findings, typical, job.settings)[moment]
    assert clip.parts[0].video.address == typical["skips c"].video
    assert clip.stretch.start_s < step.start_s < clip.stretch.still_s < step.end_s
    limited = plan_clips(findings, typical, with_settings(job, report={"max_clips": 2}).settings)
    assert [moment for moment, clip in limited.items() if not isinstance(clip, Clip)] == [moment]


def test_with_kept_clips_none_is_cut_or_removed(night, tmp_path):
    job, findings = night
    kept = plan_clips(findings, {}, job.settings)[Moment("does x", 0)].address
    (tmp_path / "clips").mkdir()
    (other := tmp_path / f"clips/clip-{'0' * 20}.mp4").touch()
    write_report(findings, tmp_path, job.settings, kept_clips=[kept])
    assert list((tmp_path / "clips").iterdir()) == [other]
    data = page_data(findings, job.settings, [kept], queue_cases(findings, job.settings))
    shown = [d for case in data["cases"] for d in case["deviations"]]
    assert [deviation["clip"]["address"] for deviation in shown if "clip" in deviation] == [kept]
