"""Numbers and findings in a supervisor's words."""

import math

VERDICTS = {
    "deviates": "Deviates",
    "unsure": "Needs a look",
    "unchecked": "Not checked",
    "conforms": "Conforms",
}
"""Each verdict's name on the page, the most pressing first."""

KINDS = {
    "missing": ("was skipped", "may have been skipped"),
    "extra": ("was an extra step", "may have been an extra step"),
    "repeated": ("was repeated", "may have been repeated"),
    "out_of_order": ("was done out of order", "may have been done out of order"),
    "unknown": ("included unknown work", "may have included unknown work"),
    "too_soon": ("was started too soon", "may have been started too soon"),
    "too_late": ("was started too late", "may have been started too late"),
    "too_short": ("was done too quickly", "may have been done too quickly"),
    "too_long": ("took too long", "may have taken too long"),
}
"""What follows a step's name for each kind of deviation: when it is sure, and when it is in doubt."""

SHORT_KINDS = {
    "missing": "skipped",
    "extra": "extra step",
    "repeated": "repeated",
    "out_of_order": "out of order",
    "unknown": "unknown work",
    "too_soon": "started too soon",
    "too_late": "started too late",
    "too_short": "too quick",
    "too_long": "too slow",
}
"""The same beside a step of the graph."""

WHOLE_CASE = "The case"
"""Stands in for the step's name where a deviation concerns no one step."""


def page_words(sentence: str) -> str:
    """A sentence for the terminal, with its verdicts named as on the page.

    >>> page_words("More cases are `unsure`.")
    'More cases are “needs a look”.'
    """
    for verdict, name in VERDICTS.items():
        sentence = sentence.replace(f"`{verdict}`", f"“{name.lower()}”")
    return sentence


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "case"), counted(5000, "case")
    ('1 case', '5,000 cases')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """A share in whole percent, which says 0% or 100% only when that is exact.

    >>> percent(0.5), percent(0.001), percent(0.999), percent(1)
    ('50%', 'under 1%', 'over 99%', '100%')
    """
    if 0 < share < 0.01:
        return "under 1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.0%}"


def interval(low: float, high: float) -> str:
    """Bounds in percent, rounded outwards so that they still hold.

    >>> interval(0, 0.0099), interval(0.316, 0.901)
    ('0% to 1%', '31% to 91%')
    """
    ends = []
    for share, outwards in ((low, math.floor), (high, math.ceil)):
        parts = 10 if share < 0.1 else 1
        ends.append(f"{outwards(round(100 * share * parts, 6)) / parts:g}%")
    return " to ".join(ends)


def time_unit(seconds: float) -> tuple[float, str]:
    """The unit for an axis that reaches so far: its seconds and its name."""
    for size, name in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return size, name
    return 1, "s"


def duration(seconds: float) -> str:
    """A length of time in the units that suit it.

    >>> duration(4.26), duration(95), duration(119.7), duration(7500), duration(1e6)
    ('4.3 s', '1 min 35 s', '2 min', '2 h 5 min', '12 days')
    """
    if seconds < 59.5:
        return f"{round(seconds, 1 if seconds < 10 else 0):g} s"
    if seconds >= 2 * 86400:
        return f"{seconds / 86400:,.0f} days"
    size, large, small = (1, "min", "s") if seconds < 3599.5 else (60, "h", "min")
    whole, rest = divmod(round(seconds / size), 60)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"


def shorten(text: str, most: int) -> str:
    """One line of at most so many letters.

    >>> shorten("Put the rag", 8)
    'Put the…'
    """
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"
