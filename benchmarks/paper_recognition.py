"""The paper's table 3, on the gestures: its network, those that it compares, and the two engines.

python -m benchmarks.paper_recognition DATA_FOLDER [--budget CPU_SECONDS] [--only networks|engines]

The first five people are tested and the other fifteen train. A person fills a few pixels of a picture that
is squeezed for a CPU, so the five networks all get the same square around each clip's motion. The two
engines go through the commands, and get the whole picture.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
import torch

from benchmarks.commands import stepmine
from benchmarks.paper_rivals import NETWORKS
from benchmarks.paper_runs import folders
from stepmine.recordings.run import Run
from stepmine_ml.engines.interface import Example, pairs_of, preparation_of
from stepmine_ml.engines.paper.clips import ClipSampler
from stepmine_ml.engines.paper.preparation import Preprocessor
from stepmine_ml.engines.paper.recogniser import PaperRecogniser
from stepmine_ml.engines.paper.settings import PaperSettings
from stepmine_ml.model import WEIGHTS
from stepmine_ml.settings import TrainSettings
from stepmine_ml.video.reader import read_frames

SETTINGS = PaperSettings(clip_frames=16, batch=8)
PREPARATION = preparation_of(TrainSettings(engine="paper", paper=SETTINGS))


def compare_networks(training: list[Path], tested: list[Path], steps: list[str], budget_s: float) -> None:
    torch.set_num_threads(1)
    sampler = ClipSampler([_example(clip, steps) for clip in training], seed=0)
    examples = [_example(clip, steps) for clip in tested]
    for name, build in NETWORKS.items():
        trial = PaperRecogniser(build(len(steps), SETTINGS), SETTINGS, seed=0)
        _train(trial, sampler, 2)  # the first updates also set up the kernels
        updates = round(budget_s / _train(trial, sampler, 10) * 10)
        torch.manual_seed(0)
        model = PaperRecogniser(build(len(steps), SETTINGS), SETTINGS, seed=0).eval()
        cpu_s = _train(model, sampler, updates)
        named = [model.recognise([example.arrays]).probabilities[:, 1:] for example in examples]
        answers = [steps[(p / p.sum(axis=1, keepdims=True)).mean(axis=0).argmax()] for p in named]
        parameters = sum(weights.numel() for weights in model.namer.parameters())
        _print_row(name, tested, answers, parameters, f"{cpu_s:.0f} ({updates} updates)")


def compare_engines(training: list[Path], tested: list[Path], work: Path) -> None:
    for engine in ("paper", "fast"):
        model, out = work / f"gestures-{engine}/model", work / f"gestures-{engine}/run"
        cpu_s = stepmine("train", *training, "--out", model, "--engine", engine).cpu_s
        stepmine("recognize", *tested, "--model", model, "--out", out)
        run = Run.open(out)
        case_of = {recording.video.location.name: recording.name for recording in run.manifest.recordings}
        named = [run.probabilities(case_of[clip.name])[:, 1:].mean(axis=0) for clip in tested]
        answers = [run.manifest.model.steps[p.argmax()] for p in named]
        parameters = sum(weights.size for weights in safetensors.numpy.load_file(model / WEIGHTS).values())
        _print_row(f"`--engine {engine}`", tested, answers, parameters, f"{cpu_s:.0f}")


def _train(model: PaperRecogniser, sampler: ClipSampler, updates: int) -> float:
    start_s = time.process_time()
    model.fit_namer(sampler, updates)
    return time.process_time() - start_s


def _example(clip: Path, steps: list[str]) -> Example:
    pictures = list(read_frames(clip, SETTINGS.fps, 480))
    moving = sum(stages.masks.opened.astype(int) for stages in map(Preprocessor(), pictures))
    height, width = moving.shape
    places = np.argwhere(moving)[:, ::-1]
    centre = np.median(places, axis=0) if len(places) else (width / 2, height / 2)
    squares = [cv2.getRectSubPix(picture, (height * 2 // 5,) * 2, tuple(centre)) for picture in pictures]
    arrays = PREPARATION.start()(pairs_of([cv2.resize(square, PREPARATION.frame_size) for square in squares]))
    step = steps.index(clip.parent.name) + 1
    return Example(arrays, np.array([[0, len(pictures), step]]), np.full(len(pictures), step), clip.name[:4])


def _print_row(name: str, tested: list[Path], answers: list[str], parameters: int, cost: str) -> None:
    truth, given = np.array([clip.parent.name for clip in tested]), np.array(answers)
    right = truth == given
    precision = np.mean([right[given == step].sum() / max((given == step).sum(), 1) for step in set(truth)])
    recall = np.mean([right[truth == step].mean() for step in set(truth)])
    figures = 100 * np.array([right.mean(), precision, recall])
    cells = " | ".join(f"{figure:.1f}" for figure in (*figures, figures.mean()))
    print(f"| {name} | {cells} | {parameters / 1e6:.2f} M | {cost} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=120, help="CPU seconds to train each network")
    parser.add_argument("--only", choices=["networks", "engines"])
    with folders(parser) as arguments:
        clips = sorted(arguments.data.glob("gestures/*/*.avi"))
        left_out = sorted({clip.name[:4] for clip in clips})[:5]
        tested = [clip for clip in clips if clip.name[:4] in left_out]
        training = [clip for clip in clips if clip not in tested]
        print("| Network | Accuracy | Precision | Recall | Average | Parameters | Training, CPU s |")
        print("|---" * 7 + "|")
        if arguments.only != "engines":
            compare_networks(training, tested, sorted({clip.parent.name for clip in clips}), arguments.budget)
        if arguments.only != "networks":
            compare_engines(training, tested, arguments.work)
    print(
        "\nThe paper's, on other data (TUM Kitchen): 87.0, 83.6, 85.4; AFSD, as it gives it: 86.1, 80.5, 81.2"
    )
