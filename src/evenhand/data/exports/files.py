"""The files in a folder, a ZIP or a list, and the person whom each is named after."""

import io
import mmap
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evenhand.core.errors import InputError, quoted
from evenhand.core.ids import as_id
from evenhand.tables.files import load, room_for

MOST_FILES = 10_000
_DEEPEST = 4

_SUFFIX = re.compile(r"\.(csv|tsv|txt|json|xlsx|xlsm|xls|ods|parquet|zip)(\.gz)?$", re.IGNORECASE)
_ASIDE = re.compile(
    r"\.|~\$|__MACOSX$|(deleted|orphaned)$"  # Letterboxd keeps what was deleted in those folders.
    r"|(lists?-(?!watchlist)|favorites|hidden-|comments-|notes-|watched-playback).*\.json$"
)
_SITES = r"letterboxd|imdb|trakt|netflix|goodreads|bgg|boardgamegeek|jellyfin"
_STANDARD = (
    r"ratings|watched|watchlist|diary|reviews|history|collection|library|export|likes|lists"
    r"|films|movies|shows|seasons|episodes|(?:netflix)?viewinghistory|content.interaction"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_STANDARD_WORD = re.compile(rf"(?<![^\W_])(?:{_SITES}|{_STANDARD})(?![^\W_])", re.IGNORECASE)
_STAMP = re.compile(r"\d{4}-\d\d-\d\d(?:-\d\d-\d\d-utc)?|\(\d+\)$")
PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


@dataclass(frozen=True, eq=False)
class ExportFile:
    root: str
    """The name of the folder, ZIP or file that was given."""
    parts: tuple[str, ...]
    """The path from there, which is empty for a file that was given alone."""
    content: bytes | mmap.mmap
    path: Path | None = None
    """None inside a ZIP."""

    @property
    def name(self) -> str:
        return "/".join(self.parts) or self.root

    @property
    def person(self) -> str:
        """Whose file it is: as its path says, else as what was given is called."""
        stem = _SUFFIX.sub("", self.root)
        return self.named_person or as_id(_personal(stem) or stem) or "someone"

    @property
    def named_person(self) -> str | None:
        """The first name on the path that is not a site's own, as "ivo" in ivo/ratings.csv."""
        stems = [_SUFFIX.sub("", part) for part in self.parts]
        sites = [stem for stem in stems[:1] if re.fullmatch(_SITES, stem, re.IGNORECASE)]
        return next(filter(None, map(as_id, [*map(_personal, stems), *sites])), None)


def _personal(stem: str) -> str:
    """What is left of a name such as letterboxd-ivo-2026-01-05 without the site's own words."""
    rest, words = _STANDARD_WORD.subn("", stem)
    if not words:
        return stem
    rest = _STAMP.sub("", rest).strip("-_. ")
    rest = re.sub(r"['\u2019]s?$", "", rest)  # As in "Bo's ratings".
    return "" if rest.isdigit() else rest


def is_zip(name: str, content: bytes | mmap.mmap) -> bool:
    """Workbooks are ZIP files too, but name their type in their first entries."""
    workbook = re.search(rb"\[Content_Types\]|xl/workbook|opendocument", content[-(2**16) :])
    packed = content[:4] == b"PK\x03\x04" or name.casefold().endswith(".zip")
    return packed and not workbook and not re.search(r"\.(xls.?|ods)$", name, re.IGNORECASE)


def files_in(origin: Sequence[Path]) -> Iterator[ExportFile]:
    """Each file that may be an export, among or inside these files, folders and ZIPs."""
    paths = [Path(os.path.abspath(path)) for path in origin]  # noqa: PTH100 (links keep their names)
    root = Path(os.path.commonpath(paths))
    found = dict.fromkeys(file for path in paths for file in _walk(path))
    if len(found) > MOST_FILES:
        raise InputError(f"{root.name} has more than {MOST_FILES:,} files. Name fewer.")
    for path in found:
        file = ExportFile(root.name, path.relative_to(root).parts, load(path), path)
        if is_zip(path.name, file.content):
            yield from Unpacker(room_for(len(file.content))).files(file)
        else:
            yield file


def _walk(path: Path, depth: int = 0) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif depth < _DEEPEST:
        try:
            inside = sorted(each for each in path.iterdir() if not _ASIDE.match(each.name))
        except OSError as error:
            raise InputError(f"{quoted(path.name)} is not a folder that can be read.") from error
        for each in inside:
            if each.is_dir() or (each.is_file() and _SUFFIX.search(each.name)):
                yield from _walk(each, depth + 1)


@dataclass
class Unpacker:
    """Opens a ZIP, and the ZIPs in it, within one allowance of bytes and of files."""

    most_bytes: int
    most_files: int = MOST_FILES
    _bytes: int = 0
    _files: int = 0

    def files(self, archive: ExportFile, nested: bool = False) -> Iterator[ExportFile]:
        """The text files that may be exports."""
        members = self.members(archive, _SUFFIX)
        # A folder that holds all of a ZIP is no person's name: the ZIP may have been renamed.
        wrapped = len({parts[0] for parts in members}) == 1 and min(map(len, members)) > 1
        for parts, content in members.items():
            file = ExportFile(archive.root, (*archive.parts, *parts[wrapped:]), content)
            if not nested and is_zip(parts[-1], content):
                yield from self.files(file, nested=True)
            elif not content.startswith(PACKED):
                yield file

    def members(self, archive: ExportFile, named: re.Pattern[str]) -> dict[tuple[str, ...], bytes]:
        """The files whose names match, by their paths. Nothing is unpacked past the allowance."""
        try:
            with zipfile.ZipFile(io.BytesIO(archive.content)) as packed:
                wanted = {
                    parts: entry
                    for entry in packed.infolist()
                    for parts in [PurePosixPath(entry.filename.replace("\\", "/")).parts]
                    if named.search(entry.filename) and not any(map(_ASIDE.match, parts))
                    if parts and not entry.is_dir()
                }
                self._charge(archive.name, list(wanted.values()))
                # Reading a stated size keeps an entry from unpacking to more than it declared.
                return {p: packed.open(e).read(e.file_size + 1) for p, e in sorted(wanted.items())}
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{archive.name} is a damaged or cut-off ZIP file. Fetch it again."
            ) from error

    def _charge(self, name: str, entries: list[zipfile.ZipInfo]) -> None:
        self._files += len(entries)
        self._bytes += sum(entry.file_size for entry in entries)
        if self._files > self.most_files or self._bytes > self.most_bytes:
            raise InputError(
                f"{name} holds more than {self.most_bytes >> 20:,} MiB or {self.most_files:,} "
                "files, the most that is unpacked from it. Unpack it, and give the files you need."
            )
        usual = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(entry.flag_bits & 1 or entry.compress_type not in usual for entry in entries):
            raise InputError(
                f"{name} has a password or an unusual compression. Unpack it, and give its files."
            )
