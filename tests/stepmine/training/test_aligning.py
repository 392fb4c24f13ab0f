"""Which unlabelled cycles are learnt from, and with which labels. The teacher's view is simulated."""

from types import SimpleNamespace

import numpy as np
import pytest

from stepmine.reviews.entries import Entry
from stepmine.reviews.files import save_entries
from stepmine.storage.places import locate
from stepmine.training import aligning
from stepmine.training.aligning import CycleLabeller
from stepmine.training.decisions import read_decisions
from stepmine_conformance.reference.blocks import net_from_document
from stepmine_ml.card import TrainingVideo
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.training.unlabelled import UnlabelledRecording, UnlabelledVideo
from tests.simulated import FPS, STEPS, film

REFERENCE = net_from_document(list("abcdef"), "r")
LABELLED = [film("abcdef", seed) for seed in range(100, 105)]


class Teacher:
    def recognise(self, chunks):
        seen = list(chunks)
        probabilities, progress = (np.concatenate([one[name] for one in seen]) for name in ("class", "phase"))
        return Recognition(probabilities, np.zeros((0, 4)), progress)


class File:
    facts = SimpleNamespace(unseen=())

    def __init__(self, arrays):
        self.mapped = lambda: arrays

    def __len__(self):
        return len(self.mapped()["class"])


def unlabelled(number, trace, file_frames):
    """The first of its files is named after the recording, and each further one has another plus."""
    video, parts = film(trace, number, phases=True), []
    for first in range(0, len(video.probabilities), file_frames):
        own = slice(first, first + file_frames)
        file = File({"class": video.probabilities[own], "phase": video.progress[own]})
        name = f"v{number}" + "+" * len(parts)
        parts.append(
            UnlabelledVideo(TrainingVideo(name=name, sha256=name, person=""), file, first, first + len(file))
        )
    return UnlabelledRecording(tuple(parts), "")


def label(traces, reference=REFERENCE, decisions=None, file_frames=10_000):
    labels, frames = [one.segments for one in LABELLED], sum(len(one.frames) for one in LABELLED)
    labeller = CycleLabeller(reference, STEPS, labels, frames, FPS, decisions or {})
    return labeller(Teacher(), [unlabelled(*one, file_frames) for one in enumerate(traces)])


def learnt(found):
    """By video, its labels, with a question mark for one that is left out."""
    return {
        cycle.recording.name: "".join(STEPS[step - 1] if step > 0 else "?" for step in cycle.segments[:, 2])
        for cycle in found.cycles
    }


@pytest.mark.parametrize("reference", [REFERENCE, None], ids=["reference", "order of the labels"])
def test_one_worker_in_three_who_always_skips_a_step_teaches_nothing(reference):
    found = label(["abcdef", "abdef", "abcdef"] * 4, reference)
    (habit,) = found.habits
    assert (habit.step, habit.videos, habit.of_cycles) == ("c", ["v1", "v4", "v7", "v10"], 12)
    assert learnt(found) == {f"v{number}": "abcdef" for number in range(12) if number % 3 != 1}


def test_a_step_that_one_stretch_of_time_lacks_is_a_habit_though_its_share_is_small():
    found = label(["abcdef"] * 20 + ["abcef"] * 5 + ["abcdef"] * 15)
    assert [(habit.step, len(habit.videos)) for habit in found.habits] == [("d", 5)]


def test_the_sample_of_cycles_is_bounded_and_spread_over_all(monkeypatch):
    monkeypatch.setattr(aligning, "MOST_CYCLES", 4)
    assert sorted(learnt(label(["abcdef"] * 8))) == ["v0", "v2", "v4", "v6"]


def decisions_on(tmp_path, *kinds, file_frames=10_000):
    file, frame = divmod(film("abdef", 0).segments[2, 0], file_frames)
    name, at_s = "v0" + "+" * file, frame / FPS
    about = {"video": name, "sha256": name, "start_s": max(0, at_s - 2), "end_s": at_s + 2}
    finding = {"kind": "missing", "activity": "c", "at_s": at_s}
    entries = [Entry(id=str(n), kind=kind, finding=finding, **about) for n, kind in enumerate(kinds)]
    save_entries(locate(tmp_path), entries)
    return read_decisions([tmp_path])


def test_a_dismissed_skip_is_learnt_as_done_even_where_others_skip_it_by_habit(tmp_path):
    found = label(["abdef"] * 4, decisions=decisions_on(tmp_path, "confirm", "dismiss"))
    assert learnt(found) == {"v0": "abcdef"}


@pytest.mark.parametrize("file_frames", [10_000, 20], ids=["one file", "short files"])
def test_a_confirmed_skip_is_never_learnt_as_done(tmp_path, file_frames):
    decisions = decisions_on(tmp_path, "dismiss", "confirm", file_frames=file_frames)
    found = label(["abdef", "abcdef"], decisions=decisions, file_frames=file_frames)
    assert learnt(found) == {"v0": "a??ef", "v1": "abcdef"}


def test_a_reference_that_is_not_written_yet_gives_way_to_the_order_of_the_labels(caplog):
    assert learnt(label(["abcdef"], net_from_document(["First step", "Last step"], "r"))) == {"v0": "abcdef"}
    assert "None of the reference's steps is in the labels" in caplog.text
