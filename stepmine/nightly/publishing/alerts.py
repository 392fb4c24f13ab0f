"""Decides whether a night is worth a notification, and words it."""

from stepmine.nightly.publishing.overview import NightRow
from stepmine.report.wording import counted, duration
from stepmine.settings.airflow import NotifySettings
from stepmine_eventlog.names import listed

_COUNTED = {"deviates": "deviating", "unsure": "in doubt", "unchecked": "not checked"}


def alert_for(row: NightRow, settings: NotifySettings, runs_a_day: int = 1) -> str | None:
    """The text to send, or None. A manual run sends nothing: someone is watching it."""
    night = f"The night of {row.at:%Y-%m-%d}" if runs_a_day == 1 else f"The run of {row.at:%Y-%m-%d %H:%M}"
    troubles = [
        f"{name or night} {said}"
        for name, own in (row.stations or {"": row}).items()
        for said in (_critical(own), _trouble(own, settings))
        if said
    ]
    digest = _digest(row) if settings.digest else []
    if not row.scheduled or not (troubles or digest):
        return None
    heading = [] if troubles and not row.stations else [f"{night}:"]
    return " ".join([*heading, *troubles, *digest])


def _digest(row: NightRow) -> list[str]:
    if row.failure or not (outcome := row.outcome):
        return []
    counts = (f"{outcome.verdicts[v]:,} {words}" for v, words in _COUNTED.items() if outcome.verdicts.get(v))
    said = [f"{counted(sum(outcome.verdicts.values()), 'case')}, with {', '.join(counts) or 'none flagged'}."]
    if outcome.queue and outcome.queue.cases:
        said.append(
            f"The queue has {counted(outcome.queue.cases, 'case')}, in {duration(outcome.queue.seconds)}."
        )
    for name, own in (row.stations or {"": row}).items():
        said += [f"{name}: {words}" if name else words for words in (own.outcome.news if own.outcome else ())]
    return said


def _critical(row: NightRow) -> str | None:
    alarms = row.outcome.critical_alarms if row.outcome and not row.failure else {}
    steps = ", ".join(f"{listed([step])} in {counted(count, 'case')}" for step, count in alarms.items())
    return f"has an alarm on a critical step: {steps}." if alarms else None


def _trouble(row: NightRow, settings: NotifySettings) -> str | None:
    outcome = row.outcome
    if row.failure or outcome is None:
        return f"failed. {row.failure.cause if row.failure else ''}".strip()
    if outcome.videos == 0:
        return "brought no videos. Check the cameras and their upload." if settings.no_videos else None
    deviating, unchecked = (outcome.verdicts.get(verdict, 0) for verdict in ("deviates", "unchecked"))
    checked = sum(outcome.verdicts.values()) - unchecked
    if unchecked and not checked:
        return f"has no verdict: all {unchecked} cases are unchecked. The report says why."
    if checked and deviating / checked > settings.deviating_share:
        return (
            f"needs a look: {deviating} of {checked} checked cases deviate, "
            f"above the limit of {settings.deviating_share:.0%}."
        )
    if unreadable := [*outcome.unreadable, *outcome.unreadable_exports]:
        return f"could not read {listed(unreadable, 3)}."
    if outcome.unfilmed_units:
        return (
            f"has no case for {outcome.unfilmed_units} of the booked units. Check the camera and its clock."
        )
    return None
