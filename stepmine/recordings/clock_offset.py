"""Notices that a camera's clock is off, from how its cases line up with the units that were booked.

Where units follow each other closely, every case overlaps some unit whatever the clock says. But only at the
right offset do long cases meet long units, and pauses meet pauses.
"""

import numpy as np

_FEWEST_CASES = 3
_REACH_S, _ZONES_S = 14 * 3600, 900
"""Time zones lie up to 14 hours from UTC, in steps of a quarter of an hour."""
_SAMPLE, _MOST_CASES, _SHORTLIST, _MOST_OFFSETS = 16, 400, 30, 40_000
_LEAST_GAIN = 0.08
_ERRORS_FOR_A_ZONE, _ERRORS_FOR_ANY = 2.0, 4.0
"""The standard errors by which an offset must fit better. The more offsets are tried, the more it takes."""


def better_offset_s(cases: np.ndarray, units: np.ndarray) -> float | None:
    """The seconds to add to the cases' times, if they then meet other units, and fit those far better.

    Both have a row for each, with its start and end in seconds. A unit with one time has the two equal.

    >>> cases = np.array([[0, 30], [35, 55], [70, 110], [112, 140.0]])
    >>> better_offset_s(cases, cases + 3600), better_offset_s(cases, cases + 4)
    (3600.0, None)
    """
    cases = cases[cases[:, 1] > cases[:, 0]]
    if len(cases) < _FEWEST_CASES:
        return None
    units = units[(units[:, 1] > cases.min() - _REACH_S) & (units[:, 0] < cases.max() + _REACH_S)]
    if not len(units):
        return None
    length_s = float(np.median(np.diff(cases)))
    cases, units = _spread(cases, _MOST_CASES), units[units.sum(axis=1).argsort()]
    near_s = np.linspace(-length_s / 2, length_s / 2, 21)
    # An offset must do better for the very cases that now have a unit: an export may cover only some.
    if (has_unit := _fits(cases, units, np.zeros(1))[0] > 0).sum() >= _FEWEST_CASES:
        cases = cases[has_unit]
    now, nearby = (_fits(cases, units, offsets_s).mean(axis=1).max() for offsets_s in (np.zeros(1), near_s))
    if nearby > 1 - _LEAST_GAIN / 2:
        return None

    step_s = max(length_s / 10, 2 * _REACH_S / _MOST_OFFSETS)
    every_s = np.arange(-_REACH_S, _REACH_S, step_s)
    every_s = every_s[(every_s > units.min() - cases.max()) & (every_s < units.max() - cases.min())]
    likely_s = every_s[_fits(_spread(cases, _SAMPLE), units, every_s).mean(axis=1).argsort()[-_SHORTLIST:]]
    zones_s = np.arange(-_REACH_S, _REACH_S + 1, _ZONES_S, dtype=float)
    for offsets_s, errors in ((zones_s, _ERRORS_FOR_A_ZONE), (likely_s, _ERRORS_FOR_ANY)):
        if not len(offsets_s):
            continue
        fits = _fits(cases, units, offsets_s).mean(axis=1)
        best_s, best = float(offsets_s[fits.argmax()]), fits.max()
        by_chance = _fits(cases, units, best_s + np.outer([-1, 1], np.linspace(1, 8, 29) * length_s).ravel())
        needed = max(_LEAST_GAIN, errors * by_chance.std() / np.sqrt(len(cases)))
        if best - max(now, by_chance.mean()) >= needed and best - nearby >= needed / 2:
            return float(round(best_s))
    return None


def _spread(cases: np.ndarray, most: int) -> np.ndarray:
    return cases[:: -(-len(cases) // most)]


def _fits(cases: np.ndarray, units: np.ndarray, offsets_s: np.ndarray) -> np.ndarray:
    """By offset and case, the share of their time that it and its best unit have in common (Dice).

    Units with one time are booked as a case starts or as it ends, whichever fits better.
    """
    starts, ends = (cases[:, edge] + offsets_s[:, None] for edge in (0, 1))
    middles = units.mean(axis=1)

    def beside(times: np.ndarray) -> list[np.ndarray]:
        later = middles.searchsorted(times)
        return [units[numbers.clip(0, len(units) - 1)] for numbers in (later - 1, later)]

    if 2 * (units[:, 0] == units[:, 1]).sum() > len(units):
        apart = [np.minimum(*(abs(unit[..., 1] - edge) for unit in beside(edge))) for edge in (starts, ends)]
        at_start, at_end = ((1 - seconds / (ends - starts)).clip(0) for seconds in apart)
        return np.where((at_start.mean(axis=1) > at_end.mean(axis=1))[:, None], at_start, at_end)
    shares = [
        (np.minimum(ends, unit[..., 1]) - np.maximum(starts, unit[..., 0]))
        / (ends - starts + unit[..., 1] - unit[..., 0])
        for unit in beside((starts + ends) / 2)
    ]
    return 2 * np.maximum(*shares).clip(0)
