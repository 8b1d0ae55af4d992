"""An audit's outputs: JSON, a data frame and a report."""

import json
import os
from typing import TYPE_CHECKING, Any

from evenhand.auditing.measurements import AuditMeasurements
from evenhand.auditing.page import page, summary
from evenhand.evaluation.intervals import json_number

if TYPE_CHECKING:
    import polars as pl


class Audit(AuditMeasurements):
    """What `audit` returns. Printing it gives the findings in words.

    Attributes:
        findings: One for each segment and measure, with its gap, chance range and verdict.
        providers: The catalogue's coverage, the Gini index of exposure and the long tail's share.
        process: What the model reads and what can be inferred from it. None for predictions.
        mitigation: The mitigation that was tried, if any.
        description: The protocol in words.
        settings: The settings as they were used.
        notices: What was assumed or left out.
    """

    def to_dict(self) -> dict[str, Any]:
        """Every finding and setting, as `evenhand audit` prints them in JSON."""
        return {
            "attribute": ", ".join(divided.attribute for divided in self.divisions),
            "segments": [
                {"name": name, divided.side: count}
                | ({"attribute": divided.attribute} if len(self.divisions) > 1 else {})
                for divided in self.divisions
                for name, count in divided.counts().items()
            ],
            "findings": [finding.to_dict() for finding in self.findings],
            "passed": self.passed,
            "summary": self.sentences,
            "providers": {name: json_number(value) for name, value in self.providers.items()},
            "process": self.process and self.process.to_dict(),
            "mitigation": self.mitigation and self.mitigation.to_dict(),
            "description": self.description,
            "settings": dict(self.settings),
            "notices": [*self.reading, *self.notices],
        }

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self) -> "pl.DataFrame":
        """A Polars data frame with one row for each finding."""
        import polars as pl

        schema: dict[str, type] = {
            **dict.fromkeys(("attribute", "segment", "measure"), str),
            **dict.fromkeys(("value", "low", "high", "chance_low", "chance_high", "p"), float),
            "verdict": str,
            "worse": bool,
            **dict.fromkeys(("could_hide", "own", "others"), float),
        }
        rows = [finding.to_dict() for finding in self.findings]
        for row in rows:
            row["chance_low"], row["chance_high"] = row["chance"]
        return pl.DataFrame([[row[name] for name in schema] for row in rows], schema, orient="row")

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report: one offline page. It singles no one out, so it can be passed on.

        Args:
            path: A file to write it to as well.

        Returns:
            The page's HTML.
        """
        return page(self).html() if path is None else page(self).write(path)

    def __repr__(self) -> str:
        return "\n".join([self.description, *self.sentences])

    def _repr_html_(self) -> str:
        return summary(self).fragment()
