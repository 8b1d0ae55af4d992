"""A list, with a bar for each member."""

from typing import TYPE_CHECKING

from rich.text import Text

from evenhand.cli.output import can_show, print_table, say

if TYPE_CHECKING:
    from evenhand.recommender.decision import Decision, Pick

_EIGHTHS = " ▏▎▍▌▋▊▉"
_BAR_WIDTH = 5
_MOST_COLUMNS = 8


def show_decision(decision: "Decision") -> None:
    if not decision.items:
        say("Nothing can be recommended.")
        return
    served = {n: "-" if s is None else f"{s:.0%}" for n, s in decision.satisfaction.items()}
    columns = decision.members if len(decision.members) <= _MOST_COLUMNS else []
    # Shares of viewing time are all small, so bars are drawn against the largest utility shown.
    longest = max(max(pick.utilities.values()) for pick in decision.items) or 1.0
    blocks = can_show(_EIGHTHS)
    rows: list[list[object]] = [
        [rank, pick.label, *(_bar(pick, name, longest, blocks) for name in columns), pick.reason]
        for rank, pick in enumerate(decision.items, 1)
    ]
    if columns:
        rows.append(["", "Satisfaction", *served.values(), "of the best list for each alone"])
    print_table(["", "Item", *columns, "Why"], rows)
    if not columns:
        say(f"Satisfaction: {', '.join(f'{name} {share}' for name, share in served.items())}")
        return
    if any(pick.estimated for pick in decision.items):
        say("~ estimated from a blank", "dim")
    if any(pick.unknown for pick in decision.items):
        say("? unknown, counted as 0", "dim")


def _bar(pick: "Pick", name: str, longest: float, blocks: bool) -> Text:
    if name in pick.unknown:
        return Text("?", "dim")
    length = pick.utilities[name] / longest * _BAR_WIDTH
    whole, eighths = divmod(max(1, round(length * 8)), 8)
    bar = ("█" * whole + _EIGHTHS[eighths]).rstrip() if blocks else "#" * round(length) or "."
    return Text(bar + "~" * (name in pick.estimated), "cyan", no_wrap=True)
