import re

import pytest

import stepmine


def cases(verdict, count, machine=None, outcome="", drawn=False):
    columns = {"machine_verdict": machine or verdict, "review_outcome": outcome, "spot_check": drawn}
    return [(f"{verdict} {outcome} {drawn} {n}", verdict, "03-01T08:00", columns) for n in range(count)]


@pytest.fixture
def month(works):
    press = [*cases("deviates", 9, outcome="confirmed"), *cases("conforms", 3, "deviates", "dismissed")]
    press += [*cases("conforms", 80), *cases("conforms", 20, drawn=True), *cases("unchecked", 2)]
    works.publish(
        "2027-03-02_0200", press=press, glue=[*cases("deviates", 1), *cases("unsure", 10, drawn=True)]
    )
    works.publish("2027-03-03_0200", glue=[("of an earlier release", "deviates", "03-02T08:00", {})])
    return works


def test_nights_and_stations_are_pooled(month):
    nights = stepmine.open_nights(month.folder)
    (whole,) = nights.escapes().to_dict("records")
    counts = [whole[name] for name in ("alarms", "alarms_reviewed", "passed", "spot_checks", "spot_misses")]
    assert counts == [14, 12, 110, 30, 0]
    assert [whole[f"confirmed_{part}"] for part in ("share", "low", "high")] == [0.75, 0.4281, 0.9451]
    missed = 110 * (1 - 0.025 ** (1 / 30))
    assert whole["escaped_high"] == pytest.approx(missed / (missed + 9), abs=1e-4)
    assert whole["more_checks_per_case"] == 299 - 30
    assert nights.escapes(["station"])[["station", "alarms"]].values.tolist() == [["glue", 2], ["press", 12]]
    assert stepmine.open_nights(month.folder, since="2028-01-01").escapes(["station"]).empty


def test_months_gives_the_intervals_and_the_checks_that_a_claim_needs(month):
    def said(**asked):
        return " ".join(
            re.sub("<[^>]*>", " ", month.page(since="2027-03-01", until="2027-03-31", **asked)).split()
        )

    assert "Alarms confirmed 75% 42% to 95%" in said() and "Faults that escape 0% to 59%" in said(
        by="station"
    )
    assert "escape takes 299 more spot checks" in said()
    assert "escape takes no more spot checks" in said(claim=60)
