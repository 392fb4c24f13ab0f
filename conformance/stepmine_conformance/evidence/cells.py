"""The cells in which evidence is counted: one for each kind of fault at each step, then unknown work."""

from collections.abc import Sequence

import numpy as np

from stepmine_conformance.results import Kind
from stepmine_eventlog.names import Renames

KINDS: tuple[Kind, ...] = ("missing", "out_of_order", "repeated", "extra")
SIGNS = ("backwards", "strange")
"""The signs of unknown work, as in `Frames.strangeness`."""


def cell_of(kind: Kind, step: int | np.ndarray, steps: int) -> np.ndarray:
    """The column of a kind of fault at a class, which counts from 1, for a model of so many `steps`."""
    return np.asarray(KINDS.index(kind) * steps + step - 1)


def cell_names(steps: Sequence[str]) -> list[str]:
    """The name of each column, as it is stored.

    >>> cell_names(["Rinse"])[::2]
    ['missing:Rinse', 'repeated:Rinse', 'unknown:backwards']
    """
    return [*(f"{kind}:{step}" for kind in KINDS for step in steps), *(f"unknown:{sign}" for sign in SIGNS)]


def renamed_cell(name: str, renames: Renames) -> str:
    kind, _, step = name.partition(":")
    return f"{kind}:{renames(step)}" if kind in KINDS else name
