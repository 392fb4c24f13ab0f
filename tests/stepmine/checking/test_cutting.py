"""A recorder's files are one timeline."""

import os
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import compress, islice

import numpy as np
import pytest

from tests.recorder import SPLIT, START_UTC, Mishap, files_of, recorded
from tests.simulated import FPS, film

pytestmark = pytest.mark.usefixtures("unvalidated")


def shift_of(*bursts, noise=0.5):
    """Work, with a pause of 20 s before, between and after the bursts."""
    films = [film(steps, seed, noise) for seed, steps in enumerate(bursts)]
    pause = np.repeat(films[0].probabilities[:1], 20 * FPS, axis=0)
    frames = np.concatenate([pause, *(part for one in films for part in (one.probabilities, pause))])
    return replace(films[0], probabilities=frames)


SHIFT = shift_of("abcdef", "abdef", "abc", "def", "abcdef" + "abcde", "abcdef")
LENGTH_S = len(SHIFT.probabilities) / FPS


def in_order(*judged):
    cases = sorted((case for one in judged for case in one.cases), key=lambda case: case.started_at)
    assert len({case.case_id for case in cases}) == len(cases)
    return cases


def verdicts(*judged):
    return [[c.verdict, *(f"{d.kind} {d.activity}" for d in c.deviations)] for c in in_order(*judged)]


def moment(case, seconds):
    return case.started_at + timedelta(seconds=seconds - case.start_s)


@pytest.fixture(scope="module")
def uncut(judged):
    _, found = judged(files_of(SHIFT, []))
    assert [verdict for verdict, *_ in verdicts(found)] == [
        *["conforms", "deviates", "conforms"],
        *["conforms", "deviates", "conforms"],
    ]
    return found


def random_cuts(seed):
    chance = random.Random(seed)
    return sorted(chance.sample(range(3, int(LENGTH_S) - 3, 2), chance.randint(2, 12)))


@pytest.mark.parametrize("seed", range(4))
def test_files_cut_anywhere_give_the_uncut_verdicts_and_times(judged, uncut, seed):
    gathered, found = judged(files_of(SHIFT, random_cuts(seed)))
    assert verdicts(found) == verdicts(uncut)
    recordings = {recording.name: recording for recording in gathered.manifest.recordings}
    for ours, theirs in zip(in_order(found), in_order(uncut), strict=True):
        recording = recordings[ours.recording]
        assert ours.video == recording.video.address and ours.case_id.startswith(recording.name)
        assert 0 <= ours.start_s < recording.parts[0].duration_s and ours.end_s <= recording.duration_s + 1e-6
        for one, other in zip(ours.deviations, theirs.deviations, strict=True):
            assert abs(moment(ours, one.at_s) - moment(theirs, other.at_s)) < timedelta(seconds=0.5)


@pytest.mark.parametrize("seed", range(6))
def test_over_several_nights_each_case_is_judged_once(judged, uncut, seed):
    files = files_of(SHIFT, random_cuts(seed))
    names, chance = list(files), random.Random(seed)
    first, second = sorted(chance.sample(range(1, len(names)), 2))
    nights, open_ends = [], []
    for new in (names[:first], names[first:second], names[second:], []):
        again = [video.name for end in open_ends for video in end.videos]
        gathered, found = judged({n: files[n] for n in (*again, *new)}, more_to_come=True, resumed=open_ends)
        nights.append(found)
        open_ends = gathered.open_ends
    assert open_ends == []
    assert [v for v in verdicts(*nights) if v != ["unchecked"]] == verdicts(uncut)
    assert all(case.has_problem("nothing_seen") for case in in_order(*nights) if case.verdict == "unchecked")


def test_a_case_whose_next_file_never_comes_accuses_nobody(judged):
    files = files_of(shift_of("abcdef", "abc"), [])
    gathered, first = judged(files, more_to_come=True)
    _, second = judged(files, more_to_come=True, resumed=gathered.open_ends)
    assert (verdicts(first), verdicts(second)) == ([["conforms"]], [["unchecked"]])
    assert [case.case_id[-2:] for case in in_order(first, second)] == ["#1", "#2"]


def test_a_file_that_is_absent_costs_only_the_case_that_it_may_hide(judged):
    shift = shift_of("abdef", "ab", "cd", "ef", "abcdef")
    pauses = [s for s in range(220) if is_mid_pause(shift, s)]
    files = files_of(shift, [pauses[2], pauses[3]])
    del files[list(files)[1]]
    _, found = judged(files)
    assert verdicts(found) == [["deviates", "missing c"], ["unchecked"], ["unchecked"], ["conforms"]]
    assert any(note.startswith("No file covers 2027-03-01 06:") for note in found.notes)


def is_mid_pause(shift, second):
    idle = shift.probabilities[:, 0] > 0.5
    at = second * FPS
    return bool(
        idle[max(at - 8 * FPS, 0) : at + 1].all()
        and at >= 8 * FPS
        and (at == 8 * FPS or not idle[at - 9 * FPS : at].all())
    )


@pytest.mark.parametrize("cameras", [("cam1", "cam2"), ("192.168.0.7", "192.168.0.8"), ("left", "right")])
def test_two_cameras_that_cut_at_the_same_times_stay_apart(judged, cameras):
    good, bad = shift_of("abcdef", "abcdef"), shift_of("abcef", "abcef")
    _, found = judged(files_of(good, [30, 80], cameras[0]) | files_of(bad, [30, 80], cameras[1]))
    assert sorted((case.case_id.partition("_")[0], case.verdict) for case in found.cases) == [
        *[(cameras[0], "conforms")] * 2,
        *[(cameras[1], "deviates")] * 2,
    ]


@pytest.mark.parametrize(("late_s", "verdict"), [(1, "deviates"), (4, "unsure")])
def test_seconds_lost_between_two_files_may_hide_a_step(judged, late_s, verdict):
    shift = shift_of("abdef", noise=0)
    seam_s = 20 + round(shift.segments[2, 0] / FPS)
    _, found = judged(files_of(shift, [seam_s], late_s=late_s))
    assert verdicts(found) == [[verdict, "missing c"]]


def test_files_hours_apart_are_recordings_of_their_own(judged):
    _, found = judged(files_of(shift_of("abcde", "abcdef"), [50], late_s=7200))
    assert verdicts(found) == [["deviates", "missing f"], ["conforms"]]


@pytest.mark.parametrize(("steps", "minutes", "cases"), [("abcdef", 5, 0), ("abcdef", 90, 1), ("abc", 90, 0)])
def test_a_complete_case_does_not_wait_for_a_camera_that_has_stopped(judged, steps, minutes, cases):
    due_at = START_UTC + timedelta(minutes=minutes)
    _, found = judged(files_of(film(steps, 0), []), more_to_come=True, due_at=due_at)
    assert [case.verdict for case in found.cases] == ["conforms"] * cases


AUTUMN, SPRING = (datetime(2026, *day, 1, tzinfo=UTC) for day in ((10, 25), (3, 29)))
"""When Berlin's clocks were changed."""
TO_1970 = -START_UTC.timestamp()


def in_zone(zone):
    return SPLIT | {"read": SPLIT["read"] | {"time_zone": zone}}


def over_nights(judged, files, nights, settings=SPLIT):
    """The results of nights that each get so many more of the files, and of one that gets none."""
    names, found, open_ends = iter(files), [], []
    for count in (*nights, 0):
        due = [*(video.name for end in open_ends for video in end.videos), *islice(names, count)]
        if due:
            videos = {name: files[name] for name in due}
            gathered, one = judged(videos, settings=settings, more_to_come=True, resumed=open_ends)
            found, open_ends = [*found, one], gathered.open_ends
    assert open_ends == []
    return found


def assert_as_whole(results, starts_s, seams, uncut):
    """Each case has its verdict once. Only beside a seam that cannot be trusted may it have none."""
    whole = in_order(uncut)
    given = [[] for _ in whole]
    for case in (case for found in results for case in found.cases):
        if case.verdict in ("conforms", "deviates"):
            middle_s = starts_s[case.recording] + (case.start_s + case.end_s) / 2
            apart_s = [abs((one.start_s + one.end_s) / 2 - middle_s) for one in whole]
            given[np.argmin(apart_s)].append(
                [case.verdict, *(f"{d.kind} {d.activity}" for d in case.deviations)]
            )
    for case, verdict, ours in zip(whole, verdicts(uncut), given, strict=True):
        # A step that is missing at a case's end may lie anywhere in the pause after it.
        until_s = case.end_s + (15 if "missing f" in verdict else 0)
        is_at_risk = any(
            at_s - 1 <= until_s and case.start_s <= at_s + max(mishap.lost_s, 0) + 1
            for at_s, mishap in seams.items()
            if not mishap.is_harmless
        )
        if is_at_risk:  # a case that deviates anyway also lists what the seam may have hidden
            ours = [[word for word in one if word in verdict] for one in ours] or [verdict]
        assert ours == [verdict], (case.case_id, seams)


@pytest.mark.parametrize(
    ("mishap", "note", "unchecked"),
    [
        (Mishap(-3), None, 0),
        (Mishap(-8), None, 0),
        (Mishap(0, -7), "The camera's clock was set back by 7 s before cam2_20270301_060308.", 1),
        (Mishap(0, -100), "cover the same time as those from", 2),
        (Mishap(0, TO_1970), "The camera's clock had lost the time", 2),
    ],
)
def test_a_seam_costs_at_most_its_own_case_and_the_report_says_why(judged, uncut, mishap, note, unchecked):
    pre_roll = Mishap(min(mishap.lost_s, 0))
    seams = dict.fromkeys((30, 75, 150, 225, 260), pre_roll) | {195: mishap}
    files, starts_s = recorded(SHIFT, seams)
    _, found = judged(files)
    assert_as_whole([found], starts_s, seams, uncut)
    lost = [case for case in found.cases if case.verdict == "unchecked"]
    assert len(lost) == unchecked and all("The camera's clock" in case.reason for case in lost)
    about_clocks = [one for one in found.notes if "clock" in one or "file" in one]
    assert note in about_clocks[0] if note else about_clocks == []
    assert all(case.started_at is None or case.started_at.year == 2027 for case in found.cases)


@pytest.mark.parametrize("change", [SPRING, AUTUMN])
def test_a_change_of_the_clocks_changes_no_verdict_and_no_time(judged, uncut, change):
    start = change - timedelta(seconds=90)
    files, _ = recorded(SHIFT, dict.fromkeys((30, 75, 150, 195), Mishap()), start, "Europe/Berlin")
    _, found = judged(files, settings=in_zone("Europe/Berlin"))
    times = [sorted(case.started_at.timestamp() for case in one.cases) for one in (found, uncut)]
    assert np.subtract(*times) == pytest.approx((start - START_UTC).total_seconds(), abs=0.01)
    assert sorted(verdicts(found)) == sorted(verdicts(uncut))
    assert f"The clocks were changed on {change:%Y-%m-%d}" in found.notes[0]


def test_a_clip_of_motion_beside_the_recording_is_counted_once(judged, uncut):
    files, _ = recorded(SHIFT, {80: Mishap(), 160: Mishap()})
    files["cam2_20270301_060105"] = replace(SHIFT, probabilities=SHIFT.probabilities[65 * FPS : 100 * FPS])
    _, found = judged(files)
    assert verdicts(found) == verdicts(uncut)
    assert "Other files show all of cam2_20270301_060105" in found.notes[0]


@pytest.mark.parametrize("seam_s", [116, 118, 180])
def test_a_case_that_waits_a_night_still_starts_in_its_gap(judged, uncut, seam_s):
    seams = {seam_s: Mishap(8), seam_s + 22: Mishap()}
    files, starts_s = recorded(SHIFT, seams)
    assert_as_whole(over_nights(judged, files, [2, 1]), starts_s, seams, uncut)


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPMINE_SEEDS", 10))))
def test_any_overlaps_gaps_and_clocks_cost_only_the_cases_at_their_seams(judged, uncut, seed):
    chance = random.Random(seed)
    pre_roll_s = chance.choice([0, 0, 3, 8])
    mishaps = [
        lambda: Mishap(-chance.randint(2, 9)),
        lambda: Mishap(chance.randint(2, 12)),
        lambda: Mishap(-pre_roll_s, chance.choice([-1, 1]) * chance.randint(2, 15)),
        lambda: Mishap(-pre_roll_s, chance.choice([-1, 1]) * chance.choice([47, 600, 3607, 7200, 86_400])),
        lambda: Mishap(chance.randint(0, 12), TO_1970 if is_set else 0),
    ]
    zone, start = chance.choice(
        [("UTC", START_UTC), ("Asia/Kathmandu", START_UTC)]
        + [
            ("Europe/Berlin", change - timedelta(seconds=chance.randint(30, 200)))
            for change in (SPRING, AUTUMN)
        ]
    )
    seams, at_s = {}, 0
    while (at_s := at_s + chance.randint(25, 70)) < LENGTH_S - 25:
        is_set = all(mishap.clock_s != TO_1970 for mishap in seams.values())
        seams[at_s] = chance.choice(mishaps)() if chance.random() < 0.3 else Mishap(-pre_roll_s)
    name = chance.choice(["cam2_{:%Y%m%d_%H%M%S}", "Rec_{:%Y%m%d_%H%M%S}_{:X}A468F9"])
    files, starts_s = recorded(SHIFT, seams, start, zone, name)
    # Where the clock gives two files one start, nothing tells which of them follows the file before.
    clock_s = np.array(list(starts_s.values()))[1:] + np.cumsum([mishap.clock_s for mishap in seams.values()])
    twice = (abs(clock_s - clock_s[:, None]) <= 3).sum(axis=1) > 1
    risks = seams | {at_s: Mishap(1) for at_s in compress(seams, twice) if seams[at_s].is_harmless}
    if seed % 3:
        results = [judged(files, settings=in_zone(zone))[1]]
    else:
        first = chance.randint(1, len(files) - 1)
        results = over_nights(judged, files, [first, len(files)], in_zone(zone))
        # After so long a step back, the night's latest file is not the latest by the clock.
        if any(-3600 <= mishap.clock_s < -LENGTH_S for mishap in seams.values()):
            risks = {list(seams)[first - 1]: Mishap(1)} | {
                s: m for s, m in risks.items() if not m.is_harmless
            }
    assert_as_whole(results, starts_s, risks, uncut)
