"""Joins the report's ES modules into one script, since browsers load no module files from disk."""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

WEB = Path(__file__).parents[1] / "web"
"""The modules and styles of the report and of the app."""

_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "(\.[\w./-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const|class) (\w+))", re.MULTILINE)


@cache
def linked(entry: str) -> str:
    """A module of `WEB` after all that it imports, each in a scope of its own.

    Modules may use `import { a, b } from "./path.js"`, and `export` before a function, constant or class.
    Any other form stays in the script, where the browser refuses it.
    """
    bodies: dict[str, str] = {}
    order = TopologicalSorter[str]()

    def add(name: str) -> str:
        def take(found: re.Match[str]) -> str:
            other = ((WEB / name).parent / found[2]).resolve().relative_to(WEB.resolve()).as_posix()
            order.add(name, add(other))
            return f'const {found[1]} = modules["{other}"];'

        if name not in bodies:
            bodies[name] = ""
            order.add(name)
            source = _IMPORT.sub(take, (WEB / name).read_text(encoding="utf-8"))
            bodies[name] = f"{_EXPORT.sub('', source)}return {{ {', '.join(_EXPORT.findall(source))} }};"
        return name

    add(entry)
    scopes = (f'modules["{name}"] = (() => {{\n{bodies[name]}\n}})();' for name in order.static_order())
    return "\n".join(["const modules = {};", *scopes])
