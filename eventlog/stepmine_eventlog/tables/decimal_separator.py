"""Whether the point or comma in a number such as 1,250 marks decimals or thousands."""

import re
from collections.abc import Sequence

import pandas as pd

from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.tables.sheets import Sheet
from stepmine_eventlog.tables.times import refuse_first, rough_seconds
from stepmine_eventlog.tables.values import steps_back

_TWO_WAYS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?![\d.,:])")
_NUMBER = re.compile(r"[\d.,]*")


def settle_marks(
    columns: Sequence[pd.Series], in_seconds: bool, cases: pd.Series, sheet: Sheet, settings: ReadSettings
) -> list[pd.Series]:
    """A start and an end, or one time, in which a mark that is left is a decimal one. Doubt is refused."""
    texts = {text for cells in columns for text in cells.unique()}
    for mark in ",.":
        doubtful = {text for text in texts if (found := _TWO_WAYS.match(text)) and found[1] == mark}
        if not doubtful or settings.decimal_mark == mark:
            continue
        whole = {text: text.replace(mark, "") for text in doubtful}
        if settings.decimal_mark:
            columns = [_replaced(cells, whole) for cells in columns]
            continue
        shown = {_decimal_mark(text) for text in texts - doubtful} - {""}
        usual = (mark == "." and not sheet.separator) or (
            in_seconds and (mark == "." or sheet.separator == ";")
        )
        if shown == {mark} or (
            not shown
            and usual
            and (_in_order(columns, cases) or not _in_order([_replaced(c, whole) for c in columns], cases))
        ):
            continue
        complaint = (
            f'"{{}}" can be read in two ways, as "{mark}" may mark decimals or thousands. Save the numbers '
            'without a thousands separator, or set read.decimal_mark to "." or ",".'
        )
        for cells in columns:
            refuse_first(cells.isin(doubtful), cells, f"{sheet.path}, row", complaint)
    return list(columns)


def _replaced(cells: pd.Series, new: dict[str, str]) -> pd.Series:
    return cells.map(new).fillna(cells).astype(object)


def _decimal_mark(text: str) -> str:
    """The decimal mark that a number shows, if it cannot be read in two ways.

    >>> [_decimal_mark(text) for text in ("12,5", "1,234.5", "1.234.567", "12")]
    [',', '.', ',', '']
    """
    number = "" if ":" in text else _NUMBER.match(text)[0]  # type: ignore[index]
    last = number.rstrip("0123456789")[-1:]
    return {".": ",", ",": "."}[last] if last and number.count(last) > 1 else last


def _in_order(columns: Sequence[pd.Series], cases: pd.Series) -> bool:
    start, end = rough_seconds(columns[0]), rough_seconds(columns[-1])
    return not (steps_back(start, cases) | (end < start)).any()
