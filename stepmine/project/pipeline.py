"""The text of `dvc.yaml`. One template serves a user's project, the demo and the checkout."""

from collections.abc import Iterable
from pathlib import Path

import jinja2

TEMPLATES = Path(__file__).with_name("templates")


def pipeline_text(*, demo: bool = False, checkout: bool = False) -> str:
    """The demo adds a stage that scores the run; the checkout adds the drawing, and the code as inputs."""
    return _filled("dvc.yaml.jinja", demo=demo or checkout, checkout=checkout)


def plant_pipeline_text(originals: Iterable[str] = ()) -> str:
    """For a project with `stations`. `originals` are those that another is like."""
    return _filled("plant.dvc.yaml.jinja", originals=sorted(set(originals)))


def _filled(name: str, **values: object) -> str:
    text = (TEMPLATES / name).read_text(encoding="utf-8")
    return jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True).render(values)


if __name__ == "__main__":
    Path("dvc.yaml").write_text(pipeline_text(checkout=True), encoding="utf-8")
