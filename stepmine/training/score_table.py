"""Scores as text for a terminal."""

from collections.abc import Sequence

from stepmine_eventlog.names import listed
from stepmine_ml.card import Card, Catch, Habit
from stepmine_ml.scoring import Scores, StepScore

_FEW_LABELS = 5
_POOR = 70.0
_SUSPECTS_SHOWN, _VIDEOS_NAMED = 15, 3
_FAULTS = {
    "swap": "Two swapped steps are",
    "repeat": "A repeated step is",
    "redo": "A step undone and redone is",
}


def score_table(scores: Scores) -> str:
    width = max(map(len, ["Step", *scores.steps]))
    lines = [
        f"Videos            {scores.videos}",
        f"Frame accuracy    {scores.accuracy:.1f} ({scores.accuracy_with_idle:.1f} with idle time)",
        f"Edit score        {scores.edit:.1f}",
        "F1 at 10/25/50    " + " / ".join(f"{value:.1f}" for value in scores.f1.values()),
        "AP at 0.3/0.5/0.7 " + " / ".join(f"{value:.1f}" for value in scores.ap.values()),
        "",
        f"{'Step':{width}}  Labelled  Recognised  Precision  Recall",
    ]
    lines += [
        f"{name:{width}}  {step.labelled:8}  {step.recognised:10}  {step.precision:9.1f}  {step.recall:6.1f}"
        for name, step in scores.steps.items()
    ]
    if scores.confusions:
        lines.append("")
    lines += [
        f'"{c.step}" is taken for "{c.taken_for}" {c.share:.0f}% of its time.' for c in scores.confusions[:8]
    ]
    if scores.suspect_labels:
        lines += ["", "Labels to look at again, the likeliest errors first:"]
    for one in scores.suspect_labels[:_SUSPECTS_SHOWN]:
        place = f"{one.video} @ {one.station}" if one.station else one.video
        label = f'labelled "{one.label}"' if one.label else "no label"
        lines.append(f'  {place}, {one.start_s:.1f} to {one.end_s:.1f} s: {label}, but "{one.seen}" is seen')
    return "\n".join(lines)


def catch_table(catches: Sequence[Catch]) -> str:
    """What became of the faults that were planted in the held-out videos."""

    def line(subject: str, some: list[Catch]) -> str:
        caught, planted = sum(one.caught for one in some), sum(one.planted for one in some)
        return f"{subject} caught {caught / planted:.0%} of the time ({caught} of {planted})."

    lines = ["Faults planted in the held-out videos", ""]
    lines += [
        line(subject, some)
        for edit, subject in _FAULTS.items()
        if (some := [c for c in catches if c.edit == edit])
    ]
    lines += [line(f'A skipped "{one.step}" is', [one]) for one in catches if one.edit == "skip"]
    return "\n".join(lines)


def unlabelled_report(card: Card) -> str:
    """What was learnt from the unlabelled videos, and what was left out."""
    learnt = f"Learnt from {card.aligned_cycles:,} cycles of {len(card.unlabelled):,} unlabelled recordings."
    return "\n".join([learnt, *map(habit_words, card.habits)])


def habit_words(habit: Habit) -> str:
    return (
        f'"{habit.step}" was not seen in {len(habit.videos):,} of {habit.of_cycles:,} unlabelled cycles, '
        f"which were left out. Watch {listed(dict.fromkeys(habit.videos), _VIDEOS_NAMED)}: either the step "
        "is skipped there by habit, or it looks different from the labelled videos and needs labels there."
    )


def examples_wanted(labelled: int, score: StepScore | None) -> int:
    """How many more labels a step needs: to be no longer rare, or half as many again if it is seen poorly."""
    is_poor = score is not None and min(score.precision, score.recall) < _POOR
    return max(_FEW_LABELS - labelled, (labelled // 2 + 1) * is_poor)


def labelling_advice(scores: Scores) -> str:
    """Which steps need more labels: the rare ones, and those that are often missed or imagined."""
    needy = [
        name
        for name, step in sorted(scores.steps.items(), key=lambda item: item[1].recall)
        if examples_wanted(step.labelled, step)
    ]
    return f"More labels would help most for {listed(needy)}." if needy else "No step is short of labels."
