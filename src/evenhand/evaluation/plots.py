"""The report's charts."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import altair as alt

from evenhand.evaluation.agreement import Agreement
from evenhand.evaluation.answer import Conclusion
from evenhand.evaluation.curves import Curves
from evenhand.evaluation.intervals import Estimate
from evenhand.metrics import Metric
from evenhand.report.charts import ACCENT, BAD, GOOD, INK, MUTED, PALETTE, inline

_WIDTH, _HEIGHT = 440, 370
_LINE, _LETTER = 13, 6.2
"""The room that a label takes, in pixels."""
_LONGEST_LABEL = 28
_DASHES = [[1, 0], [8, 4], [2, 3]]
_SHIFTS: dict[Literal["left", "right"], int] = {"left": 2, "right": -2}


def frontier(
    answer: Conclusion, points: Mapping[str, tuple[Estimate, Estimate]], fairness: Metric
) -> alt.LayerChart:
    """Accuracy against fairness, drawn so that up and to the right is better."""
    rows: list[dict[str, Any]] = [
        {"strategy": _short(label), "x": x.mean, "x0": x.low, "x1": x.high}
        | {"y": y.mean, "y0": y.low, "y1": y.high, "role": _role(answer, label)}
        for label, (x, y) in points.items()
    ]
    limit = (1 - answer.goal.max_loss) * max(row["x"] for row in rows)
    across = _padded([limit, *(row[end] for row in rows for end in ("x0", "x1"))])
    up = _padded(row[end] for row in rows for end in ("y0", "y1"))
    up = up if fairness.better == "higher" else up[::-1]
    _place_labels(rows, across, up)
    x_scale, y_scale = (alt.Scale(domain=ends, nice=False, zero=False) for ends in (across, up))
    ticks = alt.Axis(tickCount=6)

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", scale=x_scale, axis=ticks, title=f"{answer.goal.accuracy} →")

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", scale=y_scale, axis=ticks, title=f"{fairness.name}, fairer →")

    roles = {"The answer": GOOD, "On the frontier": ACCENT, "Beaten on both": MUTED}
    roles = {role: hue for role, hue in roles.items() if any(r["role"] == role for r in rows)}
    colour = alt.Color(
        "role:N",
        scale=alt.Scale(domain=list(roles), range=list(roles.values())),
        legend=alt.Legend(title=None, orient="top", symbolOpacity=1),
    )
    base, edge = inline(rows), inline(row for row in rows if row["role"] != "Beaten on both")
    band = inline([{"x": limit, "x1": across[1]}]).mark_rect(color=GOOD, opacity=0.09)
    layers = [
        band.encode(x("x"), x2="x1:Q"),
        edge.mark_line(strokeDash=[4, 3], strokeWidth=1.5, color=ACCENT).encode(x("x"), y("y")),
        base.mark_rule(opacity=0.4).encode(x("x0"), y("y"), colour, x2="x1:Q"),
        base.mark_rule(opacity=0.4).encode(x("x"), y("y0"), colour, y2="y1:Q"),
        base.mark_rule(color=INK, strokeWidth=0.5).encode(x("x"), y("y"), x2="lx:Q", y2="ly:Q"),
        base.mark_circle(size=80, opacity=1).encode(x("x"), y("y"), colour),
    ]
    for side, shift in _SHIFTS.items():
        labels = inline(row for row in rows if row["side"] == side)
        layers.append(
            labels.mark_text(align=side, dx=shift).encode(x("lx"), y("ly"), text="strategy:N")
        )
    return alt.LayerChart(layer=layers, width=_WIDTH, height=_HEIGHT)


def differences(gaps: Mapping[Metric, Mapping[str, Estimate]], baseline: str) -> alt.VConcatChart:
    """Each strategy minus the baseline, which pairing makes far sharper than the two intervals."""
    charts = [_differences(each, metric, baseline) for metric, each in gaps.items()]
    return alt.VConcatChart(vconcat=charts, spacing=24)


def _differences(gaps: Mapping[str, Estimate], metric: Metric, baseline: str) -> alt.LayerChart:
    sign = 1 if metric.better == "higher" else -1
    rows = [
        {"strategy": label, **gap.to_dict()}
        | {"hue": MUTED if not gap.excludes_zero else GOOD if sign * gap.mean > 0 else BAD}
        for label, gap in gaps.items()
    ]
    title, ticks = f"{metric.name} minus {_short(baseline)}'s", alt.Axis(tickCount=4)
    base = inline(rows).encode(
        alt.Y(
            "strategy:N",
            sort=None,
            title=None,
            axis=alt.Axis(ticks=False, domain=False, labelPadding=8),
        ),
        alt.Color("hue:N", scale=None),
    )
    layers = [
        base.mark_rule(strokeWidth=2).encode(alt.X("low:Q", title=title, axis=ticks), x2="high:Q"),
        base.mark_circle(size=55, opacity=1).encode(x="mean:Q"),
        inline([{"zero": 0}]).mark_rule(color=INK, strokeWidth=0.8).encode(x="zero:Q"),
    ]
    return alt.LayerChart(layer=layers, width=260, height=max(40, 17 * len(rows)))


def lines(curves: Curves, metric: Metric, along: str) -> alt.LayerChart:
    rows = [
        {"line": label, "at": at, **estimates[metric.name].to_dict()}
        for (label, at), estimates in curves.points.items()
    ]
    labels = list(dict.fromkeys(label for label, _ in curves.points))
    swatch: dict[str, Any] = {"symbolOpacity": 1, "symbolStrokeWidth": 0, "labelLimit": 110}
    places = sorted({at for _, at in curves.points})
    base = inline(rows).encode(
        alt.X(
            "at:Q",
            title=along,
            scale=alt.Scale(zero=False, nice=False),
            axis=alt.Axis(values=places, format="d"),
        ),
        alt.Color(
            "line:N",
            scale=alt.Scale(domain=labels, range=list(PALETTE)),
            legend=alt.Legend(title=None, orient="bottom", columns=3, **swatch),
        ),
    )
    title = f"{metric.name}, {metric.better} is better"
    up = alt.Y("low:Q", title=title, scale=alt.Scale(zero=False))
    # Strategies often coincide, and a dashed line lets the one beneath it show.
    dash = alt.StrokeDash("line:N", scale=alt.Scale(domain=labels, range=_DASHES), legend=None)
    layers = [
        base.mark_area(opacity=0.06).encode(up, y2="high:Q"),
        base.mark_line(strokeWidth=2).encode(dash, y="mean:Q"),
        base.mark_circle(size=28, opacity=1).encode(y="mean:Q"),
    ]
    return alt.LayerChart(layer=layers, width=370, height=230)


def heat_map(agreement: Agreement) -> alt.LayerChart:
    names = list(agreement.measures)
    rows = [
        {"one": one, "other": other, "tau": float(agreement.tau[row, column])}
        for row, one in enumerate(names)
        for column, other in enumerate(names)
    ]
    bare: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 6}
    base = inline(rows).encode(
        alt.X("other:N", sort=names, title=None, axis=alt.Axis(labelAngle=-40, **bare)),
        alt.Y("one:N", sort=names, title=None, axis=alt.Axis(**bare)),
    )
    # Opacity rather than lightness, so that the same cells suit a dark page.
    cells = base.mark_rect(cornerRadius=2).encode(
        color=alt.condition("datum.tau < 0", alt.value(BAD), alt.value(ACCENT)),
        opacity=alt.Opacity(
            "size:Q", scale=alt.Scale(domain=[0, 1], range=[0.03, 0.7]), legend=None
        ),
    )
    layers = [
        cells.transform_calculate(size="abs(datum.tau)"),
        base.mark_text(fontSize=10).encode(text=alt.Text("tau:Q", format=".2f")),
    ]
    return alt.LayerChart(layer=layers, width=37 * len(names), height=27 * len(names))


def _role(answer: Conclusion, label: str) -> str:
    if label == answer.strategy:
        return "The answer"
    return "On the frontier" if label in answer.frontier else "Beaten on both"


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _padded(values: Iterable[float]) -> list[float]:
    low, *_, high = sorted(values)
    margin = 0.1 * (high - low) or 0.01
    return [low - margin, high + margin]


def _place_labels(rows: list[dict[str, Any]], across: list[float], up: list[float]) -> None:
    """Put each label at the nearest spot that covers no point and no earlier label."""
    per_x, per_y = (across[1] - across[0]) / _WIDTH, (up[1] - up[0]) / _HEIGHT
    spots = [((row["x"] - across[0]) / per_x, (row["y"] - up[0]) / per_y) for row in rows]
    taken = [(x - 5, x + 5, y) for x, y in spots]
    rises = sorted(range(-_HEIGHT, _HEIGHT, 4), key=lambda rise: abs(abs(rise - 1) - 10))
    for row, (x, y) in zip(rows, spots, strict=True):
        width = _LETTER * len(row["strategy"])

        def box(rise: int, side: int, x: float = x, y: float = y, width: float = width) -> Any:
            return *sorted((x + 8 * side, x + (8 + width) * side)), y + rise

        def clashes(left: float, right: float, level: float) -> float:
            if left < 0 or right > _WIDTH + 20 or not 0 < level < _HEIGHT:
                return math.inf
            return sum(a < right and left < b and abs(level - c) < _LINE for a, b, c in taken)

        options = ((rise, side) for rise in rises for side in (1, -1))
        rise, side = min(options, key=lambda option: clashes(*box(*option)))
        taken.append(box(rise, side))
        row["lx"], row["ly"] = row["x"] + 8 * side * per_x, row["y"] + rise * per_y
        row["side"] = "left" if side > 0 else "right"
