"""How long `stepmine serve` takes to send each page, beside a plain server that sends the report."""

import subprocess
import sys
import time
from statistics import median
from urllib.request import HTTPCookieProcessor, OpenerDirector, ProxyHandler, build_opener

from benchmarks.table import row
from stepmine.nightly.deployment import Deployment
from tests.served import Server


def _seconds(visitor: OpenerDirector, url: str) -> tuple[float, float]:
    """Of the first visit, and the median of five more."""
    times = []
    for _ in range(6):
        began = time.perf_counter()
        with visitor.open(url) as answer:
            answer.read()
        times.append(time.perf_counter() - began)
    return times[0], median(times[1:])


def _plain_seconds(visitor: OpenerDirector, folder: str) -> float:
    command = [sys.executable, "-um", "http.server", "0", "--bind", "127.0.0.1", "--directory", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            return _seconds(visitor, f"http://127.0.0.1:{server.stdout.readline().split()[5]}/report.html")[1]
        finally:
            server.kill()


def print_rows(deployment: Deployment) -> None:
    visitor = build_opener(ProxyHandler({}), HTTPCookieProcessor)
    report = max(deployment.folder.glob("**/reports/*/report.html")).parent
    station = deployment.layout.stations[0]
    pages = {
        "The nights": "nights",
        "The night's report": f"{report.name}/report.html",
        "A station's report": f"{report.name}/{station}/report.html".replace("//", "/"),
        "Months": "months",
        "Labelling": f"label?station={station}",
        "The reference": f"reference?station={station}",
    }
    plain_s, began = _plain_seconds(visitor, str(report)), time.perf_counter()
    server = Server(deployment.folder).start()
    try:
        visitor.open(server.url).close()
        row("`serve`: from the command to its first page", "", f"{time.perf_counter() - began:.1f} s", "")
        for name, path in pages.items():
            first_s, later_s = _seconds(visitor, f"{server.root}/{path}")
            row(
                f"`serve`: {name}",
                f"a file {plain_s:.3f} s",
                f"{first_s:.2f} s at first, then {later_s:.3f} s",
                "",
            )
    finally:
        server.kill()
