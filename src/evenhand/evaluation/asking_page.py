"""Replayed rooms as a table and as a section of the report."""

from typing import TYPE_CHECKING

import numpy as np

from evenhand.evaluation.asking import (
    BLANK_ROOM,
    DECK,
    EVERYTHING,
    NONE,
    POLL,
    ROOM,
    AskingResult,
    AskingRow,
)
from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.tables import cell
from evenhand.report import Cell, Figure, Notes, Section, TableBlock
from evenhand.report.charts import ACCENT, BAD, GOOD, INK, MUTED, PALETTE, Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINES = {
    ROOM: (ACCENT, "solid"),
    POLL: (BAD, "dashed"),
    BLANK_ROOM: (GOOD, "solid"),
    DECK: (PALETTE[3], "dashed"),
}


def asking_table(result: AskingResult) -> TableBlock:
    """The rows for the limits that were asked for, between no questions and all of them."""
    shown = (r for r in result.rows if r.method not in _LINES or r.questions in result.asked_for)
    headers = ["How to ask", "Asked", "True worst-off", "True mean", "Gap closed"]
    caption = (
        "Asked is the mean number of questions per member, as a room stops once it has settled. "
        "The gap runs from no questions to asking everything. Intervals are 95%."
    )
    return TableBlock(headers, list(map(_cells, shown)), caption)


def asking_section(result: AskingResult | None) -> Section:
    if result is None:
        return Section("", [])
    charts = [_curves(result, "worst_off", "True worst-off"), _curves(result, "mean", "True mean")]
    caption = (
        "A member's real rating of the pick as a share of their best, with 95% intervals. The "
        "shuffled deck starts from nothing, and the room, the poll and no questions from other "
        "people's ratings."
    )
    return Section(
        "The answer", [Notes(result.sentences), Figure(charts, caption), asking_table(result)]
    )


def _cells(row: AskingRow) -> list[str | Cell]:
    label = f"{row.method}, {row.questions}" if row.method in _LINES else row.method
    return [label, f"{row.asked:.1f}", cell(row.worst_off), cell(row.mean), _share(row.gap_closed)]


def _share(share: Estimate) -> Cell:
    if np.isnan(share.mean):
        return Cell("-", tone="muted")
    certain = share.high - share.low < 1e-6
    return Cell(f"{share.mean:.0%}", "" if certain else f"{share.low:.0%} to {share.high:.0%}")


def _curves(result: AskingResult, measure: str, label: str) -> Chart:
    def draw(axes: "Axes") -> None:
        for method, (hue, dash) in _LINES.items():
            rows = [row for row in result.rows if row.method == method]
            rows = [result.row(NONE), *rows] if method in (ROOM, POLL) else rows
            mean, low, high = np.array([[*vars(getattr(r, measure)).values()] for r in rows]).T
            asked = [row.asked for row in rows]
            axes.fill_between(asked, low, high, color=hue, alpha=0.12, linewidth=0)
            axes.plot(asked, mean, color=hue, linestyle=dash, marker="o", ms=4, label=method)
        for method, hue in ((EVERYTHING, INK), (NONE, MUTED)):
            level = getattr(result.row(method), measure)
            axes.axhspan(level.low, level.high, color=MUTED, alpha=0.12, linewidth=0)
            axes.axhline(level.mean, color=hue, linestyle="dotted", label=method)
        axes.set(xlabel="Questions asked of each member", ylabel=label, xlim=(0, None))
        axes.locator_params("x", integer=True)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)

    return Chart(draw, 330, 250)
