"""evenhand ledger"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evenhand.cli.options.common import Json
from evenhand.cli.options.ledger import LEDGER_HELP
from evenhand.cli.output import notify, print_json, say
from evenhand.cli.views.balances import show_balances
from evenhand.core.errors import InputError, did_you_mean, quoted

if TYPE_CHECKING:
    from evenhand.ledger.ledger import Ledger


def ledger(
    database: Annotated[str, Argument(metavar="DB", help=LEDGER_HELP)],
    members: Annotated[
        list[str] | None, Argument(metavar="MEMBER", help="Whose balance. Default: everyone's.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write a choices table, as .csv or .parquet.")
    ] = None,
    export_feedback: Annotated[
        Path | None, Option(metavar="FILE", help="Write the new ratings as a feedback table.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace a file, or erase an id that the ledger lacks.")
    ] = False,
    undo: Annotated[
        int | None, Option(metavar="N", help="Take back the choice with this number.")
    ] = None,
    erase: Annotated[
        str | None, Option(metavar="ID", help="Remove a person. This cannot be undone.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show who has been giving way, export a ledger, undo a choice, or erase a person."""
    from evenhand.core.ids import as_id
    from evenhand.ledger.ledger import Ledger

    tasks = (members or None, export, export_feedback, undo, erase)
    if sum(task is not None for task in tasks) > 1:
        raise InputError("Give one of: members, --export, --export-feedback, --undo, --erase.")
    with Ledger(database) as opened:
        if not opened.database.exists():
            raise InputError(f"{opened.database.name} does not exist. evenhand choose starts one.")
        if erase is not None:
            _erase(opened, as_id(erase), force, as_json)
        elif undo is not None:
            _undo(opened, undo, as_json)
        elif target := export or export_feedback:
            _export(opened, target, "choices" if export else "feedback", force, as_json)
        else:
            _balances(opened, list(map(as_id, members or ())), as_json)


def _balances(opened: "Ledger", members: list[str], as_json: bool) -> None:
    state = opened.state()
    for name in (name for name in members if name not in state.records):
        near = did_you_mean(name, state.people)
        raise InputError(f"The ledger has nothing on {quoted(name)}.{near}")
    standings = opened.balances(members or sorted(state.people), state)
    if as_json:
        print_json({"members": standings})
    elif standings:
        show_balances(sorted(standings, key=lambda standing: -standing["balance"]))
    else:
        say("Nothing is recorded yet.")


def _export(opened: "Ledger", target: Path, table: str, force: bool, as_json: bool) -> None:
    if target.exists() and not force:
        raise InputError(f"{target} exists. Name another file, or add --force to replace it.")
    rows = opened.export(target, table)
    if as_json:
        print_json({"table": table, "file": str(target), "rows": rows})
    else:
        say(f"Wrote {target}. Rows of {table}: {rows:,}.")


def _undo(opened: "Ledger", number: int, as_json: bool) -> None:
    choice = opened.undo(number)
    if as_json:
        print_json(choice.to_dict())
    else:
        say(f"Took back choice {number}: {choice.item} for {', '.join(choice.members)}.")


def _erase(opened: "Ledger", name: str, force: bool, as_json: bool) -> None:
    if not (force or opened.holds(name) or name in opened.state().erased):
        raise InputError(
            f"The ledger has nothing on {quoted(name)}.{did_you_mean(name, opened.people())} "
            "If that is exactly their id in your data, add --force."
        )
    removed = opened.erase(name)
    notify(["Data files, backups and saved models still hold them. fit --ledger leaves them out."])
    if as_json:
        print_json({"erased": removed})
    else:
        say(f"Erased {name}. Choices: {removed['choices']:,}. Ratings: {removed['ratings']:,}.")
