"""Findings drawn against chance. Measures differ in unit, so each is scaled to its chance range."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evenhand.auditing.findings import AuditFinding
from evenhand.report import Figure
from evenhand.report.charts import ACCENT, BAD, MUTED, inline

if TYPE_CHECKING:
    import altair as alt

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


def _chart(title: str, findings: dict[str, AuditFinding]) -> "alt.LayerChart":
    import altair as alt

    rows = [{"label": n, "place": _place(f), "verdict": f.verdict} for n, f in findings.items()]
    words = "datum.value < 0 ? 'lower' : datum.value > 0 ? 'higher' : 'chance'"
    axis = alt.Axis(values=[-3.2, 0, 3.2], labelExpr=words, grid=False, ticks=False, labelPadding=5)
    reach = alt.Scale(domain=[-_FARTHEST - 0.5, _FARTHEST + 0.5], nice=False)
    x = alt.X("place:Q", scale=reach, axis=axis, title=None)
    labels = alt.Axis(labelLimit=115, minExtent=115, labelPadding=5, grid=True, ticks=False)
    y = alt.Y("label:N", sort=None, title=None, axis=labels)
    verdicts = ["disparity", "within-chance"]
    colours = alt.Scale(domain=verdicts, range=[BAD, ACCENT])
    shapes = alt.Scale(domain=verdicts, range=["diamond", "circle"])
    band = inline([{"place": -1, "end": 1}]).mark_rect(color=MUTED, opacity=0.22)
    points = inline(rows).mark_point(filled=True, opacity=1)
    marks = points.encode(
        x,
        y,
        alt.Color("verdict:N", scale=colours, legend=None),
        alt.Shape("verdict:N", scale=shapes, legend=None),
        alt.Size("verdict:N", scale=alt.Scale(domain=verdicts, range=[190, 65]), legend=None),
    )
    return alt.LayerChart(
        layer=[band.encode(x, x2="end:Q"), marks],
        title=alt.Title(title, limit=280),
        width=165,
        height=20 * len(rows),
    )
