import ast
from pathlib import Path

import pytest

from stepmine.pictures.gate import Gate, GatedCamera
from stepmine.pictures.homes import of_videos
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine_ml.settings import Region
from stepmine_ml.video.reader import Sampler

ROOT = Path(__file__).parents[3]
SOURCES = {
    path.relative_to(ROOT).as_posix(): path
    for folder in (ROOT / "stepmine", *ROOT.glob("*/stepmine_*/"))
    for path in folder.rglob("*.py")
}
GATE, DEMO = "stepmine/pictures/", "stepmine/demo/"


def calls(path):
    called = (node.func for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    return {getattr(function, "attr", None) or getattr(function, "id", None) for function in called}


@pytest.mark.parametrize(
    ("names", "allowed"),
    [
        # What encodes a picture or a video. The demo's are drawn.
        (
            "imencode imwrite imsave VideoWriter add_stream add_stream_from_template to_image fromarray",
            (GATE, DEMO),
        ),
        # What turns a frame into pixels. Recognition does so too, and shows them to nobody.
        ("Camera read_frames to_ndarray", (GATE, "ml/")),
        # What vouches for pixels. The preview is put together from pictures that have passed.
        ("Shown", (GATE, "stepmine/recognition/preview.py")),
        # What sends a stored file.
        ("FileResponse", ("stepmine/serve/reports.py",)),
    ],
)
def test_only_the_gate_gives_pictures(names, allowed):
    callers = [name for name, path in SOURCES.items() if calls(path) & set(names.split())]
    assert callers
    assert [name for name in callers if not name.startswith(allowed)] == []


@pytest.mark.parametrize("edges", [(0, 0, 0.25, 1), (0.3, 0.3, 0.7, 1), (0.2, 0.7, 0.8, 1)])
def test_a_station_that_its_worker_fills_is_not_withheld(kitchen, edges):
    region = Region(**dict(zip(("left", "top", "right", "bottom"), edges, strict=True)))
    gate = Gate(Settings(), (of_videos([locate(path) for path in sorted(kitchen.glob("data/train/*"))]),))
    part = Part(video=Video(name="a", address=str(video := kitchen / "data/videos/good-1.mp4")))
    camera = GatedCamera(gate, Recording(name="a", parts=[part], station="A", region=region), part, 64)
    assert {camera(frame).withheld for frame in Sampler(video, 2)} == {None}
