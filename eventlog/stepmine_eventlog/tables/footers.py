"""The rows of a table that are no part of its data: totals, notes, and its header again."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import bare, roles_of
from stepmine_eventlog.tables.sheets import Lacks, Sheet

logger = logging.getLogger(__name__)

_MOST_NOTES = 1000
_SUM = r"(?:grand |sub-?)?totals?|totale|totaal|sum|summe|(?:ins)?gesamt\w*|ergebnis|合計|合计|итого"
_WORD = rf"(?:{_SUM}|average|mean|median|count)"
_SUM_ALONE = re.compile(rf"\W{{0,9}}(?:{_SUM})\W*$", re.IGNORECASE)
_TOTAL = re.compile(rf"\W{{0,9}}{_WORD}(?:\W*$|[ :(])|.{{1,99}} {_WORD}:?$", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d")
_NOTE = re.compile(
    r"(?:# |(?:exported|generated|printed|created|source|notes?|page|end of)[ :]|\(?\d+ (?:row|record))",
    re.IGNORECASE,
)


def idle_rows(sheet: Sheet, names: pd.Series, content: pd.Series, times: Sequence[pd.Series]) -> pd.Index:
    """The numbers of the rows that are totals or notes.

    `names` are the rows' cases or units, and `content` is the column that each row of data fills.
    """
    idle = _totals(sheet, names, content)
    data = np.flatnonzero(~idle & (content != "") & (names != ""))
    tail = names.index[data[-1] + 1 :] if len(data) else names.index[:0]
    lone = names.index[names.index.isin(sheet.lone_rows)] if len(data) else tail
    tail = tail[-_MOST_NOTES:].union(lone[:_MOST_NOTES])
    forms = set(map(_form, names.iloc[data].unique())) if len(tail) else set()
    for row in tail:
        # stepmine writes a case without steps as a whole row, with nothing else, directly under the others.
        after_gap = row - names.index[data[-1]] > names.index.get_loc(row) - data[-1]
        filled = any(column.cells[row] not in ("", names[row]) for column in sheet.columns)
        apart = after_gap or filled or row in sheet.lone_rows or _NOTE.match(names[row])
        untimed = not any(cells[row] for cells in (content, *times))
        idle[row] |= bool(untimed and apart and _form(names[row]) not in forms)
    if idle.any():
        row = idle.idxmax()
        text = next((column.cells[row] for column in sheet.columns if column.cells[row]), "")
        logger.warning(
            '%s, row %d: "%s" is a total or a note, so it is passed over (%d in all).',
            *(sheet.path, row, text[:80], idle.sum()),
        )
    return idle.index[idle.to_numpy()]


def _totals(sheet: Sheet, names: pd.Series, content: pd.Series) -> pd.Series:
    """The rows that are called a total, and hold no more than a count where data has its content."""
    totals = pd.Series(False, names.index)
    empty, nameless = (content == "").to_numpy(), (names == "").to_numpy()
    totals[empty] = _matching(_TOTAL, names[empty])
    for column in sheet.columns if (bare_rows := empty & nameless).any() else ():
        totals[bare_rows] |= _matching(_TOTAL, column.cells[bare_rows])
    called = _matching(_SUM_ALONE, names)
    totals[called] |= _matching(_NUMBER, content[called]) | (content[called] == names[called])
    totals[nameless] |= _matching(_SUM_ALONE, content[nameless])
    return totals & ~(names.isin(names[~totals & ~empty & ~nameless].unique()))


def _matching(pattern: re.Pattern[str], cells: pd.Series) -> np.ndarray:
    return cells.isin([text for text in cells.unique() if pattern.match(text)]).to_numpy()


def _form(name: str) -> str:
    """What the names of one table's cases tend to share.

    >>> _form("A-101"), _form("Night 7.mp4")
    ('a-9', 'aa 9.aa9')
    """
    return re.sub(r"\d+", "9", re.sub("aa+", "aa", re.sub(r"[^\W\d]", "a", name)))


def repeated_headers(sheet: Sheet, content: pd.Series, lacks: Lacks, settings: ReadSettings) -> pd.Index:
    """The rows at which another export was joined on. One whose columns differ is refused."""
    header = [bare(column.name) for column in sheet.columns]
    words = [text for text in content.unique() if not text[:1].isdigit()]
    known = {place for places in roles_of(words, settings).values() for place in places}
    heads = [word for place, word in enumerate(words) if place in known or (word and bare(word) in header)]
    if not (suspect := content.isin(heads)).any():
        return content.index[:0]
    rows = zip(*(column.cells[suspect].tolist() for column in sheet.columns), strict=True)
    again = []
    for row, cells in zip(content.index[suspect], rows, strict=True):
        if not lacks(cells):
            if list(map(bare, cells)) != header:
                raise InputError(
                    f"{sheet.path}, row {row}: this is a second header, with other columns than row "
                    f"{sheet.header_row}. Give all the rows the same columns, under one header."
                )
            again.append(row)
    return pd.Index(again, dtype="int64")
