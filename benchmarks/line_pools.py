"""The recognised cases that a simulated month draws on. Each pool is made once, and kept in a folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import stepmine
from benchmarks import drawn_line
from benchmarks.drawn_line import CHANGES, FAULTS, Cycle
from benchmarks.procedures import procedure
from benchmarks.protocols import splits
from stepmine.recordings.manifest import Framing
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.run import MANIFEST, Run, write_run
from stepmine.recordings.videos import Video, name_videos
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine.training.examples import given_labels, labelled_videos
from stepmine_conformance.automaton import automaton_of
from stepmine_conformance.reference.read import read_reference
from stepmine_ml.model import CARD, Model
from stepmine_ml.training.edits import Splice

LABELLED = 25
CHANGED_CASES, CHANGE_NIGHTS, CHANGE_A_NIGHT = 20, 5, 0.1
"""So many of the good cases are drawn again for each of a slow change's first nights."""
GOOD_A_VIDEO, FAULTS_A_VIDEO = 60, 10
_EDITS = ("skip", "skip", "swap", "repeat", "redo")
_STITCH = ("Position needle", "Push needle through", "Pull suture")
_STITCHES = 4


@dataclass(frozen=True)
class Pool:
    """A run, and what is true of its cases."""

    run: Run
    reference: Path
    truth: pd.DataFrame
    """By case: its `source` (a worker or a video), and `fault_s`, which is empty for a good one."""


def drawn_pool(work: Path, seed: int, good: int, faulty: int) -> Pool:
    """Every case is a video file of its own, and goes through `recognize`."""
    cycles = [Cycle(f"{seed}-good-{number}") for number in range(good)]
    cycles += [Cycle(f"{seed}-fault-{number}", FAULTS[number % len(FAULTS)]) for number in range(faulty)]
    truth = pd.DataFrame(
        {"source": [one.worker for one in cycles], "fault_s": [one.fault_s for one in cycles]},
        index=[one.name for one in cycles],
    )
    run = _recognised(cycles, work, work / "drawn", work / f"drawn-run-{seed}-{good}-{faulty}")
    return Pool(run, drawn_line.write_reference(work / "drawn.yaml"), truth)


def changed_runs(work: Path, seed: int) -> Iterator[tuple[str, int, Run]]:
    """For each slow change and each of its nights, some good cases of the pool as they then look."""
    for change in CHANGES:
        for night in range(1, CHANGE_NIGHTS + 1):
            amount, name = night * CHANGE_A_NIGHT, f"{seed}-{change}-{night}"
            cycles = [Cycle(f"{seed}-good-{n}", change=change, amount=amount) for n in range(CHANGED_CASES)]
            yield change, night, _recognised(cycles, work, work / f"drawn-{name}", work / f"drawn-run-{name}")


def _recognised(cycles: Sequence[Cycle], work: Path, videos: Path, run: Path) -> Run:
    if not ((model := work / "drawn-model") / CARD).exists():
        labelled = [Cycle(f"labelled-{number}") for number in range(LABELLED)]
        files = drawn_line.film(labelled, work / "drawn-labelled")
        drawn_line.labels(labelled).to_csv(work / "drawn-labels.csv", index=False)
        stepmine.train(files, labels=work / "drawn-labels.csv", out=model)
    if not (run / MANIFEST).exists():
        stepmine.recognize(drawn_line.film(cycles, videos), model=model, out=run)
    return Run.open(run)


def suturing_pool(data: Path, work: Path) -> Pool:
    """Cases that are put together, step by step, from the videos that the model was not trained on.

    Each takes every step from a random place in one video. They are joined as prepared frames, so the
    networks see each case anew, but no file is written and decoded.
    """
    of, folder = procedure("suturing", data, work), work / "suturing-run"
    (split,) = splits(of, "known", (), work)
    assert of.reference
    if not ((model_folder := work / "suturing-model") / CARD).exists():
        stepmine.train([of.videos / name for name in split.labelled], labels=of.labels, out=model_folder)
    if not (truth := work / "suturing-truth.csv").exists():
        model, settings = Model.open(model_folder), Settings()
        recogniser, steps, fps = model.recogniser("cpu"), model.card.steps, model.card.fps
        videos = name_videos(str(of.videos / name) for name in split.judged)
        labels, accepts = (
            given_labels(videos, [of.labels], settings),
            automaton_of(read_reference(of.reference)),
        )
        rows, recordings, found = [], [], {}
        place = locate(work / ".stepmine-work")
        with labelled_videos(labels, model.preparation(), settings, place, steps) as (labelled, _):
            for source, video in enumerate(labelled):
                example, random = video.example(), np.random.default_rng(source)
                for number in range(GOOD_A_VIDEO + FAULTS_A_VIDEO):
                    pieces, fault_s = _stitched(example.segments, steps, random), None
                    if not accepts.accepts([step for step, _ in pieces]):
                        break  # the video lacks a required step
                    if number >= GOOD_A_VIDEO:
                        pieces, at = _spoilt(pieces, _EDITS[number % len(_EDITS)], accepts.accepts, random)
                        fault_s = sum(len(piece.frames()) for _, piece in pieces[:at]) / fps
                    name = f"{source}-{number}"
                    found[name] = seen = recogniser.recognise_edit([example], [piece for _, piece in pieces])
                    part = Part(
                        video=Video(address=name, name=name, sha256=name),
                        duration_s=len(seen.probabilities) / fps,
                    )
                    recordings.append(Recording(name=name, parts=(part,)))
                    rows.append((name, source, fault_s))
        write_run(folder, model, Framing(), recordings, found)
        pd.DataFrame(rows, columns=["case_id", "source", "fault_s"]).to_csv(truth, index=False)
    return Pool(Run.open(folder), of.reference, pd.read_csv(truth, index_col="case_id"))


def _stitched(
    segments: np.ndarray, steps: list[str], random: np.random.Generator
) -> list[tuple[str, Splice]]:
    """A conforming case. An optional step comes about as often as in the video."""
    instances = {step: segments[segments[:, 2] == number] for number, step in enumerate(steps, 1)}

    def perhaps(step: str, chances: int = 1) -> list[str]:
        return [step] * int(random.random() < len(instances.get(step, ())) / chances)

    trace = [*perhaps("Reach for needle"), *perhaps("Move to centre")]
    for stitch in range(1, _STITCHES + 1):
        trace += [*perhaps("Orient needle", _STITCHES), *_STITCH, *perhaps("Tighten suture", _STITCHES)]
        trace.append("Transfer needle" if stitch < _STITCHES else "Drop suture")
    return [
        (step, Splice(0, *random.choice(instances[step])[:2].tolist(), speed=random.lognormal(0, 0.1)))
        for step in trace
        if len(instances[step])
    ]


def _spoilt(pieces: list, edit: str, accepts, random: np.random.Generator) -> tuple[list, int]:
    """The case with one fault at a random step, and the number of the piece at which it shows."""
    for at in random.permutation(len(pieces)).tolist():
        step, piece = own = pieces[at]
        middle, stop = {
            "skip": ([], at + 1),
            "swap": ([*pieces[at + 1 : at + 2], own], at + 2),
            "repeat": ([own, own], at + 1),
            "redo": ([own, (step, Splice(0, piece.first, piece.stop, "backwards")), own], at + 1),
        }[edit]
        edited = [*pieces[:at], *middle, *pieces[stop:]]
        if not accepts([name for name, _ in edited]):
            return edited, at + (edit != "skip")
    raise AssertionError("Each edit breaks the reference somewhere.")
