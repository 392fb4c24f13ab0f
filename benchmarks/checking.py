"""How fast `check` is, beside pm4py, each as a whole process.

python -m benchmarks.checking DATA_FOLDER [RUN]

RUN is a run of suturing videos. Its cases are copied, each with its own jitter, until there are 1,000.
"""

import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.commands import python, stepmine
from benchmarks.table import header, row
from stepmine.recordings.run import Run, write_run
from stepmine_ml.engines.segments import decode_steps
from stepmine_ml.model import Model

CASES = 1_000
PM4PY = """
import sys, time, pm4py
log = pm4py.read_xes(sys.argv[1], variant="iterparse", return_legacy_log_object=True)
net = pm4py.read_pnml(sys.argv[2], auto_guess_final_marking=True)
began = time.perf_counter()
found = pm4py.conformance_diagnostics_alignments(log, *net)
print(time.perf_counter() - began, sum(case["cost"] // 10_000 for case in found))
"""
OURS = """
import sys, time, pathlib
from stepmine_conformance.alignment import align
from stepmine_conformance.reference.read import read_model
from stepmine_eventlog.read import read_log
traces, net = read_log(pathlib.Path(sys.argv[1])).traces().values(), read_model(pathlib.Path(sys.argv[2]))
began = time.perf_counter()
found = align(net, traces)
print(time.perf_counter() - began, sum(found[trace].cost for trace in traces))
"""


def many_cases(source: Path, out: Path) -> None:
    run = Run.open(source)
    random = np.random.default_rng(0)
    recordings, found = [], {}
    for number, recording in zip(range(CASES), cycle(run.manifest.recordings)):
        named = {"name": f"case-{number}"}
        part = recording.parts[0].model_copy(update={"video": recording.video.model_copy(update=named)})
        recordings.append(recording.model_copy(update=named | {"parts": (part,)}))
        if own := run.recognition(recording.name):
            seen = own.probabilities.astype(np.float32)
            jitter = random.lognormal(0, 1, (len(seen) // 10 + 1, seen.shape[1])).repeat(10, axis=0)
            seen = seen * jitter[: len(seen)]
            seen /= seen.sum(axis=1, keepdims=True)
            found[f"case-{number}"] = replace(
                own, probabilities=seen, steps=decode_steps(seen, switch_cost=3)
            )
    write_run(out, Model.open(source), run.manifest.camera, recordings, found)


def print_rows(data: Path, run: Path | None = None) -> None:
    log, net = data / "logs/sepsis.xes.gz", data / "models/sepsis.pnml"
    theirs = python("-c", PM4PY, log, net)
    their_s, their_cost = map(float, theirs.output.split())
    our_s, our_cost = map(float, python("-c", OURS, log, net).output.split())
    row(
        "Alignments on Sepsis",
        f"pm4py {their_s:.1f} s, cost {their_cost:g}",
        f"{our_s:.2f} s, cost {our_cost:g}",
        f"{their_s / our_s:.0f} times as fast",
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = stepmine("check", log, "--reference", net, "--out", folder / "sepsis").wall_s
        row(
            "A whole `check` of Sepsis",
            f"pm4py {theirs.wall_s:.1f} s",
            f"{ours:.1f} s",
            f"{theirs.wall_s / ours:.1f} times as fast",
        )
        if run:
            many_cases(run, folder / "run")
            (folder / "params.yaml").write_text("report: {clips: false}")
            options = ("--reference", data / "suturing/reference.yaml", "--params", folder / "params.yaml")
            ours = stepmine("check", folder / "run", "--out", folder / "many", *options).wall_s
            what = f"`check` of {CASES:,} recognised cases, without clips"
            row(what, "", f"{ours:.1f} s", "")


if __name__ == "__main__":
    header()
    print_rows(*map(Path, sys.argv[1:]))
