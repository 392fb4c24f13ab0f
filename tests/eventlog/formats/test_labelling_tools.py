import json

import numpy as np
import pytest

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.labels import read_labels
from stepmine_eventlog.settings import ReadSettings

ELAN = """<ANNOTATION_DOCUMENT><HEADER>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/a.wav" MIME_TYPE="audio/x-wav"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/Line%201/a#2.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="3000"/></TIME_ORDER>
<TIER TIER_ID="work" PARTICIPANT="Ann">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>Take</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>Put</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="hand"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a3" ANNOTATION_REF="a2">
<ANNOTATION_VALUE>left</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""


def read(path, frame_times=None, **settings):
    events = read_labels([path], ReadSettings(**settings), frame_times).events
    return list(events[["video", "activity", "start_s", "end_s"]].itertuples(index=False, name=None))


def test_elan(tmp_path):
    (path := tmp_path / "a.eaf").write_text(ELAN)
    with pytest.raises(InputError, match=r'read\.tiers.*"work", "hand"'):
        read(path)
    video = "D:/Line 1/a#2.mp4"
    assert read(path, tiers=["work"]) == [(video, "Take", 1.5, 2.5), (video, "Put", 2.5, 3.5)]
    assert read(path, tiers=["hand"]) == [(video, "left", 2.5, 3.5)]
    path.write_text(ELAN.replace('"work"', '"Steps"'))
    assert read_labels([path]).events["person"].tolist() == ["Ann", "Ann"]


def test_label_studio(tmp_path):
    def annotation(step, day, **more):
        value = {"ranges": [{"start": 11, "end": 30}], "timelinelabels": [step]}
        return {"updated_at": f"2026-01-0{day}", "result": [{"from_name": "labels", "value": value}], **more}

    annotations = [annotation("new", 2), annotation("old", 1), annotation("skipped", 3, was_cancelled=True)]
    upload = {"video": "/data/upload/3/0a1b2c3d-line_1.mp4"}
    tasks = [{"data": upload, "annotations": annotations}, {"data": {"video": "b.mp4"}, "annotations": []}]
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    assert read(path, lambda video: np.arange(99) / 10) == [("line_1.mp4", "new", 1, 3)]
    assert read(path, fps=20) == [("line_1.mp4", "new", 0.5, 1.5)]

    value = annotation("short", 1)["result"][0]["value"]
    path.write_text(json.dumps([{"video": "/data/local-files/?d=a%20b/c.mp4", "fps": 5, "labels": [value]}]))
    assert read(path) == [("a b/c.mp4", "short", 2, 6)]
    path.write_text(path.read_text().replace('"fps": 5', '"fps": Infinity'))
    with pytest.raises(InputError, match="inf is not a frame rate"):
        read(path)


@pytest.mark.parametrize("unplaced", [{}, {"ranges": None}, {"ranges": []}])
def test_a_label_studio_result_without_ranges_is_passed_over(tmp_path, unplaced):
    values = [
        {"timelinelabels": ["a"], **unplaced},
        {"timelinelabels": ["b"], "ranges": [{"start": 1, "end": 5}]},
    ]
    results = [{"from_name": "labels", "value": value} for value in values]
    task = {"data": {"video": "a.mp4", "fps": 5}, "annotations": [{"result": results}]}
    (path := tmp_path / "export.json").write_text(json.dumps([task]))
    assert read(path) == [("a.mp4", "b", 0, 1)]


def test_of_two_annotations_in_json_min_the_newest_counts(tmp_path):
    def entry(step, day):
        labels = [{"timelinelabels": [step], "ranges": [{"start": 1, "end": 5}]}]
        return {"id": 1, "video": "a.mp4", "fps": 5, "updated_at": f"2026-01-0{day}", "labels": labels}

    (path := tmp_path / "export.json").write_text(json.dumps([entry("new", 2), entry("old", 1)]))
    assert read(path) == [("a.mp4", "new", 0, 1)]


def test_via_gives_the_names_of_options_and_passes_over_boxes(tmp_path):
    project = {
        "attribute": {"1": {"aname": "what", "type": 4, "options": {"0": "Take", "1": "Put"}}},
        "file": {"7": {"fname": "a.mp4"}},
        "view": {"1": {"fid_list": [7]}},
        "metadata": {
            "x": {"vid": "1", "z": [4, 5.5], "xy": [], "av": {"1": "1"}},
            "y": {"vid": "1", "z": [2], "xy": [2, 0, 0, 9, 9], "av": {"1": "1"}},
            "z": {"vid": "1", "z": [1, 2], "xy": [], "av": {"1": "0"}},
        },
    }
    (path := tmp_path / "via.json").write_text(json.dumps(project))
    assert read(path) == [("a.mp4", "Take", 1, 2), ("a.mp4", "Put", 4, 5.5)]


@pytest.mark.parametrize("content", [{"a": 1}, [1], "text", None, [{"data": {}, "annotations": [{}]}]])
def test_other_json_is_refused(tmp_path, content):
    (path := tmp_path / "other.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"other\.json.*Label Studio"):
        read(path)


def test_files_of_the_real_tools(data):
    folder = data / "labels"
    assert read(folder / "via3_segments.json")[0] == ("station 1.mp4", "Tighten screw", 290.35331, 294.06485)
    assert [row[1:] for row in read(folder / "labelstudio_timeline_webhook.json")] == [
        ("Car", 0, 0.4),
        ("croquet_ball", 0.16, 0.6),
    ]
    with pytest.raises(InputError, match="several tiers"):
        read(folder / "elan_example_video.eaf")
    phases = read(folder / "elan_example_video.eaf", tiers=["W-RGph"])
    assert {row[0] for row in phases} == {"D:/Data/elan/elan-example1.mpg"}
    assert "stroke" in {row[1] for row in phases}
