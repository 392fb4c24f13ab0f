"""Holds the clips of all published nights to today's regions."""

import logging
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from stepmine.nightly.store import Night
from stepmine.nightly.succession import settings_today
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_model
from stepmine.pictures.stored import StoredClips
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.storage.retention import CLIPS, is_clip
from stepmine_eventlog.errors import StepmineError
from stepmine_ml.settings import Region

logger = logging.getLogger(__name__)


def mask_stored_clips(tonight: Night, plant: Settings) -> None:
    """A new region may have been drawn for the view of a clip's own night, or for tonight's."""
    paths = (PurePosixPath(file.relative) for file in tonight.store.reports.files())
    for folder in sorted(
        {path.parent.parent for path in paths if path.parent.name == CLIPS and is_clip(path.name)}
    ):
        try:
            name, station = (*folder.parts, "", "")[:2]
            night = tonight.store.night(name).at_station(station)
            homes = tuple(partial(_home, one) for one in (night, tonight.at_station(station)))
            StoredClips(
                Gate(settings_today(night, plant), homes), night.report, partial(_stages, night)
            ).mask_all()
        except StepmineError as error:
            logger.warning("The clips of %s could not be checked against today's regions. %s", folder, error)


def _home(night: Night, station: str | None, region: Region | None) -> np.ndarray:
    statuses = night.statuses()
    return of_model(*([night / statuses.run] if statuses else []))(station, region)


def _stages(night: Night) -> Location:
    statuses = night.statuses()
    return night / statuses.check if statuses else night.report
