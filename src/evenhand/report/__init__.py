"""Self-contained HTML reports, built from a few kinds of block."""

from evenhand.report.blocks import Cell, Code, Details, Facts, Figure, Notes, Table, Text, Tiles
from evenhand.report.page import Page, Section, versions

__all__ = [
    "Cell",
    "Code",
    "Details",
    "Facts",
    "Figure",
    "Notes",
    "Page",
    "Section",
    "Table",
    "Text",
    "Tiles",
    "versions",
]
