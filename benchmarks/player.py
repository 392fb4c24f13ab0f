"""Seconds from a seek until Chromium has drawn that very frame, in an 8-hour recording of 1080p H.265.

python -m benchmarks.player [HOURS]
"""

import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import av
import cv2
import numpy as np

from stepmine.pictures.gate import Gate
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.videos import find_videos
from stepmine.serve.playing.pictures import Footage
from stepmine.settings import Settings
from stepmine_ml.settings import CameraSettings
from tests.served import Server, chromium

FPS, SEEKS = 25, 20
SEEK = """(time) => new Promise((done) => {
  const [player, started] = [document.getElementById("player"), performance.now()];
  const look = () => Math.abs(player.dataset.shown - time) < 0.01 && done(performance.now() - started);
  new MutationObserver(look).observe(player, { attributeFilter: ["data-shown"] });
  const slider = player.querySelector("input");
  slider.value = time;
  slider.dispatchEvent(new Event("input"));
})"""


def write_recording(path: Path, hours: float, key_every_s: int) -> None:
    """Ten seconds of a moving texture with noise, at 2 Mbit/s, over and over."""
    random, piece = np.random.default_rng(0), path.with_name(".piece.mp4")
    scene = cv2.resize(
        random.integers(0, 255, (135, 280, 3), np.uint8), (2240, 1080), interpolation=cv2.INTER_CUBIC
    )
    keys = f"keyint={key_every_s * FPS}:scenecut=0:open-gop=0:log-level=none"
    with av.open(piece, "w") as container:
        stream = container.add_stream("libx265", FPS, {"preset": "ultrafast", "x265-params": keys})
        stream.width, stream.height, stream.bit_rate = 1920, 1080, 2_000_000
        for number in range(10 * FPS):
            picture = scene[:, number : number + 1920] // 2 + random.integers(0, 8, (1080, 1920, 1), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    with av.open(piece) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe, p.time_base) for p in source.demux() if p.size]
        for start_s in range(0, round(hours * 3600), 10):
            for content, pts, dts, is_key, tick in packets:
                packet, shift = av.Packet(content), int(start_s / tick)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, is_key
                packet.stream, packet.time_base = stream, tick
                target.mux(packet)


def places(hours: float) -> list[float]:
    return (np.random.default_rng(0).integers(hours * 3600 * FPS, size=SEEKS) / FPS).tolist()


def measure(project: Path, hours: float) -> str:
    server = Server(project).start()
    try:
        with chromium() as browser:
            page = browser.new_page()
            page.goto(server.url)
            started = time.perf_counter()
            page.get_by_role("link", name="Open the video").click()
            page.wait_for_selector("[data-shown]")
            opening_s, seeks_s = time.perf_counter() - started, []
            for time_s in places(hours):
                seeks_s.append(page.evaluate(SEEK, time_s) / 1000)
                time.sleep(1)
    finally:
        server.kill()
    return f"opening {opening_s:.2f} s; seeks: median {median(seeks_s):.2f} s, slowest {max(seeks_s):.2f} s"


def cpu_seconds(video: Path, hours: float) -> str:
    """What the server spends until that frame is encoded, which other load on the machine changes little."""
    (recording,) = recordings_of(find_videos([video]), CameraSettings())
    footage, spent_s = Footage(recording, Gate(Settings(), ())), []
    footage.measure()
    for thread in threading.enumerate()[1:]:  # the one reading of the file's times
        thread.join()
    for time_s in places(hours):
        started_s = time.process_time()
        next(filter(None, footage.pictures(time_s, fps=1000)))
        spent_s.append(time.process_time() - started_s)
    return f"CPU: median {median(spent_s):.2f} s, most {max(spent_s):.2f} s"


def main(hours: float) -> None:
    for key_every_s in (2, 10):
        with tempfile.TemporaryDirectory() as folder:
            (video := Path(folder, "data/train/shift.mp4")).parent.mkdir(parents=True)
            Path(folder, "params.yaml").touch()
            write_recording(video, hours, key_every_s)
            size = f"{video.stat().st_size / 1e9:.1f} GB"
            print(f"A key frame every {key_every_s} s, {size}: {measure(Path(folder), hours)}", flush=True)
            print(cpu_seconds(video, hours), flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 8)
