"""What a person meant on a report's page, and the entries that record it.

A statement is about a case, on the case's clock. An entry is about one video file, so that it outlives a new
cut into cases. The app converts a statement at once, and a check converts those in a page's saved file.
"""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Self
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, Discriminator, Field, FiniteFloat, Tag, model_validator

from stepmine.reviews.entries import Entry, EntryId, EntryKind, FindingKey, Name, Step
from stepmine.reviews.overlay import Span, overlaid

_MARGIN_S = 2.0
"""A decision's stretch reaches so far into its case, so that one at the very edge has only one case."""


class CaseVideo(BaseModel, frozen=True):
    """One of the video files that a case lies in."""

    video: str
    sha256: Name
    offset_s: FiniteFloat = 0


class CasePlace(BaseModel, frozen=True):
    """Where a case lies."""

    parts: tuple[CaseVideo, ...] = Field(min_length=1)
    station: str | None = None
    window: tuple[FiniteFloat, FiniteFloat] | None = None
    is_cut: bool = False
    """Whether it was cut from a longer recording."""

    @property
    def bounds(self) -> tuple[float, float]:
        return self.window or (-math.inf, math.inf)


class DecidedFinding(FindingKey, frozen=True):
    """A finding with the end of the time that it takes up."""

    until_s: FiniteFloat | None = None


class EntryName(BaseModel, frozen=True):
    """An entry that a report holds."""

    id: EntryId
    video: str
    sha256: Name


class Statement(BaseModel, frozen=True):
    """One thing that a person said about a case."""

    id: str = Field(default_factory=lambda: uuid4().hex, pattern=r"^[0-9a-f]{32}$")
    """Its first entry has the same id, and further ones have `-2`, `-3` and so on after it."""
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    by: str = ""
    kind: EntryKind
    case: CasePlace
    seen: frozenset[str] = frozenset()
    """The ids of the case's entries and statements that the person's page showed."""
    finding: DecidedFinding | None = None
    steps: tuple[Step, ...] = ()
    """All of the case's steps, as the person left them."""
    before: tuple[Step, ...] = ()
    old: Step | None = None
    made: Step | None = None
    """In an edit of the steps `before`, the step `old` became `made`. Either may be absent."""
    spot_check: bool = False
    unseen: bool = False
    retracts: "Statement | EntryName | None" = None

    @model_validator(mode="after")
    def _gives_entries(self) -> Self:
        if self.kind == "steps" and not (self.old or self.made):
            raise ValueError("an edit names a step as `old` or `made`")
        if not self.entries():
            raise ValueError("it says nothing about its case")
        return self

    def entries(self) -> list[Entry]:
        """The same ones at each call, so that a statement that is saved twice counts once.

        >>> case = CasePlace(parts=[{"video": name, "sha256": name, "offset_s": at}
        ...                         for name, at in (("a", 0), ("b", 60))], window=(50, 70))
        >>> [(e.video, e.start_s, e.end_s) for e in Statement(kind="watched", case=case).entries()]
        [('a', 50.0, 60.0), ('b', 0.0, 10.0)]
        """
        if self.kind == "retract":
            names = self.retracts.entries() if isinstance(self.retracts, Statement) else [self.retracts]
            pieces = [self._entry(video=n.video, sha256=n.sha256, retracts=n.id) for n in names if n]
        else:
            pieces = [piece for entry in self._on_case_clock() for piece in _by_file(entry, self.case.parts)]
        return [
            piece.model_copy(update={"id": f"{self.id}-{number}" if number > 1 else self.id})
            for number, piece in enumerate(pieces, 1)
        ]

    def _entry(self, **fields: Any) -> Entry:
        author = {
            "id": self.id,
            "at": self.at,
            "by": self.by,
            "kind": self.kind,
            "station": self.case.station,
        }
        return Entry(**author | self.case.parts[0].model_dump(exclude={"offset_s"}) | fields)

    def _on_case_clock(self) -> list[Entry]:
        if self.kind == "steps":
            return self._edit()
        if self.kind == "watched":
            known = [*map(_stretch, self.steps), *filter(None, [self.case.window])]
            return [self._listing(_hull(known), self.steps, spot_check=self.spot_check)] if known else []
        found, (from_s, to_s) = self.finding, self.case.bounds
        key = found and FindingKey(**found.model_dump())
        if self.kind == "inspected":
            said = {"start_s": from_s, "end_s": to_s, "finding": key, "spot_check": self.spot_check}
            return [self._entry(**said)] if self.case.window else []
        if found is None or found.at_s is None:
            return [self._entry(finding=key, unseen=self.unseen)]
        until_s = found.at_s if found.until_s is None else found.until_s
        start_s, end_s = max(from_s, found.at_s - _MARGIN_S), min(to_s, until_s + _MARGIN_S)
        return [self._entry(finding=key, start_s=start_s, end_s=end_s, unseen=self.unseen)]

    def _edit(self) -> list[Entry]:
        """A neighbour that only gives way is not listed, as the person has not vouched for it."""
        given = [self.made] if self.made else []
        stretches = [_stretch(step) for step in (self.old, self.made) if step]
        if max(start_s for start_s, _ in stretches) <= min(end_s for _, end_s in stretches):
            stretches = [_hull(stretches)]
        while True:
            entries = [
                self._listing(stretch, given, one_case=self._tie(stretch, given)) for stretch in stretches
            ]
            result = set(overlaid(map(_span, self.before), entries))
            disturbed = [step for step in self.steps if _span(step) not in result and step not in given]
            if not disturbed:
                return entries
            given = sorted([*given, *disturbed], key=_stretch)
            stretches = [_hull([*stretches, *map(_stretch, given)])]

    def _tie(self, stretch: tuple[float, float], given: Sequence[Step]) -> tuple[float, float] | None:
        """An edit at the edge of a case is tied to the nearest step, or the next cut might part them."""
        others = [step for step in self.steps if step not in given]
        if not (self.case.is_cut and others) or others[0].start_s < stretch[0] <= others[-1].start_s:
            return None
        return _hull([stretch, _stretch(others[0] if stretch[0] <= others[0].start_s else others[-1])])

    def _listing(self, stretch: tuple[float, float], steps: Sequence[Step], **fields: Any) -> Entry:
        inside = [step for step in steps if stretch[0] <= step.start_s and step.end_s <= stretch[1]]
        return self._entry(start_s=stretch[0], end_s=stretch[1], steps=inside, **fields)


def _form(said: object) -> str:
    is_statement = isinstance(said, Statement) or (isinstance(said, dict) and "case" in said)
    return "statement" if is_statement else "entry"


Said = Annotated[
    Annotated[Entry, Tag("entry")] | Annotated[Statement, Tag("statement")], Discriminator(_form)
]
"""An item of a saved file or of a request. Programs, and the pages of 0.2.0, send entries."""


def entries_of(said: Sequence[Entry | Statement]) -> list[Entry]:
    return [entry for one in said for entry in (one.entries() if isinstance(one, Statement) else [one])]


def _by_file(entry: Entry, parts: Sequence[CaseVideo]) -> Iterator[Entry]:
    """The pieces of an entry that fall into each video file. A file counts until the next one starts."""
    seams = [-math.inf, *(part.offset_s for part in parts[1:]), math.inf]
    for part, from_s, to_s in zip(parts, seams, seams[1:], strict=False):
        piece = entry.model_copy(update={"video": part.video, "sha256": part.sha256})
        if entry.gives_steps:
            steps = [step.model_copy(update=_cut(_stretch(step), from_s, to_s)) for step in entry.steps]
            kept = tuple(step for step in steps if step.start_s < step.end_s)
            piece = piece.model_copy(update=_cut(entry.stretch, from_s, to_s) | {"steps": kept})
            is_here = piece.stretch[0] < piece.stretch[1]
        else:
            is_here = entry.start_s is None or from_s <= sum(entry.stretch) / 2 < to_s
        if is_here:
            yield piece.shifted(-part.offset_s)


def _cut(stretch: tuple[float, float], from_s: float, to_s: float) -> dict[str, Any]:
    return {"start_s": max(stretch[0], from_s), "end_s": min(stretch[1], to_s)}


def _hull(stretches: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return min(start_s for start_s, _ in stretches), max(end_s for _, end_s in stretches)


def _stretch(step: Step) -> tuple[float, float]:
    return step.start_s, step.end_s


def _span(step: Step) -> Span:
    return Span(step.activity, step.start_s, step.end_s)
