"""Stations that were renamed, removed, or turned into a plant. Their nights stay where they are.

Nobody declares a rename. A station that is in the storage and no longer in the settings is a former one, and
what it judged counts for any station that has the same videos and looks at the same part of the picture.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress

from stepmine.nightly.store import Night, Store
from stepmine.settings import Settings
from stepmine.settings.layout import Layout
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import tidy
from stepmine_ml.settings import CameraSettings, Region

_WHOLE_PICTURE = Region(left=0, top=0, right=1, bottom=1)


def former_stores(store: Store, today: Layout) -> list[Store]:
    return [other for other in store.of_all_stations() if other.station not in today.stations]


def follows(store: Store, camera: CameraSettings, former: Night) -> bool:
    """Whether a station may have taken over from a former station's night. One that ran beside it did not."""
    is_other = store.station in former.plant.stations
    return not is_other and bool(successors(former.plan.settings.camera, camera))


def successors(then: CameraSettings, now: CameraSettings) -> dict[str | None, str | None]:
    """For each work place of then, the one that has its part of the picture now. None is the whole picture.

    >>> left, right = (Region(left=at, top=0, right=at + 0.5, bottom=1) for at in (0, 0.5))
    >>> successors(CameraSettings(stations={"a": left, "b": right}), CameraSettings(stations={"c": right}))
    {'b': 'c'}
    """
    places = _places(now)
    return {
        old: max(places, key=lambda new: _overlap(region, places[new]))
        for old, region in _places(then).items()
        if any(_overlap(region, other) >= 0.5 for other in places.values())
    }


def _places(camera: CameraSettings) -> Mapping[str | None, Region]:
    return {tidy(name): region for name, region in camera.stations.items()} or {None: _WHOLE_PICTURE}


def _overlap(a: Region, b: Region) -> float:
    """The share of the smaller region that lies in the other."""
    width = min(a.right, b.right) - max(a.left, b.left)
    height = min(a.bottom, b.bottom) - max(a.top, b.top)
    return max(width, 0) * max(height, 0) / min((r.right - r.left) * (r.bottom - r.top) for r in (a, b))


def refuse_if_succeeded(night: Night) -> None:
    """Once a scheduled night has run without a station, another may hold that station's videos."""
    for later in night.whole.later_nights():
        is_without = False
        with suppress(InputError):  # a night whose planning failed took nothing
            is_without = later.plant.scheduled and night.store.station not in later.layout.stations
        if is_without:
            raise InputError(
                f"The night {later.name} ran with other stations, which may have taken up this night's "
                "videos. So this night stays as it is. To check them again, start a run by hand."
            )


def settings_today(night: Night, plant: Settings) -> Settings:
    """The settings that hold today for a station's published night. `plant` has all of today's stations.

    A former station may live on as any station that is new since then, so the privacy of each of them holds.
    """
    today, station = Layout.of(plant.stations), night.store.station
    if station in today.stations:
        return plant.of_station(station) if station else plant
    then = night.plan.settings
    heirs = {name: plant.of_station(name) for name in plant.stations if name not in night.plant.stations}
    return _strictest(then, [plant, *heirs.values()]).with_forgotten(plant.forgotten)


def _strictest(own: Settings, others: Collection[Settings]) -> Settings:
    blank = dict(own.camera.blank)
    for number, other in enumerate(others):
        blank |= {f"{n} ({number})": r for n, r in other.camera.blank.items() if r not in blank.values()}
    reports = [settings.report for settings in (own, *others)]
    days = min((report.keep_days for report in reports if report.keep_days), default=None)
    clips = all(report.clips for report in reports)
    return own.changed("camera", blank=blank).changed("report", clips=clips, keep_days=days)
