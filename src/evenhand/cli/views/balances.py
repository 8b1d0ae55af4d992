"""Who has been giving way."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from evenhand.cli.output import print_table

if TYPE_CHECKING:
    from evenhand.ledger.records import BalanceDict

_EVEN = 0.005
"""A balance that prints as 0.00. From about here up, a reason names whose turn it is."""


def show_balances(standings: "Iterable[BalanceDict]") -> None:
    print_table(["Member", "Choices", "Satisfaction", "Balance", ""], map(_row, standings))


def _row(standing: "BalanceDict") -> list[object]:
    share, balance = standing["satisfaction"], standing["balance"]
    words = "has been giving way" if balance > 0 else "has been getting their way"
    shown = ["-" if share is None else f"{share:.0%}", f"{round(balance, 2) + 0.0:+.2f}"]
    return [standing["member"], standing["choices"], *shown, words * (abs(balance) > _EVEN)]
