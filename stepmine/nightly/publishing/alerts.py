"""Decides whether a night is worth a notification."""

from stepmine.nightly.publishing.overview import NightRow
from stepmine.settings.airflow import NotifySettings
from stepmine_eventlog.names import listed


def alert_for(row: NightRow, settings: NotifySettings) -> str | None:
    """The text to send, or None. A manual run sends nothing: someone is watching it."""
    if row.stations:
        troubles = [
            f"{name} {said}" for name, own in row.stations.items() if (said := _trouble(own, settings))
        ]
        text = f"The night of {row.at:%Y-%m-%d}: {' '.join(troubles)}" if troubles else None
    else:
        said = _trouble(row, settings)
        text = said and f"The night of {row.at:%Y-%m-%d} {said}"
    return text if row.scheduled else None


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
