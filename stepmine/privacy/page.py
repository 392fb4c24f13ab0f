"""Edits a stored report's page in place, whichever release wrote it."""

import html
import json
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
from jinja2.utils import htmlsafe_json_dumps

_DATA = re.compile(r'(<script id="data" type="application/json">)(.*?)(?=</script>)', re.DOTALL)
_UNITS = re.compile(
    r'(<details id="unmatched".*?<thead>)(.*?)(</thead>\s*<tbody>)(.*?)(?=</tbody>)', re.DOTALL
)
_MOST_UNITS_SHOWN = 200


class StoredPage:
    """`data` is what the page's scripts read. Change it, and then take `content`."""

    def __init__(self, content: bytes) -> None:
        self._text = content.decode()
        found = _DATA.search(self._text)
        self._stored = found[2] if found else "{}"
        self.data: dict[str, Any] = json.loads(self._stored)

    def change_units(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        """Change the units that no case matches, which the page has as data and as a table."""
        if not (table := _UNITS.search(self._text)):
            return
        header = [html.unescape(name) for name in re.findall(r"<th\b[^>]*>(.*?)</th>", table[2], re.DOTALL)]
        before = pd.DataFrame(self.data["unmatched"], columns=header)
        if (units := change(before)).equals(before):
            return
        self.data["unmatched"] = rows = units.to_numpy().tolist()
        body = "".join(_row("td", row) for row in rows[:_MOST_UNITS_SHOWN])
        shown = table[1] + _row("th", list(units)) + table[3] + body
        self._text = self._text[: table.start()] + shown + self._text[table.end() :]

    def content(self) -> bytes:
        if self.data == json.loads(self._stored):
            return self._text.encode()
        data = str(htmlsafe_json_dumps(self.data, separators=(",", ":")))
        return _DATA.sub(lambda found: found[1] + data, self._text, count=1).encode()


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"
