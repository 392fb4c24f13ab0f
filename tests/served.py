"""A real `stepmine serve`, and people who visit it in a real browser."""

import shutil
import struct
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.report import BROWSER_FLAGS
from stepmine_eventlog.labels import read_labels

PATIENCE_MS = 60_000


class Server:
    """`url` has the token, and `root` is where addresses start. Both stay the same when it starts again."""

    def __init__(self, folder, python=sys.executable):
        self.folder, self.python, self.port = folder, python, 0

    def start(self):
        command = [self.python, "-P", "-m", "stepmine", "serve", str(self.folder), "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self.port, self.root = urlsplit(self.url).port, self.url.partition("/?")[0]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


@contextmanager
def visitors(browser):
    contexts, trouble = [], []

    def open_page(url, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: trouble.append(error.error))
        home = (urlsplit(url).netloc, "")
        context.on("request", lambda asked: urlsplit(asked.url).netloc in home or trouble.append(asked.url))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble, list(map(str, trouble))


def numbered(count, size=(48, 64)):
    """Pictures whose number can be read back from their top half, by `number_of`."""
    for number in range(count):
        picture = np.full((*size, 3), 128, np.uint8)
        bits = [(number >> bit & 1) * 255 for bit in range(8)]
        picture[: size[0] // 2] = np.repeat(bits, size[1] // 8)[:, None]
        yield picture


def number_of(picture):
    height, width = picture.shape[:2]
    return sum(int(picture[height // 4, width * (2 * bit + 1) // 16, 0] > 127) << bit for bit in range(8))


def pictures_in(content):
    """The times and pictures of the player's stream. The picture is None at the end of the video."""
    found = []
    while content:
        time_s, length = struct.unpack(">dI", content[:12])
        jpeg, content = np.frombuffer(content[12 : 12 + length], np.uint8), content[12 + length :]
        found.append((time_s, cv2.imdecode(jpeg, cv2.IMREAD_COLOR) if length else None))
    return found


def open_video(page, root, name):
    page.goto(f"{root}/label/video?name={name}")
    expect(page.locator("#player")).to_have_attribute("data-shown", "0")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name_step(page, name):
    press(page, "n")
    page.keyboard.type(name)
    press(page, "Enter")


def go_to(page, time_s):
    page.get_by_label("Time").fill(str(time_s))


def saved_rows(page, project):
    """The project's labels, once the page says that they are saved."""
    expect(page.locator("#saved")).to_have_text("Saved")
    events = read_labels(project / "data/labels.csv").events
    return list(events[["activity", "start_s", "end_s"]].itertuples(index=False, name=None))
