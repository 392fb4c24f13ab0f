"""Checks videos of a manual procedure against the reference procedure.

Each name is imported on first use, so that importing this package loads nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stepmine.version import __version__

if TYPE_CHECKING:
    from stepmine.api.checking import Result, check, compare
    from stepmine.api.recognition import recognize
    from stepmine.api.training import evaluate, train
    from stepmine.api.trial import Trial, trial
    from stepmine.api.warehouse import open_nights
    from stepmine.recordings.run import Run
    from stepmine.timestudy.cycles import Cycles, cycles
    from stepmine.timestudy.study import Study, study
    from stepmine.warehouse.nights import Nights
    from stepmine_eventlog.errors import InputError, StepmineError
    from stepmine_ml.model import Model

__all__ = [
    "Cycles",
    "InputError",
    "Model",
    "Nights",
    "Result",
    "Run",
    "StepmineError",
    "Study",
    "Trial",
    "__version__",
    "check",
    "compare",
    "cycles",
    "evaluate",
    "open_nights",
    "recognize",
    "study",
    "train",
    "trial",
]
_HOMES = {
    "stepmine.api.checking": ("Result", "check", "compare"),
    "stepmine.api.warehouse": ("open_nights",),
    "stepmine.warehouse.nights": ("Nights",),
    "stepmine.api.recognition": ("recognize",),
    "stepmine.api.training": ("evaluate", "train"),
    "stepmine.api.trial": ("Trial", "trial"),
    "stepmine.timestudy.cycles": ("Cycles", "cycles"),
    "stepmine.timestudy.study": ("Study", "study"),
    "stepmine.recordings.run": ("Run",),
    "stepmine_eventlog.errors": ("InputError", "StepmineError"),
    "stepmine_ml.model": ("Model",),
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'stepmine' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
