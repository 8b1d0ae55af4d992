"""Who is served worse, whether chance explains it, and what closing the gap costs."""

from evenhand.auditing.findings import AuditFinding
from evenhand.auditing.mitigation import MITIGATIONS, Mitigation, mitigate
from evenhand.auditing.result import Audit
from evenhand.auditing.run import audit

__all__ = ["MITIGATIONS", "Audit", "AuditFinding", "Mitigation", "audit", "mitigate"]
