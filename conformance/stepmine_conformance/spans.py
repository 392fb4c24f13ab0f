"""How long something may take, as a reference writes it."""

import math
import re
from typing import NamedTuple

from stepmine_eventlog.errors import InputError

_UNITS_S = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_PART = re.compile(rf"({_NUMBER}) ?([a-z]+) ?")
_RANGE = re.compile(r"(.+?) ?(?:\+|(?:-|\u2013|to|\.\.) ?(.+))")


class DurationRange(NamedTuple):
    """The least and the most seconds, both allowed."""

    least_s: float
    most_s: float = math.inf

    def __str__(self) -> str:
        """The range in words.

        >>> print(DurationRange(3, 8), DurationRange(20), DurationRange(0, 150), sep="; ")
        3 s to 8 s; at least 20 s; at most 2 min 30 s
        """
        if self.most_s == math.inf:
            return f"at least {in_units(self.least_s)}"
        lower = f"{in_units(self.least_s)} to" if self.least_s else "at most"
        return f"{lower} {in_units(self.most_s)}"


def parse_span(text: str) -> DurationRange | None:
    """None if the text is no range of times.

    >>> [tuple(parse_span(text)) for text in ("3s-8s", "1min 30s+", "1-2 min")], parse_span("20s")
    ([(3.0, 8.0), (90.0, inf), (60.0, 120.0)], None)
    """
    found = _RANGE.fullmatch(" ".join(text.lower().split())) if len(text) < 100 else None
    if not found:
        return None
    low, high = found.groups()
    if high and re.fullmatch(_NUMBER, low) and (part := _PART.fullmatch(high)):
        low += part[2]
    least, most = _seconds(low), _seconds(high) if high else math.inf
    return DurationRange(least, most) if least < most else None


def parse_seconds(given: str | float, what: str) -> float:
    """A length of time. A bare number counts seconds.

    >>> parse_seconds("1min 30s", "takt"), parse_seconds("20", "takt")
    (90.0, 20.0)
    """
    text = " ".join(str(given).lower().split())[:100]
    seconds = _seconds(f"{text}s" if re.fullmatch(_NUMBER, text) else text)
    if not seconds > 0:
        raise InputError(f'The {what} "{text}" is no length of time. Write it as 45s or 1min 30s.')
    return seconds


def _seconds(text: str) -> float:
    """NaN if the text is no length of time."""
    if _PART.sub("", text):
        return 0.0 if text == "0" else math.nan
    return round(sum(float(number) * _UNITS_S.get(unit, math.nan) for number, unit in _PART.findall(text)), 3)


def in_units(seconds: float, decimals: int = 3) -> str:
    """A length of time in the units that suit it.

    >>> in_units(12.04, 0), in_units(19.96), in_units(120), in_units(90061)
    ('12 s', '19.96 s', '2 min', '1 d 1 h 1 min 1 s')
    """
    rest, parts = round(seconds, decimals), []
    for unit in ("d", "h", "min") if rest >= 120 or rest == 60 else ():
        whole, rest = divmod(rest, _UNITS_S[unit])
        parts += [f"{whole:.0f} {unit}"] if whole else []
    return " ".join(parts + ([f"{round(rest, decimals):g} s"] if rest or not parts else []))
