"""Both engines on a simulated device, so that the path for GPUs is run on machines without one."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
import yaml

import stepmine
from stepmine_eventlog.errors import InputError
from stepmine_ml.runtime.device import choose_device

BRIEF = {
    "fast": {"folds": 2, "steps": 2},
    "paper": {"width": 0.1, "side": 32, "clip_frames": 8, "updates": 2, "batch": 2},
}


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)


def on_device(*arguments):
    done = python("simulated_device.py", *arguments)
    assert done.returncode == 0, done.stderr
    assert int(re.search(r"(\d+) operations ran on the device", done.stderr)[1]) > 100


def test_the_simulated_device_refuses_mixed_operands():
    done = python("-c", "from simulated_device import *; torch.ones(2).to(DEVICE) + torch.ones(2)")
    assert "its tensors are on two devices" in done.stderr


@pytest.mark.parametrize("engine", BRIEF)
def test_an_engine_trains_on_a_device_and_recognises_there_as_on_the_cpu(engine, kitchen, tmp_path):
    model, params, data = tmp_path / "model", tmp_path / "params.yaml", kitchen / "data"
    params.write_text(yaml.safe_dump({"train": {"engine": engine, **BRIEF}}))
    videos = [data / f"train/training-{number}.mp4" for number in (0, 1)]
    on_device("train", *videos, "--labels", data / "labels.csv", "--out", model, "--params", params)
    on_device("recognize", data / "videos/good-1.mp4", "--model", model, "--out", tmp_path / "device")
    stepmine.recognize([data / "videos/good-1.mp4"], model=model, out=tmp_path / "cpu", device="cpu")
    found, expected = (
        safetensors.numpy.load_file(next((tmp_path / run).rglob("*.safetensors")))
        for run in ("device", "cpu")
    )
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=0.02, err_msg=name)


def test_a_gpu_that_cannot_compute_is_not_used(monkeypatch, caplog):
    def no_kernel(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")

    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert choose_device("auto").type == "cpu"
    assert "no kernel image is available" in caplog.text
    with pytest.raises(InputError, match=r"no kernel image.*V100.*CUDA 12\.6") as refusal:
        choose_device("cuda")
    assert "CUDA image" not in str(refusal.value), "it has that image already"
