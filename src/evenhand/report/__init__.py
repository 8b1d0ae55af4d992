"""Self-contained HTML reports, built from a few kinds of block."""

from evenhand.report.blocks import (
    Cell,
    Code,
    Details,
    Facts,
    Figure,
    KeyFigures,
    Notes,
    TableBlock,
    Text,
)
from evenhand.report.page import Page, Section, versions

__all__ = [
    "Cell",
    "Code",
    "Details",
    "Facts",
    "Figure",
    "KeyFigures",
    "Notes",
    "Page",
    "Section",
    "TableBlock",
    "Text",
    "versions",
]
