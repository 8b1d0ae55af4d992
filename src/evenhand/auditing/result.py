"""An audit's findings, in every form: objects, JSON, a data frame and a report."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evenhand.auditing import wording
from evenhand.auditing.findings import Finding
from evenhand.auditing.mitigation import Mitigation
from evenhand.auditing.process import Process
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.core.segments import Segments
from evenhand.evaluation.intervals import json_number

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    data: Dataset
    divisions: Sequence[Segments]
    findings: Sequence[Finding]
    providers: Mapping[str, float]
    description: str
    settings: Mapping[str, object]
    notices: tuple[str, ...]
    reading: tuple[str, ...] = ()
    """Notices about a file. They may quote its cells, so the report leaves them out."""
    process: Process | None = None
    mitigation: Mitigation | None = None

    @property
    def disparities(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == "disparity"]

    @property
    def sentences(self) -> list[str]:
        """The verdict, then the findings in words."""
        return wording.sentences(self.divisions, self.findings)

    def finding(self, measure: str, segment: str) -> Finding:
        found = [f for f in self.findings if (f.measure, f.segment) == (measure, segment)]
        if len(found) != 1:
            raise InputError(
                f"The audit has {len(found)} findings of {quoted(measure)} for {quoted(segment)}. "
                "Look through its findings, or its to_frame()."
            )
        return found[0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "attribute": ", ".join(divided.attribute for divided in self.divisions),
            "segments": [
                {"name": name, divided.side: count}
                | ({"attribute": divided.attribute} if len(self.divisions) > 1 else {})
                for divided in self.divisions
                for name, count in divided.counts().items()
            ],
            "findings": [finding.to_dict() for finding in self.findings],
            "summary": self.sentences,
            "providers": {name: json_number(value) for name, value in self.providers.items()},
            "process": self.process and self.process.to_dict(),
            "mitigation": self.mitigation and self.mitigation.to_dict(),
            "description": self.description,
            "settings": dict(self.settings),
            "notices": [*self.reading, *self.notices],
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self) -> "pl.DataFrame":
        """One row for each finding."""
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
        """The report, also written to `path`. It singles no one out, so it can be passed on."""
        from evenhand.auditing.page import page

        return page(self).html() if path is None else page(self).write(path)

    def __repr__(self) -> str:
        return "\n".join([self.description, *self.sentences])

    def _repr_html_(self) -> str:
        from evenhand.auditing.page import summary

        return summary(self).fragment()
