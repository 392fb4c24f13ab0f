"""The view for which regions were drawn, and where a picture lies against it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stepmine_ml.camera.alignment import UNMOVED, Match, Outline, likeness_under, refined, searched, slopes

_ALIKE = 0.75
"""Thumbnails show one view if they reach this share of the usual likeness of nearest neighbours."""
_MOST_VIEWS = 16
LEAST_LIKENESS = 0.42
_SURE = 0.6
"""A picture matches a view at this share of the likeness that the view's own thumbnails have."""
_PLAINLY_UNMOVED = 0.9
_MANY_SCENES, _MANY_SCENES_SHARE = 3, 0.25


class _TrainingView(NamedTuple):
    outline: Outline
    votes: int
    usual_likeness: float


class HomeView:
    """Regions belong to the view that most training pictures have.

    Where other views are common too, the regions may have been drawn for any of them. A picture then has
    a move from each, and is masked under them all.
    """

    def __init__(self, thumbnails: np.ndarray, seen: np.ndarray, aspect: float) -> None:
        """`seen` are the pixels outside private regions, and `aspect` is the picture's width over height."""
        self._views, self._aspect = [], aspect
        for group in list(_by_view([Outline(one, seen) for one in thumbnails]))[:_MOST_VIEWS]:
            median = Outline(np.median([one.thumbnail for one in group], axis=0).astype(np.float32), seen)
            usual = np.median([likeness_under(UNMOVED, median, one) for one in group[:: 1 + len(group) // 8]])
            self._views.append(_TrainingView(median, len(group), float(usual)))

    def moves(self, picture: Outline) -> list[Match]:
        """The ways in which the camera may have moved. There are none if the picture cannot be placed."""
        found = self._matches(picture)
        if not found or (self._share(found) <= 0.5 and not self._has_many_scenes):
            return []
        most = max(view.votes for view in found)
        return [match for view, match in found.items() if 2 * view.votes >= most]

    def _matches(self, picture: Outline) -> dict[_TrainingView, Match]:
        found = {view: refined(UNMOVED, view.outline, picture) for view in self._views}
        if off := [view for view in found if found[view].likeness < _PLAINLY_UNMOVED * view.usual_likeness]:
            further = searched([view.outline for view in off], picture, self._aspect)
            for view, match in zip(off, further, strict=True):
                found[view] = max(found[view], match, key=lambda match: match.likeness)
        return {
            view: match
            for view, match in found.items()
            if match.likeness >= max(LEAST_LIKENESS, _SURE * view.usual_likeness)
        }

    def _share(self, views: Iterable[_TrainingView]) -> float:
        return sum(view.votes for view in views) / sum(view.votes for view in self._views)

    @cached_property
    def _has_many_scenes(self) -> bool:
        """Whether the station was often set up anew, so that the regions are meant for each view."""
        others = set(self._views) - self._matches(self._views[0].outline).keys()
        return len(others) >= _MANY_SCENES and self._share(others) >= _MANY_SCENES_SHARE


def _by_view(outlines: list[Outline]) -> Iterator[list[Outline]]:
    """Groups of thumbnails that were taken from one place, the largest first. Strays are left out."""
    if not outlines:
        return
    vectors = np.stack([slopes(one.coarse).ravel() for one in outlines])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    likeness = vectors @ vectors.T
    alike = likeness >= _ALIKE * np.median(np.sort(likeness)[:, -2:][:, 0])
    left = np.ones(len(outlines), bool)
    while (members := (alike & left)[((alike & left).sum(axis=1) * left).argmax()]).sum() > 1 - left.all():
        yield [outlines[number] for number in np.flatnonzero(members)]
        left &= ~members
