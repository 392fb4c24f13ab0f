import itertools
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepmine.serve.guard import MOST_BYTES
from stepmine.serve.labelling.edits import without
from stepmine_eventlog.labels import fit_to_videos, read_labels

TYPED = (
    "\ufeffLine 1, March\r\n"
    "File;Step;Start;End;Worker;Note\r\n"
    'b.mp4;Fetch;0:01;0:03,5;Ann;"slow; twice"\r\n'
    "a.mp4;Fetch;1;2,5;Bo;left hand\r\n"
    "a.mp4;Fit;2,5;0:04;;\r\n"
    "gone.mp4;Fit;1;2;;\r\n"
)


def span(activity, start_s, end_s):
    return {"activity": activity, "start_s": start_s, "end_s": end_s}


@pytest.fixture
def web(client_of, to_label):
    return client_of(to_label)


@pytest.fixture
def file(to_label):
    return to_label / "data/labels.csv"


def send(web, name="a", status=200, **edit):
    answer = web.post("/api/labels", params={"name": name}, json=edit)
    assert answer.status_code == status, answer.text
    return answer.json()


def test_time_that_nobody_looked_at_is_left_out_of_training(web, file):
    send(web, add=[span("Fetch", 5, 7)], seen=[[4, 7]], person="Ann")
    events = fit_to_videos(read_labels(file), {"a.mp4": 20}).events
    assert events[["activity", "start_s", "end_s", "person"]].values.tolist() == [
        ["ignore", 0, 4, "Ann"],
        ["Fetch", 5, 7, "Ann"],
        ["ignore", 7, 20, "Ann"],
    ]
    assert send(web, add=[span("ignore", 0, 4)])["unlabelled"] == [[7, 20]]


def test_undoing_everything_leaves_no_row_and_an_idle_video_keeps_one(web, file):
    send(web, add=[span("Fetch", 5, 7)])
    send(web, remove=[span("Fetch", 5, 7)], unseen=[[5, 7]])
    assert len(file.read_text().splitlines()) == 1
    assert send(web, seen=[[0, 20]]) == web.get("/api/labels?name=a").json()
    assert "1 of 2 videos done" in web.get("/label").text


def test_what_was_typed_stays_as_it_was_typed(web, file):
    file.write_bytes(TYPED.encode())
    fetch, _ = web.get("/api/labels?name=a").json()["spans"]
    send(web, remove=[fetch], add=[fetch | {"start_s": 0.75}, span('=Wipe; "dry"', 6, 7)])
    assert file.read_bytes().decode() == TYPED.replace("Fetch;1;", "Fetch;0,75;").replace(
        "gone", 'a.mp4;"\'=Wipe; ""dry""";6;7;Bo;\r\ngone'
    )
    assert send(web, person="Cy")["person"] == "Cy"
    assert file.read_text().count("Cy") == 3
    assert "gone.mp4" in web.get("/label").text


@pytest.mark.parametrize(
    "typed",
    [
        "video,activity,start_frame,end_frame\nb.mp4,Fit,10,20\n",
        "video,activity,start_ms,end_ms\nb.mp4,Fit,1000,2000",
        "case_id\tactivity\tstart\tend\nb\tFit\t1\t2\n\nTotal\t\t\t\n",
    ],
)
def test_a_table_of_another_shape_takes_labels_too(web, file, typed):
    file.write_text(typed)
    before = web.get("/api/labels?name=b").json()
    send(web, add=[span("Fetch", 5, 7.25)], seen=[[0, 20]])
    assert web.get("/api/labels?name=b").json() == before
    assert read_labels(file).events[["activity", "start_s"]].values.tolist() == [["Fit", 1], ["Fetch", 5]]
    assert typed.splitlines()[1] in file.read_text()


def test_a_table_that_cannot_be_read_is_named_and_left_alone(web, file):
    file.write_text(typed := "video,activity,start_s,end_s\na.mp4,Fit,soon,2\n")
    assert send(web, status=400, add=[span("Fetch", 5, 7)])["detail"].startswith(f"{file}, row 2")
    assert file.read_text() == typed


def test_an_edit_holds_once_and_never_over_labels_that_its_author_did_not_see(web):
    first = send(web, add=[span("Fetch", 5, 7)])
    assert send(web, add=[span("Fetch", 5, 7)]) == first
    send(web, status=409, add=[span("Fit", 6, 9)])
    send(web, remove=[span("Fetch", 5, 7)], add=[span("Fetch", 4, 7)])
    send(web, status=409, remove=[span("Fetch", 5, 7)], add=[span("Fit", 5, 7)])
    send(web, status=400, add=[span("Fit", 19, 25)])
    send(web, status=422, add=[span(" ", 9, 10)])


def test_edits_at_the_same_moment_all_hold(web, file):
    places = [(name, start) for name in "ab" for start in (0, 2, 4)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda at: send(web, at[0], add=[span("Fit", at[1], at[1] + 1)]), places))
    assert (read_labels(file).events["activity"] == "Fit").sum() == 6


def test_each_station_of_a_picture_has_labels_of_its_own(web, to_label, file):
    halves = "{l: {left: 0, top: 0, right: 0.5, bottom: 1}, r: {left: 0.5, top: 0, right: 1, bottom: 1}}"
    (to_label / "params.yaml").write_text(f"camera: {{stations: {halves}}}")
    send(web, "a @ l", add=[span("Fetch", 5, 7)], seen=[[0, 20]])
    send(web, "a @ r", add=[span("Fit", 5, 7)], seen=[[0, 20]])
    assert read_labels(file).traces() == {"a @ l": ("Fetch",), "a @ r": ("Fit",)}


def test_a_linked_private_file_stays_so_and_a_protected_one_is_not_written_through(web, to_label, file):
    (real := to_label / "elsewhere.csv").write_text("video,activity,start_s,end_s\n")
    real.chmod(0o600)
    file.symlink_to(real)
    send(web, add=[span("Fetch", 5, 7)])
    assert file.is_symlink() and "Fetch" in real.read_text() and real.stat().st_mode & 0o777 == 0o600
    real.chmod(0o444)
    send(web, add=[span("Fit", 8, 9)])
    assert "Fit" in file.read_text() and "Fit" not in real.read_text()


def test_namesakes_and_a_name_that_starts_with_a_space_can_be_labelled(web, to_label, file):
    videos = to_label / "data/train"
    for path, name in (("mon/0001.mp4", "0001"), ("tue/0001.mp4", "tue/0001"), (" c.mp4", "c")):
        (videos / path).parent.mkdir(exist_ok=True)
        shutil.copy(videos / "a.mp4", videos / path)
        send(web, name, add=[span(f"In {name}", 5, 7)])
    assert web.get("/api/labels?name=mon/0001").json()["spans"][0]["activity"] == "In 0001"
    file.write_text(file.read_text() + "0001.mp4,Fit,1,2\n")
    assert len(send(web, "tue/0001", add=[span("Fit", 8, 9)])["spans"]) == 2
    assert "or several do" in web.get("/label").text


@pytest.mark.parametrize("restore", [True, False])
def test_labels_that_a_spreadsheet_saved_over_are_offered_back(web, file, restore):
    send(web, add=[span("Fetch", 1, 2)], seen=[[0, 2]])
    opened = file.read_text()
    send(web, remove=[span("Fetch", 1, 2)], add=[span("Fit", 1, 3)], seen=[[2, 4]])
    send(web, "b", add=[span("Fit", 5, 7)])
    file.write_text(opened)
    send(web, add=[span("Wipe", 8, 9)])
    assert "no longer has 2 labels made here" in web.get("/label").text
    assert web.post("/api/labels/lost", json={"restore": restore}).status_code == 204
    assert "made here" not in web.get("/label").text
    steps = [step for step in read_labels(file).events["activity"] if step != "ignore"]
    assert sorted(steps) == (["Fit", "Fit", "Wipe"] if restore else ["Fetch", "Wipe"])


def test_a_step_keeps_its_key_and_takes_new_capitals_in_every_video(web, to_label, file):
    def keys():
        page = web.get("/label/video?name=a").text
        return json.loads(re.search('id="given"[^>]*>(.*?)</script>', page)[1])["steps"]

    for name, start_s in (("Fecth", 9), ("fit", 5), ("Wipe", 1)):
        send(web, add=[span(name, start_s, start_s + 1)])
    send(web, "b", add=[span("fit", 1, 2)])
    send(web, remove=[span("Fecth", 9, 10)], add=[span("Fetch", 9, 10)])
    send(web, remove=[span("fit", 5, 6)], add=[span("Fit", 5, 6)])
    assert file.read_text().count("Fit") == 2 and "fit" not in file.read_text()
    (to_label / "reference.yaml").write_text("[Dry, Wipe, Fit, Fetch]")
    assert keys() == ["Fetch", "Fit", "Wipe", "Dry"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ('{"seen": [[NaN, 2]]}', 422),
        ('{"seen": [[1, 1e999]]}', 422),
        ('{"add": [{"activity": "a", "start_s": 1, "end_s": 2, "cells": {"person": "\\ud800"}}]}', 422),
        (" " * MOST_BYTES + "{}", 413),
    ],
    ids=["NaN", "infinite", "surrogate", "large"],
)
def test_an_unsound_request_is_refused_in_a_sentence(web, file, body, status):
    answer = web.post("/api/labels?name=a", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status and answer.json()["detail"].endswith(".") and not file.exists()


stretches = st.lists(
    st.tuples(st.integers(0, 12), st.integers(1, 5)).map(lambda p: (p[0], sum(p))), max_size=5
)


@given(stretches, stretches)
def test_without_is_the_difference_of_two_sets(some, holes):
    def moments(of):
        return {moment for start, end in of for moment in range(start, end)}

    left = without(some, holes)
    assert moments(left) == moments(some) - moments(holes)
    assert all(a[1] < b[0] for a, b in itertools.pairwise(left))
