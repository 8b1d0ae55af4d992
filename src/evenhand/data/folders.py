"""Which file in a folder is which table."""

from collections.abc import Collection
from pathlib import Path

from evenhand.core.errors import InputError, quoted
from evenhand.data.published import published_recipe
from evenhand.data.recipe import Recipe
from evenhand.tables.columns import key, listed
from evenhand.tables.source import Source

FILE_NAMES = {
    "feedback": ("feedback", "ratings", "viewings", "views", "plays", "interactions"),
    "choices": ("choices", "groupchoices", "groupratings", "together"),
    "groups": ("groups", "group", "households"),
    "users": ("users", "people"),
    "items": ("items", "movies", "channels"),
    "tags": ("tags",),
    "availability": ("availability", "schedule"),
    "opinions": ("opinions",),
}
_SUFFIXES = (
    "csv",
    "tsv",
    "dat",
    "txt",
    "xlsx",
    "xlsm",
    "xls",
    "ods",
    "parquet",
    "jsonl",
    "ndjson",
    "inter",
)


def folder_recipe(folder: Path, settled: Collection[str] = ()) -> Recipe:
    """The tables found in a folder. Those that are `settled` elsewhere are not looked for."""
    try:
        files = sorted(path for path in folder.iterdir() if _looks_like_a_table(path))
    except (OSError, ValueError) as error:
        raise InputError(f"{quoted(folder)} is not a folder that can be read.") from error
    recipe = published_recipe(folder) or Recipe("")
    recipe.name, recipe.guess_contexts = folder.resolve().name, "any"
    taken = {source.content for source in recipe.tables.values()}
    for table, names in FILE_NAMES.items():
        if table in recipe.tables or table in settled:
            continue
        rivals = [path for path in files if _stem(path) == table]
        rivals = rivals or [path for path in files if _stem(path) in names]
        if len(rivals) > 1:
            raise InputError(
                f"{recipe.name} has several files that could be the {table} table: "
                f"{listed([path.name for path in rivals])}. Keep one, or name it in a dataset.toml."
            )
        if rivals:
            recipe.tables[table] = Source(rivals[0])
            taken.add(rivals[0])
    others = [path for path in files if path not in taken]
    if "feedback" not in (*recipe.tables, *settled) and len(others) == 1:
        recipe.tables["feedback"] = Source(others.pop())
    recipe.unread = tuple(path.name for path in others)
    return recipe


def _stem(path: Path) -> str:
    return key(path.name.partition(".")[0])


def _looks_like_a_table(path: Path) -> bool:
    name = path.name.casefold().removesuffix(".gz")
    aside = name.startswith((".", "~$")) or any(word in name for word in ("readme", "licen"))
    return name.rpartition(".")[2] in _SUFFIXES and not aside and path.is_file()
