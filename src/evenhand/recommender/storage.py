"""A saved model: `model.json` and the NumPy archive that it names. Nothing is pickled.

The archive is written first, under a name of its own, and `model.json` is replaced last, so a
reader finds the old model or the new one whenever a writer stops.
"""

import dataclasses
import hashlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.core.arrays import Arrays
from evenhand.core.atomic import replacing, scratch_in
from evenhand.core.availability import Availability
from evenhand.core.contexts import Contexts, Dimension
from evenhand.core.dataset import Attribute, Choices, Dataset, Opinions
from evenhand.core.errors import InputError
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ids import Vocabulary
from evenhand.scorers import SCORERS
from evenhand.scorers.base import Scorer

FORMAT = 1
MANIFEST = "model.json"
_KIND = "evenhand-model"
_ARCHIVE = re.compile(r"arrays-[0-9a-f]{16}\.npz")
_DAMAGE = (FileNotFoundError, ValueError, LookupError, TypeError, OverflowError, RecursionError)
_STORED = (Attribute, Availability, Choices, Contexts, Dataset, Dimension, Feedback, Groups)
_TYPES = {kind.__name__: kind for kind in (*_STORED, Opinions, Scale, Vocabulary)}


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
    if path.exists() and not is_model(path) and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{folder} exists and is not an Evenhand model, so it was left as it is. "
            "Choose a new or empty folder."
        )


def write(folder: str | os.PathLike[str], scorer: Scorer, notices: tuple[str, ...]) -> None:
    check_target(folder)
    target = Path(folder).resolve()
    if target.exists():
        _write_into(target, scorer, notices)
        return
    with scratch_in(target.parent) as scratch:
        _write_into(Path(scratch, target.name), scorer, notices)
        Path(scratch, target.name).rename(target)


def read(folder: str | os.PathLike[str]) -> tuple[Scorer, tuple[str, ...]]:
    if not is_model(folder):
        raise InputError(
            f"{folder} is not a saved model. Make one with: evenhand fit DATA -o MODEL"
        )
    try:
        manifest = json.loads(Path(folder, MANIFEST).read_bytes())
        if manifest["format"] != FORMAT:
            raise InputError(
                f"{folder} has model format {int(manifest['format'])}, and this version of "
                f"Evenhand reads format {FORMAT}. Upgrade Evenhand, or fit the model again."
            )
        body = manifest["model"]
        if manifest["checksum"] != _checksum(body) or not _ARCHIVE.fullmatch(body["arrays"]):
            raise ValueError(f"{MANIFEST} does not match its checksum")
        path = Path(folder, body["arrays"])
        if path.name != _archive_name(path):
            raise ValueError(f"{path.name} does not match its checksum")
        with np.load(path, allow_pickle=False) as archive:
            data, state = _decoded(body["data"], archive), _decoded(body["state"], archive)
        scorer = SCORERS.build(body["scorer"], body["settings"])
        return scorer.restore(data, state), tuple(body["notices"])
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Fit it again.") from error


def fingerprint(scorer: Scorer) -> str:
    """A digest that is the same for a model and for its saved copy."""
    arrays: Arrays = {}
    body = _body(scorer, arrays)
    digests = [hashlib.sha256(np.ascontiguousarray(a).data).hexdigest() for a in arrays.values()]
    return _checksum([body, digests])


def _body(scorer: Scorer, arrays: Arrays) -> dict[str, object]:
    # No answer depends on these, and users' attributes may be sensitive.
    data = dataclasses.replace(scorer.data, user_attributes={}, spelling={})
    return {
        "scorer": scorer.name,
        "settings": scorer.settings(),
        "state": _encoded(scorer.state, arrays),
        "data": _encoded(data, arrays),
    }


def _write_into(folder: Path, scorer: Scorer, notices: tuple[str, ...]) -> None:
    arrays: Arrays = {}
    body = _body(scorer, arrays) | {"notices": notices}
    with scratch_in(folder) as scratch:
        draft = Path(scratch, "arrays.npz")
        with replacing(draft) as path:
            np.savez(path, allow_pickle=False, **arrays)
        body["arrays"] = name = _archive_name(draft)
        outdated = [old for old in folder.iterdir() if _ARCHIVE.fullmatch(old.name)]
        manifest = {"kind": _KIND, "format": FORMAT, "checksum": _checksum(body), "model": body}
        with replacing(folder / MANIFEST) as path:
            path.write_text(json.dumps(manifest), encoding="utf-8")
            if outdated:
                shutil.copymode(outdated[0], draft)
            draft.replace(folder / name)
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
