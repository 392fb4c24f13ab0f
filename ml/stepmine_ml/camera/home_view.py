"""The view for which regions were drawn, and where a picture lies against it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stepmine_ml.camera.alignment import (
    UNMOVED,
    Match,
    Outline,
    distance,
    likeness_under,
    refined,
    searched,
    slopes,
)

PER_VIDEO = 6
"""Thumbnails come video by video, about so many of each."""
LEAST_LIKENESS = 0.42
_ALIKE = 0.75
"""Thumbnails are alike if they reach this share of the usual likeness of nearest neighbours."""
_MOST_GROUPS, _SAME_VIEW = 16, 0.03
_SURE, _PLAINLY_UNMOVED = 0.6, 0.9
"""Shares of the likeness that a group's own thumbnails have to their median."""
_SURE_OF_ONE = 0.6
"""The likeness at which a single thumbnail places a picture."""
_MANY_SCENES, _MANY_SCENES_SHARE = 3, 0.25


@dataclass(eq=False)
class _TrainingView:
    """The thumbnails that were taken from one place, and a median of each group of like ones among them."""

    thumbnails: list[Outline]
    medians: dict[Outline, float]
    """Each with the usual likeness of its group to it."""

    @property
    def votes(self) -> int:
        return len(self.thumbnails)

    @cached_property
    def vectors(self) -> np.ndarray:
        return _vectors(self.thumbnails)

    def unmoved_matches(self, picture: Outline) -> Iterator[Match]:
        for median, usual in self.medians.items():
            if (match := refined(UNMOVED, median, picture)).likeness >= max(LEAST_LIKENESS, _SURE * usual):
                yield match
        # A worker who fills much of the picture is in no median, but stood like this in some thumbnail.
        nearest = self.thumbnails[(self.vectors @ _vectors([picture])[0]).argmax()]
        match = refined(UNMOVED, nearest, picture)
        if match.likeness >= _SURE_OF_ONE and distance(match.move) < _SAME_VIEW:
            yield match


class HomeView:
    """Regions belong to the view that most training pictures have.

    Where other views are common too, the regions may have been drawn for any of them. A picture then has
    a move from each, and is masked under them all.
    """

    def __init__(self, thumbnails: np.ndarray, seen: np.ndarray, aspect: float) -> None:
        """`seen` are the pixels outside private regions, and `aspect` is the picture's width over height."""
        self._views: list[_TrainingView] = []
        self._aspect = aspect
        self._video_of = {Outline(one, seen): number // PER_VIDEO for number, one in enumerate(thumbnails)}
        for group in list(_alike_groups(list(self._video_of)))[:_MOST_GROUPS]:
            median = Outline(np.median([one.thumbnail for one in group], axis=0).astype(np.float32), seen)
            usual = np.median([likeness_under(UNMOVED, median, one) for one in group[:: 1 + len(group) // 8]])
            if (view := next((view for view in self._views if _is_of(median, view)), None)) is None:
                self._views.append(view := _TrainingView([], {}))
            view.thumbnails += group
            view.medians[median] = float(usual)
        self._views.sort(key=lambda view: -view.votes)

    def moves(self, picture: Outline) -> list[Match]:
        """The ways in which the camera may have moved. There are none if the picture cannot be placed."""
        found = self._matches(picture)
        if not found or not (self._are_usual(found) or self.wander is not None):
            return []
        most = max(view.votes for view in found)
        return [match for view, match in found.items() if 2 * view.votes >= most]

    @cached_property
    def wander(self) -> float | None:
        """How far the views lie apart if the station was often set up anew, and otherwise None.

        The regions are then meant for each view, and their place in the scene is no more exact than this.
        """
        if len(self._views) <= _MANY_SCENES:
            return None
        found = self._matches(next(iter(self._views[0].medians)))
        others = set(self._views) - found.keys()
        if len(others) < _MANY_SCENES or self._share(others) < _MANY_SCENES_SHARE:
            return None
        return float(np.mean([distance(match.move) for match in found.values()] or [0]))

    def _matches(self, picture: Outline) -> dict[_TrainingView, Match]:
        found = {view: list(view.unmoved_matches(picture)) for view in self._views}
        off = [
            (view, median)
            for view, matches in found.items()
            for median, usual in view.medians.items()
            if all(match.likeness < _PLAINLY_UNMOVED * usual for match in matches)
        ]
        further = searched([median for _, median in off], picture, self._aspect) if off else []
        for (view, median), match in zip(off, further, strict=True):
            if match.likeness >= max(LEAST_LIKENESS, _SURE * view.medians[median]):
                found[view].append(match)
        return {view: max(own, key=lambda match: match.likeness) for view, own in found.items() if own}

    def _are_usual(self, views: Collection[_TrainingView]) -> bool:
        """Whether they hold most thumbnails, or come up in most videos, as a table does that gets laid."""
        videos = {self._video_of[one] for view in views for one in view.thumbnails}
        return self._share(views) > 0.5 or len(videos) > max(2, len(self._video_of) / PER_VIDEO / 2)

    def _share(self, views: Iterable[_TrainingView]) -> float:
        return sum(view.votes for view in views) / sum(view.votes for view in self._views)


def _is_of(median: Outline, view: _TrainingView) -> bool:
    match = refined(UNMOVED, next(iter(view.medians)), median)
    return match.likeness >= LEAST_LIKENESS and distance(match.move) < _SAME_VIEW


def _vectors(outlines: list[Outline]) -> np.ndarray:
    vectors = np.stack([slopes(one.coarse).ravel() for one in outlines])
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def _alike_groups(outlines: list[Outline]) -> Iterator[list[Outline]]:
    """The largest group comes first. A thumbnail that is like no other is left out."""
    if not outlines:
        return
    vectors = _vectors(outlines)
    likeness = vectors @ vectors.T
    alike = likeness >= _ALIKE * np.median(np.sort(likeness)[:, -2:][:, 0])
    left = np.ones(len(outlines), bool)
    while (members := (alike & left)[((alike & left).sum(axis=1) * left).argmax()]).sum() > 1 - left.all():
        yield [outlines[number] for number in np.flatnonzero(members)]
        left &= ~members
