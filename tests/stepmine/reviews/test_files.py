import pytest
from pydantic import ValidationError

from stepmine.reviews.entries import Entry
from stepmine.reviews.files import ReviewFile, read_entries, save_entries
from stepmine.storage.places import locate


def watched(sha256="a" * 64, **more):
    return Entry(**{"kind": "watched", "video": "1.mp4", "sha256": sha256, "start_s": 0, "end_s": 9} | more)


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    return request.getfixturevalue("bucket") / "reviews" if request.param == "s3" else locate(tmp_path)


def test_saves_add_up_and_one_that_is_repeated_counts_once(place):
    first, second, other = watched(), watched(), watched("b" * 64)
    for entries in ([first], [first], [first, second, other]):
        save_entries(place, entries)
    assert read_entries(place).entries == [first, second, other]
    assert read_entries(place, about=["b" * 64]).entries == [other]


def test_a_save_is_known_by_its_content_and_a_bad_one_costs_only_itself(place):
    content = ReviewFile(format=1, entries=[entry := watched()]).model_dump_json().encode()
    files = {"Monday (1).JSON": content, "cut.json": content[:50], "studio.json": b"[]", "notes.txt": b"Hi"}
    for name, text in (files | {"later.json": content.replace(b'"format":1', b'"format":9')}).items():
        (place / name).write_bytes(text)
    saved = read_entries(place)
    assert saved.entries == [entry]
    assert [file.name for file in saved.others] == ["notes.txt", "studio.json"]
    assert "cut.json: it is damaged" in saved.faults[0] and "Upgrade stepmine" in saved.faults[1]


@pytest.mark.parametrize(
    "wrong",
    [
        {"end_s": -1},
        {"end_s": float("nan")},
        {"id": "../up"},
        {"kind": "confirm"},
        {"kind": "retract"},
        {"steps": [{"activity": "a", "start_s": 5, "end_s": 3}]},
        {"steps": [{"activity": "a", "start_s": 5, "end_s": 30}]},
    ],
)
def test_an_entry_that_makes_no_sense_is_refused(wrong):
    with pytest.raises(ValidationError):
        watched(**wrong)
