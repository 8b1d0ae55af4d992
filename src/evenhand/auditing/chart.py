"""Findings drawn against chance. Measures differ in unit, so each is scaled to its chance range."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evenhand.auditing.findings import AuditFinding
from evenhand.report import Figure
from evenhand.report.charts import ACCENT, BAD, MUTED, Chart, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARTS = 6
_MOST_ROWS = 25
_FARTHEST = 4
"""In half-widths of the chance range. A gap beyond it is drawn at the edge."""


def figure(findings: Sequence[AuditFinding]) -> Figure:
    """A chart for each segment or, where segments outnumber measures, for each measure."""
    by_segment = len({f.segment for f in findings}) <= len({f.measure for f in findings})
    charts: dict[str, dict[str, AuditFinding]] = {}
    for f in findings:
        title, label = (f.segment, f.measure) if by_segment else (f.measure, f.segment)
        charts.setdefault(title, {})[label] = f
    titles = _most_significant(
        {t: min(f.p for f in rows.values()) for t, rows in charts.items()}, _MOST_CHARTS
    )
    drawn, count = [], 0
    for title in titles:
        rows = charts[title]
        labels = _most_significant(
            {label: finding.p for label, finding in rows.items()}, _MOST_ROWS
        )
        drawn.append(_chart(title, {label: rows[label] for label in labels}))
        count += len(labels)
    which = "Each gap" if count == len(findings) else "The most unusual gaps"
    return Figure(
        drawn,
        f"{which}, against the band that shuffled labels give. Diamonds are disparities. A circle "
        "outside the band can be luck, among so many comparisons or with so few ratings.",
    )


def _most_significant(p_values: dict[str, float], most: int) -> list[str]:
    """The names with the smallest p, in the order given."""
    kept = set(sorted(p_values, key=p_values.__getitem__)[:most])
    return [name for name in p_values if name in kept]


def _place(finding: AuditFinding) -> float:
    low, high = finding.chance
    place = (2 * finding.value - low - high) / max(high - low, 1e-9)
    return max(-_FARTHEST, min(place, _FARTHEST))


def _chart(title: str, findings: dict[str, AuditFinding]) -> Chart:
    def draw(axes: "Axes") -> None:
        axes.axvspan(-1, 1, color=MUTED, alpha=0.22, linewidth=0)
        for row, finding in enumerate(findings.values()):
            shape, hue = ("D", BAD) if finding.verdict == "disparity" else ("o", ACCENT)
            axes.plot(_place(finding), row, shape, color=hue, markersize=8)
        axes.set_title(shortened(title, 24))
        axes.set(xlim=(-_FARTHEST - 0.5, _FARTHEST + 0.5), ylim=(len(findings) - 0.5, -0.5))
        axes.set_xticks([-3.2, 0, 3.2], ["lower", "chance", "higher"])
        axes.set_yticks(range(len(findings)), [shortened(label, 22) for label in findings])
        axes.tick_params(length=0)
        axes.grid(False, axis="x")

    return Chart(draw, 165, 20 * len(findings))
