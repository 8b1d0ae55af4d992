"""Read a data set from a file, a folder, a dataset.toml, a frame or a name."""

import os
from pathlib import Path
from typing import Unpack

from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError
from evenhand.data.assembly import assemble
from evenhand.data.downloads import DOWNLOADS, fetch
from evenhand.data.folders import folder_recipe
from evenhand.data.published import published_recipe
from evenhand.data.recipe import ReadOptions, Recipe
from evenhand.data.sample import sample_recipe
from evenhand.data.toml import toml_recipe
from evenhand.tables.files import no_such_file
from evenhand.tables.source import Source, TableLike

NAMES = ("sample", *DOWNLOADS)


def read(source: TableLike, **options: Unpack[ReadOptions]) -> Dataset:
    """Read feedback and whatever belongs with it. `Dataset.notices` says what was assumed.

    `source` is a feedback file, a pandas or Polars frame, a folder of tables, a dataset.toml, a
    public data set's folder as published, or "sample", "movielens-100k" or "movielens-1m".

    - `choices`, `groups`, `users`, `items`, `tags`, `availability`, `opinions`: further tables,
      as paths or frames. They add to a folder's, or take their place.
    - `context`: the columns that are contexts. `day` and `slot` can come from timestamps.
    - `hierarchy`: such as `{"day": {"weekend": ["friday", "saturday"]}}`.
    - `columns`: role to header, such as `{"user": "Viewer", "choices.item": "Pick"}`.
    - `scale`: the lowest and the highest rating.
    - `timezone`, `encoding`, `date_order` ("dmy", "mdy" or "ymd"), `decimal` ("point" or "comma").
    - `criteria`: columns that rate a feature each. `reviews`: a column of review text.
    - `folder`: where the files of a dataset.toml are, if not beside it.
    """
    return assemble(recipe_for(source, **options)).data


def recipe_for(source: TableLike, **options: Unpack[ReadOptions]) -> Recipe:
    """How `read` would read this, with keywords laid over what the source itself says."""
    folder = options.pop("folder", None)
    if isinstance(source, str | os.PathLike):
        recipe = _located(os.fspath(source), None if folder is None else Path(folder))
    else:
        recipe = Recipe("the data", {"feedback": Source(source)})
    recipe.apply(options)
    return recipe


def _located(source: str, folder: Path | None) -> Recipe:
    """A file or folder goes before a name, so that nobody's own data is passed over."""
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
        raise InputError("--folder says where the files of a dataset.toml are. Leave it out here.")
    if path.is_dir():
        return folder_recipe(path)
    return published_recipe(path.parent, path) or Recipe(path.name, {"feedback": Source(path)})
