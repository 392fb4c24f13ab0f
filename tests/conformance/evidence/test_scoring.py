from dataclasses import replace

import numpy as np
import pytest
import yaml

from stepmine.findings.verdict_words import verdict_words
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.decision import decide
from stepmine_conformance import states
from stepmine_conformance.evidence import scoring
from stepmine_conformance.evidence.coverage import not_covered
from stepmine_conformance.evidence.scoring import CaseScorer
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_ml.engines.segments import decode_steps
from tests.simulated import FPS, STEPS, film, with_slip

PLAIN = "[a, b, c, d, e, f]"
RICH = "[a, {repeat: [b, optional: x], between: c}, any_order: [d, one_of: [e, [f, a]]]]"
RICH_CASES = ["abde", "abxcbed", "abcbcbxdfa", "abfda", "abcbfad"]


def scorer(reference=PLAIN, traces=("abcdef",), videos=25, budget=0.05, noise=1.0, phases=False):
    labelled = [film(traces[n % len(traces)], 1000 + n, noise, phases).labelled for n in range(videos)]
    return CaseScorer(net_from_document(yaml.safe_load(reference), "r"), STEPS, FPS, labelled, budget)


def judge(scorer, video):
    steps = decode_steps(video.probabilities, 3)[:, :3].astype(int).tolist()
    return decide(Assessment.of_order(scorer.score(getattr(video, "frames", video), steps)))


def named(judgement):
    return [judgement.verdict, *(f"{d.kind} {d.activity}" for d in judgement.deviations)]


@pytest.mark.parametrize(
    ("trace", "deviations"),
    [
        ("abdef", ["missing c"]),
        ("bcdef", ["missing a"]),
        ("abcd", ["missing e", "missing f"]),
        ("acbdef", ["out_of_order c"]),
        ("afbcde", ["out_of_order f"]),
        ("abcxdef", ["extra x"]),
        ("abcdbef", ["repeated b"]),
    ],
)
def test_deviations_are_found_and_named_though_no_labelled_video_has_them(trace, deviations):
    assert named(judge(scorer(traces=("abcdef",) * 4 + ("abcdefx",)), film(trace, 0))) == [
        "deviates",
        *deviations,
    ]


def test_a_swap_is_named_as_one_though_a_skip_needs_less_evidence():
    plain, video = scorer(), film("acbdef", 0)
    plain.calibration = plain.calibrated([{f"out_of_order:{step}": 3.0 for step in STEPS}] * 200)
    faint = replace(video, probabilities=0.7 * video.probabilities + 0.15 * np.eye(8)[[0, 7]].sum(axis=0))
    assert named(judge(plain, faint)) == ["deviates", "out_of_order c"]


def test_a_deviation_has_its_time_and_a_slip_beside_it_is_not_listed():
    video = film("abcef", 0)
    found = judge(scorer(), with_slip(video, "f", 14))
    assert named(found) == ["deviates", "missing d"]
    assert found.deviations[0].at_s == pytest.approx(video.segments[3, 0] / FPS, abs=1)


@pytest.mark.parametrize("whole_states", [300, 0], ids=["whole", "nearby"])
def test_choice_loops_concurrency_and_repeated_labels(monkeypatch, whole_states):
    monkeypatch.setattr(scoring, "MAX_WHOLE_STATES", whole_states)
    rich = scorer(RICH, RICH_CASES)
    for trace in [*RICH_CASES, "abxcbxcbcbcbed"]:
        assert named(judge(rich, with_slip(film(trace, 0), "e", 14))) == ["conforms"]
    assert named(judge(rich, film("abxbde", 0))) == ["deviates", "missing c"]
    assert named(judge(rich, film("abfd", 0))) == ["deviates", "missing a"]
    assert named(judge(rich, film("abe", 0))) == ["deviates", "missing d"]


def test_a_reference_with_too_many_states_to_list(monkeypatch):
    monkeypatch.setattr(states, "MAX_MARKINGS", 10)
    wide = scorer("[any_order: [a, b, c, d, e, f]]", videos=8)
    assert named(judge(wide, film("fbdcae", 0))) == ["conforms"]
    assert named(judge(wide, film("fbcae", 0))) == ["deviates", "missing d"]


@pytest.mark.parametrize("budget", [0.05, 0.2])
def test_false_alarms_keep_to_the_budget_where_most_traces_hold_a_slip(budget):
    noisy = scorer(budget=budget, noise=2.5, videos=40)
    videos = [film("abcdef", seed, 2.5) for seed in range(200)]
    assert np.mean([len(decode_steps(video.probabilities, 3)) != 6 for video in videos]) > 0.5
    assert (
        np.mean([judge(noisy, video).verdict == "deviates" for video in videos]) <= budget + 0.03
    )  # by chance
    assert np.mean([judge(noisy, film("abdef", seed, 2.5)).verdict == "deviates" for seed in range(30)]) > 0.6


def test_a_step_that_often_looks_missing_of_late_needs_more_evidence_and_still_never_conforms():
    plain, video = scorer(budget=None), film("abdef", 0)
    steps = decode_steps(video.probabilities, 3)[:, :3].astype(int).tolist()
    scores = plain.score(video.frames, steps).scores
    assert max(scores, key=scores.get) == "missing:c"
    plain.calibration = plain.calibrated([scores, *[{}] * 9] * 30)
    assert named(judge(plain, video)) == ["unsure", "missing c"]
    assert named(judge(plain, film("abcdf", 0))) == ["deviates", "missing e"]


def test_with_few_videos_it_is_unsure_and_says_why():
    few = scorer(videos=2)
    found = judge(few, film("abdef", 0))
    assert named(found) == ["unsure", "missing c"]
    assert "too few cases" in verdict_words(found)
    assert "Only 2 cases" in few.notes[-1]
    assert judge(few, film("abcdef", 0)).verdict == "conforms"
    assert judge(scorer(videos=0), film("abdef", 0)).verdict == "unsure"


def test_no_case_conforms_that_needs_a_step_which_the_model_never_learnt():
    blind = scorer("[a, b, one_of: [[c, Sign], x], d, e, f]", ["abcdef", "abxdef"])
    found = judge(blind, film("abcdef", 0))
    assert (found.verdict, found.p_deviates) == ("unchecked", None)
    assert '"Sign"' in verdict_words(found)
    assert '"Sign"' in blind.notes[0]
    assert judge(blind, film("abxdef", 0)).verdict == "conforms"
    deviating = judge(blind, film("abcdf", 0))
    assert (named(deviating), deviating.blind_spots) == (["deviates", "missing e"], found.blind_spots)


def test_steps_that_are_not_filmed_are_excused_whether_learnt_or_not():
    excused = scorer("{steps: [a, b, c, Sign, d, e, f], not_filmed: [Sign, e]}")
    assert [judge(excused, film(trace, 0)).verdict for trace in ("abcdef", "abcdf")] == ["conforms"] * 2
    assert excused.notes == []


@pytest.mark.parametrize(("faint", "verdict"), [("", "conforms"), ("ab", "unsure"), ("x", "conforms")])
def test_no_case_conforms_that_looks_like_many_of_the_planted_faults(faint, verdict):
    labelled = [film("abcdef", 1000 + n).labelled for n in range(25)]
    planted = {step: [-13 if step in faint else 20] * 10 for step in STEPS}
    weak = CaseScorer(net_from_document(list("abcdef"), "r"), STEPS, FPS, labelled, 0.05, planted)
    found = judge(weak, film("abcdef", 0))
    assert found.verdict == verdict
    assert ("a fault often looks no worse" in verdict_words(found)) == (verdict == "unsure")


def test_the_steps_that_are_not_covered():
    document = yaml.safe_load("{steps: [a, optional: b, c, Sign, Seal, d], not_filmed: [Seal]}")
    rates = {"a": 0.9, "b": 0.1, "c": 0.4}
    assert not_covered(net_from_document(document, "r"), STEPS, rates) == ("c", "Sign", "Seal")


@pytest.mark.parametrize("whole_states", [300, 0], ids=["whole", "nearby"])
@pytest.mark.parametrize("order", ["aebcdf", "abcdfe", "fedcba", "abdef", "abxcdef"])
def test_alarms_need_no_labelled_video_that_follows_todays_reference(monkeypatch, whole_states, order):
    monkeypatch.setattr(scoring, "MAX_WHOLE_STATES", whole_states)
    changed = scorer(str(list(order)), ["abcdef"] * 9 + ["xabcdef"], videos=22)
    assert changed.calibration.is_backed
    assert judge(changed, film(order, 0)).verdict == "conforms"
    assert named(judge(changed, film(order.replace("d", ""), 0))) == ["deviates", "missing d"]


def test_the_stretch_to_look_at_shows_both_swapped_steps_and_a_case_to_its_end():
    plain, swapped, short = scorer(), film("abdcef", 0), film("abcde", 0)
    (swap,) = judge(plain, swapped).deviations
    assert swap.kind == "out_of_order"
    assert [swap.at_s, swap.until_s] == pytest.approx(swapped.segments[[2, 3], [0, 1]] / FPS, abs=1)
    assert judge(plain, short).deviations[0].until_s == len(short.probabilities) / FPS


@pytest.mark.parametrize(
    ("trace", "found"),
    [
        ("abbbbc", ["conforms"]),
        ("abbbc", ["deviates", "missing b"]),
        ("abbbbbc", ["deviates", "repeated b"]),
        ("abbbbcc", ["deviates", "repeated c"]),
    ],
)
def test_steps_in_a_row_are_counted_by_their_phases(trace, found):
    judgement = judge(scorer("[a, b, b, b, b, c]", ["abbbbc"], phases=True), film(trace, 0, phases=True))
    assert named(judgement) == found
    assert ("3 of 4" in verdict_words(judgement)) == (trace == "abbbc")


def interrupted(video, at=50, frames=35):
    """With a stretch put in, of which the recogniser makes nothing."""
    rows = np.r_[:at, [at] * frames, at : len(video.probabilities)]
    seen = video.frames[rows]
    seen.probabilities[at : at + frames] = 1 / seen.probabilities.shape[1]
    seen.progress[at : at + frames] = 1 / seen.progress.shape[2]
    seen.strangeness[at : at + frames] = np.median(video.strangeness, axis=0)
    return replace(video, **vars(seen))


@pytest.mark.parametrize("sign", [0, 1])
@pytest.mark.parametrize("stretch", [slice(50, 85), slice(80, None), slice(None, 40)])
def test_what_is_strange_while_the_work_goes_on_is_not_held_against_the_worker(sign, stretch):
    video = film("abcdef", 0, phases=True)
    video.strangeness[stretch, sign] += 10
    assert judge(scorer(phases=True), video).verdict == "conforms"


@pytest.mark.parametrize("sign", [0, 1])
def test_unknown_work_is_found_but_not_a_worker_who_is_strange_throughout(sign):
    plain, video = scorer(phases=True), film("abcdef", 0, phases=True)
    video.strangeness[:, sign] += 2
    assert judge(plain, video).verdict == "conforms"
    video = interrupted(video)
    assert "unknown " not in named(judge(plain, video))
    video.strangeness[50:85, sign] += 2
    found = judge(plain, video)
    assert named(found) == ["deviates", "unknown "]
    assert [found.deviations[0].at_s, found.deviations[0].until_s] == pytest.approx([10, 17], abs=1.5)


def test_being_less_sure_that_work_is_known_is_no_sign_of_unknown_work():
    def sure(video):
        return replace(video, strangeness=video.strangeness - 5)

    labelled = [sure(film("abcdef", 1000 + n, phases=True)).labelled for n in range(25)]
    plain = CaseScorer(net_from_document(list("abcdef"), "r"), STEPS, FPS, labelled, 0.05)
    video = sure(film("abcdef", 0, phases=True))
    video.strangeness[50:85, 0] += 3.5
    assert judge(plain, video).verdict == "conforms"
    video = sure(interrupted(film("abcdef", 0, phases=True)))
    video.strangeness[50:85, 0] += 3.5
    assert "unknown " not in named(judge(plain, video))
    video.strangeness[50:85, 0] += 3.5
    assert named(judge(plain, video)) == ["deviates", "unknown "]


def test_a_step_that_the_recogniser_takes_for_another_accuses_nobody():
    def blind(video):
        seen = video.probabilities.copy()
        seen[:, 2], seen[:, 3] = seen[:, 2] + 0.98 * seen[:, 3], 0.02 * seen[:, 3]
        return replace(video, probabilities=seen)

    labelled = [blind(film("abcdef", seed)).labelled for seed in range(1, 26)]
    confused = CaseScorer(net_from_document(list("abcdef"), "r"), STEPS, FPS, labelled, 0.05)
    assert judge(confused, blind(film("abcdef", 0))).verdict == "conforms"
    assert named(judge(confused, blind(film("abcdf", 0)))) == ["deviates", "missing e"]
    assert 'hardly sees "c"' in confused.notes[0]


@pytest.mark.parametrize("phases", [False, True])
def test_a_slow_step_or_a_long_wait_is_no_deviation(phases):
    plain, video = scorer(phases=phases), film("abcdef", 0, phases=phases)
    every, inside = np.arange(len(video.probabilities)), video.segments[2, 0] + 8
    for at, shown in [(2, 2), (inside, inside), (video.segments[2, 1], 2), *[(inside, 2)] * phases]:
        assert judge(plain, video.frames[np.insert(every, [at] * 900, shown)]).verdict == "conforms"


def test_without_phases_a_step_is_seen_twice_if_there_is_a_wait_between():
    video = film("abccdef", 0)
    frames = video.frames[np.insert(np.arange(len(video.frames)), [video.segments[2, 1]] * 12, 2)]
    assert named(judge(scorer(), frames)) == ["deviates", "repeated c"]


def test_a_case_of_a_thousand_steps():
    looping = scorer("[repeat: [a, b, c]]", ["abcabc"])
    found = judge(looping, film("abc" * 200 + "ac" + "abc" * 130, 0, noise=0.5))
    assert named(found) == ["deviates", "missing b"]


def test_a_stretch_that_the_recogniser_cannot_read_needs_a_look():
    video = film("abcdef", 0)
    video.probabilities[30:100] = 0.7 / 8 + 0.3 * video.probabilities[30:100]
    found = judge(scorer(), video)
    assert (found.verdict, len(found.deviations)) == ("unsure", 1)
    assert "much less sure than usual" in verdict_words(found)
