"""evenhand strategies"""

from typing import TYPE_CHECKING, Annotated, Any

from rich.text import Text
from typer import Argument

from evenhand.cli.options.common import Json
from evenhand.cli.output import print_json, print_table, say, text

if TYPE_CHECKING:
    from evenhand.core.options import Configured
    from evenhand.strategies.base import Strategy

_MARKS = {True: "yes", False: "no", None: "depends"}


def strategies(
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="Only these.")] = None,
    as_json: Json = False,
) -> None:
    """List every strategy, with its options and guarantees."""
    from evenhand.preferences.filling import FILLS
    from evenhand.scorers import SCORERS
    from evenhand.strategies import STRATEGIES
    from evenhand.strategies.base import GUARANTEES

    chosen = [type(STRATEGIES.parse(name)) for name in names] if names else STRATEGIES
    listing = {
        "strategies": [described(s) | {"guarantees": guarantees(s)} for s in chosen],
        "scorers": [] if names else [described(scorer) for scorer in SCORERS],
        "fillings": [] if names else [described(fill) for fill in FILLS],
    }
    for parts in listing.values():
        parts.sort(key=lambda part: part["name"])
    if as_json:
        print_json(listing)
        return
    for kind, parts in listing.items():
        if parts:
            print_table([kind.capitalize(), ""], [[p["name"], _lines(p)] for p in parts])
            say()
    rows = [[s["name"], *map(_MARKS.get, s["guarantees"].values())] for s in listing["strategies"]]
    print_table(["Guarantees", *GUARANTEES], rows)
    say()
    for name, meaning in GUARANTEES.items():
        say(f"{name}: {meaning}", "dim")


def described(part: "type[Configured]") -> dict[str, Any]:
    from evenhand.core.options import written_key

    options = {
        written_key(field.name): {
            "default": field.default,
            "summary": field.metadata.get("summary", ""),
            "choices": list(part.choices(field.name)),
        }
        for field in part.options()
    }
    return {"name": part.name, "summary": part.summary(), "options": options}


def guarantees(strategy: "type[Strategy]") -> dict[str, bool | None]:
    """None where it depends on the data."""
    from evenhand.strategies.base import GUARANTEES

    otherwise = None if strategy.reads_histories else False
    return {name: name in strategy.guarantees or otherwise for name in GUARANTEES}


def _lines(part: dict[str, Any]) -> Text:
    lines = [text(part["summary"])]
    for key, option in part["options"].items():
        choices = f" ({', '.join(option['choices'])})" if option["choices"] else ""
        setting = text(f"  {key}={option['default']}", "cyan")
        lines.append(setting + text(f"  {option['summary']}{choices}", "dim"))
    return Text("\n").join(lines)
