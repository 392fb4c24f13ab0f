"""Measures how much evidence the recogniser makes from nothing, in the training's cases."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.cells import cell_names
from stepmine_conformance.evidence.frames import IDLE, Labelled
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import lattice_of
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.weights import LEAST_NATS, weights_of
from stepmine_eventlog.errors import LimitError

MOST_VIDEOS = 300
_ENOUGH_VIDEOS = 19
_FOLDS = 10


def null_scores(
    labelled: Sequence[Labelled],
    steps: Sequence[str],
    profile: Profile,
    order_of: Callable[[Labelled], tuple[Automaton, int]],
) -> np.ndarray:
    """Videos x cells: the strongest evidence for a fault where there is none.

    `order_of` gives an order that a video follows, and by how many steps that departs from the right one.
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

    scores = []
    for number, order in chosen.items():
        video, own = labelled[number], profile_without(folds[number])
        try:
            grammar = Grammar(order, steps, own)
            nats = weights_of(video.frames, lattice_of(video.frames, own), grammar, own, len(video.steps))
        except LimitError:
            continue
        for start, end, step in video.segments.tolist():
            if step < IDLE:  # nobody has said what happens there, and a fault shows up to a step later
                nats[start : end + int(2 * own.typical_frames)] = LEAST_NATS
        scores.append(nats.max(axis=0))
    return np.reshape(scores, (len(scores), len(cell_names(steps))))
