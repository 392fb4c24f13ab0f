"""Following reviews one at a time ends where a whole check does."""

import random
from dataclasses import replace

import pytest

from stepmine.api.stages import Chain
from stepmine.checking.results import Judged
from stepmine.reviews.entries import Entry
from stepmine.reviews.files import save_entries
from stepmine.storage.places import locate
from tests.simulated import film

pytestmark = pytest.mark.usefixtures("unvalidated")


def any_entry(draw, judged):
    case = draw.choice(judged.cases)
    about = {"video": case.video, "sha256": f"sha-{case.recording}"}
    if case.deviations and draw.random() < 0.5:
        found, kind = draw.choice(case.deviations), draw.choice(["confirm", "dismiss"])
        return Entry(kind=kind, finding=vars(found), start_s=found.at_s, end_s=found.until_s, **about)
    start_s = round(draw.uniform(case.start_s, case.end_s - 1), 1)
    times = {"start_s": start_s, "end_s": min(case.end_s, start_s + draw.choice([0.5, 4, 30]))}
    steps = [{"activity": step, **times} for step in draw.sample("abcdefxz", draw.randrange(2))]
    return Entry(kind=draw.choice(["steps", "watched"]), steps=steps, **about | times)


def outcomes(judged):
    return [
        (
            c.case_id,
            c.verdict,
            c.machine_verdict,
            c.reason,
            c.findings,
            judged.alignments[c.alignment or 0] if c.alignment is not None else None,
        )
        for c in judged.cases
    ]


@pytest.mark.parametrize("seed", range(2))
def test_any_entries_give_a_whole_checks_verdicts_and_taking_them_back_the_machines(filmed, tmp_path, seed):
    draw, place = random.Random(seed), locate(tmp_path / "reviews")
    videos = {"one": film("abdef" + "abcdef" + "acbdxef", seed), "two": film("abcdf", seed + 50)}
    job = replace(filmed(videos, split=bool(seed % 2)), reviews=place)
    chain = Chain(job)
    judged = first = chain.result(Judged)
    entries = []
    for _ in range(6):
        entries.append(any_entry(draw, judged))
        save_entries(place, entries[-1:])
        judged = (chain := chain.with_reviews()).result(Judged)
    assert outcomes(judged) == outcomes(Chain(job).result(Judged)) != outcomes(first)
    save_entries(place, [entry.retraction("Ana") for entry in entries])
    assert outcomes(chain.with_reviews().result(Judged)) == outcomes(first)
