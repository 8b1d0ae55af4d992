"""Errors that the user can fix, kept apart from faults in the program."""

import ast
import importlib
import json
import re
from collections.abc import Callable, Iterable
from types import ModuleType

_LONGEST_QUOTE = 80
_SETTING = re.compile(r'"(?:[^"\\]|\\.)*"|`([a-z][a-z_]*)(?:=([^`]{1,200}))?`')
"""A user's quoted value, which is passed over, or a setting as `setting` writes it."""


class InputError(ValueError):
    """Bad data, a bad option or a bad request. The message names the cause and the remedy.

    The message names settings as Python keywords. The command line rewords them as flags, and the
    service as fields.

    Args:
        message: What is wrong, and what cures it.
        setting: The keyword at fault. By default, the first that the message names.

    Attributes:
        setting: The keyword at fault, or None if no one setting is.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting or next((m[1] for m in _SETTING.finditer(message) if m[1]), None)


class blaming:  # noqa: N801 (it reads as a function)
    """Put a bad input inside the block down to this setting, unless it already names one.

    A class is quicker to enter than a generator, and a request enters many.
    """

    def __init__(self, keyword: str) -> None:
        self._keyword = keyword

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, InputError):
            error.setting = error.setting or self._keyword


def setting(keyword: str, example: object = None) -> str:
    """Name a setting in an error or a notice, so that each door can word it in its own way.

    Args:
        keyword: The setting's name in Python.
        example: A value to show with it, as a Python literal.

    Returns:
        Text such as `scale=(1, 5)`, backticks included, which `reworded` can find again.
    """
    return f"`{keyword}`" if example is None else f"`{keyword}={example!r}`"


def reworded(message: str, word: Callable[[str, object], str]) -> str:
    """The message with each setting replaced by `word(keyword, example or None)`."""

    def replacement(found: re.Match[str]) -> str:
        try:
            return word(found[1], found[2] and ast.literal_eval(found[2])) if found[1] else found[0]
        except (ValueError, SyntaxError, TypeError):
            return found[0]  # Backticks in a file's name, say.

    return _SETTING.sub(replacement, message)


def quoted(value: object) -> str:
    """A user's value as it appears in a message: in quotes, short, with no control characters."""
    text = str(value)
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE] + "…"
    return json.dumps(text, ensure_ascii=not text.isprintable())


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence with a leading space that offers the nearest known words, or nothing."""
    from rapidfuzz import fuzz, process

    by_folded = {name.casefold(): name for name in known}
    asked, least = word.casefold()[:_LONGEST_QUOTE], 100 * cutoff
    near = process.extract(asked, list(by_folded), scorer=fuzz.ratio, limit=3, score_cutoff=least)
    offered = " or ".join(quoted(by_folded[name]) for name, _, _ in near)
    return f" Did you mean {offered}?" if near else ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the {extra} extra ({error.name} is missing). "
            f'In the Evenhand checkout, run: pip install ".[{extra}]"'
        ) from error
