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
    full, blocks = decision.ideal, can_show(_EIGHTHS)
    rows: list[list[object]] = [
        [rank, pick.label, *(_bar(pick, n, full[n], blocks) for n in columns), pick.reason]
        for rank, pick in enumerate(decision.items, 1)
    ]
    if columns:
        rows.append(["", "Satisfaction", *served.values(), _yardstick(decision)])
    print_table(["", "Item", *columns, "Why"], rows)
    if not columns:
        say(f"Satisfaction: {', '.join(f'{name} {share}' for name, share in served.items())}")
        return
    if any(pick.estimated for pick in decision.items):
        say("~ estimated from a blank", "dim")
    if any(pick.unknown for pick in decision.items):
        say("? unknown, counted as 0", "dim")


def _yardstick(decision: "Decision") -> str:
    rules = decision.case.rules
    if rules.list_rules.budgets or rules.list_rules.caps:
        rule = "budget" if rules.list_rules.budgets else "cap"
        return f"of the best list of {rules.k} for each alone, with no {rule}"
    return "of the best list for each alone"


def _bar(pick: "Pick", name: str, full: float, blocks: bool) -> Text:
    if name in pick.unknown:
        return Text("?", "dim")
    length = pick.utilities[name] / full * _BAR_WIDTH
    whole, eighths = divmod(max(1, round(length * 8)), 8)
    bar = ("█" * whole + _EIGHTHS[eighths]).rstrip() if blocks else "#" * round(length) or "."
    return Text(bar + "~" * (name in pick.estimated), "cyan", no_wrap=True)
