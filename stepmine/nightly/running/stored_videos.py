"""What a stored run holds of each video."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from stepmine.recordings.problems import ProblemKind
from stepmine.recordings.recording import Recording
from stepmine.recordings.run import Run
from stepmine.storage.places import Location
from stepmine_eventlog.errors import InputError
from stepmine_ml.engines.interface import Recognition


@dataclass(frozen=True)
class Seen:
    """One video's recordings, and by their names what was found in them."""

    recordings: list[Recording]
    found: dict[str, Recognition]

    @property
    def is_final(self) -> bool:
        """Whether no further try can give more."""
        return not any(p.may_pass or p.kind == "handed_on" for r in self.recordings for p in r.problems)

    @property
    def has_failed(self) -> bool:
        return self.has_problem("task_failed", "decoder_died", "internal_error")

    def has_problem(self, *kinds: ProblemKind) -> bool:
        return any(problem.kind in kinds for r in self.recordings for problem in r.problems)

    def has_verdict(self, split: bool) -> bool:
        return any(
            r.name in self.found and all(split and p.stretch for p in r.problems) for r in self.recordings
        )

    @property
    def is_usable(self) -> bool:
        return bool(self.found) and not any(recording.is_unlike for recording in self.recordings)

    def is_less_than(self, earlier: "Seen") -> bool:
        return not self.is_final or (earlier.is_usable and not self.is_usable)


def seen_in(place: Location, folder: Path) -> dict[str, Seen]:
    """Fetch a run into the folder. Gives its videos by their case names."""
    place.download(folder)
    try:
        run = Run.open(folder)
        seen: dict[str, Seen] = defaultdict(lambda: Seen([], {}))
        for recording in run.manifest.recordings:
            seen[recording.video.name].recordings.append(recording)
            if found := run.recognition(recording.name):
                seen[recording.video.name].found[recording.name] = found
    except InputError as error:
        raise InputError(str(error).replace(str(folder), str(place))) from None
    return dict(seen)
