"""A room's members, and how they are seated before a model: as people that it knows, or guests."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np

from evenhand.asking.session import Answer, Session
from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, quoted, setting
from evenhand.engine.query import Query
from evenhand.recommender.room_options import RoomModel
from evenhand.recommender.turns import Turn, take_turns
from evenhand.strategies.sequential import Past

_LARGEST = 1e12


@dataclass(frozen=True)
class RoomMember:
    guest: bool
    weight: float | None
    balance: float
    answers: dict[str, Answer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        weight = 1 if self.weight is None else self.weight
        for keyword, value, least in (("weight", weight, 0), ("balance", self.balance, -_LARGEST)):
            if not isinstance(value, numbers.Real) or not least <= float(value) <= _LARGEST:
                valid = f"a number from {least:g} to {_LARGEST:g}"
                raise InputError(f"{setting(keyword)} is {valid}, not {quoted(value)}.")


class Seated(NamedTuple):
    session: Session
    notices: list[str]
    turn: Turn


def known_members(model: RoomModel, members: Mapping[str, RoomMember]) -> list[str]:
    """Those who take part as the model's person of their name."""
    people = model.data.members
    return [name for name, member in members.items() if name in people and not member.guest]


def seat_members(
    model: RoomModel,
    query: Query,
    members: Mapping[str, RoomMember],
    suggested: Iterable[str],
    questions: int,
    seed: int,
) -> Seated:
    """Seat the members in the order of their names, so that who joined first changes nothing."""
    names, known = sorted(members), set(known_members(model, members))
    # No person's id holds a bar, so a guest is never taken for the model's person of that name.
    ids = {n: n if n in known else f"|{n}" for n in names}
    limits = cast("Mapping[str, Any]", query.limits or {})
    # A limit is hard, so it holds even before its member arrives.
    awaited = [each for name in limits if name not in ids for each in limits[name]]
    query = replace(
        query,
        members=list(ids.values()),
        guests=[ids[name] for name in names if ids[name] != name],
        weights={ids[n]: members[n].weight for n in names if members[n].weight is not None},  # type: ignore[misc]
        limits={ids[name]: own for name, own in limits.items() if name in ids},
        where=[*(query.where or ()), *awaited],
    )
    case, notices, past = model.seat(query)
    past = _with_balances(past, np.array([members[name].balance for name in names], np.float64))
    case, overruled, turn = take_turns(replace(case, names=tuple(names)), past)
    items = case.data.items.find_all(suggested)
    session = Session(case, items[items >= 0], questions, seed)
    for seat, name in enumerate(names):
        session.hear(seat, members[name].answers)
    return Seated(session, [*notices, *overruled], turn)


def _with_balances(past: Past | None, balances: Floats) -> Past:
    """The ledger's past, if any, with balances that were kept elsewhere."""
    past = past or Past.of(*np.empty((2, 0, len(balances))))
    if not balances.any():
        return past
    # Rules that read satisfaction take someone who is owed to have been that far short of full.
    implied = np.clip(1 - balances, 0, 1)
    mean, last = (np.where(np.isnan(own), implied, own) for own in (past.mean, past.last))
    return Past(past.balance + balances, mean, last, np.maximum(past.count, 1))
