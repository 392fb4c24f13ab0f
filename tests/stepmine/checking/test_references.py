"""Revisions, renamed steps, and references that call the steps otherwise."""

import pandas as pd
import pytest

import stepmine
from stepmine.reviews.entries import Entry, FindingKey
from stepmine.reviews.files import save_entries
from stepmine.settings import Settings
from stepmine.storage.places import locate
from tests.simulated import film

pytestmark = pytest.mark.usefixtures("unvalidated")

REVISED = "revision: B\nvalid_from: 2027-03-01 14:00\nsteps: [a, c, b]\n---\nrevision: A\nsteps: [a, b, c]\n"
BERLIN = Settings.model_validate({"read": {"time_zone": "Europe/Berlin"}, "check": {"noise_rates": []}})


def log_of(**cases):
    rows = [
        (name, step, pd.Timestamp(f"2027-03-01T{start}Z") + pd.Timedelta(minutes=number))
        for name, (start, steps) in cases.items()
        for number, step in enumerate(steps)
    ]
    return pd.DataFrame(rows, columns=["case_id", "activity", "timestamp"])


def test_a_case_is_judged_by_the_revision_under_which_it_began(tmp_path):
    (reference := tmp_path / "r.yaml").write_text(REVISED)
    log = log_of(across=("12:59", "abc"), new=("13:00", "acb"), early=("09:00", "acb"), late=("15:00", "abc"))
    result = stepmine.check(log, reference, params=BERLIN)
    assert result.cases.set_index("case_id")[["revision", "verdict"]].T.to_dict("list") == {
        "across": ["A", "conforms"],
        "new": ["B", "conforms"],
        "early": ["A", "deviates"],
        "late": ["B", "deviates"],
    }
    page = result.write(tmp_path / "out").read_text()
    assert "Revision A, for 2 cases" in page and "Revision B, for 2 cases" in page
    assert (
        stepmine.check(log_of(new=("13:00", "acb")), reference, params=BERLIN).summary["ged_nar"]["fitness"]
        == 1
    )


def test_work_before_the_earliest_revision_is_not_judged_by_it(tmp_path):
    (reference := tmp_path / "r.yaml").write_text(REVISED.partition("---")[0])
    (case,) = stepmine.check(log_of(old=("09:00", "abc")), reference, params=BERLIN).cases.itertuples()
    assert case.verdict == "unchecked" and "valid from 2027-03-01 14:00" in case.reason


def test_a_case_without_a_clock_gets_the_revision_of_today(tmp_path):
    (reference := tmp_path / "r.yaml").write_text(REVISED.replace("2027", "2999"))
    result = stepmine.check(pd.DataFrame({"case_id": "1", "activity": [*"abc"]}), reference)
    assert result.cases[["revision", "verdict"]].values.tolist() == [["A", "conforms"]]
    assert "no clock time" in result.summary["notes"][0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("steps: [a]\n---\nsteps: [b]", "same `valid_from`"),
        ("valid_from: 1.3.2027\nsteps: [a]", "is no date"),
        (REVISED.replace("revision: A", "revision: B"), "same `revision`"),
        (REVISED + "optinal: 1", "from line 5"),
    ],
)
def test_revisions_that_cannot_be_told_apart_or_read_are_refused(tmp_path, text, said):
    (reference := tmp_path / "r.yaml").write_text(text)
    with pytest.raises(stepmine.InputError, match=said):
        stepmine.check(log_of(one=("09:00", "a")), reference)


def verdicts(judged):
    return {c.case_id: [c.verdict, *(f"{d.kind} {d.activity}" for d in c.deviations)] for c in judged.cases}


def test_names_that_are_left_over_on_both_sides_are_a_question(judged):
    _, found = judged({"good": film("abcdef", 1)}, "[a, b, Clamp, d, e, f]", settings={})
    assert verdicts(found) == {"good": ["unchecked"]}
    assert '"Clamp", which the model does not know, and lacks the model\'s "c"' in " ".join(found.notes)


def test_merged_steps_count_as_one_and_their_reviews_follow(judged, tmp_path):
    videos = {"one": film("abcdef", 1), "other": film("abxdef", 2), "none": film("abdef", 3)}
    settings = {"check": {"renamed_steps": {"x": "Clamp", "c": "Clamp"}}}
    _, found = judged(videos, "[a, b, c, d, e, f]", settings)
    assert verdicts(found) == {
        "one": ["conforms"],
        "other": ["conforms"],
        "none": ["deviates", "missing Clamp"],
    }

    at_s = found.cases[0].deviations[0].at_s
    finding = FindingKey(kind="missing", activity="c", at_s=at_s)
    said = Entry(kind="dismiss", video="none", sha256="sha-none", start_s=at_s, end_s=at_s, finding=finding)
    save_entries(locate(tmp_path), [said])
    assert verdicts(judged(videos, "[a, b, Clamp, d, e, f]", settings, corrections=tmp_path)[1])["none"] == [
        "conforms"
    ]


def test_the_wrong_variant_is_one_finding_that_says_so(tmp_path):
    (variants := tmp_path / "variants").mkdir()
    for path, steps in (
        (variants / "small.yaml", "[a, Cap 1, Lid 1]"),
        (variants / "large.yaml", "[a, Cap 2, Lid 2]"),
    ):
        path.write_text(steps)
    log = pd.DataFrame({"case_id": "1", "activity": ["a", "Cap 1", "Lid 1"], "variant": "large"})
    (detail,) = stepmine.check(log, variants / "small.yaml", variants=variants).deviations["detail"]
    assert detail == 'the steps are those of the variant "small", and the unit is "large"'
