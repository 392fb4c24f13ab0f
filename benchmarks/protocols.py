"""Which videos train a model, with labels or without, and which are judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.edits import habit_edits
from benchmarks.procedures import Procedure
from benchmarks.splicing import splice

PROTOCOLS = ("known", "five", "five-alone", "habit", "unseen")
FIRST_VIDEOS, LABELLED = 3, 5


@dataclass(frozen=True)
class Split:
    """The videos of one model, by their names."""

    name: str
    labelled: list[str]
    judged: list[str]
    unlabelled: list[Path] = field(default_factory=list)
    habitual: tuple[str, ...] = ()
    """The people who always skip one step."""


def splits(of: Procedure, protocol: str, folds: Sequence[Sequence[str]], edits: Path) -> list[Split]:
    """Except under `unseen`, each person's first three videos train, and the later ones are judged.

    With `five`, only the first videos of five people have labels, and `five-alone` leaves out the others.
    `habit` is `five` where every third person always skips a step. Their videos are written to `edits`.
    """
    people = of.rows().groupby("video")["person"].first()
    if protocol == "unseen":
        return [
            Split(
                "".join(fold), list(people.index[~people.isin(fold)]), list(people.index[people.isin(fold)])
            )
            for fold in folds
        ]
    if of.known is None:
        training = list(people.groupby(people).head(FIRST_VIDEOS).index)
        judged = list(people.index.difference(training))
    else:
        training, judged = (list(people.index[people.isin(some)]) for some in of.known)
    if protocol == "known":
        return [Split("all", training, judged)]
    labelled = list(people[training].drop_duplicates().index[:LABELLED])
    rest = [] if protocol == "five-alone" else [video for video in training if video not in labelled]
    habitual = tuple(people.unique()[1::3]) if protocol == "habit" else ()
    skipping = {edit.video: edit for edit in habit_edits(of, habitual)}
    unlabelled = [
        splice(edits / f"{skipping[video].name}.mp4", skipping[video].stretches)
        if video in skipping
        else of.videos / video
        for video in rest
    ]
    return [Split("all", labelled, judged, unlabelled, habitual)]
