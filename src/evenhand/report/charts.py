"""Altair charts as inline SVG that suits both a light and a dark page."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import altair as alt

INK = "currentColor"
"""The colour of the page's text."""
ACCENT, GOOD, BAD, MUTED = "#3b7ddd", "#1f9d74", "#dd6b3b", "#8a94a3"
PALETTE = (ACCENT, BAD, GOOD, "#b569d4", "#c9a227", "#e0609a", "#2fb0c4", MUTED)

_LEAST_ZOOM = 0.7
_FONT = "Helvetica, Arial, sans-serif"
_LABELS = {"labelColor": INK, "titleColor": INK, "labelFontSize": 11, "titleFontSize": 12}
_THEME = {
    "background": "transparent",
    "font": _FONT,
    "view": {"stroke": None},
    "axis": _LABELS
    | {"titleFontWeight": "normal", "titlePadding": 8, "gridColor": MUTED, "gridOpacity": 0.2}
    | {"domainColor": MUTED, "tickColor": MUTED},
    "legend": _LABELS | {"titleFontWeight": "normal"},
    "header": _LABELS,
    "title": {"color": INK, "subtitleColor": INK, "fontSize": 13, "anchor": "start"},
    "text": {"color": INK, "fontSize": 11},
    "mark": {"color": ACCENT},
    "range": {"category": list(PALETTE)},
}


def inline(rows: Iterable[Mapping[str, Any]]) -> "alt.Chart":
    """A chart of these rows. Its fields need their types, as in `x="mean:Q"`."""
    import altair as alt

    return alt.Chart({"values": [dict(row) for row in rows]})


def svg(chart: "alt.TopLevelMixin", prefix: str) -> str:
    """The drawing, with `prefix` on its ids so that several can share a page."""
    import vl_convert

    spec = chart.to_dict(validate=False)
    spec["config"] = spec.get("config", {}) | _THEME
    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # A narrow screen shrinks the drawing only so far, and then scrolls it.
    width = float(re.findall(r' width="([\d.]+)"', drawn)[0])
    drawn = drawn.replace("<svg ", f'<svg style="min-width: {_LEAST_ZOOM * width:.0f}px" ', 1)
    return re.sub(r'( id="|="url\(#)(?=clip\d|gradient_\d)', rf"\g<1>{prefix}", drawn)
