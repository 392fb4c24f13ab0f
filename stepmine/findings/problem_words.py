"""Problems as sentences, for display only."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from stepmine.recordings.problems import Problem, ProblemKind
from stepmine.recordings.recording import Recording

logger = logging.getLogger(__name__)

_SENTENCES: dict[ProblemKind, str] = {
    "unreadable": "{detail}",
    "unreachable": "The file cannot be opened ({detail}). Check that it is there and may be read.",
    "decoder_died": "The decoding process crashed, hung or ran out of memory, so the video was not looked "
    "at. The file may be sound. Run again, and if only this file keeps failing, export it as H.264.",
    "internal_error": "An error within stepmine ({detail}) kept this video from being looked at. The file is "
    "not at fault. Report the error with the log's traceback, and run again after an upgrade.",
    "name_not_text": "The file's name is not UTF-8 text. Rename the file.",
    "damaged": "The video is damaged or cut short: {when} is lost. Copy it again.",
    "pictures_missing": "The video has no pictures from {when}, so what was done then was not seen. "
    "Check the camera's connection and its recorder.",
    "frozen": "The picture is frozen from {when}, so what was done then was not seen. "
    "Check the camera's connection and its recorder.",
    "few_pictures": "The frame rate falls to {detail} a second, {when}, which is too few frames to follow "
    "the work. Raise the camera's rate, or train on videos of this one.",
    "work_blanked": "The private region {detail} hides work that the model was trained to see. "
    "Make the region smaller, or train again with it.",
    "unlike": "The picture is unlike the training videos, {when}. "
    "Check that the camera has not moved and its lens is clear.",
    "poor_light": "The light is too poor to show the work, {when}: the picture is too dark, noisy, "
    "washed out or unsteady. Check that the lens is clear, light the station as in the training videos, "
    "and fix the camera's exposure.",
    "task_failed": "Its task failed, so it was not looked at. The task's log in Airflow says why.",
    "changed": "The file changed or went away during the run. The next night takes it as it is then.",
    "handed_on": "It was not finished in time, and the night {detail} took it up.",
    "starts_cut_off": "Cut short: the recording starts in the middle of this case.",
    "ends_cut_off": "Cut short: the recording ends in the middle of this case.",
    "gap": "Some of this case may lie in a time that none of the camera's files covers.",
    "clock_jump": "The camera's clock {detail}, so it is not known what was lost or filmed twice where this "
    "case meets the edge of a file. Check the camera's time server.",
    "variant_unknown": "It fits one of the references, but its variant ({detail}) has none, "
    "so the wrong one may have been built. See to its unit, or add the variant's reference.",
    "no_revision": "No revision of the reference was in force yet, as the earliest is valid from {detail}. "
    "Add the one before it below a line `---` in the same file.",
    "names_unclear": "Was a step renamed? The reference {detail}. "
    "If so, run `stepmine steps rename OLD NEW`. "
    "If the step is new, label it and train again, or list it under not_filmed.",
    "untimed": "The steps fit, but the log lacks the times for this rule: {detail}.",
    "nothing_seen": "No step was seen in the video.",
    "too_many_orders": "Past a limit: the reference allows too many orders of steps "
    "to align this case with it.",
    "past_limit": "Past a limit. {detail}",
    "no_probabilities": "The run holds no frame probabilities for this case.",
    "unlearnt": "No deviation was seen, but the model never learnt {detail}. "
    "Label what is lacking and train again, or list it under not_filmed in the reference.",
}
_MOST_STRETCHES = 3


def problem_words(problems: Iterable[Problem]) -> str:
    """A sentence or two for each kind.

    >>> problem_words(Problem(kind="damaged", start_s=a, end_s=b) for a, b in [(3.2, 65), (70, 71)])
    'The video is damaged or cut short: 0:00:03 to 0:01:05 and 0:01:10 to 0:01:11 is lost. Copy it again.'
    """
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind].append(problem)
    return " ".join(
        _SENTENCES[kind].format(detail=alike[0].detail, when=_when([s for p in alike if (s := p.stretch)]))
        for kind, alike in by_kind.items()
    )


def warn_of_problems(recordings: Iterable[Recording]) -> None:
    for recording in recordings:
        if recording.problems:
            logger.warning("%s: %s", recording.video.address, problem_words(recording.problems))


def _when(stretches: Sequence[tuple[float, float]]) -> str:
    named = [
        " to ".join(str(timedelta(seconds=round(s))) for s in one) for one in stretches[:_MOST_STRETCHES]
    ]
    more = [f"{len(stretches) - _MOST_STRETCHES} more"] if stretches[_MOST_STRETCHES:] else []
    return " and ".join(named + more) or "some of the time"
