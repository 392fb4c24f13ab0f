from stepmine_conformance.evidence.catching import Catcher
from tests.simulated import STEPS, film


def test_a_brief_step_that_cases_often_lack_does_not_blunt_the_stated_catches():
    def with_faint_x(seed):
        video = film("abxcde", seed, phases=True)
        first, stop, _ = video.segments[2]
        video.probabilities[first:stop] = video.probabilities[first - 5]
        return video

    videos = [film("abxcde", seed, phases=True) for seed in range(24)] + [with_faint_x(24)]
    videos += [film("abcde", seed, phases=True) for seed in (25, 26)]
    catcher = Catcher(STEPS, [video.labelled for video in videos], 0.05)
    whole, skipped = film("abxcde", 99, phases=True), film("abxce", 99, phases=True)
    at = skipped.segments[4, 0]
    outcome = catcher.catches(skipped.frames, whole.segments, skipped.segments, (at, at), "missing")
    assert outcome.caught
    assert outcome.margin > 3
    assert catcher.catches(whole.frames, whole.segments, whole.segments, (at, at), "missing") is None


def test_a_skip_that_would_be_blamed_on_its_neighbour_is_not_caught():
    catcher = Catcher(STEPS, [film("abcdef", seed, phases=True).labelled for seed in range(25)], 0.05)
    whole, skipped, seen = (film(trace, 99, phases=True) for trace in ("abcdef", "abcef", "abdef"))
    at = skipped.segments[3, 0]
    outcome = catcher.catches(seen.frames, whole.segments, skipped.segments, (at, at), "missing")
    assert outcome.margin > 3
    assert not outcome.caught
