"""What one check takes from the history."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from stepmine.findings.cases import Case
from stepmine.findings.norms import JUDGED_AGAINST, Basis, Drift, Norm, Reading
from stepmine.history.drift import MOST_NIGHTS, drifts
from stepmine.history.later_reviews import with_decisions
from stepmine.history.nights import History, NightFigures
from stepmine.history.norms import choose_norm, fit_curves, order_of, scores_in
from stepmine.history.scores import NightScores, footage_of, identity_of
from stepmine.recordings.manifest import Manifest
from stepmine.reviews.files import read_entries
from stepmine.storage.places import Location
from stepmine_conformance.evidence.cells import renamed_cell
from stepmine_conformance.net import Net
from stepmine_eventlog.names import Renames

_MOST_NIGHTS, MOST_CASES = 100, 20_000
"""Scores are read back to whichever comes first. The reviews of all those set the probabilities."""


def recorded_basis(summary: Location) -> Basis | None:
    """What a report's `summary.json` says that it was judged against, if there is one that can be read."""
    with suppress(ValueError, LookupError, TypeError):
        return (
            Basis.model_validate(json.loads(summary.read_bytes())[JUDGED_AGAINST])
            if summary.exists()
            else None
        )
    return None


class Lessons:
    """The norms and probabilities for one run. Without a history, only the training's cases count."""

    def __init__(
        self,
        manifest: Manifest,
        cases: Sequence[Case],
        history: History | None = None,
        night: str | None = None,
        recorded: Basis | None = None,
        reviews: Location | None = None,
        renames: Renames = Renames(),
    ) -> None:
        """A night that was judged before keeps its basis: the `recorded` one, or else the history's."""
        self._manifest, self._cases, self._history, self._reviews = manifest, cases, history, reviews
        self._night = night or (history.name_for(manifest) if history else "")
        recorded = recorded or (history.basis_of(self._night) if history else None)
        self._recorded = recorded if recorded and recorded.model == manifest.model.id else None
        self._read: dict[str, NightScores | None] = {}
        self._renames = renames
        self.notes: list[str] = []

    @cached_property
    def basis(self) -> Basis:
        """With the norms that it had when it was recorded, if any."""
        if self._recorded:
            return self._recorded
        of_order, of_timing = fit_curves(self._earlier_scores)
        return Basis(model=self._manifest.model.id, of_order=of_order, of_timing=of_timing)

    def norm(self, station: str | None, reference: str, net: Net) -> Norm:
        blank = Norm(station=station, reference=reference, order=order_of(net, self._manifest.model.steps))
        for norm in self.basis.norms:
            if (norm.station, norm.order) == (station, blank.order):
                named = (d.model_copy(update={"activity": self._renames(d.activity)}) for d in norm.dismissed)
                return norm.model_copy(update={"reference": reference, "dismissed": tuple(named)})
        return choose_norm(self._earlier_scores, blank, self.basis.of_order, self._identities)

    def scores(self, norm: Norm) -> list[dict[str, float]]:
        nights = [night for name in norm.nights if (night := self._scores(name))]
        if lost := len(norm.nights) - len(nights):
            self.notes.append(
                f"The history has lost the scores of {lost} of the nights that this one was first judged "
                "against, so its verdicts may differ from before."
            )
        scores = scores_in(norm, nights)
        if not self._renames:
            return scores
        cells = {cell: renamed_cell(cell, self._renames) for night in nights for cell in night.cells}
        return [{cells[cell]: nats for cell, nats in case.items()} for case in scores]

    def drift(self, tonight: Sequence[Reading]) -> list[Drift]:
        return drifts(tonight, (one for night in self._earlier[:MOST_NIGHTS][::-1] for one in night.readings))

    @cached_property
    def _identities(self) -> set[object]:
        filmed = {recording.name: recording for recording in self._manifest.recordings}
        return {
            identity_of(footage_of(filmed[name], case.start_s, case.end_s), case.station)
            for case in self._cases
            if (name := case.recording or case.case_id) in filmed
        }

    @cached_property
    def _earlier(self) -> list[NightFigures]:
        """The nights before this one that had its model, the latest first."""
        nights = self._history.before(self._night, _MOST_NIGHTS) if self._history else []
        return [night for night in nights if night.model == self._manifest.model.id]

    @cached_property
    def _earlier_scores(self) -> list[NightScores]:
        nights, count = [], 0
        for figures in self._earlier:
            if count < MOST_CASES and figures.scores and (night := self._scores(figures.scores)):
                nights.append(night.renamed(self._renames))
                count += len(night.cases)
        entries = read_entries(self._reviews).entries if nights and self._reviews else ()
        return with_decisions(nights, (entry.renamed(self._renames) for entry in entries))

    def _scores(self, file_name: str) -> NightScores | None:
        if file_name not in self._read:
            self._read[file_name] = self._history.scores(file_name) if self._history else None
        return self._read[file_name]
