"""One HTML file that opens offline: no script, and no request for anything else."""

import importlib.metadata
import itertools
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from evenhand.core.atomic import replacing
from evenhand.report import charts
from evenhand.report.blocks import Block

if TYPE_CHECKING:
    import jinja2


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def fragment(self) -> str:
        """The blocks alone and unstyled, for a notebook."""
        source = '{% from "blocks.html" import show %}{{ show(blocks) }}'
        return _templates().from_string(source).render(blocks=self.blocks)


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    """The first is set apart as the summary."""

    def html(self) -> str:
        return _templates().get_template("page.html").render(page=self)

    def write(self, path: str | os.PathLike[str]) -> str:
        """Write the page whole or not at all, and return its text."""
        html = self.html()
        with replacing(path) as draft:
            draft.write_text(html, encoding="utf-8")
        return html


def _templates() -> "jinja2.Environment":
    import jinja2
    from markupsafe import Markup

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("evenhand.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    numbers = itertools.count()
    templates.filters["svg"] = lambda chart: Markup(charts.svg(chart, f"c{next(numbers)}-"))
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates


_version = cache(importlib.metadata.version)


def versions() -> dict[str, str]:
    """What a figure may depend on, besides the data and the settings."""
    packages = ("evenhand", "numpy", "scipy", "numba", "polars")
    found = {name: _version(name) for name in packages}
    return found | {"python": platform.python_version()}
