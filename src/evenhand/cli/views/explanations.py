"""Explanations, a paragraph for each item."""

from typing import TYPE_CHECKING

from evenhand.cli.output import print_table, say, text

if TYPE_CHECKING:
    from evenhand.explain.answer import Explanations


def show_explanations(explanations: "Explanations") -> None:
    if not explanations:
        say(explanations)
        return
    rows: list[list[object]] = []
    for same in explanations.paragraphs():
        rows += [[]] if rows else []
        for one in same:
            said = text(one.text, "dim" if one.withheld else "")
            rows.append([text(one.method, "cyan"), text(one.kind, "dim"), said])
    print_table(["Method", "Kind", "Explanation"], rows)
