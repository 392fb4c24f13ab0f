"""What sets one station of a plant apart from the others."""

from typing import Annotated, Any

from pydantic import AfterValidator, field_validator

from stepmine_eventlog.section import Section
from stepmine_ml.settings import Region


def _plain(name: str) -> str:
    if not name[:1].isalnum() or not name.replace("-", "").replace("_", "").isalnum():
        raise ValueError('a station names a folder and a stage, so use letters, digits, "-" and "_"')
    return name


StationName = Annotated[str, AfterValidator(_plain)]
OWN_SECTIONS = ("read", "camera", "train", "check", "report")


class StationSettings(Section):
    """One station. Its labels, model and reference lie in `stations/NAME/`."""

    videos: str
    """The folder or s3:// prefix that its camera writes to. Stations in one picture share it."""
    region: Region = Region(left=0, top=0, right=1, bottom=1)
    """Its part of the picture."""
    like: str | None = None
    """An identical station, whose labels, model and reference it uses."""
    read: dict[str, Any] = {}
    camera: dict[str, Any] = {}
    train: dict[str, Any] = {}
    check: dict[str, Any] = {}
    report: dict[str, Any] = {}
    """Keys of these sections that differ from the plant's."""

    @field_validator("check")
    @classmethod
    def _has_no_queue(cls, check: dict[str, Any]) -> dict[str, Any]:
        if "review_minutes" in check:
            raise ValueError("all stations share one queue, so review_minutes belongs in the plant's `check`")
        return check


def overlaid(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Mappings are joined at any depth, so that a station's private regions add to the plant's.

    >>> overlaid({"blank": {"door": 1}, "seed": 0}, {"blank": {"desk": 2}, "seed": 1})
    {'blank': {'door': 1, 'desk': 2}, 'seed': 1}
    """
    both = {key for key, value in own.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    return base | own | {key: overlaid(base[key], own[key]) for key in both}
