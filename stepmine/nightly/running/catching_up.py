"""Publishes earlier nights again where an export or a review came after them. No video is recognised."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

import pandas as pd

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.planning import units
from stepmine.nightly.planning.inputs import CORRECTIONS, unpack_inputs
from stepmine.nightly.publishing.failures import failure_words
from stepmine.nightly.records import Outcome, VideoStatuses
from stepmine.nightly.running.checking import publish_again
from stepmine.nightly.running.workspace import published_workspace
from stepmine.nightly.store import Night, Store
from stepmine.nightly.succession import settings_today
from stepmine.settings import Settings
from stepmine.storage.places import StoredFile
from stepmine_eventlog.names import caseless_key

log = logging.getLogger(__name__)

LOOK_BACK = timedelta(days=90)


def catch_up(tonight: Night) -> None:
    """Follows a night's own reports. An earlier night that fails here is tried again by the next."""
    stations = {name: tonight.at_station(name) for name in tonight.layout.stations}
    tables = {name: units.exported_units(night) for name, night in stations.items()}
    exported = {name: units.by_time(table) for name, table in tables.items() if table is not None}
    for store in tonight.store.of_all_stations() if tonight.plant.scheduled else ():
        reviews, own = store.reviews.files(), tonight.at_station(store.station)
        # A former station's units may now be in the exports of any station.
        offered = exported.get(store.station if store.station in stations else next(iter(exported), ""))
        for night, statuses in _recent(store, tonight.plant.at) if reviews or offered else ():
            with _costing_only(night):
                today = settings_today(night, tonight.plant.settings)
                late = None
                if offered and night.name < tonight.name:
                    late = _late_units(night, offered(statuses.periods or night.plan.periods), today)
                if late is not None or _has_later_reviews(night, statuses, reviews):
                    is_current = store.station in stations and own.plan_file.exists()
                    _with_inputs_of(own if is_current else night.as_published(), night, statuses, today, late)
    for night in stations.values():
        if published := night.statuses():
            units.trim_units(night, published.periods or night.plan.periods)


def follow_reviews(station: Deployment, at: datetime) -> None:
    """Carry reviews that were made on another report of the same videos into the scheduled nights."""
    reviews = station.store.reviews.files()
    for night, statuses in _recent(station.store, at):
        if _has_later_reviews(night, statuses, reviews):
            with _costing_only(night), published_workspace(night, statuses, station.settings) as here:
                publish_again(here.with_corrections_of(station))


def _recent(store: Store, at: datetime) -> Iterator[tuple[Night, VideoStatuses]]:
    """A station's scheduled nights, the latest first."""
    for night in store.published_nights():
        outcome = Outcome.read_if_sound(night.outcome_file)
        if outcome and outcome.scheduled and not outcome.stations:
            if at - outcome.at > LOOK_BACK:
                return
            if statuses := night.statuses():
                yield night, statuses


def _with_inputs_of(
    latest: Night, night: Night, statuses: VideoStatuses, today: Settings, late: pd.DataFrame | None
) -> None:
    """Publish the night again, with the corrections that the `latest` night found."""
    if late is not None:
        still = statuses.unreadable_exports.keys() & latest.plan.unreadable_exports.keys()
        unreadable = {name: statuses.unreadable_exports[name] for name in sorted(still)}
        statuses = statuses.model_copy(update={"unreadable_exports": unreadable})
    with published_workspace(night, statuses, today) as here:
        unpack_inputs(latest, inputs := here.folder / ".latest")
        publish_again(here.with_job(corrections=inputs / CORRECTIONS), late)


def _late_units(night: Night, offered: pd.DataFrame, today: Settings) -> pd.DataFrame | None:
    """The night's units with these, if they say anything new about its stations."""
    if len(offered) and (places := night.plan.settings.camera.stations):
        offered = offered[offered["station"].map(caseless_key).isin(map(caseless_key, ["", *places]))]
    if offered.empty:
        return None
    known = units.stored_units(night)
    return units.updated(known, offered, today) if units.has_news(known, offered, today) else None


def _has_later_reviews(night: Night, statuses: VideoStatuses, reviews: list[StoredFile]) -> bool:
    """A saved review has the start of its video's hash in its name, whichever report it was made on."""
    published = night.outcome_file.stat()
    later = (file.relative for file in reviews if published and file.modified_s >= published.modified_s)
    about = {key for name in later for key in re.findall("[0-9a-f]{16}", name)}
    return any(sha256[:16] in about for sha256 in statuses.judged.values())


@contextmanager
def _costing_only(night: Night) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("Night %s could not be brought up to date. %s", night.name, failure_words(error))
