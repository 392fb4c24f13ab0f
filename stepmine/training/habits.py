"""Finds the steps that many unlabelled cycles lack, so that a model never learns to imagine them.

Forced alignment places every required step somewhere. That teaches a step which is merely hard to see. But
where workers skip it by habit, it would teach the model to see the step where there is none.
"""

from collections.abc import Collection, Sequence
from itertools import groupby

HABIT_SHARE, FEWEST_CYCLES = 0.15, 3
"""A step is lacking by habit if this share of the cycles lacks it, and at least so many."""
FEWEST_IN_A_ROW = 5
"""It is also if so many cycles in a row lack it, as when one worker had the station."""


def habits(lacking: Sequence[Collection[str]]) -> dict[str, list[int]]:
    """For each step that is lacking by habit, the numbers of those cycles.

    `lacking` has the steps that were not seen in each cycle, in the order of time.

    >>> habits([["Rinse"], [], [], ["Rinse", "Dry"], [], [], ["Rinse"], [], []])
    {'Rinse': [0, 3, 6]}
    """
    found = {}
    for step in sorted({step for steps in lacking for step in steps}):
        runs = groupby(range(len(lacking)), key=lambda number: step in lacking[number])
        stretches = [list(numbers) for is_lacking, numbers in runs if is_lacking]
        if sum(map(len, stretches)) < max(FEWEST_CYCLES, HABIT_SHARE * len(lacking)):
            stretches = [stretch for stretch in stretches if len(stretch) >= FEWEST_IN_A_ROW]
        if stretches:
            found[step] = [number for stretch in stretches for number in stretch]
    return found
