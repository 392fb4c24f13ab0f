"""A first reference, mined from good runs, as YAML to edit."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from stepmine_conformance.alignment import align
from stepmine_conformance.deviations import Namer
from stepmine_conformance.net import Trace
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_conformance.reference.mined_blocks import mine_blocks
from stepmine_conformance.reference.odd_runs import odd_runs
from stepmine_conformance.results import in_words
from stepmine_eventlog.errors import LimitError
from stepmine_eventlog.files.yaml_edits import as_yaml

MOST_NAMED = 50


class Draft(NamedTuple):
    """A reference as text, and the names of the runs that do not fit it."""

    text: str
    odd: tuple[str, ...]


def draft_reference(named_runs: Mapping[str, Trace], name: str, leave_out: float) -> Draft:
    """What most runs did. `leave_out` is the share of runs up to which something is rare; at 0 all fit."""
    runs = Counter(named_runs.values())
    left_out = odd_runs(runs, leave_out)
    usual = Counter({run: count for run, count in runs.items() if run not in left_out})
    try:
        document = {"name": name, "steps": mine_blocks(usual)}
        net = net_from_document(document, "The draft")
    except LimitError:
        document = {"name": name, "steps": mine_blocks(usual, counts=False)}
        net = net_from_document(document, "The draft")
    alignments, namer = align(net, left_out), Namer(net)
    findings = {}
    for run, found in alignments.items():
        untimed = [float("nan")] * len(run)
        if found is None or found.cost:
            faults = [fault.timed(untimed, untimed) for fault in namer.faults(found.moves)] if found else []
            findings[run] = in_words(faults) if faults else "It is too far from the others to say how."
    odd = [case for case, run in named_runs.items() if run in findings]

    seen = Counter(step for run in runs.elements() for step in dict.fromkeys(run))
    notes = [
        f"A draft from {runs.total()} runs, of which {runs.total() - len(odd)} fit it.",
        "It says what most people did, not what they should do. Remove each `optional` that is a mistake,",
        "and add the right orders and counts that no run happened to show.",
    ]
    if odd:
        notes += ["", "Odd runs, which it leaves out. Look at their work and their labels:"]
        notes += [f"  {case}: {findings[named_runs[case]]}" for case in odd[:MOST_NAMED]]
        notes += [f"  and {len(odd) - MOST_NAMED:,} more"] * (len(odd) > MOST_NAMED)
    width = len(str(runs.total()))
    notes += [
        "",
        "Runs with each step:",
        *(f"  {count:>{width}}  {step}" for step, count in seen.most_common()),
    ]
    return Draft("".join(map(_comment, notes)) + as_yaml(document), tuple(odd))


def _comment(note: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in f"# {note}").rstrip() + "\n"
