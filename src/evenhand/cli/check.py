"""evenhand check"""

from collections.abc import Iterator
from typing import Any

from evenhand.cli.flags import with_flags
from evenhand.cli.options.common import Data, Json, refuse_model
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import print_json, print_table, say
from evenhand.core.words import joined, some


def check(source: Data, reading: ReadingOptions, as_json: Json = False) -> None:
    """Show what was read, merged and skipped, and why."""
    from evenhand.data.reader import load, recipe_for
    from evenhand.data.summary import summarise

    refuse_model(source)
    found = summarise(load(recipe_for(source, **reading.arguments())))
    found["notices"] = list(map(with_flags, found["notices"]))
    if as_json:
        print_json(found)
        return
    print_table([found["name"], "generated data" if found["generated"] else ""], _facts(found))
    say()
    print_table(
        ["Table", "From", "Rows", "Merged", "Skipped", "Columns"], map(_row, found["tables"])
    )
    notes = found["notices"] + [
        f"Unmatched: {doubt['title']} could be {joined(doubt['candidates'], 'or')}."
        for doubt in found["unmatched"]
    ]
    if found["unread_files"]:
        notes = [*notes, f"Not read: {some(found['unread_files'])}."]
    if notes:
        say()
    for note in notes:
        say(note)


def _facts(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for who in ("users", "items"):
        idle = found[f"{who}_without_feedback"]
        yield who.title(), f"{found[who]:,}" + (f", {idle:,} without feedback" if idle else "")
    feedback = f"{found['feedback']:,} {found['kind']}s"
    if scale := found["scale"]:
        feedback += f" from {scale[0]:g} to {scale[1]:g}, of which {found['likes']:,} are likes"
    yield "Feedback", feedback
    if found["community"]:
        yield (
            "Community",
            f"{found['community']:,} people, {found['community_feedback']:,} {found['kind']}s",
        )
    if found["external"]:
        yield "Another model", found["external"]
    if found["period"]:
        yield (
            "Period",
            f"{' to '.join(time[:16] for time in found['period'])} ({found['timezone']})",
        )
    if found["choices"]:
        disliked = found["choices"] - found["chosen"]
        aside = f", of which {disliked:,} are not liked and do not count" if disliked else ""
        yield "Group choices", f"{found['choices']:,}{aside}"
    sizes = {
        "Seen, unrated": "seen",
        "Wishes": "wishes",
        "People with limits": "limits",
        "Named groups": "groups",
        "Tags": "tags",
        "Time windows": "availability",
    }
    yield from ((label, f"{found[key]:,}") for label, key in sizes.items() if found[key])
    if found["opinions"]:
        yield "Opinions", f"{found['opinions']:,} on {some(found['features'])}"
    for name, values in found["contexts"].items():
        yield f"Context {name}", some([f"{value} ({rows:,})" for value, rows in values.items()])
    for owner in ("user", "item"):
        for name, counts in found[f"{owner}_attributes"].items():
            unknown = f", unknown for {counts['unknown']:,}" if counts["unknown"] else ""
            yield f"{owner.title()} {name}", f"{counts['values']:,} values{unknown}"


def _row(table: dict[str, Any]) -> list[str]:
    roles = [r if r == header else f"{r}={header}" for r, header in table["columns"].items()]
    others: dict[str, list[str]] = {}
    for header, use in table["other_columns"].items():
        others.setdefault(use, []).append(header)
    others["ignored"] = table["ignored_columns"]
    parts = [
        ", ".join(roles),
        *(f"{use}: {some(names)}" for use, names in others.items() if names),
    ]
    counts = (f"{table[key]:,}" for key in ("rows", "merged", "skipped"))
    return [table["table"], table["file"], *counts, "; ".join(parts)]
