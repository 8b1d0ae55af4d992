"""What a section of a report holds. Every string is plain text, which the page escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from evenhand.report.charts import Chart

Tone: TypeAlias = Literal["plain", "best", "good", "bad", "muted"]


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "lead", "heading", "muted", "note"] = "plain"


@dataclass(frozen=True)
class Notes:
    """A bulleted list."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """Smaller, beneath the text: an interval, say."""
    tone: Tone = "plain"


@dataclass(frozen=True)
class TableBlock:
    headers: Sequence[str | Cell]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    labels: int = 1
    """How many columns, from the left, hold words. The rest hold numbers."""


@dataclass(frozen=True)
class KeyFigures:
    """A row of headline figures by their labels."""

    figures: Mapping[str, Cell]


@dataclass(frozen=True)
class Facts:
    facts: Mapping[str, object]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Figure:
    """Charts side by side, which stack on a narrow screen. About 330 pixels fit a phone."""

    charts: Sequence[Chart]
    caption: str


@dataclass(frozen=True)
class Details:
    """Blocks that stay folded until the reader opens them."""

    summary: str
    blocks: "Sequence[Block]"


Block: TypeAlias = Text | Notes | TableBlock | KeyFigures | Facts | Code | Figure | Details
