import stepmine
from tests.films import bumped, pictures_of, write_film


def test_only_a_move_that_left_its_case_checked_is_said_to_be_undone(kitchen, kitchen_model, tmp_path):
    pictures = pictures_of(kitchen / "data/videos/good-1.mp4")
    write_film(tmp_path / "v/cropped.mp4", bumped(pictures, zoom=1 / 0.85))
    write_film(tmp_path / "v/nudged.mp4", bumped(pictures, right=0.05))
    run = stepmine.recognize(tmp_path / "v", model=kitchen_model, out=tmp_path / "run")
    result = stepmine.check(run, kitchen / "reference.yaml")
    verdicts = result.cases.set_index("case_id")["verdict"]
    assert verdicts.to_dict() == {"cropped": "unchecked", "nudged": "conforms"}
    (cropped,), (nudged,) = (
        [n for n in result.summary["notes"] if name in n] for name in ("cropped", "nudged")
    )
    assert "too far to undo" in cropped
    assert "was undone" not in cropped
    assert "was undone" in nudged
