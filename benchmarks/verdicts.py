"""How far the verdicts can be trusted, by edits planted in videos that the model never saw.

The edits are written as video files, and go through `train`, `preprocess`, `recognize` and `check`. Models,
videos and frames are kept in WORK and reused, so delete a model after changing how it is trained.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pandas as pd

from benchmarks.commands import Done, released, stepmine
from benchmarks.disturbances import DISTURBANCES
from benchmarks.edits import Edit, counting_edits, habit_edits, plan_edits
from benchmarks.figures import figures
from benchmarks.procedures import Procedure, procedure
from benchmarks.protocols import PROTOCOLS, Split, splits
from benchmarks.splicing import FPS, splice
from benchmarks.table import row
from stepmine_ml.card import Card

OTHER_TASK = {"suturing": "needles", "needles": "suturing", "hands": "suturing", "gestures": "hands"}
NAMED_AS = {"skip": "missing", "swap": "out_of_order"}


@dataclass(frozen=True)
class Trial:
    """One model, and the commands of the release that it is made and used with."""

    of: Procedure
    split: Split
    folder: Path
    edits: Path
    work: Path
    """The frames that all models of one release share."""
    stepmine: Callable[..., Done]
    takes_reference: bool

    def train(self) -> Card:
        model = self.folder / "model"
        if not (model / "card.json").exists():
            arguments = [
                *(self.of.videos / video for video in self.split.labelled),
                "--labels",
                self.of.labels,
            ]
            for video in self.split.unlabelled:
                arguments += ["--unlabelled", video]
            if self.takes_reference and self.split.unlabelled and self.of.reference:
                arguments += ["--reference", self.of.reference]
            done = self.stepmine("train", *arguments, "--out", model, "--work", self.work)
            (self.folder / "training.txt").write_text(done.messages + done.output)
            print(f"{self.folder.name}: trained in {done.cpu_s:.0f} CPU seconds", flush=True)
        return Card.parse((model / "card.json").read_bytes(), model)

    def _recognise(self, videos: Sequence[Path], name: str) -> Path:
        model, run = self.folder / "model", self.folder / f"run-{name}"
        frames = self.work / f"{self.of.name}-{self.split.name}-{name}"
        self.stepmine("preprocess", *videos, "--model", model, "--out", frames)
        self.stepmine("recognize", frames, "--model", model, "--out", run, "--work", self.work)
        return run

    def accuracy(self) -> float:
        """Of the videos as they were filmed."""
        run = self._recognise([self.of.videos / video for video in self.split.judged], "filmed")
        scores = self.stepmine("evaluate", run, "--labels", self.of.labels, "--json").output
        return json.loads(scores)["accuracy"]

    def judge(self, edits: Sequence[Edit], name: str) -> Iterator[dict]:
        """Each edit's verdict, probability, deviations and steps."""
        (params := self.folder / "check.yaml").write_text(
            "{check: {noise_rates: []}, report: {clips: false}}"
        )
        for reference, group in groupby(edits, key=lambda edit: self.of.reference_of(edit.video)):
            own, out = list(group), self.folder / f"report-{reference.stem}"
            videos = [splice(self.edits / f"{edit.name}.mp4", edit.stretches) for edit in own]
            run = self._recognise(videos, f"{name}-{reference.stem}")
            self.stepmine("check", run, "--reference", reference, "--out", out, "--params", params)
            cases = pd.read_csv(out / "cases.csv", index_col="case_id")
            found, steps = pd.read_csv(out / "deviations.csv"), pd.read_csv(run / "events.csv")
            for edit in own:
                named = found.loc[found["case_id"] == edit.name, ["kind", "activity"]].to_numpy().tolist()
                is_counted = edit.kind == "count" and _is_counted(edit, steps[steps["case_id"] == edit.name])
                yield {
                    **cases.loc[edit.name, ["verdict", "p_deviates"]],
                    "named": named,
                    "is_counted": is_counted,
                }


def _is_counted(edit: Edit, steps: pd.DataFrame) -> bool:
    """Whether the stretch of the repetitions has as many events of their step."""
    before, *repetitions, _ = edit.stretches
    start_s = (before.stop or 0) / FPS
    end_s = start_s + sum(((one.stop or 0) - one.first) / one.speed for one in repetitions) / FPS
    inside = ((steps["start_s"] + steps["end_s"]) / 2).between(start_s, end_s)
    return int((steps.loc[inside, "activity"] == edit.steps[0]).sum()) == len(edit.steps)


def outcome(edit: Edit, judged: dict, card: Card) -> dict:
    named = any(kind == NAMED_AS.get(edit.kind) and step in edit.steps for kind, step in judged["named"])
    return judged | {
        "case": edit.name,
        "video": edit.video,
        "person": edit.person,
        "kind": edit.kind,
        "step": edit.steps[0] if edit.steps else "",
        "caught": judged["verdict"] == "deviates" and (named or edit.kind not in NAMED_AS),
        "stated": card.catch_rates.get(edit.steps[0]) if edit.kind == "skip" else None,
    }


def edits_of(of: Procedure, split: Split, given: argparse.Namespace) -> list[Edit]:
    labels = of.rows()
    people = labels.loc[labels["video"].isin(split.judged), "person"].unique().tolist()
    if split.habitual:
        edits = list(habit_edits(of, people))
    else:
        other = procedure(OTHER_TASK[of.name], given.data, given.work)
        edits = [*plan_edits(of, people, other, given.rounds), *counting_edits(of, people)]
    left_out = () if given.disturb else DISTURBANCES
    return sorted(
        (e for e in edits if e.video in split.judged and e.kind not in left_out), key=lambda e: e.video
    )


def main(given: argparse.Namespace) -> None:
    of, rows = procedure(given.procedure, given.data, given.work), []
    files, release = given.work / f"{of.name}-edits", "released" if given.released else "current"
    command = released(given.work / "release") if given.released else stepmine
    folds = [fold.split(",") for fold in given.folds] if given.folds else of.folds
    for split in splits(of, given.protocol, folds, files):
        folder = given.work / "-".join([of.name, given.protocol, split.name, release])
        trial = Trial(of, split, folder, files, given.work / f"{release}-work", command, not given.released)
        card, edits, accuracy = trial.train(), edits_of(of, split, given), trial.accuracy()
        judged = trial.judge(edits, "habit" if split.habitual else "edits")
        own = [outcome(e, one, card) | {"accuracy": accuracy} for e, one in zip(edits, judged, strict=True)]
        (folder / "cases.json").write_text(json.dumps(own))
        rows += own
    cases = pd.DataFrame(rows)
    columns = {of.name: cases} | {name: cases[cases["person"].isin(own)] for name, own in of.groups.items()}
    table = pd.DataFrame({name: figures(own) for name, own in columns.items() if len(own)})
    table = table[table.any(axis="columns")]
    for cells in (["Measure", *table], ["---"] * (1 + table.shape[1]), *table.itertuples()):
        row(*cells)
    print(f"\n{pd.crosstab(cases['kind'], cases['verdict'])}")
    print(f"\n{cases[cases['kind'] == 'skip'].groupby('step')[['caught', 'stated']].mean().round(2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).absolute(), metavar="DATA_FOLDER")
    parser.add_argument("work", type=lambda text: Path(text).absolute(), metavar="WORK")
    parser.add_argument("procedure", choices=list(OTHER_TASK))
    parser.add_argument("--protocol", choices=PROTOCOLS, default="known")
    parser.add_argument("--folds", nargs="+", metavar="B,C", help="the people to leave out, for `unseen`")
    parser.add_argument("--rounds", type=int, default=1, help="edits of each kind in a video")
    parser.add_argument("--disturb", action="store_true", help="also with a box, a bystander and a bump")
    parser.add_argument("--released", action="store_true", help="with stepmine 0.2.0, from git")
    main(parser.parse_args())
