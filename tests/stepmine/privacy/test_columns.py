import pandas as pd
import pytest

from stepmine.privacy.columns import lasting_columns, unit_columns, unit_names
from stepmine.settings import Settings

OF_UNITS = [
    *("serial", "Serial Number", "S/N", "SERNR", "Seriennummer", "Numéro de série", "unit_id", "序列号"),
    *("work_order", "Fertigungsauftrag", "resource_lot", "Chargen-Nr.", "Part No", "product name", "variant"),
]
OF_PEOPLE = [
    *("Werker", "pers_no", "Name of fitter", "operator", "Checked by", "badge_serial", "Unit leader", "id"),
    *("ordered_by", "In charge", "lot owner", "job", "name", "resource_id", "user_barcode", "作业员", ""),
]


def test_only_known_headers_name_the_unit():
    assert set(unit_columns(OF_UNITS + OF_PEOPLE, Settings())) == set(OF_UNITS)
    assert lasting_columns([*OF_PEOPLE, "unit_match", *OF_UNITS], Settings()) == ["unit_match", *OF_UNITS]


def test_the_settings_add_a_column_or_say_that_it_is_a_persons():
    settings = Settings(report={"unit_columns": ["kennung"]}, read={"columns": {"person": "Unit"}})
    assert unit_columns(["Kennung", "unit", "lot"], settings) == ["lot", "Kennung"]


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"operator": ["Ann", "Bo"], "order": ["W1", "W1"], "serial": ["S1", "S2"]}, ["S1", "S2"]),
        ({"serial": ["S1", ""], "Serial": ["", "S2"]}, ["S1", "S2"]),
        ({"operator": ["Ann", "Bo"]}, ["", ""]),
        ({"operator": ["Ann", "Bo"], "tag": ["T1", "T2"]}, ["T1", "T2"]),
    ],
)
def test_a_unit_is_never_called_by_a_persons_column(columns, names):
    assert unit_names(pd.DataFrame(columns), Settings(report={"unit_columns": ["tag"]})).tolist() == names
