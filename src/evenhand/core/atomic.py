"""Output that appears whole or not at all, and survives a loss of power."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

SCRATCH_PREFIX = ".evenhand-"
_SCRATCH = re.compile(re.escape(SCRATCH_PREFIX) + r"\w{8}")
_IN_USE = ".in-use"
"""A file in each scratch folder. Its owner holds a lock on it, which ends with the process."""


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` if the block ends well."""
    target = Path(path).resolve()
    with scratch_in(target.parent) as scratch:
        draft = scratch / target.name
        yield draft
        with draft.open("rb+") as written:
            _sync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        move(draft, target)


def move(source: Path, target: Path) -> None:
    """Rename, and wait until the new name is on disk too."""
    source.replace(target)
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            _sync(folder)
        finally:
            os.close(folder)


def is_scratch(path: Path) -> bool:
    return bool(_SCRATCH.fullmatch(path.name)) and path.is_dir() and not path.is_symlink()


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A private folder that is removed afterwards, or by the next writer if this one is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in filter(is_scratch, folder.glob(f"{SCRATCH_PREFIX}*")):
        _remove_if_abandoned(leftover)
    scratch, lock = _locked_scratch(folder)
    try:
        yield scratch
    finally:
        os.close(lock)
        shutil.rmtree(scratch, ignore_errors=True)


def _locked_scratch(folder: Path) -> tuple[Path, int]:
    while True:
        try:
            scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=folder))
        except OSError as error:
            error.filename = str(folder)
            raise
        # Until it is locked, another writer may take it for abandoned and remove it.
        with suppress(FileNotFoundError):
            lock = os.open(scratch / _IN_USE, os.O_CREAT | os.O_RDWR, 0o600)
            if sys.platform != "win32":
                with suppress(OSError):  # Where there are no locks, nothing is ever removed.
                    fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fstat(lock).st_nlink:
                return scratch, lock
            os.close(lock)


def _remove_if_abandoned(scratch: Path) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            (scratch / _IN_USE).unlink()  # An open file cannot be deleted there.
            shutil.rmtree(scratch)
        else:
            with (scratch / _IN_USE).open("ab") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(scratch)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        # There, fsync leaves the data in the drive's cache. Some file systems offer no more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
