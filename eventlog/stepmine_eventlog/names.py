"""Step names as people type them."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ufffe\uffff\ud800-\udfff]")


def tidy(name: str) -> str:
    r"""A name without stray spaces, line breaks and control characters.

    >>> tidy(" Take\n the  cup ")
    'Take the cup'
    """
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", name)).split())


def writable(text: str) -> str:
    """Text as it is, but for the characters that XML cannot hold."""
    return re.sub("[\v\f]", " ", _INVISIBLE.sub("", text))


@lru_cache(4096)
def step_key(name: str) -> str:
    """What all spellings of one step have in common.

    A single letter keeps its case, since logs that code their steps as letters use both cases.

    >>> step_key("Take cup") == step_key("take  cup "), step_key("E") == step_key("e")
    (True, False)
    """
    plain = tidy(unicodedata.normalize("NFKC", name))
    return plain if len(plain) == 1 else plain.casefold()


def caseless_key(name: str) -> str:
    """As `step_key`, where a single letter's case means nothing either, as in a station's name."""
    return step_key(name).casefold()


def one_spelling(names: Iterable[str]) -> dict[str, str]:
    """For each name, the commonest spelling of its step; of equally common ones, the first.

    >>> one_spelling(["take cup ", "Take cup", "Take cup"])
    {'Take cup': 'Take cup', 'take cup ': 'Take cup'}
    """
    chosen: dict[str, str] = {}
    return {name: chosen.setdefault(step_key(name), tidy(name)) for name, _ in Counter(names).most_common()}


class Renames:
    """Gives today's name for a step's name. A former name means the new one wherever it stands.

    >>> renames = Renames({"Scerw": "Screw"})
    >>> renames("scerw "), renames("Wipe")
    ('Screw', 'Wipe')
    """

    def __init__(self, by_former_name: Mapping[str, str] | None = None) -> None:
        self._names = {step_key(old): tidy(new) for old, new in (by_former_name or {}).items()}

    def __bool__(self) -> bool:
        return bool(self._names)

    def __call__(self, name: str) -> str:
        return self._names.get(step_key(name), name) if self._names else name


def near_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is probably a slip for.

    >>> near_name("take cpu", ["Take cup", "Pour milk"])
    'Take cup'
    """
    spelled = {caseless_key(other): other for other in known}
    close = difflib.get_close_matches(caseless_key(name), spelled, n=1, cutoff=0.75)
    return spelled[close[0]] if close else None


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names in quotes, for a message.

    >>> listed("abc", most=2)
    '"a", "b" and 1 more'
    """
    every = list(names)
    shown = ", ".join(f'"{tidy(name)[:80]}"' for name in every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown
