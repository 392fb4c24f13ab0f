"""Imports run one way. Each row imports only from the rows below it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROWS = [
    "stepmine_dags",
    "stepmine_operators",
    "stepmine.__main__",
    "stepmine.cli",
    "stepmine.serve stepmine.demo stepmine.forgetting",
    "stepmine",
    "stepmine.timestudy",
    "stepmine.nightly stepmine.project",
    "stepmine.api",
    "stepmine.acceptance",
    "stepmine.training stepmine.recognition stepmine.checking stepmine.report stepmine.warehouse",
    "stepmine.privacy stepmine.queue stepmine.history",
    "stepmine.findings",
    "stepmine.verdicts",
    "stepmine.reviews stepmine.pictures",
    "stepmine.recordings",
    "stepmine.storage",
    "stepmine.settings stepmine.version",
    "stepmine_ml stepmine_conformance",
    "stepmine_eventlog",
]
ROW_OF = {package: row for row, packages in enumerate(ROWS) for package in packages.split()}
FOLDERS = [ROOT / "stepmine", *ROOT.glob("*/stepmine_*/")]


def package_of(module):
    parts = [part for part in module.split(".") if part != "__init__"]
    return ".".join(parts[: 2 if parts[0] == "stepmine" else 1])


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in ROW_OF else node.module for name in names)


@pytest.mark.parametrize("folder", [f for f in FOLDERS if f.parent.name != "tests"], ids=lambda f: f.name)
def test_imports_run_one_way(folder):
    pairs = {
        (package_of(".".join(path.relative_to(folder.parent).with_suffix("").parts)), package_of(module))
        for path in folder.rglob("*.py")
        for module in imports_of(path)
        if module.startswith("stepmine")
    }
    assert pairs
    assert [(own, other) for own, other in pairs if own != other and ROW_OF[other] <= ROW_OF[own]] == []


def test_importing_stepmine_loads_no_library():
    code = "import sys; before = set(sys.modules); import stepmine; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name.split(".")[0] for name in loaded.split()} - sys.stdlib_module_names == {"stepmine"}
