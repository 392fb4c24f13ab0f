"""The public call that opens months of nights."""

from datetime import date
from pathlib import Path

from stepmine.api.arguments import Params, PathLike, places, project_for
from stepmine.settings.project import PARAMS, Project
from stepmine.storage.places import locate
from stepmine.warehouse.nights import Nights
from stepmine_eventlog.errors import InputError


def open_nights(
    place: PathLike = ".",
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    params: Params = None,
) -> Nights:
    """Open the nights of a project, or of a nightly storage, which is a folder or an s3:// prefix.

    `since` and `until` are the first and last day to hold, as dates or as 2027-03-01. A case's day is that
    of its clock time, or else of its night.
    """
    (address,) = places(place)
    if Path(address, PARAMS).is_file():
        project = project_for(params or Path(address, PARAMS))
        assert project
        project = Project(Path(address).absolute(), project.settings)
        address = project.address(project.settings.airflow.storage)
    else:
        project = project_for(params, address)
    storage = locate(address)
    if not (storage / "published").files():
        raise InputError(f"{storage}: no night was published here. Name a project, or its airflow.storage.")
    nights = Nights(storage, project.settings if project else None, _day(since), _day(until))
    if project and locate(project.whole.address(project.whole.settings.airflow.storage)) == storage:
        nights.project = project
    return nights


def _day(given: date | str | None) -> date | None:
    try:
        return None if given is None else date.fromisoformat(str(given).partition(" ")[0])
    except ValueError:
        raise InputError(f'"{given}" is not a day. Write it as 2027-03-01.') from None
