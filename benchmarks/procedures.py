"""The filmed procedures that verdicts are measured on."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.splicing import SOURCE_FPS, pictures_of, write_video


@dataclass(frozen=True)
class Procedure:
    """Videos of whole cases, with their labels."""

    name: str
    videos: Path
    labels: Path
    folds: tuple[tuple[str, ...], ...]
    """The people who are left out together."""
    reference: Path | None
    """None where each case has a reference of its own: the steps that its labels hold, in their order."""
    groups: dict[str, tuple[str, ...]]
    """People whose figures are also given apart."""
    kin: int = 1
    """Videos whose names share so many first letters are of one person, or at one sink."""
    known: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    """The people who train and those who are judged, where each video has a name of its own as person."""

    def rows(self) -> pd.DataFrame:
        return pd.read_csv(self.labels)

    def reference_of(self, video: str) -> Path:
        return self.reference or self.labels.with_name(f"{Path(video).stem}.yaml")


def procedure(name: str, data: Path, work: Path) -> Procedure:
    if of_clips := {"hands": _hands, "gestures": _gestures}.get(name):
        return of_clips(data / name, work / f"{name}-joined")
    labels, folds = {
        "suturing": ("labels-corrected.csv", ("BC", "DE", "FG", "HI")),
        "needles": ("labels.csv", ("BC", "DE", "F", "HI")),
    }[name]
    reference, groups = data / "suturing/reference.yaml", {"F to I": tuple("FGHI")}
    return Procedure(
        name, data / name / "videos", data / name / labels, tuple(map(tuple, folds)), reference, groups
    )


def _hands(clips: Path, folder: Path) -> Procedure:
    """Some clips are absent, so no one reference fits every wash."""
    _join(clips, folder)
    left_out = tuple(f"wash{number:02}" for number in range(6, 11))
    known = tuple(f"wash{number:02}" for number in range(1, 6)), left_out[:3]
    return Procedure(
        "hands", folder / "videos", folder / "labels.csv", (left_out[3:],), None, {}, len("sink1"), known
    )


def _gestures(clips: Path, folder: Path) -> Procedure:
    _join(clips, folder)
    people = tuple(f"S{number:03}" for number in range(1, 21))
    folds, groups = tuple(people[n : n + 5] for n in range(0, 20, 5)), {"People 11 to 20": people[10:]}
    return Procedure(
        "gestures", folder / "videos", folder / "labels.csv", folds, folder / "S001.yaml", groups, len("S001")
    )


def _join(clips: Path, folder: Path) -> None:
    """Each case's clips, end to end in the order of their steps' folders, with labels and a reference.

    Clips are named `PERSON_STEP` or `PLACE-PERSON`.
    """
    if (folder / "labels.csv").exists():
        return
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    rows = []
    for name in sorted({clip.stem.partition("_")[0] for clip in clips.glob("*/*")}):
        parts = {clip.parent.name: pictures_of(clip) for clip in sorted(clips.glob(f"*/{name}*"))}
        write_video(folder / f"videos/{name}.mp4", [p for part in parts.values() for p in part], SOURCE_FPS)
        (folder / f"{name}.yaml").write_text(yaml.safe_dump({"steps": list(parts)}))
        start_s, person = 0.0, name.rpartition("-")[2]
        for step, part in parts.items():
            rows.append((f"{name}.mp4", step, start_s, start_s := start_s + len(part) / SOURCE_FPS, person))
    table = pd.DataFrame(rows, columns=["video", "activity", "start_s", "end_s", "person"])
    table.round(3).to_csv(folder / "labels.csv", index=False)
