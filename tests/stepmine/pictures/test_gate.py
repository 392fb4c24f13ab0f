"""No picture goes round the gate."""

import ast
from pathlib import Path

import pytest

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
