"""Whether a list passes anyone over, whichever strategy made it."""

from dataclasses import dataclass
from typing import Any

from evenhand.engine.case import Case
from evenhand.explain.base import Evidence, named
from evenhand.explain.wording import checks as wording
from evenhand.strategies.checks import Violation, ejr_plus, pareto


@dataclass(frozen=True, repr=False)
class Checks:
    """True if every check holds. A violation names members, so this is for full detail only."""

    violations: dict[str, list[Evidence]]
    """For "ejr+" and "pareto": who was passed over, and for which unlisted item."""

    @classmethod
    def of(cls, case: Case) -> "Checks":
        found = {
            "ejr+": ejr_plus(case.plain, case.listed, case.rules.k),
            "pareto": pareto(case.plain, case.listed),
        }
        return cls({check: [_told(case, one) for one in found[check]] for check in found})

    def __bool__(self) -> bool:
        return not any(self.violations.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            check: {"holds": not found, "violations": found}
            for check, found in self.violations.items()
        }

    def lines(self) -> list[str]:
        return [
            line for check, found in self.violations.items() for line in wording.lines(check, found)
        ]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _told(case: Case, violation: Violation) -> Evidence:
    told: Evidence = {"members": [case.names[seat] for seat in violation.seats]}
    told |= named(case.data, violation.item)
    if violation.check == "pareto":
        told["dominates"] = named(case.data, violation.dominated)
        return told | {"text": wording.dominated(told)}
    told["due"] = violation.due
    return told | {"text": wording.passed_over(told, case.rules.k)}
