"""Public data sets by name: fetched once, checked, and kept in the user's cache."""

import os
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from evenhand.core.errors import InputError


class Download(NamedTuple):
    url: str
    md5: str
    folder: str
    """The folder inside the archive."""


_GROUPLENS = "https://files.grouplens.org/datasets/movielens"
DOWNLOADS = {
    "movielens-100k": Download(
        f"{_GROUPLENS}/ml-100k.zip", "0e33842e24a9c977be4e0107933c0723", "ml-100k"
    ),
    "movielens-1m": Download(
        f"{_GROUPLENS}/ml-1m.zip", "c4d9eecfca2ab87c1945afe126590906", "ml-1m"
    ),
    "movielens-small": Download(
        f"{_GROUPLENS}/ml-latest-small.zip", "31a303aabbc519bd33d025e44d6c2570", "ml-latest-small"
    ),
}


def fetch(name: str) -> Path:
    """The data set's folder, downloaded if need be. It is renamed into place only once complete."""
    import pooch

    url, md5, inside = DOWNLOADS[name]
    cache = Path(os.environ.get("EVENHAND_CACHE") or pooch.os_cache("evenhand"))
    folder = cache / inside
    if folder.is_dir():
        return folder
    by_hand = f"Fetch and unpack {url} yourself, and give its folder in place of the name."
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            archive = pooch.retrieve(url, f"md5:{md5}", f"{inside}.zip", scratch)
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(scratch)
            Path(scratch, inside).rename(folder)
    except OSError as error:
        if not folder.is_dir():  # Unless another process was quicker.
            raise InputError(
                f"{name} could not be downloaded to {cache} ({type(error).__name__}). {by_hand}"
            ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {name} does not match its checksum, and was deleted. {by_hand}"
        ) from error
    return folder
