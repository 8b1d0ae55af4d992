"""What the checks of a list say."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.explain.wording.phrases import MOST_NAMED, count, counted, people, title, verb

_HOLDS = {
    "ejr+": "no like-minded members have less of the list than their number entitles them to",
    "pareto": "no unlisted item is as good as a listed one for everyone and better for someone",
}
_NAMES = {"ejr+": "Proportionality (EJR+)", "pareto": "Pareto efficiency"}


def lines(check: str, violations: Sequence[Mapping[str, Any]]) -> list[str]:
    if not violations:
        return [f"{_NAMES[check]} holds: {_HOLDS[check]}."]
    said = [f"  {violation['text']}" for violation in violations[:MOST_NAMED]]
    if rest := len(violations) - len(said):
        said.append(f"  The same goes for {counted(rest, 'more item')}.")
    return [f"{_NAMES[check]} fails.", *said]


def passed_over(violation: Mapping[str, Any], k: int) -> str:
    names, due = violation["members"], violation["due"]
    have = f"{verb(names, 'has', 'each have')} {'none' if due == 1 else f'fewer than {count(due)}'}"
    return (
        f"{title(violation)} is left out, though it is in the top {count(k)} for {people(names)}, "
        f"who {have} of their top {count(k)} on the list and {verb(names, 'is', 'together are')} "
        f"due {counted(due, 'place')}."
    )


def dominated(violation: Mapping[str, Any]) -> str:
    return (
        f"{title(violation)} is left out, though it is better than {title(violation['dominates'])} "
        f"for {people(violation['members'])} and worse for no one."
    )
