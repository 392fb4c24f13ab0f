"""Checking a log with Great Expectations before anything is concluded from it."""

import os
import warnings
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.preload import Aside
from stepmine_eventlog.table import EventLog
from stepmine_eventlog.tables.row_locations import place_of

REQUIRED = ("case_id", "activity", "start_s", "end_s")
_ROWS_NAMED = 10
_ROUNDING_S = 0.01


def _load() -> None:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    with warnings.catch_warnings(action="ignore"):
        import_module("great_expectations")


VALIDATOR = Aside(_load)
"""Loading Great Expectations is half of a small check."""


def validate_log(
    log: EventLog, source: Path | str, durations_s: Mapping[str, float] | None = None
) -> list[str]:
    """Refuse a log that fails an expectation, naming the rows; else list the expectations that it met.

    `durations_s` gives the length of each case's video, by case or by the `video` column.
    """
    return VALIDATOR.call(_validate, log.events.reset_index(drop=True), source, durations_s)


def _validate(events: pd.DataFrame, source: Path | str, durations_s: Mapping[str, float] | None) -> list[str]:
    _load()
    import great_expectations as gx
    from great_expectations import expectations as expect

    table = events.filter([*REQUIRED, "confidence"])
    checks: dict[str, Any] = {
        f'The log has the column "{name}"': expect.ExpectColumnToExist(column=name) for name in REQUIRED
    }
    if set(REQUIRED) <= set(table):
        for name in ("case_id", "activity"):
            table[name] = table[name].where(table[name] != "")
            checks[f'Each step has its "{name}"'] = expect.ExpectColumnValuesToNotBeNull(column=name)
        table["length_s"] = table["end_s"] - table["start_s"]
        ranges: dict[str, tuple[str, float, float | None]] = {
            "Each step ends after it starts": ("length_s", 0, None),
            "Each confidence is between 0 and 1": ("confidence", 0, 1),
        }
        if durations_s is not None:
            durations = table["case_id"].map(durations_s).astype("float64")
            if "video" in events:
                durations = durations.fillna(events["video"].map(durations_s).astype("float64"))
            table["left_s"] = durations - table["end_s"]
            ranges["Each step starts inside its video"] = ("start_s", 0, None)
            ranges["Each step ends inside its video"] = ("left_s", -_ROUNDING_S, None)
        for claim, (column, low, high) in ranges.items():
            if column in table and table[column].notna().any():
                checks[claim] = expect.ExpectColumnValuesToBeBetween(
                    column=column, min_value=low, max_value=high
                )
    for claim, check in checks.items():
        check.meta = {"claim": claim}

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}  # type: ignore[assignment]
    asset = context.data_sources.add_pandas("log").add_dataframe_asset("events")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": table})
    outcome = batch.validate(
        gx.ExpectationSuite("log", expectations=list(checks.values())),
        result_format={"result_format": "SUMMARY", "partial_unexpected_count": _ROWS_NAMED},
    )
    failures = [
        _failure(result.expectation_config.meta["claim"], result.result, events, source)  # type: ignore[union-attr]
        for result in outcome.results
        if not result.success
    ]
    if failures:
        raise InputError("\n".join(failures))
    return list(checks)


def _failure(claim: str, result: dict[str, Any], events: pd.DataFrame, source: Path | str) -> str:
    failed = f'the expectation "{claim}" failed'
    at = result.get("partial_unexpected_index_list")
    if not at:
        return f"{source}: {failed}. Correct the log."
    numbers = (events["row"] if "row" in events else events.index.to_series() + 2)[at].tolist()
    first = events.loc[at[0]]
    others = result["unexpected_count"] - len(at)
    rows = ", ".join(map(str, sorted(numbers))) + (f" and {others:,} more" if others else "")
    confidence = f", confidence {first['confidence']}" if "confidence" in claim else ""
    return (
        f"{place_of(source)}{'s' * (len(at) > 1)} {rows}: {failed}. "
        f'"{first["activity"]}" of case "{first["case_id"]}" runs from {first["start_s"]} s to '
        f"{first['end_s']} s{confidence}. Correct or remove {'these rows' if len(at) > 1 else 'the row'}."
    )
