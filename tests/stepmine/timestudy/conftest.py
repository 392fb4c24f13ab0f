import numpy as np
import pandas as pd
import pytest

from tests.stepmine.report.conftest import filmed  # noqa: F401
from tests.stepmine.serve.conftest import browser, client_of, serving, visit  # noqa: F401

MEANS = {"fit": {"Pick": 10, "=Fit <b>": 30, "Put": 10}, "pack": {"Pick": 5, "=Fit <b>": 10, "Put": 5}}


def line_log(seed=0, days=2, units=30, gain_s=0.0, moods=0.0):
    """Two stations, with a break each day. In the later half of the days, `fit` fits faster by `gain_s`."""
    random, rows = np.random.default_rng(seed), []
    for station, means in MEANS.items():
        for day in range(days):
            at_s, pace = 86400.0 * day, random.lognormal(0, moods)
            for unit in range(units):
                at_s += 1800 if unit == 10 else random.uniform(3, 6)
                for step, mean_s in means.items():
                    mean_s -= gain_s * (mean_s == 30 and 2 * day >= days)
                    end_s = at_s + mean_s * pace * random.lognormal(0, 0.15)
                    rows.append((f"{station}-{day}-{unit}", step, station, round(at_s, 1), round(end_s, 1)))
                    at_s = end_s + (step == "Pick") * 2
    log = pd.DataFrame(rows, columns=["case_id", "activity", "station", "start_time", "end_time"])
    for edge in ("start_time", "end_time"):
        log[edge] = pd.Timestamp("2027-03-01 08:00", tz="UTC") + pd.to_timedelta(log[edge], unit="s")
    return log


@pytest.fixture
def reference(tmp_path):
    path = tmp_path / "reference.yaml"
    path.write_text("steps: [Pick, '=Fit <b>', Put]\nvalue_adding: ['=Fit <b>']\nnecessary: [Pick]\n")
    return path
