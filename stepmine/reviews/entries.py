"""A review: a record of what a person meant, which is added and never rewritten."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Literal, Self, TypeVar
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, Field, FiniteFloat, StringConstraints, model_validator

from stepmine_conformance.results import Kind
from stepmine_eventlog.labels import SLACK_S
from stepmine_eventlog.names import Renames

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
EntryId = Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z-]{1,40}$")]
EntryKind = Literal["confirm", "dismiss", "steps", "watched", "inspected", "retract"]
_Part = TypeVar("_Part", bound=BaseModel)


class Step(BaseModel, frozen=True):
    """A step as a person gave it. The activity `ignore` marks time that training leaves out."""

    activity: Name
    start_s: FiniteFloat
    end_s: FiniteFloat


class FindingKey(BaseModel, frozen=True):
    """Which deviation a decision is about."""

    kind: Kind
    activity: str
    at_s: FiniteFloat | None = None


class Entry(BaseModel, frozen=True):
    """What one person said about one stretch of one video. Times count from that video's start."""

    id: EntryId = Field(default_factory=lambda: uuid4().hex)
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    by: str = ""
    kind: EntryKind
    video: str
    """Its address, or the name of a plain log's case."""
    sha256: Name
    """What the video is known by."""
    station: str | None = None
    start_s: FiniteFloat | None = None
    end_s: FiniteFloat | None = None
    """The stretch. A retraction has none, and neither has a decision in a log without times."""
    finding: FindingKey | None = None
    """What a decision is about, or the fault that was seen in a stretch that was `inspected`."""
    steps: tuple[Step, ...] = ()
    """All steps of the stretch, for `steps` and `watched`."""
    one_case: tuple[FiniteFloat, FiniteFloat] | None = None
    """A stretch that the person saw as part of one case, so that no cut may fall in it."""
    person: str = ""
    """Who does the work, for training's folds."""
    spot_check: bool = False
    """Whether the case was watched because it was drawn at random."""
    unseen: bool = False
    """Whether a decision was made for the rest of a recurring alarm, without watching this case."""
    retracts: EntryId | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.kind == "retract") != (self.retracts is not None):
            raise ValueError("a retraction, and no other entry, names an entry as `retracts`")
        if self.kind != "inspected" and self.is_decision != (self.finding is not None):
            raise ValueError("a decision has a `finding`, and only an inspection may have one too")
        if self.gives_steps:
            if self.start_s is None or self.end_s is None or self.end_s <= self.start_s:
                raise ValueError("the stretch must end after it starts")
            for step in self.steps:
                if not self.start_s <= step.start_s <= step.end_s <= self.end_s:
                    raise ValueError(f'"{step.activity}" must lie in the stretch, and start before it ends')
        return self

    @property
    def is_decision(self) -> bool:
        return self.kind in ("confirm", "dismiss")

    @property
    def gives_steps(self) -> bool:
        return self.kind in ("steps", "watched")

    @property
    def stretch(self) -> tuple[float, float]:
        """Its start and end; without them, all time."""
        if self.start_s is None:
            return -float("inf"), float("inf")
        return self.start_s, self.start_s if self.end_s is None else self.end_s

    def shifted(self, by_s: float) -> "Entry":
        """The same entry on a timeline on which its video starts at `by_s`."""

        def moved(part: _Part, *times: str) -> _Part:
            known = (name for name in times if getattr(part, name) is not None)
            return part.model_copy(update={name: round(getattr(part, name) + by_s, 3) for name in known})

        parts = {
            "steps": tuple(moved(step, "start_s", "end_s") for step in self.steps),
            "finding": self.finding and moved(self.finding, "at_s"),
            "one_case": self.one_case and (self.one_case[0] + by_s, self.one_case[1] + by_s),
        }
        return moved(self, "start_s", "end_s").model_copy(update=parts)

    def renamed(self, renames: Renames) -> "Entry":
        """The same entry with today's names of its steps."""

        def named(part: _Part, name: str) -> _Part:
            return part.model_copy(update={"activity": renames(name)})

        if not renames:
            return self
        parts = {
            "steps": tuple(named(step, step.activity) for step in self.steps),
            "finding": self.finding and named(self.finding, self.finding.activity),
        }
        return self.model_copy(update=parts)

    def retraction(self, by: str) -> "Entry":
        """The entry that takes this one back."""
        about = self.model_dump(include={"video", "sha256", "station"})
        return Entry(kind="retract", retracts=self.id, by=by, **about)


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """Each entry once, however often it was saved, and the earliest first."""
    return sorted({entry.id: entry for entry in entries}.values(), key=lambda entry: (entry.at, entry.id))


def in_force(entries: Iterable[Entry]) -> list[Entry]:
    """Those that nobody took back, the earliest first.

    >>> said = Entry(kind="watched", video="1.mp4", sha256="ab", start_s=0, end_s=9)
    >>> in_force([said, said]) == [said], in_force([said, said.retraction("Ana")])
    (True, [])
    """
    entries = merged(entries)
    gone = {entry.retracts for entry in entries}
    return [entry for entry in entries if entry.kind != "retract" and entry.id not in gone]


def watched_stretches(entries: Iterable[Entry]) -> list[tuple[float, float]]:
    """The time that the entries in force have watched, in as few stretches as it takes."""
    joined: list[tuple[float, float]] = []
    for start_s, end_s in sorted(entry.stretch for entry in in_force(entries) if entry.kind == "watched"):
        if joined and start_s <= joined[-1][1] + SLACK_S:
            start_s, earlier_end_s = joined.pop()
            end_s = max(end_s, earlier_end_s)
        joined.append((start_s, end_s))
    return joined


def unwatched(start_s: float, end_s: float, entries: Iterable[Entry]) -> list[tuple[float, float]]:
    """The parts of a stretch that nobody has watched.

    >>> unwatched(0, 60, [Entry(kind="watched", video="1.mp4", sha256="ab", start_s=0.1, end_s=9)])
    [(9.0, 60)]
    """
    edges = [start_s, *(edge for stretch in watched_stretches(entries) for edge in stretch), end_s]
    gaps = ((max(a, start_s), min(b, end_s)) for a, b in zip(edges[::2], edges[1::2], strict=True))
    return [(a, b) for a, b in gaps if b - a > SLACK_S]
