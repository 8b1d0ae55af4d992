"""The flags that say how data is read. They are made from the settings of `read`."""

from collections.abc import Iterator
from dataclasses import field, make_dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evenhand.cli.flags import flag
from evenhand.cli.options.common import pairs, refuse_model
from evenhand.core.errors import InputError, quoted
from evenhand.data.settings import SETTINGS, Setting, SettingForm

if TYPE_CHECKING:
    from evenhand.core.dataset import Dataset

_TYPES: dict[SettingForm, Any] = {
    "table": Path,
    "path": Path,
    "data": str,
    "flag": bool,
    "switch": bool,
    "text": str,
    "scale": str,
    "texts": list[str],
    "pairs": list[str],
}
"""A setting of another form has no flag."""
_FIELDS = {name: flag(name).lstrip("-").replace("-", "_") for name in SETTINGS}
"""Fields are named after their flags, since a command may have a `groups` of its own."""


class _ReadingFlags:
    context: list[str] | None

    def arguments(self) -> dict[str, Any]:
        """Keywords for `evenhand.read`."""
        given = {}
        for name, setting in SETTINGS.items():
            if (value := vars(self).get(_FIELDS[name])) not in (None, [], ()):
                paired = setting.form == "pairs"
                given[name] = (
                    pairs(value, flag(name), setting.metavar, last=name == "values")
                    if paired
                    else value
                )
            if vars(self).get(f"no_{name}"):
                if name in given:
                    raise InputError(f"Give {flag(name)} or {flag(f'no_{name}')}, not both.")
                given[name] = False
        return given | {"context": list(dict.fromkeys([*self._bare(), *self.situation()]))}

    def situation(self) -> dict[str, str]:
        """The values given with --context."""
        return pairs(
            [entry for entry in self.context or () if "=" in entry], "--context", "DIM=VALUE"
        )

    def valued(self) -> dict[str, str]:
        """The same, for a command that has no use for a dimension without a value."""
        if bare := self._bare():
            raise InputError(
                f"Write --context as DIM=VALUE, such as day=saturday, not {quoted(bare[0])}."
            )
        return self.situation()

    def _bare(self) -> list[str]:
        entries = [entry for entry in self.context or () if "=" not in entry]
        return [name.strip() for entry in entries for name in entry.split(",")]

    def read(self, source: str) -> "Dataset":
        from evenhand.data.reader import read

        refuse_model(source)
        return read(source, **self.arguments())

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _fields(name: str, setting: Setting) -> Iterator[tuple[str, Any, Any]]:
    kind, metavar = _TYPES[setting.form], "|".join(setting.choices) or setting.metavar
    reading = partial(Option, rich_help_panel="Reading data")
    options = {
        _FIELDS[name]: reading(
            flag(name), metavar=None if kind is bool else metavar, help=setting.summary
        )
    }
    if name == "context":
        summary = "A context column and, to recommend, its value."
        options[name] = Option(metavar="DIM[=VALUE]", help=summary)
    if setting.form == "switch":  # Typer's --a/--no-a would take a column of the help for itself.
        options[f"no_{name}"] = reading(flag(f"no_{name}"), help="It does not.")
    for key, option in options.items():
        yield key, Annotated[kind | None, option], field(default=None)


if TYPE_CHECKING:
    ReadingOptions = _ReadingFlags
else:
    ReadingOptions = make_dataclass(
        "ReadingOptions",
        [f for name, each in SETTINGS.items() if each.form in _TYPES for f in _fields(name, each)],
        bases=(_ReadingFlags,),
        frozen=True,
    )
