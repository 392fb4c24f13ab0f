"""How far the labelling has come, and what is most worth doing next."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from stepmine.nightly.deployment import Deployment
from stepmine.recordings.matching import Matcher, at_station
from stepmine.recordings.recording import Recording
from stepmine.serve.labelling.edits import Labels
from stepmine.serve.labelling.keys import step_names
from stepmine.serve.labelling.reading import LABELS, read_label_file
from stepmine.serve.labelling.suggestions import Found, Suggestions
from stepmine.serve.reference.files import own_reference
from stepmine.serve.reports import PAGE
from stepmine.serve.steps.journal import was_only_renamed
from stepmine.serve.work import cycles_file
from stepmine.training.score_table import examples_wanted
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import step_key
from stepmine_eventlog.table import IGNORE
from stepmine_ml.model import CARD, Model
from stepmine_ml.scoring import Scores, StepScore
from stepmine_ml.training.label_errors import SuspectLabel

ENOUGH_TO_SUGGEST, _ENOUGH_TO_TRAIN = 3, 5
_DOUBTFUL = 0.8
"""A suggested step with less confidence is one that the model is unsure of."""

Next = Literal["add_videos", "cycles", "label", "suggest", "train", "reference", "check", "report"]


@dataclass(frozen=True)
class StepProgress:
    name: str
    labelled: int
    wanted: int
    """How many more examples it needs."""
    score: StepScore | None


@dataclass(frozen=True)
class VideoProgress:
    recording: Recording
    labels: Labels | None
    suggested: Found | None
    wanted_steps: tuple[str, ...]
    """The suggested steps that are short of examples."""
    suspects: int

    @property
    def is_done(self) -> bool:
        return self.labels is not None and not self.labels.unlabelled

    @property
    def step_count(self) -> int:
        return sum(span.activity != IGNORE for span in self.labels.spans) if self.labels else 0

    @property
    def doubts(self) -> int:
        return sum(step.confidence < _DOUBTFUL for step in self.suggested.steps) if self.suggested else 0

    @property
    def urgency(self) -> tuple[int, float]:
        """Unfinished work first; then what would teach the model most for each step that is looked at."""
        if self.labels:
            return (3, 0) if self.labels.unlabelled else (0, self.suspects)
        if self.suggested is None:
            return 1, 0
        steps = self.suggested.steps
        doubt = sum(1 - step.confidence for step in steps) / len(steps) if steps else 1
        return 2, self.suggested.is_unlike + doubt + len(self.wanted_steps) / max(len(steps), 1)


class Progress:
    """The project as it is now. Each part is worked out when it is first asked for."""

    def __init__(self, project: Deployment) -> None:
        self._project, self._plant = project, project.whole.folder
        self._card = project.model / CARD
        self._report = project.report / PAGE
        self._renames = project.settings.check.renames
        self.like = project.original.name if project.original is not project else None
        self.reference = own_reference(project)
        self.file = read_label_file(project)
        self.suggestions = Suggestions.read(project)

    @cached_property
    def scores(self) -> Scores | None:
        try:
            return Model.open(self._card.parent).card.cross_validated
        except InputError:  # there is none yet, or DVC is replacing it
            return None

    @cached_property
    def steps(self) -> list[StepProgress]:
        names = {step_key(name): name for name in step_names(self._project, self.file)}
        counts = Counter(map(step_key, self.file.steps()))
        scores = (
            {step_key(self._renames(n)): score for n, score in self.scores.steps.items()}
            if self.scores
            else {}
        )
        return [
            StepProgress(name, counts[key], examples_wanted(counts[key], scores.get(key)), scores.get(key))
            for key, name in names.items()
        ]

    @cached_property
    def videos(self) -> list[VideoProgress]:
        """The most urgent first."""
        wanted = {step_key(step.name) for step in self.steps if step.wanted}
        videos = []
        for recording in self.file.recordings:
            found = self.suggestions.of(recording)
            names = dict.fromkeys(step.activity for step in (found.steps if found else ()))
            short = tuple(name for name in names if step_key(name) in wanted)
            labels, suspects = self.file.labels(recording.name), self.suspects[recording.name]
            videos.append(VideoProgress(recording, labels, found, short, len(suspects)))
        return sorted(videos, key=lambda video: video.urgency, reverse=True)

    @cached_property
    def suspects(self) -> dict[str, list[SuspectLabel]]:
        """By recording, the labels that training doubted, and that have not been changed since."""
        recordings, found = self.file.recordings, defaultdict(list)
        matcher = Matcher(recording.video for recording in recordings)
        for stored in self.scores.suspect_labels if self.scores else ():
            one = stored.model_copy(
                update={key: self._renames(getattr(stored, key)) for key in ("label", "seen")}
            )
            videos = matcher.fitting(one.video)
            for recording in at_station([r for r in recordings if r.video in videos], one.station or ""):
                labels = self.file.labels(recording.name)
                if labels and step_key(_label_at(labels, (one.start_s + one.end_s) / 2)) == step_key(
                    one.label
                ):
                    found[recording.name].append(one)
        return found

    @cached_property
    def next(self) -> Next:
        if self.like:
            return "check" if _is_older(self._report, self._card, self._project.reference) else "report"
        if not self.videos:
            return "add_videos"
        if not (self.file.rows or cycles_file(self._project).exists()):
            return "cycles"
        begun, is_left = len(self.file.rows), not self.videos[0].is_done
        is_short = sum(video.is_done for video in self.videos) < _ENOUGH_TO_TRAIN
        if (is_left and is_short) or not self.file.steps():
            is_due = begun >= ENOUGH_TO_SUGGEST and not self.suggestions.learnt_from
            return "suggest" if is_due and is_left and self.videos[0].labels is None else "label"
        # Training aligns the other videos with the reference, so that comes first.
        if self.reference is None:
            return "reference"
        if self.is_model_outdated:
            return "train"
        return "check" if _is_older(self._report, self._card, self.reference) else "report"

    @property
    def has_model(self) -> bool:
        return self._card.exists()

    @property
    def is_model_outdated(self) -> bool:
        """A step that was only renamed needs no new training."""
        labels = self._project.original.folder / LABELS
        return _is_older(self._card, labels) and not (
            self.has_model and was_only_renamed(self._project, self._card)
        )

    @property
    def report(self) -> str | None:
        """The address of the station's own report, below the app's."""
        return self._report.relative_to(self._plant).as_posix() if self._report.exists() else None


def _label_at(labels: Labels, time_s: float) -> str:
    return next((span.activity for span in labels.spans if span.start_s <= time_s < span.end_s), "")


def _is_older(result: Path, *sources: Path) -> bool:
    if not result.exists():
        return True
    return any(source.exists() and source.stat().st_mtime > result.stat().st_mtime for source in sources)
