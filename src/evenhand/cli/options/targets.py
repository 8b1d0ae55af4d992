"""Checks on a file to be written, made before the long part, so that a slip loses nothing."""

from pathlib import Path

from evenhand.cli.options.reading import ReadingOptions
from evenhand.core.errors import InputError, quoted

_REPORT_MARK, _REPORT_START = b'<p class="brand">Evenhand</p>', 2**16


def check_ending(path: Path | None, flag: str, *endings: str) -> None:
    if path and (path.is_dir() or path.suffix.casefold() not in endings):
        raise InputError(f"{flag} needs a file that ends in {endings[0]}, not {quoted(path)}.")


def check_report(path: Path | None) -> None:
    """Refuse a page that no earlier run wrote."""
    check_ending(path, "--report", ".html", ".htm")
    if path and path.is_file():
        with path.open("rb") as page:
            start = page.read(_REPORT_START)
        if start and _REPORT_MARK not in start:
            raise InputError(
                f"{quoted(path.name)} is not an earlier report, so it was left as it is. "
                "Name another file."
            )


def check_apart(
    output: Path | None, source: str, reading: ReadingOptions, *others: Path | None
) -> None:
    """Refuse an output that is one of the data's tables, or another of the inputs."""
    from evenhand.data.reader import recipe_for
    from evenhand.recommender.storage import is_model

    if output is None or not output.is_file():
        return
    inputs: list[object] = [*others]
    if not is_model(source):
        recipe = recipe_for(source, **reading.arguments())
        inputs += [*(table.content for table in recipe.tables.values()), recipe.community]
    for read in inputs:
        if isinstance(read, str | Path) and Path(read).exists() and output.samefile(read):
            raise InputError(f"{output} is the data itself. Choose another output.")
