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


def row_of(verdicts, stations=None, **more):
    at = datetime(2027, 3, 1)
    outcome = Outcome(
        at=at, scheduled=True, model=None, videos=1, verdicts=verdicts, unfinished=[], failed=0, **more
    )
    return NightRow("night", at, True, None, outcome, None, stations or {})


def test_one_alarm_on_a_critical_step_is_told_among_a_thousand_good_cases():
    press = row_of({"conforms": 999, "deviates": 1}, critical_alarms={"Glue": 1})
    plant = row_of({"conforms": 1008, "deviates": 1}, {"pack": row_of({"conforms": 9}), "press": press})
    told = 'has an alarm on a critical step: "Glue" in 1 case.'
    assert alert_for(press, NotifySettings(notifier="a.B")) == f"The night of 2027-03-01 {told}"
    assert alert_for(plant, NotifySettings(notifier="a.B")) == f"The night of 2027-03-01: press {told}"


def test_a_digest_is_sent_on_a_good_night_too():
    row = row_of({"conforms": 3570, "deviates": 18, "unsure": 12}, queue={"cases": 37, "seconds": 420})
    assert alert_for(row, NotifySettings(notifier="a.B")) is None
    assert alert_for(row, NotifySettings(notifier="a.B", digest=True)) == (
        "The night of 2027-03-01: 3,600 cases, with 18 deviating, 12 in doubt. "
        "The queue has 37 cases, in 7 min."
    )
    of_a_shift = alert_for(row, NotifySettings(notifier="a.B", digest=True), runs_a_day=3)
    assert of_a_shift.startswith("The run of 2027-03-01 00:00: 3,600 cases")
