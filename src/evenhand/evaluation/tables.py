"""An evaluation's tables, for the report and for the terminal."""

import math
from collections.abc import Sequence

from evenhand.core.calendar import in_words
from evenhand.evaluation.answer import figure, span
from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.measurements import Measurements, Slice
from evenhand.metrics import Metric
from evenhand.report import Cell, TableBlock
from evenhand.report.blocks import Tone


def cell(estimate: Estimate, tone: Tone = "plain", sign: str = "") -> Cell:
    if math.isnan(estimate.mean):
        return Cell("-", tone="muted")
    return Cell(figure(estimate.mean, sign), span(estimate, sign), tone)


def header(metric: Metric) -> Cell:
    return Cell(metric.name, f"{metric.better} is better")


def marked(estimates: Sequence[Estimate], metric: Metric) -> list[Cell]:
    """Cells with the best means marked, unless all are equal."""
    means = {round(e.mean, 9) for e in estimates if not math.isnan(e.mean)}
    best = (max if metric.better == "higher" else min)(means) if len(means) > 1 else None
    return [cell(e, "best" if round(e.mean, 9) == best else "plain") for e in estimates]


def means(evaluation: Measurements, k: int, names: Sequence[str], caption: str = "") -> TableBlock:
    results = [result for result in evaluation.results if result.k == k]
    metrics = [evaluation.scores.metrics[name] for name in names]
    columns = [marked([result.metrics[m.name] for result in results], m) for m in metrics]
    rows = [[r.strategy, *cells] for r, *cells in zip(results, *columns, strict=True)]
    return TableBlock([evaluation.compared.capitalize(), *map(header, metrics)], rows, caption)


def differences(evaluation: Measurements, k: int, names: Sequence[str]) -> TableBlock:
    def gap(estimate: Estimate, metric: Metric) -> Cell:
        gains = (estimate.mean > 0) == (metric.better == "higher")
        return cell(
            estimate, "plain" if not estimate.excludes_zero else "good" if gains else "bad", "+"
        )

    metrics = [evaluation.scores.metrics[name] for name in names]
    rows: list[list[str | Cell]] = [
        [result.strategy, *(gap(result.differences[m.name], m) for m in metrics)]
        for result in evaluation.results
        if result.k == k and result.differences
    ]
    return TableBlock([f"Minus {evaluation.baseline}", *map(header, metrics)], rows)


def sliced(evaluation: Measurements, slices: Sequence[Slice], name: str) -> TableBlock:
    labels, k, metric = list(evaluation.strategies), evaluation.k, evaluation.scores.metrics[name]
    columns = [marked([s.metrics[label, k][name] for label in labels], metric) for s in slices]
    headers = [
        Cell(in_words(s.dimension or "", s.value), f"{s.cases:,} case{'s' * (s.cases > 1)}")
        for s in slices
    ]
    return TableBlock([name, *headers], list(zip(labels, *columns, strict=True)))


def learned(evaluation: Measurements, most: int | None = None) -> list[TableBlock]:
    """What was learned from the log: the `most` telling signals for each kind of group."""
    return [
        TableBlock(
            ["Odds of being chosen", f"{label}, for {kind}"],
            weights.effects()[:most] or [("×1", "whatever the item")],
            f"From {weights.choices:,} choices in training, the most telling signals first. Each "
            "factor holds with the other signals equal, and describes the log, not a cause.",
            labels=2,
        )
        for label, lesson in evaluation.learned.items()
        for kind, weights in lesson.kinds.items()
    ]


def explainers(evaluation: Measurements) -> list[TableBlock]:
    if (comparison := evaluation.explainers) is None:
        return []
    strategy, k = evaluation.baseline, evaluation.ks[0]
    headers = ["Fidelity", "Feature coverage", "Precision", "Precision before the check", "Length"]
    rows = [
        [explainer, kind, *map(_figure, figures)]
        for explainer, kind, *figures in (vars(score).values() for score in comparison.scores)
    ]
    caption = (
        f"For the {comparison.items:,} items that {strategy} lists at k = {k} for "
        f"{comparison.groups:,} groups. Fidelity is the share of them that get an explanation: "
        "coverage, not truth. Precision is how often the stated reason holds on other items."
    )
    tables = [TableBlock(["Explainer", "Kind", *headers], rows, caption, labels=2)]
    if comparison.overlaps:
        pairs = [
            [o.first, o.second, _figure(o.both), _figure(o.overlap)] for o in comparison.overlaps
        ]
        caption = (
            "The share of items that both explain: of all items, and of those either explains."
        )
        tables.append(
            TableBlock(["Explainer", "With", "Both", "Overlap"], pairs, caption, labels=2)
        )
    return tables


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
