"""The docs' links and source paths lead somewhere, and the reference has every command and setting."""

import re
from pathlib import Path

import pytest
import typer.main
from pydantic import BaseModel

from stepmine.cli import app
from stepmine.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
SOURCE_FOLDERS = "benchmarks|conformance|dags|docker|eventlog|ml|operators|stepmine|tests"
CALLED_BY_TASKS = {"night", "plant", "model"}
"""Groups of commands. Airflow and DVC fill in most of their options."""


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as its file and its anchor."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def setting_keys(section):
    for name, field in section.model_fields.items():
        is_section = isinstance(field.default, BaseModel) and name != "weights"
        yield from setting_keys(type(field.default)) if is_section else [name]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_source_paths_resolve(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [
        (file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)
    ] == []
    paths = re.findall(rf"`((?:{SOURCE_FOLDERS})/[\w./-]*)`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_page_and_picture_is_linked():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert [file for file in ROOT.glob("docs/**/*.*") if file not in linked] == []


def test_the_reference_has_every_command_and_option():
    text = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    commands = {name: one for name, one in typer.main.get_command(app).commands.items() if not one.hidden}
    assert [name for name in commands if f"`stepmine {name} " not in text] == []
    own = (one for name, one in commands.items() if name not in CALLED_BY_TASKS)
    options = {option for one in own for param in one.params for option in param.opts if option[0] == "-"}
    assert options - set(re.findall(r"--[\w-]+", text)) == set()


def test_the_reference_has_every_setting():
    text = (ROOT / "docs/reference/settings.md").read_text(encoding="utf-8")
    named = {part for key in re.findall(r"`([\w.]+)[`:]", text) for part in key.split(".")}
    assert set(setting_keys(Settings)) - named == set()
