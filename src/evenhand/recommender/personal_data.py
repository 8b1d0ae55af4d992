"""Everything that a model and its ledger hold about one person, and nothing about anyone else."""

import math
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from evenhand.core.dataset import Dataset, ExternalScores, ExternalVectors, Marks
from evenhand.ledger import room_tables
from evenhand.ledger.records import SEEN, WISH, BalanceDict, Choice, written_time
from evenhand.ledger.transaction import count_keys
from evenhand.recommender.histories import own_rows
from evenhand.recommender.overlay import Overlay


class RatingDict(TypedDict):
    """A rating, amount or count that stands now."""

    item: str
    title: str | None
    value: float
    context: dict[str, str]
    time: str | None


class EntryDict(TypedDict):
    """Feedback as the ledger recorded it, even if it has been replaced or withdrawn since."""

    item: str
    kind: str
    value: float | None
    context: dict[str, str]
    time: str


class AttendanceDict(TypedDict):
    """A recorded choice, with this person's part in it and nobody else's."""

    id: int
    item: str
    context: dict[str, str]
    time: str
    predicted: float | None
    reported: float | None


class FittedChoiceDict(TypedDict):
    """A choice in the fitted data that this person was part of."""

    item: str
    context: dict[str, str]
    time: str | None
    rating: float | None


class OpinionDict(TypedDict):
    """What they said of one feature of an item, from -1 to 1."""

    item: str
    feature: str
    sentiment: float


class PersonExport(TypedDict):
    """Everything held about a person. `keys` is how many they hold.

    `scores`, by item, and `vector` are another model's output, where the data came with that.
    """

    user: str
    limits: list[str]
    groups: list[str]
    keys: int
    attributes: dict[str, list[str]]
    ratings: list[RatingDict]
    seen: list[str]
    wishes: list[str]
    opinions: list[OpinionDict]
    scores: dict[str, float]
    vector: list[float]
    entries: list[EntryDict]
    choices: list[AttendanceDict]
    fitted_choices: list[FittedChoiceDict]
    balance: BalanceDict
    rooms: list[dict[str, Any]]


def ratings_of(overlay: Overlay, name: str) -> list[RatingDict]:
    """Their feedback as answers use it: the fitted rows as the ledger has changed them."""
    data, user = overlay.data, overlay.users.find(name)
    rows = overlay.preferences([name]).histories.get(user)
    if rows is None:
        rows = data.feedback.take(own_rows(data, user))
    columns = (column.tolist() for column in (rows.item, rows.value, rows.context, rows.time))
    return [
        {
            "item": data.items[item],
            "title": data.title(item),
            "value": value,
            "context": data.contexts.decode(context),
            "time": _time(time),
        }
        for item, value, context, time in zip(*columns, strict=True)
    ]


def export_of(overlay: Overlay, name: str) -> PersonExport:
    data, ledger, user = overlay.data, overlay.ledger, overlay.users.find(name)
    record = ledger.records([name], overlay.state)[0]
    keys, rooms = 0, list[dict[str, Any]]()
    if ledger.database.exists():
        with ledger.database.reading() as connection:
            keys, rooms = count_keys(connection, name), room_tables.export_rooms(connection, name)
    marked = overlay.base.member(record, user, overlay.state.items).marked

    def marks(fitted: Marks | None, kind: str) -> list[str]:
        items = [] if fitted is None else fitted.item[fitted.user == user].tolist()
        return sorted(
            {*(data.items[i] for i in items), *(e.item for e in marked if e.kind == kind)}
        )

    vectors = data.external if isinstance(data.external, ExternalVectors) else None
    fitted = user < len(overlay.users.fitted)
    return {
        "user": name,
        "limits": list(data.limits.get(name, ())),
        "groups": sorted(group for group, members in data.named_groups.items() if name in members),
        "keys": keys,
        "attributes": {k: v[user] for k, v in data.user_attributes.items() if fitted and v[user]},
        "ratings": ratings_of(overlay, name),
        "seen": marks(data.seen, SEEN),
        "wishes": marks(data.wishes, WISH),
        "opinions": _opinions(data, user),
        "scores": _scores(data, user),
        "vector": vectors.users[user].tolist() if fitted and vectors else [],
        "entries": [
            {
                "item": entry.item,
                "kind": entry.kind,
                "value": entry.value if entry.kind in ("rating", "amount", "count") else None,
                "context": entry.context,
                "time": written_time(entry.time),
            }
            for entry in record.ratings
        ],
        "choices": [_attendance(each, name) for each in ledger.attended([name], 0, overlay.state)],
        "fitted_choices": _fitted_choices(overlay, user),
        "balance": ledger.balances([name], overlay.state)[0],
        "rooms": rooms,
    }


def _attendance(choice: Choice, name: str) -> AttendanceDict:
    return {
        "id": choice.id,
        "item": choice.item,
        "context": choice.context,
        "time": written_time(choice.time),
        "predicted": choice.predicted[name],
        "reported": choice.reported.get(name),
    }


def _fitted_choices(overlay: Overlay, user: int) -> list[FittedChoiceDict]:
    """Those that came from the data's own tables: the ledger's are listed apart."""
    data, held, log = overlay.data, overlay.base.held.choices, overlay.data.choices
    rows = log.groups.owners[log.groups.members == user]
    return [
        {
            "item": data.items[log.item[row]],
            "context": data.contexts.decode(log.groups.context[row]),
            "time": _time(log.groups.time[row]),
            "rating": None if math.isnan(log.rating[row]) else float(log.rating[row]),
        }
        for row in (rows[held[rows] == 0] if len(held) else rows).tolist()
    ]


def _opinions(data: Dataset, user: int) -> list[OpinionDict]:
    if (said := data.opinions) is None:
        return []
    return [
        {
            "item": data.items[said.item[row]],
            "feature": said.features[said.feature[row]],
            "sentiment": float(said.sentiment[row]),
        }
        for row in np.flatnonzero(said.user == user).tolist()
    ]


def _scores(data: Dataset, user: int) -> dict[str, float]:
    if not isinstance(given := data.external, ExternalScores):
        return {}
    rows = np.flatnonzero(given.user == user).tolist()
    return {data.items[given.item[row]]: float(given.score[row]) for row in rows}


def _time(seconds: float) -> str | None:
    return None if math.isnan(seconds) else written_time(seconds)
