"""Time rules, from a plain log and from video."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stepmine
from tests.simulated import FPS, film

pytestmark = pytest.mark.usefixtures("unvalidated")


@pytest.fixture
def reference(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "lasts: 0s-2min\nsteps:\n- Apply glue\n- wait: 20s+\n- {step: Press, lasts: 3s-8s}"
    )
    return tmp_path / "r.yaml"


def test_in_a_plain_log_times_are_exact(reference):
    presses = {"fine": (22, 25), "soon": (14, 18), "just": (21.9, 25), "short": (30, 31), "slow": (118, 121)}
    rows = [row for case, at in presses.items() for row in ((case, "Apply glue", 0, 2), (case, "Press", *at))]
    result = stepmine.check(
        pd.DataFrame(rows, columns=["case_id", "activity", "start_s", "end_s"]), reference
    )
    assert result.deviations[["case_id", "kind", "detail"]].to_numpy().tolist() == [
        ["soon", "too_soon", "waited 12 s, needs 20 s"],
        ["just", "too_soon", "waited 19.9 s, needs 20 s"],
        ["short", "too_short", "took 1 s, needs 3 s"],
        ["slow", "too_long", "took 2 min 1 s, needs at most 2 min"],
    ]
    assert result.summary["verdicts"]["conforms"] == 1


def test_a_log_that_cannot_show_a_rule_does_not_conform(reference):
    log = pd.DataFrame({"case_id": [1, 1], "activity": ["Apply glue", "Press"]})
    (case,) = stepmine.check(log, reference).cases.itertuples()
    assert case.verdict == "unchecked" and "lacks the times" in case.reason


def waiting(seconds):
    """The steps a to f, with a wait between c and d."""
    video = film("abcdef", 0, noise=0)
    at, pause = video.segments[3, 0], np.repeat(video.probabilities[:1], round(seconds * FPS), axis=0)
    return replace(video, probabilities=np.insert(video.probabilities, at, pause, axis=0))


def test_from_video_a_breach_within_the_recognisers_error_is_unsure(judged):
    videos = {"long": waiting(22), "nearly": waiting(19.8), "hasty": waiting(12)}
    _, found = judged(videos, "[a, b, c, {wait: 20s+}, d, e, f]", settings={})
    assert {case.case_id: case.verdict for case in found.cases} == {
        "long": "conforms",
        "nearly": "unsure",
        "hasty": "deviates",
    }
    (breach,) = found.cases[0].deviations
    assert (breach.kind, breach.activity, breach.detail) == ("too_soon", "d", "waited 12 s, needs 20 s")
    assert breach.until_s - breach.at_s == pytest.approx(12, abs=0.3)


def test_a_doubt_beside_a_sure_breach_is_kept_for_when_that_is_dismissed(judged):
    reference = "[{step: a, lasts: 1min+}, b, c, {wait: 20s+}, d, e, f]"
    _, found = judged({"both": waiting(19.8), "one": waiting(22)}, reference, settings={})
    assert [[d.kind for d in case.deviations] for case in found.cases] == [["too_short"]] * 2
    doubts = {case.case_id: [doubt.cause for doubt in case.assessment.doubts] for case in found.cases}
    assert doubts == {"both": ["timing_error"], "one": []}
