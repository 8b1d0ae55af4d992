"""An evaluation's outputs: JSON, a data frame, CSV and a report."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.core.threads import side_by_side
from evenhand.evaluation import provenance
from evenhand.evaluation.intervals import Estimate
from evenhand.evaluation.measurements import Measurements, StrategyResult
from evenhand.evaluation.page import page, summary
from evenhand.evaluation.scores import Progress
from evenhand.report import versions

if TYPE_CHECKING:
    import polars as pl


class Evaluation(Measurements):
    """What `evaluate` returns. Printing it gives the protocol and the answer.

    Attributes:
        strategies: The strategies compared, by label. The first is the baseline. Where scorers
            are compared, a label is the scorer's, or both, as in "average with ease".
        ks: The list lengths evaluated.
        goal: The two measures that decide, and the accuracy that fairness may cost.
        explainers: How the explainers did on the baseline's lists, if any were asked for.
        asking: How rooms that ask questions did, if `ask` was given.
        notices: What was assumed or left out.
    """

    def to_dict(self) -> dict[str, Any]:
        """Every figure, the answer and the settings, as `evenhand evaluate` prints them in JSON."""
        facts, results = side_by_side(
            lambda: provenance.data_facts(self.data),
            lambda: [self._entry(result) for result in self.results],
            rows=len(self.data.feedback),
        )
        return {
            "cases": self.cases,
            "answer": self.answer.to_dict(),
            "baseline": self.baseline,
            "results": results,
            "answers": [each.to_dict() for each in self.answers.values()],
            "agreement": self.agreement and self.agreement.to_dict(),
            "protocol": {"kind": self.protocol.kind, "description": self.description},
            "learned": {label: lesson.to_dict() for label, lesson in self.learned.items()},
            "explainers": self.explainers and self.explainers.to_dict(),
            "asking": self.asking and self.asking.to_dict(),
            "data": facts,
            "settings": provenance.settings(self),
            "versions": versions(),
            "notices": list(self.notices),
        }

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self, slices: bool = False) -> "pl.DataFrame":
        """The figures as a Polars data frame.

        Args:
            slices: Give the two deciding measures by group size and context instead.

        Returns:
            A row for each strategy, k and measure, with its interval and paired difference.
        """
        import polars as pl

        bounds = ("mean", "low", "high")
        rows: list[tuple[Any, ...]] = []
        if slices:
            schema = {"by": str, "value": str, "cases": int, "strategy": str, "k": int}
            schema |= {"metric": str} | dict.fromkeys(bounds, float)
            for part in self.slices:
                where = part.dimension or "size", part.value, part.cases
                for run, metrics in part.metrics.items():
                    rows += [(*where, *run, m, *e.to_dict().values()) for m, e in metrics.items()]
            return pl.DataFrame(rows, schema=schema, orient="row")
        schema = {"strategy": str, "k": int, "metric": str} | dict.fromkeys(bounds, float)
        schema |= dict.fromkeys(("difference", "difference_low", "difference_high"), float)
        for result in self.results:
            for name, estimate in result.metrics.items():
                gap = result.differences.get(name, Estimate(np.nan, np.nan, np.nan))
                figures = *estimate.to_dict().values(), *gap.to_dict().values()
                rows.append((result.strategy, result.k, name, *figures))
        return pl.DataFrame(rows, schema=schema, orient="row")

    def to_csv(self, path: str | os.PathLike[str], slices: bool = False) -> None:
        """Write `to_frame`, whole or not at all.

        Args:
            path: The file to write or replace.
            slices: As for `to_frame`.
        """
        from evenhand.data.writing import write_table

        write_table(self.to_frame(slices), path)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        options: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> str:
        """The report: one page that opens offline.

        Its curves over k and over skyline layers are worked out now, on a sample of the cases.

        Args:
            path: A file to write it to as well.
            options: Words to add to the command that the report gives for reproducing it.
            progress: Called with the work done and its total.

        Returns:
            The page's HTML.
        """
        report = page(self, options, progress)
        return report.html() if path is None else report.write(path)

    def __repr__(self) -> str:
        return "\n".join(
            [self.description, *self.answer.sentences, *[str(self.asking)] * bool(self.asking)]
        )

    def _repr_html_(self) -> str:
        return summary(self).fragment()

    def _entry(self, result: StrategyResult) -> dict[str, Any]:
        entry: dict[str, Any] = {"strategy": result.strategy, "k": result.k}
        entry["scorer"] = self.runner.model(result.strategy).scorer.spec
        entry |= {"metrics": _plain(result.metrics), "differences": _plain(result.differences)}
        entry |= {"by_size": [], "by_context": []}
        for part in self.slices:
            facts = {
                "cases": part.cases,
                "metrics": _plain(part.metrics[result.strategy, result.k]),
            }
            if part.dimension is None:
                entry["by_size"].append({"size": part.value} | facts)
            else:
                entry["by_context"].append({"context": {part.dimension: part.value}} | facts)
        return entry


def _plain(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.to_dict() for name, estimate in estimates.items()}
