"""The options that make up a query."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from evenhand.cli.options.common import number, pairs
from evenhand.cli.options.reading import ReadingOptions
from evenhand.core.errors import InputError, quoted

if TYPE_CHECKING:
    from evenhand.engine.resolve import Settings
    from evenhand.recommender.decision import Decision
    from evenhand.recommender.model import Model


@dataclass(frozen=True)
class Deciding:
    k: Annotated[int, Option("-k", metavar="N", help="The list's length.")] = 5
    strategy: Annotated[str, Option(metavar="SPEC", help="See evenhand strategies.")] = "balanced"
    fill: Annotated[
        str | None,
        Option(metavar="SPEC", help="Fill unknowns: similar, popular, constant or combined."),
    ] = None
    at: Annotated[
        str | None, Option(metavar="TIME", help="Sets the day and slot, and what is available.")
    ] = None
    backoff: Annotated[
        Literal["member", "group"],
        Option(help="Who falls back to a wider context when a member has no feedback in this one."),
    ] = "member"
    seen: Annotated[
        Literal["keep", "any", "all"] | None,
        Option(help="Keep known items, or drop those that any, or all, members know."),
    ] = None
    only: Annotated[list[str] | None, Option(metavar="ID", help="Shortlist an item.")] = None
    veto: Annotated[list[str] | None, Option(metavar="ID", help="Rule an item out.")] = None

    def settings(self) -> "Settings":
        return {
            "k": self.k,
            "strategy": self.strategy,
            "fill": self.fill,
            "backoff": self.backoff,
            "seen": self.seen,
            "only": self.only or None,
            "veto": self.veto or None,
        }


@dataclass(frozen=True)
class GroupOptions:
    members: Annotated[list[str] | None, Argument(metavar="MEMBER", help="The members' ids.")] = (
        None
    )
    group: Annotated[str | None, Option(metavar="ID", help="Add a named group's members.")] = None
    guest: Annotated[
        list[str] | None, Option(metavar="NAME", help="A member whom the data lacks.")
    ] = None
    rate: Annotated[
        list[str] | None, Option(metavar="GUEST:ITEM=RATING", help="A guest's rating.")
    ] = None
    weight: Annotated[list[str] | None, Option(metavar="NAME=W", help="A member's weight.")] = None

    def names(self, model: "Model") -> list[str]:
        if self.group is not None and not model.data.named_groups:
            raise InputError(
                f"{model.data.name} names no groups. Name the members, or read a table of group "
                "and user with --group-table FILE."
            )
        return [*(() if self.group is None else model.group(self.group)), *(self.members or ())]

    def guests(self) -> dict[str, dict[str, float]]:
        rated: dict[str, dict[str, float]] = {name: {} for name in self.guest or ()}
        for key, rating in pairs(self.rate, "--rate", "GUEST:ITEM=RATING", last=True).items():
            name, _, item = key.partition(":")
            if name not in rated:
                raise InputError(f"--rate names {quoted(name)}, who was not given with --guest.")
            rated[name][item] = number(rating, "--rate")
        return rated

    def ask(self, model: "Model", reading: ReadingOptions, deciding: Deciding) -> "Decision":
        weights = pairs(self.weight, "--weight", "NAME=W", last=True)
        return model.recommend(
            self.names(model),
            context=reading.valued(),
            at=deciding.at,
            guests=self.guests(),
            weights={name: number(weight, "--weight") for name, weight in weights.items()},
            **deciding.settings(),
        )
