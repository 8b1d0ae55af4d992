"""Open a file of any format as a table. Its content tells the format, whatever its name."""

import codecs
import gzip
import io
import math
import mmap
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from charset_normalizer import from_bytes

from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.tables.columns import Wanted
from evenhand.tables.delimited import read_delimited
from evenhand.tables.frames import read_json_lines, read_parquet
from evenhand.tables.limits import FREE_BYTES, MOST_BYTES, MOST_EXPANSION
from evenhand.tables.source import Source
from evenhand.tables.table import Table
from evenhand.tables.workbooks import read_workbook

_BLOCK = 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_file(path: Path, source: Source, wanted: Wanted, encoding: str | None) -> Table:
    return read_content(path.name, load(path), source, wanted, encoding, path)


def read_content(
    name: str,
    content: bytes | mmap.mmap,
    source: Source,
    wanted: Wanted,
    encoding: str | None,
    path: Path | None = None,
) -> Table:
    """Parse a file's bytes. Polars reads a large file by its `path`, if that is given."""
    room = room_for(len(content))
    if content[:2] == b"\x1f\x8b":
        content = _unzipped(name, content[:], room)
    if content[:4] == b"PAR1":
        return read_parquet(name, path if path and isinstance(content, mmap.mmap) else content[:])
    if content[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(name, content[:], room, source, wanted)
    text, guessed = as_utf8(name, content, source.encoding or encoding)
    start = text[:100].removeprefix(codecs.BOM_UTF8).lstrip()
    if start[:1] == b"{" or re.search(r"\.(nd)?jsonl?(\.gz)?$", name, re.IGNORECASE):
        table = read_json_lines(name, text[:])
    else:
        untouched = path if isinstance(text, mmap.mmap) else None
        table = read_delimited(name, text, untouched, source, wanted)
    if guessed:
        table.note(f"read as {guessed}. If letters look wrong, set {setting('encoding')}.")
    return table


def room_for(packed_size: int) -> int:
    """How many bytes a packed file of this size may unpack to."""
    return min(MOST_BYTES, max(FREE_BYTES, MOST_EXPANSION * packed_size))


def load(path: Path, most: int = MOST_BYTES) -> bytes | mmap.mmap:
    """A file's bytes. A large file is mapped, since Polars will read it by its path."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            if size > most:
                raise too_large(path.name, most)
            if size > _BLOCK:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # A pipe has no size, so it is measured as it comes.
            piped = bytearray()
            while len(piped) <= most and (block := file.read(_BLOCK)):
                piped += block
            if len(piped) > most:
                raise too_large(path.name, most)
            return bytes(piped)
    except FileNotFoundError as error:
        raise no_such_file(str(path)) from error
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{quoted(path.name)} cannot be read: {reason}.") from error


def no_such_file(path: str, names: Iterable[str] = ()) -> InputError:
    known = list(names)
    with suppress(OSError, ValueError):
        known += sorted(other.name for other in Path(path).parent.iterdir())
    shown = path if len(path) < 80 else f"…{path[-70:]}"
    near = did_you_mean(Path(path).name, known)
    return InputError(f"There is no file or folder {quoted(shown)}.{near}")


def as_utf8(
    name: str, content: bytes | mmap.mmap, encoding: str | None
) -> tuple[bytes | mmap.mmap, str | None]:
    """The content as UTF-8, and the encoding if it was another one and had to be guessed."""
    if encoding:
        try:
            return content[:].decode(encoding).encode(), None
        except LookupError as error:
            raise InputError(
                f"{quoted(encoding)} is not an encoding. Try utf-8, utf-16 or cp1252."
            ) from error
        except ValueError as error:
            line = content[: getattr(error, "start", 0)].count(b"\n") + 1
            raise InputError(
                f"{name}, line {line}: this is not {quoted(encoding)} text. "
                f"Set another {setting('encoding')}."
            ) from error
    # Past the first block, one of plain ASCII tells nothing, and most large files have no other.
    blocks = (content[at : at + _BLOCK] for at in range(_BLOCK, len(content), _BLOCK))
    telling = b"".join([content[:_BLOCK], *filterfalse(bytes.isascii, blocks)])
    readings = from_bytes(telling, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Take the first encoding that fits, since `best` takes the UTF-8 of "€5,naïve" for cp1252.
    match = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if match and match.encoding == "utf_8" and b"\0" not in content[:4]:
        return content, None
    if match is None or "\0" in (text := content[:].decode(match.encoding, "replace")):
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or Parquet. "
            f"Save it as CSV in UTF-8, or set {setting('encoding')}."
        )
    return text.encode(), match.encoding.replace("_", "-")


def _unzipped(name: str, packed: bytes, most: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            if stream.seek(most + 1) > most:  # Seeking measures without keeping anything.
                raise too_large(name, most)
        return gzip.decompress(packed)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or cut-off gzip file. Fetch it again.") from error


def too_large(name: str, most: int) -> InputError:
    return InputError(
        f"{name} holds more than {most >> 20:,} MiB, the most that is read from such a file. "
        "Keep fewer rows or columns, or save it as Parquet."
    )
