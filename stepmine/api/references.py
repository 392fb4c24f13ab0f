"""Help with writing a reference: a draft from good runs, and a picture with a list of its faults."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stepmine.report.process.graph import draw_graph
from stepmine.storage.outputs import own_file
from stepmine_conformance.alignment import align
from stepmine_conformance.graph import graph_of
from stepmine_conformance.net import Net, Trace
from stepmine_conformance.reference.draft import draft_reference
from stepmine_conformance.reference.read import read_model, respell
from stepmine_conformance.reference.soundness import check_soundness
from stepmine_conformance.timing import rules_of
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.atomic import whole_file
from stepmine_eventlog.labels import read_labels
from stepmine_eventlog.names import Renames, listed, near_name
from stepmine_eventlog.read import announce
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import IGNORE

logger = logging.getLogger(__name__)


def draft_from_labels(
    labels: Sequence[Path], out: Path | None, leave_out: float, force: bool, settings: ReadSettings
) -> str:
    """The text of a draft reference, which is also written to `out` if that is given."""
    if out and out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: a draft is YAML. Give it a name that ends in .yaml.")
    if out and out.exists() and not force:
        raise InputError(f"{out}: the file is there already. Give another name, or --force to replace it.")
    text, odd = draft_reference(_runs(labels, settings), "Procedure", leave_out)
    if odd:
        logger.warning(f"The draft leaves out the odd runs {listed(odd)}. Its comments say how they differ.")
    if out:
        with whole_file(out) as draft:
            draft.write_text(text, encoding="utf-8")
    return text


def draw_reference(
    reference: Path, out: Path, labels: Sequence[Path], settings: ReadSettings, renames: Renames = Renames()
) -> Iterator[str]:
    """Draw a reference, and describe it a line at a time. One that cannot be used is drawn, then refused."""
    if out.suffix.lower() != ".svg":
        raise InputError(f"{out}: the picture is SVG. Give it a name that ends in .svg.")
    net = read_model(reference, renames)
    graph = graph_of(net)
    with own_file(out) as draft:
        draft.write_text(draw_graph(graph, graph.graph["first"], graph.graph["last"]), encoding="utf-8")
    yield f"Picture: {out}"
    check_soundness(net, reference)
    if net.revision:
        yield f"Revision: {net.revision}" + (
            f", from {net.valid_from:%Y-%m-%d %H:%M}" if net.valid_from else ""
        )
    yield f"Steps: {len(net.steps)}"
    yield f"A case starts with: {listed(graph.graph['first'])}"
    yield f"A case ends with: {listed(graph.graph['last'])}"
    if net.allow_anywhere:
        yield f"Allowed anywhere: {listed(net.allow_anywhere)}"
    if net.not_filmed:
        yield f"Not filmed: {listed(net.not_filmed)}"
    if net.critical:
        yield f"Critical: {listed(net.critical)}"
    yield from (f"{rule}." for rule in rules_of(net))
    shortest = align(net, [()])[()]
    if shortest is None:
        yield "It is too large to align: its cases may be unchecked. Allow fewer steps in any order."
    elif shortest.cost == 0:
        yield "Every step is optional, so a case in which nothing is done conforms."
    else:
        yield f"Steps in the shortest case: {shortest.cost}"
    if labels:
        yield from _against_labels(
            net, Counter(tuple(map(renames, run)) for run in _runs(labels, settings).values())
        )


def _against_labels(net: Net, runs: Counter[Trace]) -> Iterator[str]:
    labelled = tuple(dict.fromkeys(step for run in runs for step in run))
    net = respell(net, labelled)
    unknown = [step for step in labelled if step not in (*net.steps, *net.allow_anywhere)]
    unseen = [step for step in net.steps if step not in (*labelled, *net.not_filmed)]
    for step in unknown:
        near = near_name(step, unseen)
        remedy = f'Did you mean "{near}"?' if near else "Add it, or list it under allow_anywhere."
        yield f'"{step}" is in the labels but not in the reference, so it counts as extra. {remedy}'
    for step in unseen:
        yield f'"{step}" is in the reference but not in the labels, so a model cannot learn to see it.'
    excused = set(net.not_filmed) - set(labelled)
    unfilmed = (replace(t, label=None) if t.label in excused else t for t in net.transitions)
    alignments = align(replace(net, transitions=tuple(unfilmed)), runs)
    fitting = sum(count for run, count in runs.items() if (found := alignments[run]) and found.cost == 0)
    yield f"Labelled runs that fit: {fitting} of {runs.total()}"


def _runs(labels: Sequence[Path], settings: ReadSettings) -> dict[str, Trace]:
    log = read_labels(labels, settings, timed=False)
    announce(log.readings)
    traces = log.traces().items()
    runs = {case: run for case, trace in traces if (run := tuple(step for step in trace if step != IGNORE))}
    if not runs:
        raise InputError(f"{labels[0]}: there is no labelled step. Label some good runs first.")
    return runs
