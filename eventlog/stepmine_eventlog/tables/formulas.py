"""Text that a spreadsheet would run as a formula gets an apostrophe, which reading takes off."""

import re

# Where the list separator is a semicolon, Excel starts a new cell there even inside our quotes.
_CELL_START = r"^{0}(?='*[=+\-@\t\r])|(?<=[;\t\r\n]){0}(?=['\" ]*[=+\-@])"
_FORMULA = re.compile(_CELL_START.format(""))
_SHIELD = re.compile(_CELL_START.format("'"))


def shield(text: str) -> str:
    """Text that stays text, wherever a spreadsheet cuts it into cells.

    >>> shield("=1+1"), shield("x;=2+2"), shield("Take cup")
    ("'=1+1", "x;'=2+2", 'Take cup')
    """
    return _FORMULA.sub("'", text)


def unshield(text: str) -> str:
    """The text that `shield` was given."""
    return _SHIELD.sub("", text) if "'" in text else text
