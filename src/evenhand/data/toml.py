"""dataset.toml: the settings of `read`, kept beside the data."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.data.folders import folder_recipe
from evenhand.data.recipe import Recipe
from evenhand.data.shapes import SHAPES
from evenhand.tables.files import as_utf8, load
from evenhand.tables.limits import MOST_SETTINGS_BYTES
from evenhand.tables.source import Source

_FILE_KEYS = ("file", "sheet", "separator", "encoding")
_SEPARATORS = (",", ";", "\t", "|", " ", ":", "::")


def toml_recipe(path: Path, folder: Path | None) -> Recipe:
    """Files are looked for in `folder`, else in the file's own `folder`, else beside it."""
    text, _ = as_utf8(path.name, load(path, MOST_SETTINGS_BYTES), None)
    try:
        settings = tomllib.loads(text[:].decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from error
    try:
        home = path.parent / _path("folder", settings.pop("folder", "."))
        sections = {name: _section(name, settings.pop(name)) for name in SHAPES if name in settings}
        named = {name for name in sections if "file" in sections[name]}
        recipe = folder_recipe(folder or home, named)
        for name, section in sections.items():
            _add_table(recipe, name, section, folder or home)
        own = sections.get("feedback", {}).get("file")
        recipe.origin = ((folder or home) / _path("file", own or "."),)
        if "community" in settings:  # A path, or else a name such as movielens-100k.
            beside = path.parent / _path("community", settings["community"])
            settings["community"] = beside if beside.exists() else settings["community"]
        recipe.guess_contexts = "none" if "context" in settings else "any"
        recipe.apply(settings)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    return recipe


def _section(name: str, value: object) -> dict[str, Any]:
    section = dict(value) if isinstance(value, dict) else {"file": value}
    known = (*_FILE_KEYS, *SHAPES[name].roles)
    for key, setting in section.items():
        if key not in known:
            raise InputError(
                f"[{name}] has no key {quoted(key)}.{did_you_mean(key, known)} Its keys are: "
                f"{', '.join(known)}. Other settings go above the first [section]."
            )
        if key in _FILE_KEYS and not isinstance(setting, str):
            raise InputError(f"{key} under [{name}] takes text in quotes, not {quoted(setting)}.")
    if section.get("separator", ",") not in _SEPARATORS:
        raise InputError(f"A separator is one of {', '.join(map(quoted, _SEPARATORS))}.")
    return section


def _add_table(recipe: Recipe, name: str, section: dict[str, Any], folder: Path) -> None:
    source = recipe.tables.get(name)
    if "file" in section:
        file = folder / _path("file", section["file"])
        if source is None or source.content != file:
            source = Source(file)
        recipe.unread = tuple(other for other in recipe.unread if other != file.name)
    if source is None:
        raise InputError(f'[{name}] needs a file, as in file = "{name}.csv".')
    recipe.tables[name] = replace(source, **{k: section[k] for k in _FILE_KEYS[1:] if k in section})
    roles = {f"{name}.{key}": section[key] for key in section if key not in _FILE_KEYS}
    recipe.apply({"columns": roles})


def _path(key: str, value: object) -> Path:
    if not isinstance(value, str) or "\0" in value:
        raise InputError(f"{key} takes a path in quotes, not {quoted(value)}.")
    return Path(value.replace("\\", "/"))
