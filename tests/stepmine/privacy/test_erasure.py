from datetime import UTC, datetime, timedelta

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from stepmine.privacy.erasure import units_without_forgotten
from stepmine.settings import Settings
from stepmine.settings.forgotten import Forgotten, Period

stretches = st.tuples(st.integers(0, 9), st.integers(1, 4), st.sampled_from(["", "press", "Press", "oven"]))


def timed(start, length, station):
    begin = datetime(2027, 3, 1, tzinfo=UTC) + timedelta(minutes=start)
    return {"start": begin, "end": begin + timedelta(minutes=length), "station": station}


@given(st.lists(stretches, max_size=3), st.lists(stretches, min_size=1, max_size=5))
def test_a_unit_loses_its_names_if_and_only_if_its_time_is_forgotten(periods, units):
    forgotten = Forgotten(periods=[Period(**timed(*period)) for period in periods])
    rows = [timed(*unit) for unit in units]
    table = pd.DataFrame(rows).astype(str).assign(serial="S", Werker="Ann")
    kept = units_without_forgotten(table, Settings().with_forgotten(forgotten))
    assert kept["Werker"].tolist() == ["" if forgotten.covers(**row) else "Ann" for row in rows]
    assert set(kept["serial"]) == {"S"} and set(table["Werker"]) == {"Ann"}


def test_a_scan_just_after_a_forgotten_case_loses_its_name():
    settings = Settings().with_forgotten(Forgotten(periods=[Period(**timed(0, 1, ""))]))
    times = ["2027-03-01T00:01:03Z", "2027-03-01T00:01:30Z"]
    table = pd.DataFrame({"start": times, "end": times, "station": "", "Werker": "Ann"})
    assert units_without_forgotten(table, settings)["Werker"].tolist() == ["", "Ann"]
