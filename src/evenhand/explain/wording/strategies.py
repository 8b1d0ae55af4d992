"""What each strategy does, in words that are true of it."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from evenhand.explain.wording.phrases import (
    count,
    figure,
    figures,
    ordinal,
    people,
    percent,
    person,
    quote,
    verb,
)
from evenhand.strategies.base import Strategy

Say: TypeAlias = Literal["rule", "given", "past"]
"""What sets the members' weights: the strategy itself, the question, or a ledger."""


class Words(NamedTuple):
    line: str
    """Beside a listed item. `{best}` is "best", "second best" and so on; `{nth}` is "first"."""
    rule: str
    """Follows "the list"."""
    detail: str
    """What the item's numbers mean, with the fields of `_fields`."""
    on_scale: bool = True
    """False where the score is a product or a discount of utilities, and so not a rating."""

    @property
    def scores_a_rating(self) -> bool:
        return self.on_scale and "{score}" in self.detail


_MEAN = "Its {weighted}average is {score}, from {utilities}."
_AGREED = (
    "Out of 1, its {weighted}average is {mean}, from {utilities}; "
    "allowing for disagreement, {score}."
)
_SERVED = "It takes the members' satisfaction with the list to {served}."
_COVERED = "It gives {backers} their due, which they did not yet have."

RULES = {
    "average": Words(
        "The {best} on average.", "takes the items that the members like best on average", _MEAN
    ),
    "least-misery": Words(
        "The {best} for whoever likes it least.",
        "judges each item by the member who likes it least",
        "The lowest that anyone gives it is {score}, from {lowest}.",
    ),
    "most-pleasure": Words(
        "The {best} for whoever likes it most.",
        "judges each item by the member who likes it most",
        "The highest that anyone gives it is {score}, from {highest}.",
    ),
    "multiplicative": Words(
        "The {best} when one low opinion counts heavily.",
        "multiplies the members' scores, so that one low score pulls an item far down",
        "Out of 1, its {weighted}geometric mean is {score}, from {utilities}.",
        on_scale=False,
    ),
    "without-misery": Words(
        "The {best} on average of those that pass the group's bar.",
        "leaves out what anyone puts below a threshold, and takes the best of the rest on average",
        "No one puts it below {threshold}. " + _MEAN,
    ),
    "expertise": Words(
        "The {best} on average, weighing experience.",
        "takes the best on average, giving more say to members who have given more feedback",
        _MEAN,
    ),
    "disagreement": Words(
        "The {best} blend of appeal and agreement.",
        "blends how much the members like an item with how closely they agree on it",
        _AGREED,
        on_scale=False,
    ),
    "approval": Words(
        "The {best} by a show of hands.",
        "counts the members who put an item above a threshold",
        "It is above {threshold} for {backers}.",
    ),
    "borda": Words(
        "The {best} when the members' rankings are added up.",
        "gives an item a point from each member for every item that they rank below it",
        "It collects {points} {weighted}points. The members give it {utilities}.",
    ),
    "copeland": Words(
        "The {best} in head-to-head votes.",
        "holds a vote between every two items, and ranks by wins minus losses",
        "Its wins minus its losses come to {points}. The members give it {utilities}.",
    ),
    "plurality": Words(
        "Won the {nth} round of voting.",
        "takes the item that is the first choice of the most members, and then votes again",
        "Of what was left, it was a first choice for {backers}.",
    ),
    "round-robin": Words(
        "The {nth} pick, with members taking turns.",
        "is made by the members taking turns to pick their favourite of what is left",
        "It was the turn of {backers}, who gives it {score}.",
    ),
    "influence": Words(
        "The {best} on average, weighing who usually decides.",
        "takes the best on average, giving more say to members who more often get their way",
        _MEAN,
    ),
    "consensus": Words(
        "The {best} for agreement.",
        "takes the items on which the members agree most closely, whether they like them or not",
        "Agreement on it scores {points} out of 1. The members give it {utilities}.",
    ),
    "consensus-average": Words(
        "The {best} on average, allowing for disagreement.",
        "takes the best on average, marking an item down as far as the members disagree on it",
        _AGREED,
        on_scale=False,
    ),
    "fargo": Words(
        "The {best} for appeal and agreement together.",
        "gives more say to members who more often get their way, and marks an item down as far "
        "as the members disagree on it",
        _AGREED,
        on_scale=False,
    ),
    "profile": Words(
        "The {best} match for the group's pooled taste.",
        "pools the members' histories as if they were one person's, and follows that taste",
        "The pooled taste gives it {score}. On their own, the members give it {utilities}.",
    ),
    "fair-lin": Words(
        "The {nth} pick for a list that is good and even.",
        "grows by the item that best blends the members' satisfaction with how even it is",
        _SERVED,
    ),
    "fair-prop": Words(
        "The {nth} pick for a list with something for each.",
        "grows by the item that gives the most members their due from their own top items",
        _COVERED,
    ),
    "envy-free": Words(
        "The {nth} pick for a list that leaves little to envy.",
        "grows by the item that gives the most members their due: items on which they are "
        "among the keenest in the group",
        _COVERED,
    ),
    "gfar": Words(
        "The {nth} pick to give each member a chance of a hit.",
        "grows by the item that most raises the members' chances of finding one that they like",
        "It raises that chance for {backers}.",
    ),
    "ep-fuzzda": Words(
        "The {nth} pick to keep the members' shares in step.",
        "grows by the item that gives the members most of what they are still due",
        _SERVED,
    ),
    "rlprop": Words(
        "The {nth} pick to keep the members' shares in step.",
        "grows by the item that gives the members most of what they are still due, by their ranks",
        _SERVED,
    ),
    "ltp": Words(
        "The {nth} pick to keep the members' shares in step over time.",
        "grows by the item that gives the members most of what they are still due, counting "
        "earlier rounds",
        _SERVED,
    ),
    "periodic-fai": Words(
        "The {nth} pick, with members taking turns.",
        "is made by the members taking turns to pick their favourite of what is left, going on "
        "from where they last stopped",
        "It was the turn of {backers}, who gives it {score}.",
    ),
    "equal-shares": Words(
        "The {nth} pick, with the list shared out like a budget.",
        "is shared out like a budget, which the members spend on their own top items",
        "It is among the top {k} for {backers}.",
    ),
    "balanced": Words(
        "The {nth} pick for a list balanced for the group.",
        "starts with the fairest single pick and grows to serve everyone, counting most whoever "
        "it serves least",
        "It does most for {helped}: it is worth {help} of the best list for them alone.",
    ),
    "learned": Words(
        "The group's {likeliest} choice, going by past ones.",
        "takes what the group is likeliest to choose, by a model of what groups chose before",
        "The model scores it {points}. The members give it {utilities}.",
    ),
    "sdaa": Words(
        "The {best} on average, allowing for last time.",
        "takes the best on average, giving more say to whoever was least satisfied last time",
        _MEAN,
    ),
    "siaa": Words(
        "The {best} on average, allowing for earlier rounds.",
        "takes the best on average, giving more say to members who were less satisfied before",
        _MEAN,
    ),
}
_UTILITARIAN = RULES["balanced"]._replace(
    line="The {best} for the members' average satisfaction.",
    rule="is chosen to give the highest satisfaction on average",
)
_REPAYING = RULES["balanced"]._replace(
    rule="is chosen to serve everyone over time, counting most whoever has been giving way"
)
_ALONE = Words(
    "The {best} match.",
    "takes the items that suit its one member best",
    "It gets {mean} from {highest}.",
)
_OWN = Words("Ranked {nth} by {name}.", "", "It scores {points}. The members give it {utilities}.")
_SKYLINE = "It draws only on items that few or no others beat for every member at once."
_GIVEN = "A member who was given a weight counts by that weight."
_NO_BACKERS = "It adds nothing by that count, so the members' total settled it: {utilities}."


def placings(strategy: Strategy, members: int, places: int, say: Say) -> list[str]:
    """The one-line reasons that name only the rule and the place."""
    ranker = strategy.ranker
    line = words_for(ranker.name, members, ranker.settings()).line[:-1]
    line += ", by the weights given" * (say == "given")
    line += ", after a first cut" * (ranker is not strategy) + "."
    return [_placing(line, ranker.name, place) for place in range(places)]


@lru_cache(1024)
def _placing(line: str, name: str, place: int) -> str:
    nth = ordinal(place + 1)
    lead = f"{nth} " if place else ""
    return line.format(nth=nth, best=f"{lead}best", likeliest=f"{lead}likeliest", name=name)


def rule_of(strategy: Strategy, members: int, say: Say) -> str:
    """The strategy in a sentence or two."""
    words = words_for(strategy.ranker.name, members, strategy.ranker.settings())
    if say == "past" and words is RULES["balanced"]:
        words = _REPAYING
    own = f"The list follows the rule {strategy.ranker.name}. {strategy.ranker.summary()}"
    said = f"The list {words.rule}." if words.rule else own.strip()
    return " ".join(
        [said, *[_SKYLINE] * (strategy.name == "skyline"), *[_GIVEN] * (say == "given")]
    )


def strategy(label: str, evidence: Mapping[str, Any]) -> str:
    parts = [evidence["rule"], f"{quote(label)} comes {ordinal(evidence['place'])}."]
    if "utilities" in evidence:
        words = words_for(evidence["ranker"], len(evidence["utilities"]), {})
        detail = _NO_BACKERS if evidence.get("backers") == [] else words.detail
        parts.append(detail.format_map(_fields(evidence, words.on_scale)))
    if names := evidence.get("assumed"):
        thinks = f"{people(names)} {verb(names, 'thinks', 'think')}"
        parts.append(f"What {thinks} of it is unknown, and had to be assumed.")
    return " ".join(parts)


def words_for(ranker: str, members: int, settings: Mapping[str, Any]) -> Words:
    if members == 1 and ranker in ("balanced", "average"):
        return _ALONE
    if ranker == "balanced" and settings.get("fairness") == 0:
        return _UTILITARIAN
    return RULES.get(ranker, _OWN)


def _fields(evidence: Mapping[str, Any], on_scale: bool) -> dict[str, str]:
    low, high = evidence["scale"] if on_scale else (0, 1)
    utilities, relative = evidence["utilities"], evidence["relative"]

    def scaled(utility: float) -> str:
        return figure(low + utility * (high - low))

    def at(values: Mapping[str, float], value: float) -> str:
        return people([name for name in values if values[name] == value])

    def each(values: Mapping[str, float], say: Callable[[float], str]) -> str:
        ranked = sorted(values, key=lambda name: (-values[name], name))
        return figures(f"{say(values[name])} ({person(name)})" for name in ranked)

    # Among few items one can be the whole ideal of several members, however little some like it.
    most = max(relative.values())
    keenest = {name: utilities[name] for name in relative if relative[name] == most}

    return {
        "score": scaled(evidence["score"]),
        "points": figure(evidence["score"]),
        "mean": scaled(evidence["mean"]),
        "threshold": scaled(evidence.get("threshold", 0)),
        "weighted": "weighted " * (len(set(evidence["weights"].values())) > 1),
        "utilities": each(utilities, scaled),
        "served": each(evidence["satisfaction"], percent) or "nothing",
        "lowest": at(utilities, min(utilities.values())),
        "highest": at(utilities, max(utilities.values())),
        "helped": at(keenest, max(keenest.values())),
        "help": percent(most),
        "backers": people(evidence.get("backers", [])),
        "k": count(evidence["k"]),
    }
