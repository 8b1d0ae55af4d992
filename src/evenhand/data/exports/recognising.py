"""Tell which layout a file has, and open it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from unicodedata import normalize

from evenhand.core.errors import InputError
from evenhand.core.words import joined
from evenhand.data.exports.files import ExportFile
from evenhand.data.exports.layouts import JELLYFIN, LAYOUTS, TRAKT, Layout
from evenhand.data.exports.trakt import trakt_table
from evenhand.tables.columns import Shape, Wanted, key, listed
from evenhand.tables.files import as_utf8, read_content
from evenhand.tables.headers import unnamed
from evenhand.tables.source import Source
from evenhand.tables.table import Conventions, Table

_SMALL = 2**20
"""A larger file is known by its first line, so that a large table is not parsed twice."""
_NO_ROLES = Wanted(Shape("export", ("title",)))
_TRAKT = re.compile(rb'\W*\[\s*\{.*"ids"\s*:', re.DOTALL)
_JSON = re.compile(rb"[^\w{]*\{")
_PEOPLE = ("user", "userid", "username", "person", "member", "viewer", "who")
_GUID = re.compile(r"[0-9a-f]{32}|[0-9a-f-]{36}")
_JELLYFIN_TYPES = ("Movie", "Episode", "Audio", "Video", "Trailer", "TvChannel", "MusicVideo")


@dataclass(frozen=True, eq=False)
class Export:
    file: ExportFile
    layout: Layout
    table: Table

    def header(self, name: str) -> str | None:
        """How this file spells one of its layout's columns, if it has it."""
        spelled = {key(normalize("NFKC", each)): each for each in self.table.frame.columns[::-1]}
        return spelled.get(key(name))


def open_export(file: ExportFile, name: str | None, conventions: Conventions) -> Export | None:
    """The file as the named layout or else any, or None if it has not the columns of one."""
    layouts = [layout for layout in LAYOUTS if name in (None, layout.name)]
    start = file.content[: 2**14].replace(b"\0", b"")
    found: tuple[Layout, Table] | None = None
    if _TRAKT.match(start) and TRAKT in layouts:
        text, _ = as_utf8(file.name, file.content, conventions.encoding)
        found = TRAKT, trakt_table(file.name, text[:])
    elif not (_JSON.match(start) or ".json" in file.name.casefold()):
        found = _open_table(file, layouts, conventions.encoding)
    if found:
        found[1].conventions = conventions
    return found and Export(file, *found)


def _open_table(
    file: ExportFile, layouts: list[Layout], encoding: str | None
) -> tuple[Layout, Table] | None:
    def read(content: bytes, header: tuple[str, ...] | None = None) -> Table:
        return read_content(file.name, content, Source(None, header=header), _NO_ROLES, encoding)

    # An export that cannot be parsed is known by its first line too, and then raises its error.
    whole = None
    with suppress(InputError):
        whole = read(file.content[:]) if len(file.content) <= _SMALL else None
    try:
        start = read(file.content[: 2**14].partition(b"\n")[0]) if whole is None else whole
    except InputError:
        return None
    if layout := _layout_of(file, start.frame.columns, layouts):
        # Someone may have pasted several people's exports together, beside their names.
        people = (name for name in start.frame.columns if key(name) in _PEOPLE)
        layout = replace(layout, user=layout.user or next(people, None))
        return layout, read(file.content[:]) if whole is None else whole
    if JELLYFIN in layouts and _is_playback(start.frame.columns, named=len(layouts) == 1):
        return JELLYFIN, read(file.content[:], JELLYFIN.headers)
    return None


def not_an_export(file: str, name: str | None) -> InputError:
    """The error for a file that must be an export, and of this name if one is given."""
    if name is None:
        sites = "Letterboxd, IMDb, Trakt, Netflix, Goodreads, BoardGameGeek or Jellyfin"
        return InputError(f'{file} is no export of {sites}, nor a table of "Title" and "Rating".')
    shapes = dict.fromkeys(listed(each.headers) for each in LAYOUTS if each.name == name)
    needs = "is a JSON array" if name == TRAKT.name else f"has the columns {'; or '.join(shapes)}"
    return InputError(f"{file} has no {name} export, which {needs}.", setting="layout")


def _layout_of(file: ExportFile, headers: list[str], layouts: list[Layout]) -> Layout | None:
    """Of the layouts whose telling columns are all here, the last with the most of them."""
    present = {key(name) for number, name in enumerate(headers, 1) if name != unnamed(number)}

    def fits(layout: Layout) -> bool:
        needed = set(map(key, layout.headers))
        allowed = present if layout.only is None else needed | set(map(key, layout.only))
        return needed <= present <= allowed and layout is not TRAKT

    fitting = sorted(filter(fits, layouts), key=lambda layout: len(layout.headers))
    base_name = file.name.rpartition("/")[2].casefold()
    named = [layout for layout in fitting if re.search(layout.file_name, base_name)]
    if fitting and not named:
        could_be = joined((layout.what for layout in fitting), "or")
        raise InputError(
            f'{file.name} could be {could_be}. Put "watched" or "watchlist" in its name.'
        )
    return named[-1] if named else None


def _is_playback(first_row: list[str], named: bool) -> bool:
    """Jellyfin's report has no header, so its first row tells."""
    if len(first_row) < len(JELLYFIN.headers):
        return False
    known = first_row[3] in _JELLYFIN_TYPES or all(map(_GUID.fullmatch, first_row[1:3]))
    return (named or known) and first_row[0][:1].isdigit()
