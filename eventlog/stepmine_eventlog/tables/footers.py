"""The rows of a table that are no part of its data: totals, notes, and its header again."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.columns import bare, roles_of
from stepmine_eventlog.tables.dates import is_date
from stepmine_eventlog.tables.sheets import Lacks, Sheet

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


def without_footers(
    sheet: Sheet,
    names: pd.Series,
    content: pd.Series,
    times: Sequence[pd.Series],
    lacks: Lacks,
    settings: ReadSettings,
) -> Sheet:
    """`names` are the rows' cases or units, and `content` is the column that each row of data fills."""
    totals = _totals(sheet, names, content)
    sheet.faults.pass_over(_repeated_headers(sheet, content, lacks, settings), "the header again.")
    sheet.faults.pass_over(totals.index[totals], "a total.")
    sheet.faults.pass_over(_notes(sheet, names[~totals], content[~totals], times), "a note or a total.")
    return sheet.without(names.index.intersection(list(sheet.faults.rows)))


def _notes(sheet: Sheet, names: pd.Series, content: pd.Series, times: Sequence[pd.Series]) -> Iterator[int]:
    """The rows without content that stand apart from the data, and whose first words could name no case.

    Any other such row is a case without steps, wherever it stands.
    """
    data = names[(content != "") & (names != "")]
    if data.empty:
        return
    last = data.index[-1]
    tail = names.index[names.index > last][-_MOST_NOTES:]
    rows = tail.union(names.index[names.index.isin(sheet.lone_rows)][:_MOST_NOTES])
    forms = set(map(_form, data.unique())) if len(rows) else set()
    most_words = max((len(form.split()) for form in forms), default=0)
    position = sheet.columns[0].cells.index.get_loc
    for row in rows:
        name, form = names[row], _form(names[row])
        after_gap = row - last > position(row) - position(last)
        sums_up = any(_NUMBER.match(one.cells[row]) for one in sheet.columns if one.cells[row] != name)
        apart = after_gap or sums_up or not name or row in sheet.lone_rows or _NOTE.match(name)
        is_a_name = form in forms or ("9" in form and len(form.split()) <= most_words and not is_date(name))
        if apart and not is_a_name and not any(cells[row] for cells in (content, *times)):
            yield row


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


def _repeated_headers(sheet: Sheet, content: pd.Series, lacks: Lacks, settings: ReadSettings) -> pd.Index:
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
