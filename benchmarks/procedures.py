"""The three filmed procedures that verdicts are measured on."""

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

    def rows(self) -> pd.DataFrame:
        return pd.read_csv(self.labels)

    def reference_of(self, video: str) -> Path:
        return self.reference or self.labels.with_name(f"{Path(video).stem}.yaml")


def procedure(name: str, data: Path, work: Path) -> Procedure:
    if name == "hands":
        return _hands(data / name, work / "hands-joined")
    labels, folds = {
        "suturing": ("labels-corrected.csv", ("BC", "DE", "FG", "HI")),
        "needles": ("labels.csv", ("BC", "DE", "F", "HI")),
    }[name]
    reference, groups = data / "suturing/reference.yaml", {"F to I": tuple("FGHI")}
    return Procedure(
        name, data / name / "videos", data / name / labels, tuple(map(tuple, folds)), reference, groups
    )


def _hands(clips: Path, folder: Path) -> Procedure:
    """Each wash's clips, end to end. Some are absent, so no one reference fits every wash."""
    labels = folder / "labels.csv"
    if not labels.exists():
        (folder / "videos").mkdir(parents=True, exist_ok=True)
        rows = []
        for wash in sorted({clip.name for clip in clips.glob("*/*.mp4")}):
            parts = {clip.parent.name: pictures_of(clip) for clip in sorted(clips.glob(f"*/{wash}"))}
            write_video(folder / "videos" / wash, [p for part in parts.values() for p in part], SOURCE_FPS)
            (folder / wash).with_suffix(".yaml").write_text(yaml.safe_dump({"steps": list(parts)}))
            start_s = 0.0
            for step, part in parts.items():
                rows.append((wash, step, start_s, start_s := start_s + len(part) / SOURCE_FPS, wash[6:12]))
        table = pd.DataFrame(rows, columns=["video", "activity", "start_s", "end_s", "person"])
        table.round(3).to_csv(labels, index=False)
    left_out = tuple(f"wash{number:02}" for number in range(6, 11))
    return Procedure(
        "hands",
        folder / "videos",
        labels,
        (left_out,),
        None,
        {"The known sink": left_out[:3]},
        kin=len("sink1"),
    )
