"""The settings of a project, as `params.yaml` holds them. Importing this loads nothing heavy."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, field_validator
from pydantic_core import ErrorDetails

from stepmine.settings.airflow import AirflowSettings
from stepmine.settings.forgotten import FORGOTTEN, Forgotten
from stepmine.settings.report import ReportSettings
from stepmine.settings.shifts import Shifts
from stepmine.settings.stations import OWN_SECTIONS, StationName, StationSettings, overlaid
from stepmine_conformance.settings import CheckSettings
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.files.documents import read_yaml
from stepmine_eventlog.names import listed, near_name
from stepmine_eventlog.section import Section
from stepmine_eventlog.settings import ReadSettings
from stepmine_ml.settings import CameraSettings, TrainSettings


class Settings(Section):
    """Every setting, by the stage that reads it."""

    read: ReadSettings = ReadSettings()
    camera: CameraSettings = CameraSettings()
    train: TrainSettings = TrainSettings()
    check: CheckSettings = CheckSettings()
    report: ReportSettings = ReportSettings()
    airflow: AirflowSettings = AirflowSettings()
    shifts: Shifts = {}
    """By name, as `early: 06:00-14:00`, in read.time_zone. A case belongs to the one that it starts in."""
    stations: dict[StationName, StationSettings] = {}
    """For a plant: each station's `videos`, and any keys of the sections above that differ."""
    _forgotten: Forgotten = Forgotten()

    @field_validator("stations")
    @classmethod
    def _are_like_known_ones(cls, stations: dict[str, StationSettings]) -> dict[str, StationSettings]:
        originals = [name for name, own in stations.items() if not own.like]
        for name, own in stations.items():
            if own.like and own.like not in originals:
                raise ValueError(
                    f'"{name}" can only be like a station with its own model: {listed(originals)}'
                )
        return stations

    @property
    def forgotten(self) -> Forgotten:
        """What `stepmine forget` erased. It is no key of `params.yaml`, but read from a file beside it."""
        return self._forgotten

    def with_forgotten(self, more: Forgotten | None) -> Self:
        """The same settings, with this forgotten as well."""
        settings = self.model_copy()
        settings._forgotten = self._forgotten | more if more else self._forgotten
        return settings

    def with_stations(self, videos: dict[str, str]) -> Self:
        """The same settings for a plant, given each station's videos."""
        try:
            return self.model_validate(
                dict(self) | {"stations": {name: {"videos": v} for name, v in videos.items()}}
            )
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0])) from None

    def of_station(self, name: str) -> Self:
        """These settings with a station's own on top. Its region is the only one that is recognised."""
        own = self.stations[name]
        content = self.model_dump(exclude={"stations"})
        if own.like:
            content = overlaid(content, self.stations[own.like].model_dump(include={"train", "check"}))
            content["check"]["units"] = self.check.units
        content = overlaid(content, own.model_dump(include=set(OWN_SECTIONS)))
        content["camera"]["stations"] = {name: own.region}
        content["report"]["title"] = own.report.get("title", name)
        return self.model_validate(content).with_forgotten(self.forgotten)

    def changed(self, section: str, **values: object) -> Self:
        """The same settings with some keys of one section set anew. A value of None changes nothing."""
        given = {key: value for key, value in values.items() if value is not None}
        old = getattr(self, section)
        try:
            return self.model_copy(update={section: type(old).model_validate(dict(old) | given)})
        except ValidationError as error:
            raise InputError(f"{section}.{_explain(error.errors()[0])}") from None


def load_settings(path: Path) -> Settings:
    """Read a settings file."""
    content = read_yaml(path)
    if isinstance(content, dict):  # a section whose lines are all commented out
        content = {key: {} if value is None else value for key, value in content.items()}
    place = ""
    try:
        settings = Settings.model_validate(content or {})
        for name in settings.stations:
            place = f"stations.{name}."
            settings.of_station(name)
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {place}{_explain(fault)}" for fault in error.errors())) from None
    _refuse_places_out_of_sight(settings, path)
    file = path.with_name(FORGOTTEN)
    return settings.with_forgotten(Forgotten.parse(file.read_bytes(), file)) if file.is_file() else settings


def _refuse_places_out_of_sight(settings: Settings, path: Path) -> None:
    videos = {f"stations.{name}.videos": own.videos for name, own in settings.stations.items()}
    places = (videos or {"airflow.videos": settings.airflow.videos}) | {
        "airflow.storage": settings.airflow.storage
    }
    for key, place in places.items():
        if not settings.airflow.is_in_sight(place):
            raise InputError(
                f'{path}: pods cannot see the folder "{place}". Set {key} to an s3:// prefix, '
                "or set airflow.kubernetes.project_volume."
            )


def _explain(fault: ErrorDetails) -> str:
    key = ".".join(str(part) for part in fault["loc"] if part != "[key]") or "the file"
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    if fault["type"] != "extra_forbidden":
        cause = "it should hold `key: value` lines" if fault["type"] == "model_type" else fault["msg"]
        return f"{key} is {fault['input']!r:.80}: {cause.removeprefix('Value error, ')}. Correct it."
    section: object = Settings()
    for part in fault["loc"][:-1]:
        section = getattr(section, str(part), None)
    known = list(type(section).model_fields) if isinstance(section, BaseModel) else []
    near = near_name(str(fault["loc"][-1]), known)
    remedy = (
        f'Did you mean "{near}"?' if near else f"Use one of {listed(known, 30)}." if known else "Remove it."
    )
    return f"{key} is not a setting. {remedy}"
