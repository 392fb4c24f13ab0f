"""Counts a trial's misses and false alarms, in all and by step."""

from collections.abc import Collection, Sequence
from typing import Any, get_args

from stepmine.acceptance.cycles import StagedCase
from stepmine.acceptance.record import Rate, StagedFault, StepResult, TrialCycle
from stepmine.acceptance.truth import Staged
from stepmine_conformance.net import Net
from stepmine_conformance.results import Verdict
from stepmine_eventlog.names import step_key

_OF_A_GOOD_CYCLE = {
    "conforms": "passed",
    "deviates": "false_alarm",
    "unsure": "doubted",
    "unchecked": "unchecked",
}


def trial_figures(staged: Sequence[StagedCase], net: Net) -> dict[str, Any]:
    """The fields of `TrialResult` that are counted."""
    verdicts = {
        truth: [one.case.verdict for one in staged if one.rows[0].verdict == truth]
        for truth in get_args(Staged)
    }
    faulty, good = verdicts["deviates"], verdicts["conforms"]
    given = [row.step for one in staged for row in one.rows if row.verdict == "deviates"]
    accused = [step or None for one in staged if _is_false_alarm(one) for step in _accused(one)]
    steps = sorted(dict.fromkeys([*net.steps, *given, *accused]), key=lambda step: step is None)
    return {
        "misses": Rate.among([verdict != "deviates" for verdict in faulty]),
        "called_conforming": Rate.among([verdict == "conforms" for verdict in faulty]),
        "false_alarms": Rate.among([verdict == "deviates" for verdict in good if verdict != "unchecked"]),
        "verdicts": {
            truth: {v: said.count(v) for v in get_args(Verdict)} for truth, said in verdicts.items()
        },
        "steps": [_step_result(step, staged, net.critical) for step in steps],
        "cycles": [_cycle(one) for one in staged],
    }


def _is_false_alarm(staged: StagedCase) -> bool:
    return staged.case.verdict == "deviates" and staged.rows[0].verdict == "conforms"


def _accused(staged: StagedCase) -> list[str]:
    return [deviation.activity for deviation in staged.case.deviations]


def _step_result(step: str | None, staged: Sequence[StagedCase], critical: Collection[str]) -> StepResult:
    tried = [
        (one.case, kinds)
        for one in staged
        if (kinds := [row.kind for row in one.rows if row.verdict == "deviates" and row.step == step])
    ]
    named = (
        any(
            (step is None or step_key(found.activity) == step_key(step)) and {found.kind, None} & set(kinds)
            for found in case.deviations
        )
        for case, kinds in tried
        if case.verdict == "deviates"
    )
    return StepResult(
        step=step,
        critical=step in critical,
        kinds=list(dict.fromkeys(kind for _, kinds in tried for kind in kinds if kind)),
        misses=Rate.among([case.verdict != "deviates" for case, _ in tried]),
        named=sum(named),
        false_alarms=sum((step or "") in _accused(one) for one in staged if _is_false_alarm(one)),
    )


def _cycle(staged: StagedCase) -> TrialCycle:
    case, truth = staged.case, staged.rows[0].verdict
    of_a_fault = "caught" if case.verdict == "deviates" else "missed"
    faults = dict.fromkeys((row.kind, row.step) for row in staged.rows if row.kind or row.step)
    return TrialCycle(
        case_id=case.case_id,
        video=staged.videos[0].address if staged.videos else None,
        sha256=staged.videos[0].sha256 if staged.videos else None,
        truth=truth,
        faults=[StagedFault(kind=kind, step=step) for kind, step in faults],
        verdict=case.verdict,
        reason=case.reason,
        result=of_a_fault if truth == "deviates" else _OF_A_GOOD_CYCLE[case.verdict],
    )
