"""How many processor cores this process may keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

from stepmine_eventlog.errors import InputError

_CGROUP = Path("/sys/fs/cgroup")
_OWN_BYTES, _BYTES_PER_CORE = 2**30, 2**29
"""Memory for the process itself, and for the decoder or training process that it starts on each core."""


def usable_cores() -> int:
    """The cores that it may run on; or fewer by `STEPMINE_CORES`, or by a container's limits."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = [cores, _asked_for()]
    with suppress(OSError, ValueError):  # no limit is "max", or -1 in the first version of cgroups
        quota, period = _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
        limits.append(quota / period if quota > 0 else math.inf)
    with suppress(OSError, ValueError):
        (memory,) = _numbers("memory.max") or _numbers("memory/memory.limit_in_bytes")
        limits.append((memory - _OWN_BYTES) // _BYTES_PER_CORE)
    return max(1, math.ceil(min(limits)))


def _numbers(*names: str) -> list[int]:
    return [
        int(word)
        for name in names
        if (_CGROUP / name).exists()
        for word in (_CGROUP / name).read_text().split()
    ]


def _asked_for() -> float:
    """A pod's CPU request is no quota, so only this variable tells of it."""
    text = os.environ.get("STEPMINE_CORES") or "inf"
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise InputError(f'STEPMINE_CORES is "{text}". Set it to a number of cores, such as 4, or unset it.')
