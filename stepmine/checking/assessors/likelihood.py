"""Gives a case's findings their probabilities, by what reviewers made of such evidence before."""

import math
from dataclasses import replace

from stepmine.findings.norms import Basis, Dismissed, Norm
from stepmine.verdicts.assessment import Assessment
from stepmine_conformance.results import TIME_KINDS, Doubt


def after_reviews(found: Assessment, basis: Basis, norm: Norm) -> Assessment:
    """Where a case looks like footage that reviewers dismissed, its alarms about the order become doubts."""
    at_most = 1.0
    if dismissed := _dismissed_like(found, norm):
        of_order = (Doubt(one, "dismissed_before") for one in found.findings if one.kind not in TIME_KINDS)
        of_timing = tuple(one for one in found.findings if one.kind in TIME_KINDS)
        found, at_most = (
            replace(found, findings=of_timing, doubts=(*of_order, *found.doubts)),
            dismissed.p_at_most,
        )
    return found.with_probabilities(
        lambda strength: min(basis.of_order.probability(strength), at_most), basis.of_timing.probability
    )


def _dismissed_like(found: Assessment, norm: Norm) -> Dismissed | None:
    if (top := found.strongest) is None:
        return None
    nats = max(found.scores.values(), default=-math.inf)
    alike = (one for one in norm.dismissed if (one.kind, one.activity) == (top.kind, top.activity))
    return next((one for one in alike if nats <= one.up_to_nats), None)
