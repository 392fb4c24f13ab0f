"""Notices a case that was built as another variant than its unit's. That is one fault, and not several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from stepmine.checking.references import References
from stepmine.verdicts.assessment import Assessment
from stepmine_conformance.alignment import Aligner
from stepmine_conformance.net import Trace
from stepmine_conformance.results import TIME_KINDS, Deviation


class OtherVariants:
    """The references that the cases of one variant should not follow."""

    def __init__(self, references: References, variant: str | None) -> None:
        self._references, self._variant = references, variant

    def as_one(self, faults: Sequence[Deviation], trace: Trace) -> list[Deviation]:
        """If the steps fit another variant, only the strongest fault in their order stays, and says so."""
        of_order = [one for one in faults if one.kind not in TIME_KINDS]
        if not (of_order and (built := self._fitting(trace))):
            return list(faults)
        first = max(of_order, key=lambda one: (one.strength or 0, one.kind == "missing"))
        detail = f'the steps are those of the variant "{built}", and the unit is "{self._variant}"'
        return [replace(first, detail=detail), *(one for one in faults if one.kind in TIME_KINDS)]

    def as_one_alarm(self, found: Assessment, trace: Trace) -> Assessment:
        if (findings := tuple(self.as_one(found.findings, trace))) == found.findings:
            return found
        doubts = tuple(doubt for doubt in found.doubts if doubt.cause != "beside_alarm")
        return replace(found, findings=findings, doubts=doubts)

    def _fitting(self, trace: Trace) -> str | None:
        found = ((name, aligner.align(trace)) for name, aligner in self._aligners)
        return next((name for name, alignment in found if alignment and not alignment.cost), None)

    @cached_property
    def _aligners(self) -> list[tuple[str, Aligner]]:
        others = self._references.variants.items() if self._variant else ()
        return [(name, Aligner(net)) for name, nets in others if name != self._variant for net in nets]
