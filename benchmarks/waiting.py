"""The waits besides recognition, each as a whole process beside its baseline. Medians of three.

python -m benchmarks.waiting DATA_FOLDER [WORK_FOLDER]

Run it in a clone: the last release is taken from git, and draws the demo that both then check.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import pandas as pd
import yaml

from benchmarks.checking import PM4PY
from benchmarks.commands import Done, python, released, stepmine
from benchmarks.table import header, row
from stepmine_conformance.reference.pnml import write_pnml
from stepmine_conformance.reference.read import read_reference
from stepmine_eventlog.noise import add_noise
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.tables.dataframes import read_frame
from stepmine_eventlog.write import write_log

FILES = 15_000


def compare(what: str, baseline: str, theirs: Callable[[], Done], ours: Callable[[], Done]) -> None:
    pairs = [(theirs().wall_s, ours().wall_s) for _ in range(3)]
    their_s, our_s = map(median, zip(*pairs, strict=True))
    row(what, f"{baseline} {their_s:.1f} s", f"{our_s:.1f} s", f"{our_s / their_s:.2f} of its time")


def log_of(traces: list[list[str]]) -> EventLog:
    rows = [(f"c{n}", step, at, at + 1) for n, trace in enumerate(traces) for at, step in enumerate(trace)]
    return read_frame(pd.DataFrame(rows, columns=["case_id", "activity", "start_s", "end_s"]), ReadSettings())


def small_checks(work: Path) -> None:
    last, demo = released(work / "release"), work / "demo"
    if not (demo / "run").exists():
        last("demo", demo)
    (work / "three.csv").write_text("case_id,activity\n1,a\n1,b\n2,a\n")
    (work / "three.yaml").write_text("steps: [a, b]")
    for what, source, reference in (
        ("`check` of a three-row log", work / "three.csv", work / "three.yaml"),
        ("`check` of the demo's run", demo / "run", demo / "reference.yaml"),
    ):

        def check(
            run: Callable[..., Done], given: tuple[object, ...] = (source, "--reference", reference)
        ) -> Done:
            with tempfile.TemporaryDirectory() as out:
                return run("check", *given, "--out", out)

        compare(what, "0.2.0", partial(check, last), partial(check, stepmine))


def thousand_cases(data: Path, work: Path) -> None:
    random, blocks = Random(0), [[f"step {4 * block + at}" for at in range(4)] for block in range(8)]
    (work / "blocks.yaml").write_text(yaml.safe_dump({"steps": [{"any_order": block} for block in blocks]}))
    write_pnml(read_reference(work / "blocks.yaml"), work / "blocks.pnml")
    traces = [[step for block in blocks for step in random.sample(block, 4)] for _ in range(1_000)]
    log = add_noise(log_of(traces), 0.05, 0)
    clock = {
        f"{edge}_time": pd.to_datetime(log.events[f"{edge}_s"], unit="s", utc=True)
        for edge in ("start", "end")
    }
    write_log(EventLog(log.events.assign(**clock), log.cases), work / "blocks.xes")
    for what, xes, net in (
        ("a12", data / "logs/a12f0n20.xes.gz", data / "models/prom_a12.pnml"),
        ("32 steps with concurrency", work / "blocks.xes", work / "blocks.pnml"),
    ):
        theirs = partial(python, "-c", PM4PY, xes, net)
        ours = partial(stepmine, "check", xes, "--reference", net, "--out", work / "report")
        compare(f"A whole `check` of 1,000 cases: {what}", "pm4py reading and aligning", theirs, ours)


def long_loops(work: Path) -> None:
    steps = [f"step {number}" for number in range(20)]
    (work / "loop.yaml").write_text(yaml.safe_dump({"steps": [{"repeat": steps}]}))
    discover = []
    for name, traces in (("short", [steps] * 10_000), ("long", [steps * 100] * 100)):
        write_log(add_noise(log_of(traces), 0.01, 0), work / f"{name}.csv")
        given = (work / f"{name}.csv", "--reference", work / "loop.yaml", "--out", work / name)
        for stage in ("validate", "noise"):
            stepmine("stage", stage, *given)
        discover.append(partial(stepmine, "stage", "discover", *given))
    compare("`discover`, 100 cases of 2,000 steps", "in short cases", *discover)


def many_files(work: Path) -> None:
    def find(name: str) -> Done:
        with tempfile.TemporaryDirectory() as storage:
            places = {"videos": str(work / name), "storage": storage, "settle_minutes": 0}
            (work / "demo/params.yaml").write_text(yaml.safe_dump({"airflow": places}))
            return stepmine("night", "find", "2027-03-04_0200", "--scheduled", "--project", work / "demo")

    for name, growth in (("unequal", 1), ("equal", 0)):
        (work / name).mkdir(exist_ok=True)
        for number in range(FILES):
            (work / name / f"{number}.mp4").write_bytes(
                os.urandom(FILES // 2 + growth * (number - FILES // 2 + 1))
            )
    what = f"`night find`, {FILES:,} files of equal size"
    compare(what, "of different sizes", partial(find, "unequal"), partial(find, "equal"))


def print_rows(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    small_checks(work)
    thousand_cases(data, work)
    long_loops(work)
    many_files(work)


if __name__ == "__main__":
    header()
    with tempfile.TemporaryDirectory() as scratch:
        print_rows(*(Path(argument).absolute() for argument in [*sys.argv[1:], scratch][:2]))
