"""A recorder that writes a simulated shift as consecutive files, named by their clock time."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.simulated import FPS

START = datetime(2027, 3, 1, 6)
START_UTC = START.replace(tzinfo=UTC)
SPLIT = {"read": {"file_name_time": "%Y%m%d_%H%M%S"}, "check": {"split": True, "noise_rates": []}}


def files_of(shift, cuts_s, camera="cam2", late_s=0):
    """The files by name. With `late_s`, the recorder's clock runs on for so long at each cut."""
    edges = [0, *(round(cut_s * FPS) for cut_s in cuts_s), len(shift.probabilities)]
    return {
        f"{camera}_{START + timedelta(seconds=first / FPS + number * late_s):%Y%m%d_%H%M%S}": replace(
            shift, probabilities=shift.probabilities[first:stop]
        )
        for number, (first, stop) in enumerate(pairwise(edges))
    }


class Mishap(NamedTuple):
    """What happens where one file ends and the next starts."""

    lost_s: float = 0
    """Of the work. It is negative where the next file repeats some."""
    clock_s: float = 0
    """How far the clock jumps."""

    @property
    def is_harmless(self):
        return self.lost_s <= 0 and not self.clock_s


def recorded(shift, seams, start=START_UTC, zone="UTC", name="cam2_{:%Y%m%d_%H%M%S}"):
    """The files by name, and the true second at which each starts. `seams` has a mishap by its second."""
    files, starts_s, first_s, ahead_s = {}, {}, 0, 0
    for end_s, mishap in [*sorted(seams.items()), (len(shift.probabilities) / FPS, Mishap())]:
        named = name.format(
            (start + timedelta(seconds=first_s + ahead_s)).astimezone(ZoneInfo(zone)), len(files)
        )
        frames = shift.probabilities[round(first_s * FPS) : round(end_s * FPS)]
        files[named], starts_s[named] = replace(shift, probabilities=frames), first_s
        first_s, ahead_s = end_s + mishap.lost_s, ahead_s + mishap.clock_s
    return files, starts_s
