"""One recording's labels, and the edits that a page sends.

An edit names what it takes away and what it adds. So edits of different stretches all hold, one that is
sent twice holds once, and one that was made on labels which have changed since is refused.
"""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import Renames, step_key, tidy

Seconds = Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda time_s: round(time_s, 2))]
"""In hundredths: three decimals, as in 1.250, could be read as thousands."""
Stretch = tuple[Seconds, Seconds]
SpanKey = tuple[float, float, str]
Name = Annotated[str, AfterValidator(tidy)]


class ChangedMeanwhileError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Someone else has just labelled this stretch. Their labels are shown, and yours are not saved."
        )


class LabelSpan(BaseModel, frozen=True):
    """A step, or time to `ignore`."""

    activity: Name
    start_s: Seconds
    end_s: Seconds
    cells: dict[str, str] = {}
    """What else was typed into its row, by column. It stays with the step when that is moved or renamed."""

    @property
    def key(self) -> SpanKey:
        return self.start_s, self.end_s, step_key(self.activity)


class Labels(BaseModel, frozen=True):
    """Time that is neither in a span nor unlabelled is idle."""

    spans: tuple[LabelSpan, ...] = ()
    unlabelled: tuple[Stretch, ...] = ()
    """What nobody has looked at yet. Training leaves it out."""
    person: str = ""


class Edit(BaseModel, frozen=True):
    remove: tuple[LabelSpan, ...] = ()
    add: tuple[LabelSpan, ...] = ()
    seen: tuple[Stretch, ...] = ()
    """Stretches that are no longer unlabelled."""
    unseen: tuple[Stretch, ...] = ()
    person: Name | None = None

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        stretches = [*self.seen, *self.unseen, *((span.start_s, span.end_s) for span in self.add)]
        if not all(0 <= start_s < end_s for start_s, end_s in stretches):
            raise ValueError("a stretch must end after it starts")
        if not all(span.activity for span in self.add):
            raise ValueError("a step needs a name")
        return self

    def renamed(self, renames: Renames) -> Self:
        """A page that was open while a step was renamed still sends the former name."""
        spans = {
            part: tuple(
                span.model_copy(update={"activity": renames(span.activity)}) for span in getattr(self, part)
            )
            for part in ("remove", "add")
        }
        return self.model_copy(update=spans)

    @property
    def spellings(self) -> dict[str, str]:
        """By `step_key`, the new spelling of each step of which the edit changes only that."""
        before = {span.key: span.activity for span in self.remove}
        respelled = (span for span in self.add if before.get(span.key, span.activity) != span.activity)
        return {step_key(span.activity): span.activity for span in respelled}

    def applied_to(self, labels: Labels) -> Labels:
        there = {span.key for span in labels.spans}
        gone = {span.key for span in self.remove}
        new = {span.key for span in self.add}
        if new <= there and not (gone - new) & there:
            spans = labels.spans
        else:
            kept = [span for span in labels.spans if span.key not in gone]
            # A typed file may have overlaps of its own, which are no reason to refuse.
            claimed = without(_stretches(self.add), _stretches(self.remove))
            if not gone <= there or without(claimed, _stretches(kept)) != claimed:
                raise ChangedMeanwhileError
            spans = tuple(sorted([*kept, *self.add], key=lambda span: span.key))
        unlabelled = without([*without(labels.unlabelled, self.seen), *self.unseen], _stretches(spans))
        person = labels.person if self.person is None else self.person
        return Labels(spans=spans, unlabelled=unlabelled, person=person)


def _stretches(spans: Iterable[LabelSpan]) -> list[Stretch]:
    return [(span.start_s, span.end_s) for span in spans]


def without(stretches: Iterable[Stretch], holes: Iterable[Stretch]) -> tuple[Stretch, ...]:
    """The time that lies in a stretch and in no hole, in as few stretches as can be.

    >>> without([(4, 9), (0, 4)], [(1, 2), (8, 10)])
    ((0, 1), (2, 8))
    """
    changes: dict[float, list[int]] = {}
    for kind, some in enumerate((stretches, holes)):
        for start_s, end_s in some:
            changes.setdefault(start_s, [0, 0])[kind] += 1
            changes.setdefault(end_s, [0, 0])[kind] -= 1
    edges: list[float] = []
    inside = covered = 0
    for time_s, (entered, closed) in sorted(changes.items()):
        inside, covered = inside + entered, covered + closed
        if (inside > 0 and covered <= 0) != (len(edges) % 2 == 1):
            edges.append(time_s)
    return tuple(zip(edges[::2], edges[1::2], strict=True))
