import os

import pytest

from stepmine_eventlog.errors import InputError
from stepmine_ml.runtime import cores


@pytest.fixture
def node(monkeypatch, tmp_path):
    """A node of 32 cores. Gives the folder of its control group."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(32), raising=False)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    monkeypatch.delenv("STEPMINE_CORES", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("files", "asked", "usable"),
    [
        ({"cpu.max": "max 100000", "memory.max": "max"}, "", 32),
        ({"cpu.max": "250000 100000"}, "", 3),
        ({"cpu.max": "max 100000", "memory.max": 4 * 2**30}, "", 6),
        ({"memory.max": 2**29}, "", 1),
        ({"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}, "", 2),
        (
            {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 1, "memory/memory.limit_in_bytes": 2**31},
            "",
            2,
        ),
        ({"memory.max": 4 * 2**30}, "2", 2),
        ({}, "0.5", 1),
        ({}, "64", 32),
    ],
)
def test_the_least_limit_holds(node, monkeypatch, files, asked, usable):
    for name, content in files.items():
        (node / name).parent.mkdir(exist_ok=True)
        (node / name).write_text(f"{content}\n")
    monkeypatch.setenv("STEPMINE_CORES", asked)
    assert cores.usable_cores() == usable


@pytest.mark.parametrize("asked", ["0", "two", "nan"])
def test_what_is_no_number_of_cores_is_refused(node, monkeypatch, asked):
    monkeypatch.setenv("STEPMINE_CORES", asked)
    with pytest.raises(InputError, match="STEPMINE_CORES"):
        cores.usable_cores()
