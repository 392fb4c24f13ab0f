"""The Python calls in a running program, beside the commands that do the same.

python -m benchmarks.api PROJECT

PROJECT has a model, videos and a run, as `stepmine demo` leaves it.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import python, stepmine
from benchmarks.large_log import STEPS, write_clean_log
from benchmarks.table import header, row

TWICE = """
import sys, tempfile, time
began = time.perf_counter()
import pandas, stepmine
for _ in range(2):
    with tempfile.TemporaryDirectory() as folder:
        out = f"{folder}/out"
        eval(sys.argv[1])
    print(-began + (began := time.perf_counter()))
"""


def compare(what: str, call: str, *command: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command_s = stepmine(*command, "--out", f"{folder}/out").wall_s
    first_s, second_s = map(float, python("-c", TWICE, call).output.split())
    ours = f"{first_s:.1f} s with its imports, then {second_s:.1f} s"
    row(f"Python: {what}", f"the command {command_s:.1f} s", ours, f"{second_s / command_s:.2f} of its time")


def print_rows(project: Path) -> None:
    model, videos = str(project / "model"), project / "data/videos"
    for what, source in (("one video", str(min(videos.iterdir()))), ("the demo's videos", str(videos))):
        call = f"stepmine.recognize({source!r}, model={model!r}, out=out)"
        compare(f"`recognize` of {what}", call, "recognize", source, "--model", model)
    run, reference = str(project / "run"), str(project / "reference.yaml")
    call = f"stepmine.check({run!r}, {reference!r}).cases"
    compare("`check` of the demo's run", call, "check", run, "--reference", reference)
    with tempfile.TemporaryDirectory() as folder:
        log, reference = f"{folder}/log.csv", f"{folder}/reference.yaml"
        Path(reference).write_text(json.dumps(STEPS))
        for events in (20, 200_000):
            write_clean_log(Path(log), events)
            call = f"stepmine.check(pandas.read_csv({log!r}), {reference!r}).cases"
            compare(
                f"`check` of a DataFrame of {events:,} events", call, "check", log, "--reference", reference
            )


if __name__ == "__main__":
    header()
    print_rows(Path(sys.argv[1]).absolute())
