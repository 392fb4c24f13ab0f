"""Gathers what the page says of the process: for each reference, the work that was done on it."""

from dataclasses import dataclass
from typing import Any

from stepmine.findings.cases import Findings
from stepmine.report.process.flow import FlowBuilder, FlowChart
from stepmine.report.process.variants import Variant, count_variants
from stepmine.report.process.work import count_work


@dataclass(frozen=True)
class Process:
    """The checked cases of one reference."""

    name: str
    """Empty where the check has one reference."""
    checked: int
    flow: FlowChart
    variants: list[Variant]
    not_covered: frozenset[str]


def describe_processes(findings: Findings) -> list[Process]:
    """One for each reference that has a checked case."""
    processes = []
    for reference, models in (*findings.variants.items(), ("", findings.comparison)):
        if cases := [c for c in findings.cases if c.reference_name == reference and c.verdict != "unchecked"]:
            name = reference or ("Other cases" if findings.variants else "")
            flow = FlowBuilder(models, count_work(models, cases, findings.log), name).flow()
            uncovered = frozenset(step for case in cases for step in case.not_covered)
            processes.append(Process(name, len(cases), flow, count_variants(findings, cases), uncovered))
    return processes


def selections(processes: list[Process], listed: list[str]) -> dict[str, Any]:
    """For the page's list: each count's words and its cases, as positions among those that are listed."""
    positions = {name: number for number, name in enumerate(listed)}
    return {
        count.key: [count.about, sorted(positions[name] for name in count.cases if name in positions)]
        for process in processes
        for count in process.flow.counts()
    }
