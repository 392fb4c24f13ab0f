"""How a message points at a row of a file."""

from pathlib import Path

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError


def place_of(source: Path | str) -> str:
    """How messages point into a file, but for the number.

    >>> place_of("labels.csv"), place_of("log.xes.gz")
    ('labels.csv, row', 'log.xes.gz, line')
    """
    ending = Path(str(source).lower().removesuffix(".gz")).suffix
    return f"{source}, " + {".xes": "line", ".eaf": "annotation", ".json": "segment"}.get(ending, "row")


def refuse_row(rows: pd.DataFrame, wrong: pd.Series | np.ndarray, complaint: str) -> None:
    """Refuse the first row that is wrong, if any is. The complaint may name the row's columns in braces."""
    if wrong.any():
        first = rows[np.asarray(wrong)].sort_values(["source", "row"]).iloc[0]
        others = int(wrong.sum()) - 1
        more = f" {others:,} more {'row has' if others == 1 else 'rows have'} this fault." if others else ""
        raise InputError(f"{place_of(first['source'])} {first['row']}: {complaint.format_map(first)}{more}")
