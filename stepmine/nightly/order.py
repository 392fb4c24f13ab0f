"""The order of a night's tasks. The DAG is built from it, and `run_night` follows it in one process."""

from dataclasses import dataclass, replace
from typing import Literal

from stepmine.nightly.records import Task
from stepmine.settings.layout import STATIONS, UNNAMED, Layout


@dataclass(frozen=True)
class NightTask:
    """A task of the DAG. It runs `stepmine night COMMAND`."""

    name: str
    """Its id within its group."""
    command: Task | Literal["preprocess", "recognize", "check"]
    station: str = UNNAMED
    after_failures: bool = False
    """Whether it also runs after tasks that failed, so that there is always a report."""

    def arguments(self, night: str, storage: object) -> list[str]:
        station = [f"--station={self.station}"] if self.station else []
        return ["night", self.command, night, f"--storage={storage}", *station]


@dataclass(frozen=True)
class Round:
    """Tasks that may run side by side."""

    tasks: tuple[NightTask, ...]
    group: str | None = None


FIND = NightTask("find_videos", "find")
OF_EACH_BATCH = (NightTask("preprocess", "preprocess"), NightTask("recognize", "recognize"))
OF_EACH_STATION = (
    NightTask("gather_and_validate", "gather", after_failures=True),
    NightTask("noisy_baseline", "noise"),
    NightTask("discover_and_compare", "compare"),
    PUBLISH := NightTask("publish_report", "publish"),
)


def after_batches(layout: Layout) -> list[Round]:
    """What follows recognition. A task takes seconds to start, so each station of a plant has only one."""
    if not layout.has_index:
        return [Round((task,)) for task in OF_EACH_STATION]
    checks = tuple(NightTask(name, "check", name, after_failures=True) for name in layout.stations)
    return [Round(checks, STATIONS), Round((replace(PUBLISH, after_failures=True),))]
