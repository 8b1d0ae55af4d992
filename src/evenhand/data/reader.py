"""Read a data set from a file, a folder, a dataset.toml, a frame or a name."""

import inspect
import os
import re
from pathlib import Path
from typing import Any

from evenhand.core.conditions import check_limits, find_column
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, quoted, setting
from evenhand.data.assembly import LoadedData, assemble
from evenhand.data.community import with_community
from evenhand.data.downloads import DOWNLOADS, fetch
from evenhand.data.exports import read_exports
from evenhand.data.folders import folder_recipe
from evenhand.data.published import published_recipe
from evenhand.data.recipe import Recipe
from evenhand.data.sample import sample_recipe
from evenhand.data.settings import SETTINGS
from evenhand.data.toml import toml_recipe
from evenhand.tables.files import no_such_file
from evenhand.tables.source import Source, TableLike

NAMES = ("sample", *DOWNLOADS)
_CONDITION = re.compile(r"([^!<>=]+?) *(?:!=|[<>=])")


def read(source: TableLike, **options: Any) -> Dataset:
    """Read feedback and whatever belongs with it. `Dataset.notices` says what was assumed.

    Each further table is a path or a frame. It adds to a folder's tables, or replaces one.

    Args:
        source: A feedback file, a pandas or Polars frame, a folder of tables, a dataset.toml, a
            public data set's folder as published, people's exports (a folder, a ZIP or a list),
            "sample", "movielens-small", "movielens-100k" or "movielens-1m".
        {settings}

    Returns:
        The data set.

    Raises:
        InputError: A file is missing, has a bad cell or could mean two things, or a setting is
            unknown. The message names the file, the line and the setting that cures it.

    Examples:
        >>> import evenhand as eh
        >>> import polars as pl
        >>> frame = pl.DataFrame({"Viewer": ["ana", "bo"], "Pick": "Up", "Stars": [5, 3]})
        >>> eh.read(frame, columns={"item": "Pick"}, scale=(1, 5))
        Dataset(the data: 2 users, 1 items, 2 ratings, 0 group choices)
    """
    return load(recipe_for(source, **options)).data


def load(recipe: Recipe) -> LoadedData:
    """Read all that a recipe names."""
    loaded = read_exports(recipe) or assemble(recipe)
    if recipe.community is not None:
        loaded = with_community(loaded, load(recipe_for(recipe.community)))
    _refuse_stray_limits(loaded.data)
    checked: set[tuple[str, ...]] = set()
    for user, limits in loaded.data.limits.items():
        try:
            if limits not in checked:
                check_limits(loaded.data, limits)
        except InputError as error:
            where = f"{loaded.tables['users'].name}, " if "users" in loaded.tables else ""
            raise InputError(f"{where}limits of {quoted(user)}: {error}") from error
        checked.add(limits)
    return loaded


def _refuse_stray_limits(data: Dataset) -> None:
    """Under any other header, someone's limit would be a mere attribute, and would not hold."""
    for name, attribute in data.user_attributes.items():
        for found in filter(None, map(_CONDITION.match, attribute.labels)):
            if find_column(data, found[1]):
                raise InputError(
                    f"The users' column {quoted(name)} holds the condition {quoted(found.string)}. "
                    "To make it a standing limit, head the column limits."
                )


def _show_settings(function: Any) -> None:
    """Put the settings in a function's signature and docstring, in place of `**options`."""
    signature = inspect.signature(function)
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in SETTINGS
    ]
    function.__signature__ = signature.replace(
        parameters=[signature.parameters["source"], *keywords]
    )
    lines = "\n    ".join(f"{name}: {each.summary}" for name, each in SETTINGS.items())
    function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{settings}", lines)


_show_settings(read)


def recipe_for(source: TableLike, **options: Any) -> Recipe:
    """How `read` would read this, with keywords laid over what the source itself says."""
    folder = options.pop("folder", None)
    if _is_path(source):
        recipe = _located(os.fspath(source), None if folder is None else Path(folder))
    elif isinstance(source, list | tuple) and source and all(map(_is_path, source)):
        recipe = Recipe("the exports", origin=tuple(map(Path, source)))
    else:
        recipe = Recipe("the data", {"feedback": Source(source)})
    recipe.apply(options)
    return recipe


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _located(source: str, folder: Path | None) -> Recipe:
    """An existing file or folder wins over a built-in name such as "sample"."""
    path = Path(source)
    if not os.path.exists(source):  # noqa: PTH110 (Path.exists raises on an overlong name)
        if source == "sample":
            return sample_recipe()
        if source in DOWNLOADS:
            return folder_recipe(fetch(source))
        raise no_such_file(source, NAMES)
    if os.path.isfile(path / "dataset.toml"):  # noqa: PTH113
        path /= "dataset.toml"
    if path.suffix.casefold() == ".toml" and path.is_file():
        return toml_recipe(path, folder)
    if folder is not None:
        raise InputError(
            f"{setting('folder')} says where the files of a dataset.toml are. Leave it out here."
        )
    if path.is_dir():
        recipe = folder_recipe(path)
    else:
        recipe = published_recipe(path.parent, path) or Recipe(
            path.name, {"feedback": Source(path)}
        )
    recipe.origin = (path,)
    return recipe
