"""Which columns name a unit. Any other column may name a person, whatever its header says.

Headers for people are endless (`Werker`, `pers_no`, `Name of fitter`), so only those for units are listed.
"""

import re
import unicodedata
from collections.abc import Container, Iterable

import pandas as pd

from stepmine.settings import Settings

MATCH, CANDIDATES, VARIANT = "unit_match", "unit_candidates", "variant"
"""The columns that stepmine itself gives a case's unit."""
_ONE_UNIT = (
    "serial|ser|sn|sfc|sernr|vin|imei|udi|unit|barcode|datamatrix|dmc|serien|serie|serienummer"
    "|序列号|序号|シリアル|製造番号|일련번호"
)
_MANY_UNITS = (
    "lot|batch|order|wo|mo|po|job(?=.)|part|pn|product|item|article|material|sku|gtin|ean|model|variant"
    "|aufnr|matnr|charg|charge|chargen|los|auftrag|auftrags|artikel|teil|teile|sach(?=.)|produkt|variante"
    "|lote|lotto|orden|ordre|ordine|ordredefabrication|produit|producto|工单|批次|批号|料号|ロット|品番"
)
_BEFORE = (
    "work|production|prod|shop|manufacturing|mfg|process|sales|resource|component|parent|top|assembly"
    "|device|board|pcb|fertigungs|produktions|numerode|numerodi|numero|node|nde"
)
_AFTER = "no|nr|num|number|nummer|id|code|ref|type|rev|revision|番号"
_WORD = f"{_ONE_UNIT}|{_MANY_UNITS}"
_NAMES_A_UNIT = re.compile(
    f"({_BEFORE}|{_WORD})*(?:(?P<one>{_ONE_UNIT})|{_MANY_UNITS})({_AFTER})?|(product|part|article|variant)name"
)
_LONGEST_HEADER = 40


def column_key(name: str) -> str:
    """What all spellings of a header have in common.

    >>> {column_key(name) for name in ("Work Order", "work_order", "WORK-ORDER")}
    {'workorder'}
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _known(name: str) -> re.Match[str] | None:
    key = column_key(name).replace("é", "e").replace("ú", "u")
    return _NAMES_A_UNIT.fullmatch(key) if len(key) <= _LONGEST_HEADER else None


def unit_columns(names: Iterable[str], settings: Settings) -> list[str]:
    """Those that name the unit: serial numbers, then orders, lots and products, then the user's own.

    A plant's settings give those of all its stations.

    >>> unit_columns(["Werker", "resource_lot", "Serial No.", "badge_serial", "Unit leader"], Settings())
    ['Serial No.', 'resource_lot']
    """
    stations = settings.stations.values()
    lists = [settings.report.unit_columns, *(own.report.get("unit_columns", ()) for own in stations)]
    roles = [settings.read.columns, *(own.read.get("columns", {}) for own in stations)]
    listed = {column_key(name) for names in lists for name in names}
    people = {column_key(given.get(role, "")) for given in roles for role in ("person", "resource")}
    forgotten = {column_key(name) for name in settings.forgotten.columns}
    ranks = {}
    for name in names:
        key, known = column_key(name), _known(name)
        if known and key not in people:
            ranks[name] = 0 if known["one"] else 1
        elif key in listed:
            ranks[name] = 2
    return sorted((name for name in ranks if column_key(name) not in forgotten), key=ranks.__getitem__)


def lasting_columns(names: Iterable[str], settings: Settings) -> list[str]:
    """Those that name the unit or tell how it was matched, in the given order. The rest go with the clips."""
    every = list(dict.fromkeys(names))
    lasting = {MATCH, CANDIDATES, *unit_columns(every, settings)}
    return [name for name in every if name in lasting]


def unit_names(columns: pd.DataFrame, settings: Settings) -> pd.Series:
    """What each unit of an export is called in `unit_candidates`; empty if no column names it."""
    names = pd.Series("", columns.index, dtype=object)
    for column in unit_columns(columns, settings):
        if _known(column) or columns[column].is_unique:  # a listed column that repeats names no one unit
            names = names.where(names != "", columns[column].fillna(""))
    return names


def trusted_candidates(text: str, of_units: Container[str]) -> str:
    """A stored `unit_candidates`, or nothing unless it is made of values that are known to name units.

    Version 0.2.0 took the candidates from an export's first column, which may be the operator's.

    >>> trusted_candidates("SN-1, SN-2", {"SN-2"}), trusted_candidates("Ann, Bo", {"SN-2"})
    ('SN-1, SN-2', '')
    """
    names = text.split(", ")
    return text if 2 * sum(name in of_units for name in names) >= len(names) else ""
