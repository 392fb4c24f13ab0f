"""How far the verdicts can be trusted, by edits planted in videos that the model never saw.

The edits are written as video files, and go through `train`, `recognize` and `check`. With `--quick` they are
made on prepared frames and judged in this process, for trials, without the disturbances. Models,
videos and runs are kept in WORK and reused, so delete a model after changing how it is trained.
"""

import argparse
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest, mannwhitneyu

from benchmarks.commands import Done, released, stepmine
from benchmarks.disturbances import DISTURBANCES
from benchmarks.edits import FAULTS, HARMLESS, Edit, plan_edits
from benchmarks.procedures import Procedure, procedure
from benchmarks.quick import judge_quickly
from benchmarks.splicing import splice
from benchmarks.table import row
from stepmine_ml.card import Card

OTHER_TASK = {"suturing": "needles", "needles": "suturing", "hands": "suturing", "gestures": "hands"}
NAMED_AS = {"skip": "missing", "swap": "out_of_order"}
FIRST_VIDEOS = 2
"""With `--workers known` or `unlabelled`, training gets so many videos of each worker. The rest count."""


@dataclass(frozen=True)
class Fold:
    """One model, and the commands of the release that it is made and used with."""

    of: Procedure
    work: Path
    folder: Path
    stepmine: Callable[..., Done]

    def _run(self, *arguments: object) -> Done:
        return self.stepmine(*arguments, "--work", self.work / "work")

    def train(self, people: Sequence[str], workers: str) -> set[str]:
        """Gives the videos that are left to judge."""
        rows, folder = self.of.rows(), self.folder
        videos = rows.groupby("video")["person"].first()
        theirs = videos[videos.isin(people)]
        first = list(theirs.groupby(theirs).head(FIRST_VIDEOS).index) if workers != "new" else []
        labelled = [*videos.index.difference(theirs.index), *first * (workers == "known")]
        arguments = [*(self.of.videos / video for video in labelled), "--labels", self.of.labels]
        for video in first * (workers == "unlabelled"):
            arguments += ["--unlabelled", self.of.videos / video]
        if not (folder / "model/card.json").exists():
            done = self._run("train", *arguments, "--out", folder / "model")
            print(
                f"{folder.name}: trained on {len(labelled)} videos in {done.cpu_s:.0f} CPU seconds",
                flush=True,
            )
        return set(theirs.index.difference(first))

    def accuracy(self, videos: Collection[str]) -> float:
        """Of the videos as they were filmed."""
        run, paths = self.folder / "run", (self.of.videos / video for video in videos)
        self._run("recognize", *paths, "--model", self.folder / "model", "--out", run)
        scores = self.stepmine("evaluate", run, "--labels", self.of.labels, "--json").output
        return json.loads(scores)["accuracy"]

    def judge(self, edits: Sequence[Edit]) -> Iterator[dict]:
        """Each edit's verdict, probability and deviations, by the real commands."""
        (params := self.work / "check.yaml").write_text("{check: {noise_rates: []}, report: {clips: false}}")
        for reference, group in groupby(edits, key=lambda edit: self.of.reference_of(edit.video)):
            own, (run, out) = (
                list(group),
                (self.folder / f"{kind}-{reference.stem}" for kind in ("run", "report")),
            )
            videos = [
                splice(self.work / f"{self.of.name}-edits/{edit.name}.mp4", edit.stretches) for edit in own
            ]
            self._run("recognize", *videos, "--model", self.folder / "model", "--out", run)
            self.stepmine("check", run, "--reference", reference, "--out", out, "--params", params)
            cases, found = (
                pd.read_csv(out / "cases.csv", index_col="case_id"),
                pd.read_csv(out / "deviations.csv"),
            )
            for edit in own:
                named = found.loc[found["case_id"] == edit.name, ["kind", "activity"]].to_numpy().tolist()
                yield {**cases.loc[edit.name, ["verdict", "p_deviates"]], "named": named}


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


def share(flags: pd.Series) -> str:
    """With its 95% Wilson interval."""
    if flags.empty:
        return ""
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.0%} of {len(flags)} ({100 * low:.0f} to {100 * high:.0f})"


def auroc(deviating: pd.Series, conforming: pd.Series) -> str:
    """With its 95% bootstrap interval. An unchecked case counts as a coin toss."""
    if deviating.empty or conforming.empty:
        return ""
    sides = [side.astype(float).fillna(0.5).to_numpy() for side in (deviating, conforming)]
    random = np.random.default_rng(0)
    drawn = [np.vstack([side, random.choice(side, (2000, len(side)))]) for side in sides]
    areas = mannwhitneyu(*drawn, axis=1, method="asymptotic").statistic / (len(deviating) * len(conforming))
    return "{:.2f} ({:.2f} to {:.2f})".format(areas[0], *np.quantile(areas[1:], [0.025, 0.975]))


def figures(cases: pd.DataFrame) -> dict[str, str]:
    def of(*kinds: str) -> pd.DataFrame:
        return cases[cases["kind"].isin(kinds)]

    stated = of("skip")["stated"].astype(float).mean()
    return {
        "Skip or swap: `deviates`, and rightly named": share(of("skip", "swap")["caught"]),
        "Repeat, redo or another task: `deviates`": share(of(*FAULTS[2:])["caught"]),
        "Repeat or redo: `deviates`": share(of("repeat", "redo")["caught"]),
        "Any planted fault: `conforms`": share(of(*FAULTS)["verdict"] == "conforms"),
        "Harmless edit: `deviates`": share(of(*HARMLESS)["verdict"] == "deviates"),
        "Harmless edit: `conforms`": share(of(*HARMLESS)["verdict"] == "conforms"),
        "Disturbed: `deviates`": share(of(*DISTURBANCES)["verdict"] == "deviates"),
        "Disturbed: `conforms`": share(of(*DISTURBANCES)["verdict"] == "conforms"),
        **{f"Caught: {kind}": share(of(kind)["caught"]) for kind in FAULTS},
        "Another task: `conforms`": share(of("other task")["verdict"] == "conforms"),
        "Frame accuracy": f"{of('none', 'real')['accuracy'].mean():.1f}",
        "Skips caught, as `train` states it": "" if np.isnan(stated) else f"{stated:.0%}",
        "Deviating by the labels: `deviates`": share(of("real")["caught"]),
        "AUROC, those against unedited conforming cases": auroc(
            of("real")["p_deviates"], of("none")["p_deviates"]
        ),
    }


def main(given: argparse.Namespace) -> None:
    of, other = (procedure(n, given.data, given.work) for n in (given.procedure, OTHER_TASK[given.procedure]))
    rows = []
    for people in (tuple(fold.split(",")) for fold in given.folds) if given.folds else of.folds:
        folder = given.work / "-".join(
            [of.name, "".join(people), given.workers, *["released"] * given.released]
        )
        fold = Fold(of, given.work, folder, released(given.work / "release") if given.released else stepmine)
        unseen = fold.train(people, given.workers)
        edits = [edit for edit in plan_edits(of, people, other, given.rounds) if edit.video in unseen]
        edits = [edit for edit in edits if not (given.quick and edit.kind in DISTURBANCES)]
        judged = judge_quickly(given.work, folder, of, edits) if given.quick else fold.judge(edits)
        card, accuracy = Card.parse((folder / "model/card.json").read_bytes(), folder), fold.accuracy(unseen)
        own = [
            outcome(edit, one, card) | {"accuracy": accuracy} for edit, one in zip(edits, judged, strict=True)
        ]
        (folder / ("quick.json" if given.quick else "cases.json")).write_text(json.dumps(own))
        rows += own
    cases = pd.DataFrame(rows)
    columns = {of.name: cases} | {name: cases[cases["person"].isin(own)] for name, own in of.groups.items()}
    table = pd.DataFrame({name: figures(own) for name, own in columns.items() if len(own)})
    for cells in (["Measure", *table], ["---"] * (1 + table.shape[1]), *table.itertuples()):
        row(*cells)
    print(f"\n{pd.crosstab(cases['kind'], cases['verdict'])}")
    print(f"\n{cases[cases['kind'] == 'skip'].groupby('step')[['caught', 'stated']].mean().round(2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).absolute(), metavar="DATA_FOLDER")
    parser.add_argument("work", type=lambda text: Path(text).absolute(), metavar="WORK")
    parser.add_argument("procedure", choices=list(OTHER_TASK))
    parser.add_argument("--folds", nargs="+", metavar="B,C", help="the people to leave out, fold by fold")
    parser.add_argument("--workers", choices=["new", "known", "unlabelled"], default="new")
    parser.add_argument("--rounds", type=int, default=1, help="edits of each kind in a video")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--released", action="store_true", help="with stepmine 0.1.0, from git")
    main(parser.parse_args())
