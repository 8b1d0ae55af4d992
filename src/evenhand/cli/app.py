"""The `evenhand` command."""

import atexit
import gc
import importlib
import importlib.metadata
import inspect
import io
import logging
import runpy
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from evenhand.cli.bundles import unbundled
from evenhand.cli.output import fail, notify
from evenhand.core.errors import InputError

COMMANDS = (
    *("demo", "check", "strategies", "fit", "recommend", "explain", "choose", "ledger"),
    *("batch", "evaluate", "audit", "serve", "room"),
)
"""Each is the function of that name in the module of that name."""
_PLUGIN = "evenhand_plugin"

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
for _name in COMMANDS:
    _command = getattr(importlib.import_module(f"evenhand.cli.{_name}"), _name)
    app.command()(unbundled(_command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"evenhand {importlib.metadata.version('evenhand')}")
        raise typer.Exit


@app.callback()
def _before(
    plugin: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE.py",
            exists=True,
            dir_okay=False,
            help="Run a file that registers your own strategy or scorer.",
        ),
    ] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fair, context-aware and explained recommendations for groups. Start with: evenhand demo"""
    for path in plugin or ():
        notify(_unregistered(path, runpy.run_path(str(path), run_name=_PLUGIN).values()))


def _unregistered(path: Path, defined: Iterable[object]) -> list[str]:
    from evenhand.strategies.base import STRATEGIES, Strategy

    return [
        f"{path} does not register {part.__name__}. Put @eh.STRATEGIES.register above the class."
        for part in defined
        if isinstance(part, type)
        and issubclass(part, Strategy)
        and part.__module__ == _PLUGIN
        and not inspect.isabstract(part)
        and not any(issubclass(registered, part) for registered in STRATEGIES)
    ]


def _plugins_first(words: list[str]) -> list[str]:
    """--plugin belongs before the command, but people write it after, beside --strategy."""
    plugins, others, left = list[str](), list[str](), iter(words)
    for word in left:
        if word == "--":
            others += [word, *left]
        elif word == "--plugin" and (path := next(left, None)) is not None:
            plugins += [word, path]
        else:
            (plugins if word.startswith("--plugin=") else others).append(word)
    return [*plugins, *others]


def main() -> None:
    # Imports make many objects and little garbage, so collect it less often, and not at exit.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("evenhand")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(_plugins_first(sys.argv[1:]), prog_name="evenhand")
    except InputError as error:
        fail(error)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else error)
    except MemoryError:
        fail("There is not enough memory for this. Use less data, or a lighter --scorer.")
    sys.exit(2)
