"""Matplotlib charts as inline SVG that suits both a light and a dark page."""

import io
import re
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "#010203"
"""Stands for the colour of the page's text."""
ACCENT, GOOD, BAD, MUTED = "#3b7ddd", "#1f9d74", "#dd6b3b", "#8a94a3"
PALETTE = (ACCENT, BAD, GOOD, "#b569d4", "#c9a227", "#e0609a", "#2fb0c4", MUTED)

_LEAST_ZOOM = 0.7
_POINTS_PER_INCH = 72
_DRAWING = threading.Lock()
"""Matplotlib's settings are global."""
_THEME: dict[Any, Any] = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "grid.color", "xtick.color", "ytick.color"), MUTED),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    **{"font.size": 11, "axes.labelsize": 12, "axes.titlesize": 13, "axes.titlelocation": "left"},
    **{"axes.grid": True, "grid.alpha": 0.2, "axes.axisbelow": True, "axes.labelpad": 8},
    **{"svg.fonttype": "none", "svg.hashsalt": "evenhand", "text.parse_math": False},
    "axes.formatter.useoffset": False,
}


@dataclass(frozen=True)
class Chart:
    """What to draw on axes of a size in pixels. Labels and legends take room around them."""

    draw: "Callable[[Axes], None]"
    width: float
    height: float


def shortened(label: str, longest: int = 28) -> str:
    return label if len(label) <= longest else label[: longest - 1] + "…"


def svg(chart: Chart, prefix: str) -> str:
    """The drawing, with `prefix` on its ids so that several can share a page."""
    from matplotlib import style
    from matplotlib.figure import Figure

    out, size = io.StringIO(), (chart.width / _POINTS_PER_INCH, chart.height / _POINTS_PER_INCH)
    with _DRAWING, style.context(["default", _THEME]), warnings.catch_warnings():
        # The browser sets the text, so it does not matter which letters Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(size, dpi=_POINTS_PER_INCH)
        chart.draw(figure.add_axes((0, 0, 1, 1)))
        figure.savefig(out, format="svg", bbox_inches="tight", transparent=True)
    drawn = out.getvalue()
    width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', drawn)[0]

    def adapted(tag: re.Match[str]) -> str:
        own = re.sub(r'( id="|url\(#|href="#)', rf"\g<1>{prefix}", tag[0])
        return re.sub("'DejaVu Sans'[^;\"]*", "Helvetica, Arial, sans-serif", own)

    body = re.sub("<[^>]*>", adapted, drawn[drawn.index('<g id="figure_1"') :])
    # A narrow screen shrinks the drawing only so far, and then scrolls it.
    return (
        f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'fill="currentColor" style="min-width: {_LEAST_ZOOM * float(width):.0f}px">'
        + body.replace(f": {INK}", ": currentColor")
    )
