"""The time to save a label through the app, in a label file of the usual size and in a very large one.

python -m benchmarks.labelling
"""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx

from benchmarks.commands import stepmine
from benchmarks.table import header, row
from tests.films import write_film
from tests.served import Server, numbered

ROWS_A_VIDEO, SAVES = 200, 5


def write_project(folder: Path, rows: int) -> None:
    stepmine("init", folder)
    first, lines = write_film(folder / "data/train/new.mp4", numbered(100)), ["video,activity,start_s,end_s"]
    for video in range(rows // ROWS_A_VIDEO):
        os.link(first, first.with_stem(f"v{video}"))
        lines += (
            f"v{video}.mp4,step {n % 10},{n * 0.04:.2f},{n * 0.04 + 0.03:.2f}" for n in range(ROWS_A_VIDEO)
        )
    (folder / "data/labels.csv").write_text("\n".join(lines) + "\n")


def seconds_to_save(folder: Path) -> float:
    server, seconds = Server(folder).start(), []
    try:
        with httpx.Client(trust_env=False, timeout=300, headers={"Origin": server.root}) as web:
            web.get(server.url)
            web.get(address := f"{server.root}/api/labels?name=new").raise_for_status()
            for number in range(SAVES):
                span = {"activity": "step 1", "start_s": number, "end_s": number + 0.5}
                began = time.perf_counter()
                web.post(address, json={"add": [span]}).raise_for_status()
                seconds.append(time.perf_counter() - began)
    finally:
        server.kill()
    return median(seconds)


def print_rows() -> None:
    for rows in (1_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            write_project(Path(folder), rows)
            row(f"A label saved among {rows:,} rows", "", f"{seconds_to_save(Path(folder)):.2f} s", "")


if __name__ == "__main__":
    header()
    print_rows()
