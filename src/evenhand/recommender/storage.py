"""A saved model: `model.json` and the NumPy archive that it names. Nothing is pickled.

The archive is written first, under a name of its own, and `model.json` is replaced last, so a
reader finds the old model or the new one whenever a writer stops.
"""

import dataclasses
import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from evenhand.core import calendar
from evenhand.core.arrays import Arrays
from evenhand.core.atomic import is_scratch, move, replacing, scratch_in
from evenhand.core.availability import Availability
from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.dataset import (
    Attribute,
    Choices,
    Dataset,
    ExternalScores,
    ExternalVectors,
    Marks,
    Opinions,
)
from evenhand.core.errors import InputError
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary
from evenhand.recommender.origin import Held, Origin
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer

FORMAT = 2
MANIFEST = "model.json"
_KIND = "evenhand-model"
_ARCHIVE = re.compile(r"arrays-[0-9a-f]{16}\.npz")
_DAMAGE = (FileNotFoundError, ValueError, LookupError, TypeError, OverflowError, RecursionError)
_STORED = (
    *(Attribute, Availability, Choices, Contexts, Dataset, Dimension, ExternalScores),
    *(ExternalVectors, Feedback, Groups, Held, Marks, Opinions, Origin, Scale, Vocabulary),
)
_TYPES = {kind.__name__: kind for kind in _STORED}


class Saved(NamedTuple):
    """All that a model consists of."""

    scorer: Scorer
    notices: tuple[str, ...]
    origin: Origin
    strategies: Arrays
    """What strategies have learned from the data."""


def is_model(folder: str | os.PathLike[str]) -> bool:
    """Whether a folder is meant as a model, even a damaged one."""
    path = Path(folder)
    if not path.is_dir():
        return False
    if any(_ARCHIVE.fullmatch(entry.name) for entry in path.iterdir()):
        return True
    if not (path / MANIFEST).is_file():
        return False
    with (path / MANIFEST).open("rb") as manifest:
        return _KIND.encode() in manifest.read(64)


def check_target(folder: str | os.PathLike[str]) -> None:
    path = Path(folder)
    empty = not path.exists() or (path.is_dir() and all(map(is_scratch, path.iterdir())))
    if not empty and not is_model(path):
        raise InputError(
            f"{folder} exists and is not an Evenhand model, so it was left as it is. "
            "Choose a new or empty folder."
        )


def save(folder: str | os.PathLike[str], model: Saved) -> None:
    check_target(folder)
    target = Path(folder).resolve()
    if target.exists():
        _write_into(target, model)
        return
    with scratch_in(target.parent) as scratch:
        _write_into(scratch / target.name, model)
        move(scratch / target.name, target)


def load(folder: str | os.PathLike[str]) -> Saved:
    if not is_model(folder):
        raise InputError(
            f"{folder} is not a saved model. Make one with: evenhand fit DATA -o MODEL"
        )
    try:
        manifest = json.loads(Path(folder, MANIFEST).read_bytes())
        _check_format(manifest, folder)
        body = manifest["model"]
        if manifest["checksum"] != _checksum(body) or not _ARCHIVE.fullmatch(body["arrays"]):
            raise ValueError(f"{MANIFEST} does not match its checksum")
        path = Path(folder, body["arrays"])
        if path.name != _archive_name(path):
            raise ValueError(f"{path.name} does not match its checksum")
        with np.load(path, allow_pickle=False) as archive:
            return _restored(body, archive)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Fit it again.") from error


def to_bytes(model: Saved) -> bytes:
    """The model as one archive, with the manifest inside, for a database to hold."""
    arrays: Arrays = {}
    manifest = json.dumps({"format": FORMAT, "model": _whole_body(model, arrays)}).encode()
    arrays[MANIFEST] = np.frombuffer(manifest, np.uint8)
    np.savez(archive := io.BytesIO(), allow_pickle=False, **arrays)
    return archive.getvalue()


def from_bytes(content: bytes) -> Saved:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            manifest = json.loads(archive[MANIFEST].tobytes())
            _check_format(manifest, "The stored model")
            return _restored(manifest["model"], archive)
    except InputError:
        raise
    except (*_DAMAGE, BadZipFile, EOFError) as error:
        raise InputError(f"The stored model is damaged ({error}).") from error


def fingerprint(scorer: Scorer) -> str:
    """A digest that is the same for a model and for its saved copy."""
    arrays: Arrays = {}
    return _digest(_body(scorer, arrays), arrays)


def digest(*parts: object) -> str:
    """A digest of data sets, other stored types and plain values."""
    arrays: Arrays = {}
    return _digest([_encoded(part, arrays) for part in parts], arrays)


def _digest(body: object, arrays: Arrays) -> str:
    digests = [hashlib.sha256(np.ascontiguousarray(a).data).hexdigest() for a in arrays.values()]
    return _checksum([body, digests])


def _check_format(manifest: Any, what: object) -> None:
    if manifest["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"{what} has model format {int(manifest['format'])}, and this version of "
            f"Evenhand reads up to format {FORMAT}. Upgrade Evenhand, or fit the model again."
        )


def _restored(body: Any, arrays: Mapping[str, Any]) -> Saved:
    data, state = _decoded(body["data"], arrays), _decoded(body["state"], arrays)
    scorer, notices = SCORERS.build(body["scorer"], body["settings"]), tuple(body["notices"])
    if "origin" in body:
        origin, strategies = (_decoded(body[part], arrays) for part in ("origin", "strategies"))
        return Saved(scorer.restore(data, state), notices, origin, strategies)
    # Format 1 tells only by its notice that `auto` chose the scorer.
    auto = any(notice.startswith(f"Scoring with {scorer.name}") for notice in notices)
    origin = Origin("auto" if auto else "")
    return Saved(scorer.restore(_with_incidental(data), state), notices, origin, {})


def _with_incidental(data: Dataset) -> Dataset:
    """Format 1 does not say whether day and slot merely follow from timestamps.

    They are taken to, unless the rows have no times, or differ in nothing else.
    """
    rows, contexts = data.feedback, data.contexts
    if np.isnan(rows.time).all():
        return data

    def keeps_ratings_apart(axis: int) -> bool:
        others = rows.context - contexts.digits(rows.context, axis) * contexts.strides[axis]
        return len(np.unique([rows.user, rows.item, others], axis=1).T) < len(rows)

    repeats = data.kind == "rating" and (np.diff(rows.item) == 0).any()
    incidental = tuple(
        dimension.name
        for axis, dimension in enumerate(contexts.dimensions)
        if dimension.name in calendar.VALUES and not (repeats and keeps_ratings_apart(axis))
    )
    return dataclasses.replace(data, contexts=dataclasses.replace(contexts, incidental=incidental))


def _body(scorer: Scorer, arrays: Arrays) -> dict[str, object]:
    # No answer depends on these, and users' attributes may be sensitive.
    data = dataclasses.replace(scorer.data, user_attributes={}, spelling={})
    return {
        "scorer": scorer.name,
        "settings": scorer.settings(),
        "state": _encoded(scorer.state, arrays),
        "data": _encoded(data, arrays),
    }


def _whole_body(model: Saved, arrays: Arrays) -> dict[str, object]:
    return _body(model.scorer, arrays) | {
        "notices": model.notices,
        "origin": _encoded(model.origin, arrays),
        "strategies": _encoded(model.strategies, arrays),
    }


def _write_into(folder: Path, model: Saved) -> None:
    arrays: Arrays = {}
    body = _whole_body(model, arrays)
    with scratch_in(folder) as scratch:
        draft = scratch / "arrays.npz"
        with replacing(draft) as path:
            np.savez(path, allow_pickle=False, **arrays)
        body["arrays"] = name = _archive_name(draft)
        outdated = [old for old in folder.iterdir() if _ARCHIVE.fullmatch(old.name)]
        manifest = {"kind": _KIND, "format": FORMAT, "checksum": _checksum(body), "model": body}
        with replacing(folder / MANIFEST) as path:
            path.write_text(json.dumps(manifest), encoding="utf-8")
            if outdated:
                shutil.copymode(outdated[0], draft)
            move(draft, folder / name)
    for old in outdated:
        if old.name != name:
            old.unlink(missing_ok=True)


def _archive_name(path: Path) -> str:
    with path.open("rb") as archive:
        return f"arrays-{hashlib.file_digest(archive, 'sha256').hexdigest()[:16]}.npz"


def _checksum(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _encoded(value: object, arrays: Arrays) -> object:
    """JSON for a tree of the stored types. Its arrays move to `arrays`."""
    if isinstance(value, np.ndarray | np.generic):
        arrays[key := f"a{len(arrays)}"] = np.asarray(value)
        return {"array": key}
    if dataclasses.is_dataclass(value):
        if type(value).__name__ not in _TYPES:
            raise InputError(f"A saved model cannot hold a {type(value).__name__}.")
        fields = {
            f.name: _encoded(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"type": type(value).__name__, "fields": fields}
    if isinstance(value, Mapping):
        return {"map": {key: _encoded(entry, arrays) for key, entry in value.items()}}
    if isinstance(value, tuple) and value and dataclasses.is_dataclass(value[0]):
        return {"each": [_encoded(entry, arrays) for entry in value]}
    return value


def _decoded(value: Any, arrays: Mapping[str, Any]) -> Any:
    match value:
        case {"array": key}:
            return arrays[key]
        case {"type": name, "fields": fields}:
            return _TYPES[name](**_decoded({"map": fields}, arrays))
        case {"map": entries}:
            return {key: _decoded(entry, arrays) for key, entry in entries.items()}
        case {"each": entries}:
            return tuple(_decoded(entry, arrays) for entry in entries)
    return tuple(value) if isinstance(value, list) else value
