"""Fills the report's templates. Every value is escaped unless it is marked as markup."""

from collections.abc import Callable
from pathlib import Path

import jinja2
from markupsafe import Markup

from stepmine.report import queue_words, wording
from stepmine.report.scripts import WEB

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader([Path(__file__).parent, WEB]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    lstrip_blocks=True,
)
_environment.filters.update(
    alarm_words=queue_words.alarm_words,
    faults_left_words=queue_words.faults_left_words,
    length_words=queue_words.length_words,
    counted=wording.counted,
    duration=wording.duration,
    page_words=wording.page_words,
    percent=wording.percent,
    score="{:.2f}".format,
    thousands="{:,}".format,
)
_environment.globals.update(
    interval=wording.interval, short_kinds=wording.SHORT_KINDS, whole_case=wording.WHOLE_CASE
)
_environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, **values: object) -> str:
    """Fill a file of the templates folder."""
    return _environment.get_template(f"templates/{template}").render(values)


def macro(template: str, name: str) -> Callable[..., Markup]:
    """A macro of a file of the templates folder."""
    return getattr(_environment.get_template(f"templates/{template}").module, name)
