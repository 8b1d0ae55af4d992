"""The report's charts."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.evaluation.agreement import Agreement
from evenhand.evaluation.answer import Conclusion
from evenhand.evaluation.curves import Curves
from evenhand.evaluation.intervals import Estimate
from evenhand.metrics import Metric
from evenhand.report.charts import ACCENT, BAD, GOOD, INK, MUTED, PALETTE, Chart, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _HEIGHT = 440, 370
_LINE, _LETTER = 13, 6.2
"""The room that a label takes, in pixels."""
_LEAST_GAP = 0.001
_DASHES = ("solid", "dashed", "dotted")
_ROLES = {"The answer": GOOD, "On the frontier": ACCENT, "Beaten on both": MUTED}


def frontier(
    answer: Conclusion, points: Mapping[str, tuple[Estimate, Estimate]], fairness: Metric
) -> Chart:
    """Accuracy against fairness, drawn so that up and to the right is better."""
    rows: list[dict[str, Any]] = [
        {"strategy": shortened(label), "x": x.mean, "x0": x.low, "x1": x.high}
        | {"y": y.mean, "y0": y.low, "y1": y.high, "role": _role(answer, label)}
        for label, (x, y) in points.items()
    ]
    limit = (1 - answer.goal.max_loss) * max(row["x"] for row in rows)
    across = _padded([limit, *(row[end] for row in rows for end in ("x0", "x1"))])
    up = _padded(row[end] for row in rows for end in ("y0", "y1"))
    up = up if fairness.better == "higher" else up[::-1]
    _place_labels(rows, across, up)

    def draw(axes: "Axes") -> None:
        axes.set(xlim=across, xlabel=f"{answer.goal.accuracy} →")
        axes.set(ylim=up, ylabel=f"{fairness.name}, fairer →")
        axes.locator_params(nbins=6)
        axes.axvspan(limit, across[1], color=GOOD, alpha=0.09, linewidth=0)
        edge = sorted((row["x"], row["y"]) for row in rows if row["role"] != "Beaten on both")
        axes.plot(*zip(*edge, strict=True), color=ACCENT, linestyle="dashed")
        dots = {}
        for row in rows:
            x, y, hue = row["x"], row["y"], _ROLES[row["role"]]
            cross = [row["x0"], row["x1"], math.nan, x, x], [y, y, math.nan, row["y0"], row["y1"]]
            axes.plot(*cross, color=hue, alpha=0.4, linewidth=1)
            axes.plot([x, row["lx"]], [y, row["ly"]], color=INK, linewidth=0.5)
            dots[row["role"]] = axes.plot(x, y, "o", color=hue, markersize=9, zorder=3)[0]
            axes.text(row["lx"], row["ly"], row["strategy"], ha=row["side"], va="center")
        roles = [role for role in _ROLES if role in dots]
        handles = [dots[role] for role in roles]
        axes.legend(
            handles, roles, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, handlelength=1
        )

    return Chart(draw, _WIDTH, _HEIGHT)


def differences(gaps: Mapping[Metric, Mapping[str, Estimate]], baseline: str) -> Chart:
    """Each strategy minus the baseline, which pairing makes far sharper than the two intervals."""
    each = max(40, 17 * max(map(len, gaps.values())))
    step = each + 62
    height = step * (len(gaps) - 1) + each

    def draw(whole: "Axes") -> None:
        whole.set_axis_off()
        for place, (metric, own) in enumerate(reversed(list(gaps.items()))):
            axes = whole.inset_axes((0, place * step / height, 1, each / height))
            sign = 1 if metric.better == "higher" else -1
            for row, gap in enumerate(own.values()):
                hue = MUTED if not gap.excludes_zero else GOOD if sign * gap.mean > 0 else BAD
                axes.plot([gap.low, gap.high], [row, row], color=hue, linewidth=2)
                axes.plot(gap.mean, row, "o", color=hue, markersize=7)
            axes.axvline(0, color=INK, linewidth=0.8)
            axes.set_yticks(range(len(own)), map(shortened, own))
            axes.set(
                ylim=(len(own) - 0.5, -0.5), xlabel=f"{metric.name} minus {shortened(baseline)}'s"
            )
            if max(map(abs, axes.get_xlim())) < _LEAST_GAP:  # Identical lists differ by rounding.
                axes.set_xlim(-_LEAST_GAP, _LEAST_GAP)
            axes.locator_params("x", nbins=4)
            axes.tick_params("y", length=0, grid_alpha=0)
            axes.spines.left.set_visible(False)

    return Chart(draw, 260, height)


def lines(curves: Curves, metric: Metric, along: str) -> Chart:
    def draw(axes: "Axes") -> None:
        labels, handles = list(dict.fromkeys(label for label, _ in curves.points)), []
        for number, label in enumerate(labels):
            own = {at: e[metric.name] for (line, at), e in curves.points.items() if line == label}
            mean, low, high = np.array([(e.mean, e.low, e.high) for e in own.values()]).T
            hue, places = PALETTE[number % len(PALETTE)], list(own)
            axes.fill_between(places, low, high, color=hue, alpha=0.06, linewidth=0)
            # Strategies often coincide, and a dashed line lets the one beneath it show.
            dash = _DASHES[number % len(_DASHES)]
            handles += axes.plot(places, mean, color=hue, linestyle=dash, marker="o", markersize=4)
        axes.set(xlabel=along, ylabel=f"{metric.name}, {metric.better} is better")
        axes.set_xticks(sorted({at for _, at in curves.points}))
        names = [shortened(label, 18) for label in labels]
        axes.legend(handles, names, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3)

    return Chart(draw, 370, 230)


def heat_map(agreement: Agreement) -> Chart:
    names, tau = agreement.measures, agreement.tau

    def draw(axes: "Axes") -> None:
        from matplotlib.colors import to_rgba_array

        # Opacity rather than lightness, so that the same cells suit a dark page.
        hues = to_rgba_array(np.where(tau < 0, BAD, ACCENT).ravel()).reshape(*tau.shape, 4)
        hues[..., 3] = 0.03 + 0.67 * np.abs(tau)
        axes.grid(False)
        axes.pcolormesh(hues)
        for (row, column), value in np.ndenumerate(tau):
            where = column + 0.5, row + 0.5
            axes.text(*where, f"{value:.2f}", ha="center", va="center", size=10, in_layout=False)
        middles = np.arange(len(names)) + 0.5
        axes.set_xticks(middles, names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(middles, names)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    return Chart(draw, 37 * len(names), 27 * len(names))


def _role(answer: Conclusion, label: str) -> str:
    if label == answer.strategy:
        return "The answer"
    return "On the frontier" if label in answer.frontier else "Beaten on both"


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
