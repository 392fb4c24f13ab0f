"""A make-believe recogniser, for testing verdicts without videos. Steps are single letters."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import safetensors.numpy
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from stepmine.recordings.manifest import Framing
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import Part, Recording
from stepmine.recordings.run import write_run
from stepmine.recordings.videos import Video
from stepmine_conformance.evidence.frames import Frames, Labelled
from stepmine_ml.card import Card, TrainedWith, TrainingVideo
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.engines.segments import decode_steps, paint
from stepmine_ml.model import CALIBRATION, CARD, Model
from stepmine_ml.settings import TrainSettings

STEPS = list("abcdefx")
FPS = 5


@dataclass(frozen=True)
class Film:
    name: str
    probabilities: np.ndarray
    segments: np.ndarray
    progress: np.ndarray | None = None
    strangeness: np.ndarray | None = None

    @property
    def frames(self):
        return Frames(self.probabilities, self.progress, self.strangeness)

    @property
    def labelled(self):
        return Labelled("", self.frames, self.segments)


def film(trace, seed, noise=1.0, phases=False):
    """A video of the steps, about 4 s each. `noise` makes the recogniser slip, a second at a time.

    With `phases` it is seen as by today's default engine, and without as by the first release's.
    """
    random = np.random.default_rng(seed)
    lengths = np.round(20 * random.lognormal(0, 0.25, len(trace))).astype(int)
    ends = 8 + np.cumsum(lengths)
    segments = np.column_stack([ends - lengths, ends, [STEPS.index(step) + 1 for step in trace]]).astype(int)
    truth = np.eye(len(STEPS) + 1)[paint(segments, lengths.sum() + 16)]
    slips = gaussian_filter1d(random.normal(size=truth.shape), 2, axis=0) * 2.7 * noise
    video = Film(
        f"{trace}-{seed}", softmax(6 * gaussian_filter1d(truth, 1, axis=0) + slips, axis=1), segments
    )
    if not phases:
        return video
    along = np.pad(np.concatenate([np.linspace(0, 5, length) for length in lengths]), 8)
    along += gaussian_filter1d(random.normal(size=len(along)), 2) * noise
    progress = softmax(-np.square(along[:, None, None] - np.arange(6)), axis=2).repeat(len(STEPS) + 1, axis=1)
    strangeness = gaussian_filter1d(random.normal(size=(len(along), 2)), 2, axis=0)
    return replace(video, progress=progress, strangeness=strangeness)


def with_slip(video, step, at, frames=4):
    """The same video, with a moment that the recogniser takes for another step."""
    probabilities = video.probabilities.copy()
    probabilities[at : at + frames] = 0.03 * probabilities[at : at + frames]
    probabilities[at : at + frames, STEPS.index(step) + 1] += 0.97
    return replace(video, probabilities=probabilities)


def write_simulated_run(folder, videos, training, **recordings):
    """A run of `videos`, by case; None is an unreadable one. `recordings` adds to a case's manifest entry."""
    (model := folder.with_name(f"{folder.name}-model")).mkdir(parents=True)
    arrays = {
        f"{i}.{name}": getattr(v, name)
        for i, v in enumerate(training)
        for name in ("probabilities", "segments")
    }
    (model / CALIBRATION).write_bytes(content := safetensors.numpy.save(arrays))
    card = Card(
        id="simulated",
        engine="fast",
        steps=STEPS,
        fps=FPS,
        engine_version=1,
        features="fast-2",
        settings=TrainedWith.of(TrainSettings()),
        training_data_sha256="",
        videos=[TrainingVideo(name=video.name, sha256="", person="") for video in training],
        least_likeness=0,
        cross_validated=None,
        files={CALIBRATION: hashlib.sha256(content).hexdigest()},
    )
    (model / CARD).write_text(card.model_dump_json())
    listed, found = [], {}
    for case, video in videos.items():
        entry = {"video": f"/videos/{case}.mp4", "sha256": f"sha-{case}"} | recordings.get(case, {})
        source = Video(address=entry.pop("video"), name=case, sha256=entry.pop("sha256"))
        if video is None:
            entry["problems"] = [Problem(kind="unreadable", detail="The file is empty.")]
        else:
            found[case] = Recognition(video.probabilities, decode_steps(video.probabilities, 3))
        part = Part(video=source, duration_s=video and len(video.probabilities) / FPS)
        listed.append(Recording(name=case, parts=[part], **entry))
    return write_run(folder, Model(model, card), Framing(), listed, found)
