from datetime import datetime

import pytest

from stepmine.nightly.publishing.alerts import alert_for
from stepmine.nightly.publishing.overview import NightRow
from stepmine.nightly.records import ModelVersion, Outcome
from stepmine.settings.airflow import NotifySettings


@pytest.mark.parametrize(
    ("verdicts", "scheduled", "expected"),
    [
        ({}, True, "brought no videos"),
        ({}, False, None),
        ({"conforms": 4, "deviates": 1}, True, None),
        ({"conforms": 3, "deviates": 1, "unchecked": 9}, True, "1 of 4 checked cases deviate"),
        ({"unchecked": 2}, True, "all 2 cases are unchecked"),
    ],
)
def test_alerts(verdicts, scheduled, expected):
    outcome = Outcome(
        at=datetime(2027, 3, 1),
        scheduled=scheduled,
        model=ModelVersion(id="0", revision=None),
        videos=sum(verdicts.values()),
        verdicts=verdicts,
        unfinished=[],
        failed=0,
    )
    row = NightRow("night", outcome.at, scheduled, None, outcome, None)
    alert = alert_for(row, NotifySettings(notifier="a.B", deviating_share=0.2))
    assert expected in alert if expected else alert is None
