"""Output that appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRATCH_PREFIX = ".evenhand-"


def scratch_in(folder: Path) -> tempfile.TemporaryDirectory[str]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder)
    except OSError as error:
        error.filename = str(folder)
        raise


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` if the block ends well."""
    target = Path(path).resolve()
    with scratch_in(target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
