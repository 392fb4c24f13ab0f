"""The queue in a supervisor's words, for the reports and the app."""

from stepmine.queue.planning import Queue, QueueCase
from stepmine.report.wording import KINDS, WHOLE_CASE, counted, duration


def length_words(queue: Queue) -> str:
    """What the queue holds, and how long it plays."""
    spots = sum(item.is_spot_check for item in queue.items)
    parts = ((len(queue.items) - spots, "flagged case"), (spots, "spot check"))
    held = " and ".join(counted(count, noun) for count, noun in parts if count)
    return f"{held}, in {duration(queue.seconds)}." if held else "There is nothing to watch."


def alarm_words(case: QueueCase) -> str:
    """What is held against a case.

    >>> alarm_words(QueueCase("press", "1", "unsure", 0.4, (("missing", "Glue"), ("too_long", ""))))
    'Glue may have been skipped; The case may have taken too long'
    """
    said = (f"{step or WHOLE_CASE} {KINDS[kind][case.verdict != 'deviates']}" for kind, step in case.findings)
    return "; ".join(said)


def faults_left_words(unwatched: list[QueueCase]) -> str:
    """The sum of the cases' probabilities is the number of faults to expect among them.

    >>> print(faults_left_words([QueueCase("", "1", "deviates", 0.9), QueueCase("", "2", "unsure", 0.7)]))
    About 2 faults are left among the 2 cases not watched. 1 of these cases has an alarm, which stands.
    """
    if not unwatched:
        return "No case is left unwatched."
    faults = round(sum(case.p_deviates for case in unwatched))
    left = (
        f"About {faults:,} faults are"
        if faults > 1
        else "About 1 fault is"
        if faults
        else "Probably no fault is"
    )
    words = f"{left} left among the {counted(len(unwatched), 'case')} not watched."
    if alarms := sum(case.verdict == "deviates" for case in unwatched):
        words += f" {alarms:,} of these cases {'has' if alarms == 1 else 'have'} an alarm, which stands."
    return words
