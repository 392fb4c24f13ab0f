"""Judges edits that are made on prepared frames, which spares writing and decoding a file for each."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from benchmarks.edits import Edit
from benchmarks.procedures import Procedure
from benchmarks.splicing import Stretch
from stepmine.recordings.recording import recordings_of
from stepmine.recordings.seen import frames_of, labelled_of
from stepmine.recordings.videos import name_videos
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine.training.examples import prepared_videos
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.decision import decide
from stepmine_conformance.evidence.scoring import CaseScorer
from stepmine_conformance.evidence.tuning import TUNING, Tuning
from stepmine_conformance.reference.read import read_reference
from stepmine_ml.engines.fast.playing import cut_together
from stepmine_ml.model import Model
from stepmine_ml.preprocessing.prepared import chunks_of
from stepmine_ml.training.edits import Splice


def judge_quickly(
    work: Path, folder: Path, of: Procedure, edits: Sequence[Edit], tuning: Tuning = TUNING
) -> Iterator[dict]:
    """As the commands would, but with no test of whether the picture is like the training videos."""
    model, settings = Model.open(folder / "model"), Settings()
    recogniser, card = model.recogniser("cpu"), model.card
    labelled = [labelled_of(video) for video in model.held_out()]

    @cache
    def scorer(reference: Path) -> CaseScorer:
        budget = settings.check.false_alarm_budget
        return CaseScorer(
            read_reference(reference), card.steps, card.fps, labelled, budget, card.faintest_skips, tuning
        )

    videos = name_videos(sorted({stretch.video for edit in edits for stretch in edit.stretches}))
    recordings = recordings_of(videos, settings.camera)
    with prepared_videos(recordings, model.preparation(), settings, locate(work / "work")) as prepared:
        files = {recording.video.address: file for recording, file in prepared}
        for edit in edits:
            sources = [files[stretch.video] for stretch in edit.stretches]
            pieces = [_piece(n, stretch, len(sources[n])) for n, stretch in enumerate(edit.stretches)]
            arrays = cut_together(
                [file.mapped() for file in sources], [p for p in pieces if p.stop > p.first]
            )
            found = recogniser.recognise(chunks_of(arrays))
            evidence = scorer(of.reference_of(edit.video)).score(
                frames_of(found), found.steps[:, :3].astype(int).tolist()
            )
            judged = decide(Assessment.of_order(evidence))
            named = [(deviation.kind, deviation.activity) for deviation in judged.deviations]
            yield {"verdict": judged.verdict, "p_deviates": judged.p_deviates, "named": named}


def _piece(number: int, stretch: Stretch, frames: int) -> Splice:
    stop = frames if stretch.stop is None else stretch.stop
    if not stretch.speed:
        return Splice(number, stretch.first, stop, "still")
    play = "forwards" if stretch.speed > 0 else "backwards"
    return Splice(number, stretch.first, min(stop, frames), play, abs(stretch.speed))
