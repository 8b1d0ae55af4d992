"""What an audit measured and found, as its report reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evenhand.auditing import wording
from evenhand.auditing.findings import AuditFinding
from evenhand.auditing.mitigation import Mitigation
from evenhand.auditing.process import ProcessFairness
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted
from evenhand.core.segments import UNKNOWN, Segments


@dataclass(frozen=True, eq=False, repr=False)
class AuditMeasurements:
    """A finding for each segment and measure."""

    data: Dataset
    divisions: Sequence[Segments]
    findings: Sequence[AuditFinding]
    providers: Mapping[str, float]
    description: str
    settings: Mapping[str, object]
    notices: tuple[str, ...]
    reading: tuple[str, ...] = ()
    """Notices about a file. They may quote its cells, so the report leaves them out."""
    process: ProcessFairness | None = None
    mitigation: Mitigation | None = None

    @property
    def disparities(self) -> list[AuditFinding]:
        """The findings that chance does not explain."""
        return [finding for finding in self.findings if finding.verdict == "disparity"]

    @property
    def unjudged(self) -> list[str]:
        """The attributes by which no segment had enough data for any verdict."""
        judged = {
            f.attribute for f in self.findings if f.verdict != "too-few" and f.segment != UNKNOWN
        }
        return [divided.attribute for divided in self.divisions if divided.attribute not in judged]

    @property
    def passed(self) -> bool:
        """Whether every attribute could be judged, and none shows a disparity."""
        return not (self.disparities or self.unjudged)

    @property
    def sentences(self) -> list[str]:
        """The verdict, then the findings in words."""
        return wording.sentences(self.divisions, self.findings)

    def finding(self, measure: str, segment: str) -> AuditFinding:
        """Look one finding up.

        Args:
            measure: A measure's name, such as "ndcg".
            segment: A segment's name, such as "F" or "age<25".

        Returns:
            The gap (`value`, `low`, `high`), its `chance` range, `p` and the `verdict`.

        Raises:
            InputError: The audit has no such finding, or several.
        """
        found = [f for f in self.findings if (f.measure, f.segment) == (measure, segment)]
        if len(found) != 1:
            raise InputError(
                f"The audit has {len(found)} findings of {quoted(measure)} for {quoted(segment)}. "
                "Look through its findings, or its to_frame()."
            )
        return found[0]
