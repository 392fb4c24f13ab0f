"""Measures how much evidence the recogniser makes from nothing, in the labelled videos."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.calibration import Peaks
from stepmine_conformance.evidence.frames import IDLE, Labelled
from stepmine_conformance.evidence.grammar import KINDS, Grammar
from stepmine_conformance.evidence.lattice import lattice_of
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.weights import weights_of
from stepmine_eventlog.errors import LimitError

MOST_VIDEOS = 300
_ENOUGH_VIDEOS, _ENOUGH_STRETCHES = 19, 24
_FOLDS = 10
_FEWEST_STEPS, _MOST_STEPS = 3, 40
"""In one stretch."""


def null_scores(
    labelled: Sequence[Labelled],
    steps: Sequence[str],
    profile: Profile,
    order_of: Callable[[Labelled], tuple[Automaton, int]],
) -> Peaks:
    """`order_of` gives an order that a video follows, and by how many steps that departs from the right one.

    Each video is weighed against that order, with the profile of other people's videos.
    """
    orders = {}
    for number in range(0, len(labelled), 1 + len(labelled) // MOST_VIDEOS):
        with suppress(LimitError):
            if labelled[number].steps:
                orders[number] = order_of(labelled[number])
    # Work that went wrong is messier than the good work that false alarms fall on. When the reference
    # changes, every video departs from it, and the same ones still depart least.
    departures = sorted(count for _, count in orders.values()) or [0]
    most = max(departures[len(departures) // 2], departures[:_ENOUGH_VIDEOS][-1])
    chosen = {number: order for number, (order, count) in orders.items() if count <= most}

    groups = [video.person for video in labelled]
    if not all(groups) or len(set(groups)) == 1:
        groups = [str(number) for number in range(len(labelled))]
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS

    @cache
    def profile_without(fold: int) -> Profile:
        others = [video for video, own in zip(labelled, folds, strict=True) if own != fold]
        return Profile(others or labelled, profile.classes, profile.tuning)

    peaks, counts = [], []
    for number, order in chosen.items():
        video, own = labelled[number], profile_without(folds[number])
        try:
            grammar = Grammar(order, steps, own)
            nats = weights_of(video.frames, lattice_of(video.frames, own), grammar, own)
        except LimitError:
            continue
        for start, end, step in video.segments.tolist():
            if step < IDLE:  # nobody has said what happens there, and a fault shows up to a step later
                nats[start : end + int(2 * own.typical_frames)] = -np.inf
        ends = [end for _, end, _ in video.steps]
        # Few videos are cut into stretches, as each stretch tells something about the tail.
        parts = min(math.ceil(_ENOUGH_STRETCHES / len(chosen)), len(ends) // _FEWEST_STEPS)
        parts = max(parts, math.ceil(len(ends) / _MOST_STEPS))
        cuts = [part[-1] + int(own.typical_frames / 2) for part in np.array_split(ends, parts)[:-1]]
        peaks += [stretch.max(axis=0, initial=-np.inf) for stretch in np.split(nats, cuts)]
        counts.append(len(ends))
    signs = 0 if profile.strangeness is None else profile.strangeness.shape[1]
    table = np.reshape(peaks, (len(peaks), len(KINDS) + signs))
    return Peaks(
        table, sum(counts) / len(peaks) if peaks else math.inf, len(counts), float(np.mean(counts or [0]))
    )
