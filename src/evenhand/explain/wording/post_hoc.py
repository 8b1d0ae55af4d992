"""Sentences for the explanations that come from a simpler model. Each says how far it holds."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.explain.wording.phrases import (
    among,
    count,
    counted,
    figure,
    people,
    percent,
    quote,
    series,
    title,
    verb,
)

_MOST_CHANGES = 2


def features(label: str, evidence: Mapping[str, Any]) -> str:
    held, whose = evidence["held_out"], "member" if evidence["members"] == 1 else "group"
    share = f"{held['top']:,} of {held['items']:,}"
    if held["top"] == held["items"]:
        share = "both" if held["items"] == 2 else f"all {held['items']:,}"
    return (
        f"{quote(label)} has {_features(evidence['features'])}. Such items rank high: "
        f"{share} others that were checked are in the {whose}'s top quarter of all items."
    )


def lime(label: str, evidence: Mapping[str, Any]) -> str:
    def those(sign: int) -> str:
        return series(
            f"{_features([one])} ({'+' if sign > 0 else '−'}{figure(abs(one['weight']))})"
            for one in evidence["features"]
            if sign * one["weight"] > 0
        )

    lower = f", and lower with {those(-1)}" if those(-1) else ""
    return (
        f"Items like {quote(label)} score higher with {those(1)}{lower}. "
        f"That accounts for {percent(evidence['r2'])} of the differences among them."
    )


def lore(label: str, evidence: Mapping[str, Any]) -> str:
    names = list(evidence["members"])
    who = among(names, evidence["group"])
    least = min(rule["agreement"] for rule in evidence["members"].values())
    has, lacks = _present(evidence["conditions"]), _absent(evidence["conditions"], "or")
    because = f"has {has}" if has else f"does not have {lacks}"
    said = f"{quote(label)} suits {who}, going by similar items, because it {because}."
    said += f" It also helps that it does not have {lacks}." if has and lacks else ""
    right = "That rule is right for"
    if len(names) > 1:
        right = "Each member's part of that rule is right for at least"
    said += f" {right} {percent(least)} of the items that it covers."
    losses: dict[str, list[str]] = {}
    for path in evidence["counterfactuals"]:
        losses.setdefault(_change(path["changes"]), []).extend(path["members"])
    widest = sorted(losses, key=lambda change: -len(set(losses[change])))[:_MOST_CHANGES]
    by_members: dict[str, list[str]] = {}
    for change in widest:
        by_members.setdefault(people(sorted(set(losses[change]))), []).append(change)
    lost = [f"{who} if it {', or if it '.join(changes)}" for who, changes in by_members.items()]
    return f"{said} The rules would turn it down for {'; and for '.join(lost)}." if lost else said


def rules(label: str, evidence: Mapping[str, Any]) -> str:
    names, past = evidence["members"], series(map(title, evidence["items"]))
    whom = "like-minded people" if evidence["scope"] == "local" else "people"
    tried = f"{people(names)} {verb(names, 'has', 'have')} tried"
    return f"{quote(label)} goes with {past}, which {tried}. {_confidence(evidence, whom)}"


def group_rules(label: str, evidence: Mapping[str, Any]) -> str:
    names, items = evidence["members"], evidence["items"]
    who = among(names, evidence["group"])
    has = "has" if who == "every member" else verb(names, "has", "have")
    likes = "liked" if evidence["rated"] else f"{has} tried"
    liked = f", which {who} {likes}"
    if evidence["type"] == 2 and len(items) > 1:
        liked = f", and {who} {likes} at least one of them"
    return f"{quote(label)} goes with {series(map(title, items))}{liked}. {_confidence(evidence)}"


def simple(label: str, evidence: Mapping[str, Any]) -> str:
    item, liked = quote(label), "liked" if evidence["rated"] else "chose"
    crowd = counted(evidence["people"], "person", "people")
    if evidence["model"] == "popularity":
        return f"{item} is popular: {crowd} {liked} it."
    if evidence["model"] == "user-user":
        peers = counted(evidence["peers"], "person", "people")
        many = "all" if evidence["people"] == evidence["peers"] > 1 else count(evidence["people"])
        return f"Of the {peers} with the most similar taste, {many} {liked} {item}."
    past = f"{title(evidence['past'])}, which {people(evidence['members'])} {liked}"
    if evidence["model"] == "content":
        return f"{item} resembles {past}: both have {_features(evidence['features'])}."
    return (
        f"{item} goes with {past}: of the {crowd} who {liked} that, "
        f"{count(evidence['both'])} {liked} this too."
    )


def _confidence(evidence: Mapping[str, Any], whom: str = "people") -> str:
    those = {1: "that", 2: "both"}.get(len(evidence["items"]), "all of them")
    usual = percent(evidence["confidence"] / evidence["lift"])
    return (
        f"Of the {count(evidence['people'])} {whom} predicted to like {those}, "
        f"{percent(evidence['confidence'])} are predicted to like this too, "
        f"against {usual} of all {whom}."
    )


def _change(conditions: Sequence[Mapping[str, Any]]) -> str:
    sides = ("had", _present(conditions)), ("lacked", _absent(conditions, "and"))
    return " but ".join(f"{word} {what}" for word, what in sides if what)


def _present(conditions: Sequence[Mapping[str, Any]]) -> str:
    return _features([one for one in conditions if one["has"]])


def _absent(conditions: Sequence[Mapping[str, Any]], word: str) -> str:
    return _features([one for one in conditions if not one["has"]], word)


def _features(named: Sequence[Mapping[str, Any]], word: str = "and") -> str:
    """As in: the genres Crime and Drama and the tag “classic”."""
    columns: dict[str, list[str]] = {}
    for one in named:
        value = quote(one["value"]) if one["attribute"] == "tags" else one["value"]
        columns.setdefault(one["attribute"].replace("_", " "), []).append(value)
    parts = [
        f"the {_singular(column) if len(values) == 1 else column} {series(values, word)}"
        for column, values in columns.items()
    ]
    return series(parts, word)


def _singular(column: str) -> str:
    return re.sub(r"(?<![siu])(?<!ie)(?<!new)s$", "", column)
