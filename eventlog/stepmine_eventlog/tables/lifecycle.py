"""Logs that give a step two rows: one when it starts, and one when it is complete."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from stepmine_eventlog.names import step_key
from stepmine_eventlog.table import BLURS, OTHER
from stepmine_eventlog.tables.columns import bare
from stepmine_eventlog.tables.row_locations import RowFaults, refuse_row

_WORDS = {
    "start": "start started starting begin began begun",
    "complete": "complete completed stop stopped end ended finish finished done point",
    "idle": "schedule scheduled assign assigned reassign suspend suspended pause paused resume resumed "
    "autoskip manualskip withdraw",
    "abort": "ateabort piabort abort aborted cancel cancelled canceled",
}
_PHASES = {word: phase for phase, words in _WORDS.items() for word in words.split()}
_MOST_WORDS = 40


def phases_of(cells: pd.Series) -> pd.Series:
    """Each cell as `start`, `complete`, `idle` or `abort`; NaN for another word."""
    return cells.map({text: _PHASES.get(bare(text)) for text in cells.unique()})


def with_lifecycle(rows: pd.DataFrame) -> pd.DataFrame:
    """One file's rows, in which the column that tells starts from ends, if one does, is `lifecycle`."""
    few = [name for name in rows if name.startswith(OTHER) and 1 < rows[name].nunique() <= _MOST_WORDS]
    if not few or (rows["start_s"] < rows["end_s"]).any():
        return rows
    if "lifecycle" in rows and (phases_of(rows["lifecycle"]) == "start").any():
        return rows
    cases = pd.factorize(rows["case_id" if "case_id" in rows else "video"])[0]
    order = np.lexsort((rows["order"].to_numpy(), cases))
    keys = rows["activity"].map({name: step_key(name) for name in rows["activity"].unique()})
    steps = pd.factorize(keys)[0][order]
    same = cases[order] * (steps.max() + 1) + steps
    for name in few:
        phases = phases_of(rows[name]).to_numpy(object)
        starts, ends = phases[order] == "start", phases[order] == "complete"
        if starts.any() and (pd.Series(starts).groupby(same).cummax().to_numpy() & ends).any():
            title = name.removeprefix(OTHER).replace("{", "{{").replace("}", "}}")
            refuse_row(
                rows.assign(word=rows[name]),
                pd.isna(phases) & (rows[name] != ""),
                f'the column "{title}" tells starts from ends, but "{{word}}" is neither. '
                "Write start or complete, or remove the row.",
            )
            return rows.drop(columns="lifecycle", errors="ignore").rename(columns={name: "lifecycle"})
    _refuse_unknown_pairs(rows.take(order), few, same, steps)
    return rows


def _refuse_unknown_pairs(
    rows: pd.DataFrame, few: Sequence[str], same: np.ndarray, steps: np.ndarray
) -> None:
    """Each step twice, mostly running, with one word and then another, may be a foreign lifecycle."""
    by_step = np.argsort(same, kind="stable")
    opens, closes = by_step[::2], by_step[1::2]
    if len(opens) > len(closes) or (same[opens] != same[closes]).any() or len(set(steps.tolist())) < 2:
        return
    for name in few if np.mean(closes - opens == 1) >= 0.5 else ():
        first, second = (set(rows[name].iloc[half]) for half in (opens, closes))
        if len(first) == len(second) == 1:
            refuse_row(
                rows.iloc[:1].assign(column=name.removeprefix(OTHER), one=min(first), two=min(second)),
                np.array([True]),
                'each step has two rows, with "{one}" and "{two}" in the column "{column}". If they are its '
                "start and end, write start and complete there. If they are two steps, remove the column.",
            )


def join_lifecycles(rows: pd.DataFrame, faults: Mapping[str, RowFaults]) -> pd.DataFrame:
    """Make one step of each start and the complete that follows it, in rows that are in order.

    A start that is never completed is unfinished work, unless the log records only starts of that step.
    """
    phases = phases_of(rows["lifecycle"].fillna("")).fillna("complete")
    if (phases == "complete").all():
        return rows
    keep = ~phases.isin({"idle", "abort"}).to_numpy()
    ends, joined = np.arange(len(rows)), np.zeros(len(rows), bool)
    running: dict[tuple, deque[int]] = defaultdict(deque)
    keys = rows.filter(["case", "activity", "instance"]).fillna("")
    # Of rows with one time, the file may list a complete before its own start.
    order = np.lexsort(((phases != "start") & rows["order"].notna(), rows["order"], rows["case"]))
    steps = zip(*(keys[name].take(order).tolist() for name in keys), strict=True)
    for at, step, phase in zip(order.tolist(), steps, phases.take(order).tolist(), strict=True):
        if phase == "start":
            running[step].append(at)
        elif step in running and phase != "idle":
            start = running[step].popleft()
            ends[start], keep[start], keep[at] = at, keep[at], False
            joined[at] = keep[start]
            if not running[step]:
                del running[step]
    completed = set(rows["activity"][phases == "complete"])
    unfinished = sorted(at for step, starts in running.items() if step[1] in completed for at in starts)
    keep[unfinished] = False
    for source, own in rows.iloc[unfinished].groupby("source")["row"]:
        faults[source].pass_over(own.tolist(), "a step that starts but never completes.", is_fault=True)
    for source, own in rows[~keep & ~joined].groupby("source")["row"]:
        faults[source].pass_over(own.tolist(), "work that is only planned, paused or aborted.")
    rows["start_s"], rows["end_s"] = (
        rows["start_s"].fillna(rows["end_s"]),
        rows["end_s"].fillna(rows["start_s"]),
    )
    for column in {"end_s", "end_time", BLURS[1]} & set(rows):
        rows[column] = rows[column].take(ends).set_axis(rows.index)
    return rows[keep].reset_index(drop=True)
