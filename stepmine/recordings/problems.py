"""What keeps a recording, or a part of it, from being judged."""

from typing import Literal

from pydantic import BaseModel

ProblemKind = Literal[
    "unreadable",
    "unreachable",
    "decoder_died",
    "internal_error",
    "name_not_text",
    "damaged",
    "pictures_missing",
    "frozen",
    "few_pictures",
    "work_blanked",
    "unlike",
    "poor_light",
    "task_failed",
    "changed",
    "handed_on",
    "starts_cut_off",
    "ends_cut_off",
    "gap",
    "clock_jump",
    "variant_unknown",
    "no_revision",
    "names_unclear",
    "untimed",
    "nothing_seen",
    "too_many_orders",
    "past_limit",
    "no_probabilities",
    "unlearnt",
]
_MAY_PASS: set[ProblemKind] = {"unreachable", "decoder_died", "internal_error", "task_failed", "changed"}


class Problem(BaseModel, frozen=True):
    """`stepmine.findings.problem_words` has the sentence for each kind."""

    kind: ProblemKind
    start_s: float | None = None
    end_s: float | None = None
    """The stretch of the recording that it is about, where the rest is sound."""
    detail: str = ""
    """For display only: what a decoder or server said, a rate, or the name of a region or another night."""

    @property
    def may_pass(self) -> bool:
        """Whether trying again may help."""
        return self.kind in _MAY_PASS

    @property
    def stretch(self) -> tuple[float, float] | None:
        return None if self.start_s is None or self.end_s is None else (self.start_s, self.end_s)

    def shifted(self, by_s: float) -> "Problem":
        """The same problem on a clock that starts so much earlier. No stretch starts before 0."""
        if self.stretch is None or not by_s:
            return self
        start_s, end_s = (max(round(edge_s + by_s, 3), 0.0) for edge_s in self.stretch)
        return self.model_copy(update={"start_s": start_s, "end_s": end_s})
