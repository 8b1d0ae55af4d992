"""Errors that the user can fix, kept apart from faults in the program."""

import difflib
import importlib
import json
from collections.abc import Iterable
from types import ModuleType

_LONGEST_QUOTE = 80


class InputError(ValueError):
    """Bad data, a bad option or a bad request. The message names the cause and the remedy."""


class UnknownMemberError(InputError):
    """Each of the command line, Python and HTTP has its own way to name a guest instead."""


def quoted(value: object) -> str:
    """A user's value as it appears in a message: in quotes, short, with no control characters."""
    text = str(value)
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE] + "…"
    return json.dumps(text, ensure_ascii=not text.isprintable())


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence with a leading space that offers the nearest known words, or nothing."""
    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(word.casefold()[:_LONGEST_QUOTE], by_folded, n=3)
    return f" Did you mean {' or '.join(quoted(by_folded[name]) for name in near)}?" if near else ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the {extra} extra ({error.name} is missing). "
            f'In the Evenhand checkout, run: pip install ".[{extra}]"'
        ) from error
