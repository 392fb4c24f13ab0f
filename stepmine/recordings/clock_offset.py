"""Notices that a camera's clock is off, from how its cases line up with the units that were booked.

Where units follow each other closely, every case overlaps some unit whatever the clock says. But only at the
right offset do long cases meet long units, and pauses meet pauses.
"""

from collections.abc import Iterable

import numpy as np

_FEWEST_CASES = 3
_REACH_S, _ZONES_S = 14 * 3600, 900
"""Time zones lie up to 14 hours from UTC, in steps of a quarter of an hour."""
_SAMPLE, _MOST_CASES, _SHORTLIST, _MOST_OFFSETS = 16, 400, 30, 40_000
_LEAST_GAIN = 0.08
_ERRORS_FOR_A_ZONE, _ERRORS_FOR_ANY = 2.0, 4.0
"""The standard errors by which an offset must fit better. The more offsets are tried, the more it takes."""
_ROUNDING_S = 0.5
_ODDS = 100
"""How much likelier the times must be with a zone than without, for each zone that could be tried."""


def better_offset_s(cases: np.ndarray, units: np.ndarray, jumps_s: Iterable[float] = ()) -> float | None:
    """The seconds to add to the cases' times, if they then meet other units, and fit those far better.

    Both have a row for each, with its start and end in seconds. A unit with one time has the two equal.
    Where the clock is known to have jumped, it is wrong on one side, so `jumps_s` need less evidence.

    >>> cases = np.array([[0, 30], [35, 55], [70, 110], [112, 140.0]])
    >>> better_offset_s(cases, cases + 3600), better_offset_s(cases, cases + 4)
    (3600.0, None)
    """
    cases = cases[cases[:, 1] > cases[:, 0]]
    if not len(cases):
        return None
    units = units[(units[:, 1] > cases.min() - _REACH_S) & (units[:, 0] < cases.max() + _REACH_S)]
    if not len(units):
        return None
    length_s = float(np.median(np.diff(cases)))
    cases, units = _spread(cases, _MOST_CASES), units[units.sum(axis=1).argsort()]
    for jump_s in (jump_s for jump_s in jumps_s if abs(jump_s) > length_s / 2):
        now, moved = _fits(cases, units, np.array([0, jump_s])).mean(axis=1)
        if moved - now >= _LEAST_GAIN:
            return float(round(jump_s))
    if len(cases) < _FEWEST_CASES:
        return None
    # An offset must do better for the very cases that now have a unit: an export may cover only some.
    if (has_unit := _fits(cases, units, np.zeros(1))[0] > 0).sum() >= _FEWEST_CASES:
        cases = cases[has_unit]
    return _sharing_more(cases, units, length_s) or _steadier_zone(cases, units, length_s)


def _sharing_more(cases: np.ndarray, units: np.ndarray, length_s: float) -> float | None:
    """An offset at which the cases share far more of their time with units."""
    near = _fits(cases, units, np.linspace(-length_s / 2, length_s / 2, 21)).mean(axis=1)
    now, nearby = near[10], near.max()
    every_s = _offsets_s(cases, units, max(length_s / 10, 2 * _REACH_S / _MOST_OFFSETS))
    likely_s = every_s[_fits(_spread(cases, _SAMPLE), units, every_s).mean(axis=1).argsort()[-_SHORTLIST:]]
    found_s, to_beat = None, 0.0
    for offsets_s, errors in (
        (
            _offsets_s(cases, units, _ZONES_S),
            _ERRORS_FOR_ANY if _have_one_time(units) else _ERRORS_FOR_A_ZONE,
        ),
        (likely_s, _ERRORS_FOR_ANY),
    ):
        fits = _fits(cases, units, offsets_s).mean(axis=1)
        best_s, best = float(offsets_s[fits.argmax()]), fits.max()
        by_chance = _fits(cases, units, best_s + np.outer([-1, 1], np.linspace(1, 8, 29) * length_s).ravel())
        needed = max(_LEAST_GAIN, errors * by_chance.std() / np.sqrt(len(cases)))
        if best >= max(now + needed, by_chance.mean() + needed, nearby + needed / 2, to_beat):
            found_s, to_beat = float(round(best_s)), best + _LEAST_GAIN
    return found_s


def _steadier_zone(cases: np.ndarray, units: np.ndarray, length_s: float) -> float | None:
    """A zone in which each unit starts and ends far more exactly the same seconds from its case.

    This shows on a line that keeps its pace so well that an hour more or less changes little in the shares.
    """
    if _have_one_time(units):  # a scan may come at any moment of a case
        return None
    zones_s = _offsets_s(cases, units, _ZONES_S)
    moved = cases + zones_s[:, None, None]
    lags_s = np.stack([_nearest(units[:, edge], moved[..., edge]) - moved[..., edge] for edge in (0, 1)])
    usual_s = np.median(lags_s, axis=2, keepdims=True).clip(-length_s / 2, length_s / 2)
    # The log-likelihood, with tails that forgive a case without a unit. Two edges count as one sample.
    scores = -np.log1p(np.minimum(abs(lags_s - usual_s), length_s / 2) / _ROUNDING_S).mean(axis=0).sum(axis=1)
    is_better = scores.max() - scores[zones_s == 0][0] > max(np.log(_ODDS * len(zones_s)), len(cases) / 2)
    return float(zones_s[scores.argmax()]) if is_better else None


def _offsets_s(cases: np.ndarray, units: np.ndarray, step_s: float) -> np.ndarray:
    """0, and the multiples of a step at which the cases meet any unit."""
    every_s = step_s * np.arange(-(_REACH_S // step_s), _REACH_S // step_s + 1)
    meets = (every_s > units.min() - cases.max()) & (every_s < units.max() - cases.min())
    return every_s[meets | (every_s == 0)]


def _have_one_time(units: np.ndarray) -> bool:
    return bool(2 * (units[:, 0] == units[:, 1]).sum() > len(units))


def _nearest(known: np.ndarray, times: np.ndarray) -> np.ndarray:
    known = np.sort(known)
    return known[((known[:-1] + known[1:]) / 2).searchsorted(times)]


def _spread(cases: np.ndarray, most: int) -> np.ndarray:
    return cases[:: -(-len(cases) // most)]


def _fits(cases: np.ndarray, units: np.ndarray, offsets_s: np.ndarray) -> np.ndarray:
    """By offset and case, the share of their time that it and its best unit have in common (Dice).

    Units with one time are booked as a case starts or as it ends, whichever fits better.
    """
    starts, ends = (cases[:, edge] + offsets_s[:, None] for edge in (0, 1))
    if _have_one_time(units):
        at_start, at_end = (
            (1 - abs(_nearest(units[:, 1], edge) - edge) / (ends - starts)).clip(0) for edge in (starts, ends)
        )
        return np.where((at_start.mean(axis=1) > at_end.mean(axis=1))[:, None], at_start, at_end)
    later = units.mean(axis=1).searchsorted((starts + ends) / 2)
    shares = [
        (np.minimum(ends, unit[..., 1]) - np.maximum(starts, unit[..., 0]))
        / (ends - starts + unit[..., 1] - unit[..., 0])
        for unit in (units[numbers.clip(0, len(units) - 1)] for numbers in (later - 1, later))
    ]
    return 2 * np.maximum(*shares).clip(0)
