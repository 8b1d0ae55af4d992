"""Sentences for the explanations that come from the numbers that decided."""

import math
from collections.abc import Mapping
from typing import Any

from evenhand.explain.wording.phrases import (
    among,
    counted,
    exactly,
    figure,
    figures,
    ordinal,
    people,
    person,
    quote,
    series,
    title,
    verb,
)

_CONSTRAINTS = {
    "veto": "it was vetoed",
    "shortlist": "it is not on the shortlist",
    "availability": "it is not available at that time",
}


def contribution(label: str, evidence: Mapping[str, Any]) -> str:
    # The parts share their decimals, two digits of the largest, so that a reader can add them up.
    largest = max(map(abs, evidence["members"].values())) or 1
    decimals = max(2, 1 - math.floor(math.log10(largest)))
    parts = {name: round(part, decimals) for name, part in evidence["members"].items()}
    ranked = sorted(parts, key=lambda name: (-abs(parts[name]), name))
    adding = [f"{person(n)} (+{exactly(parts[n])})" for n in ranked if parts[n] > 0]
    taking = [f"{person(n)} (−{exactly(-parts[n])})" for n in ranked if parts[n] < 0]
    idle = [name for name in ranked if parts[name] == 0]
    said = f"{quote(label)} scores {exactly(round(evidence['score'], decimals))}"
    if "rating" in evidence and evidence["rating"] != evidence["score"]:
        said += f" out of 1 (a rating of {figure(evidence['rating'])})"
    if not adding and not taking:
        return f"{said}, and no member moves that up or down."
    said += f", thanks to {figures(adding)}" if adding else ""
    said += f"; {figures(taking)} {verb(taking, 'holds', 'hold')} it back" if taking else ""
    little = "almost no" if any(evidence["members"][name] for name in idle) else "no"
    said += f"; {people(idle)} {verb(idle, 'makes', 'make')} {little} difference." if idle else "."
    if "errors" in evidence:
        said += f" These are estimates, good to about {figure(max(evidence['errors'].values()))}."
    return said


def why_not(label: str, evidence: Mapping[str, Any]) -> str:
    item, constraint = quote(label), evidence["constraint"]
    if evidence["place"]:
        return f"{item} is on the list: it comes {ordinal(evidence['place'])}."
    if constraint in _CONSTRAINTS:
        return f"{item} is not on the list because {_CONSTRAINTS[constraint]}."
    if constraint == "seen":
        names = evidence["known_to"]
        return (
            f"{item} is not on the list because {people(names)} already "
            f"{verb(names, 'knows', 'know')} it. To allow such items, set “seen” to “keep”."
        )
    if "member" not in evidence:
        among = " among those that the group does not already know" * evidence["drops_seen"]
        return f"{item} is not one of the items chosen{among}. {evidence['rule']}"
    return f"{item} {_lost(evidence)} {_tipping(evidence)}"


def _lost(evidence: Mapping[str, Any]) -> str:
    if evidence["constraint"] == "threshold":
        guessed = evidence["assumed"]
        if names := [name for name in evidence["below"] if name not in guessed]:
            return f"is ruled out because {people(names)} {verb(names, 'puts', 'put')} it too low."
        thinks = f"{people(guessed)} {verb(guessed, 'thinks', 'think')}"
        return f"is ruled out because what {thinks} of it is unknown, and is assumed too low."
    if evidence["constraint"] == "dominated":
        beaten = counted(evidence["dominated_by"], "other item")
        return f"is ruled out: it is matched or beaten, for every member at once, by {beaten}."
    if evidence["constraint"] == "strategy":
        return "is left out by the strategy before the items are ranked."
    if "rank" in evidence:
        return (
            f"comes {ordinal(evidence['rank'])}, and the list stops at {title(evidence['last'])}."
        )
    return "was in the running, but other items suited the list better."


def _tipping(evidence: Mapping[str, Any]) -> str:
    if evidence.get("pooled"):
        return "The strategy scores a pooled history, so there is no member's score to change."
    if evidence["member"] is None:
        alone = "No one member could put it on the list alone, whatever they thought of it."
        if not (names := evidence.get("coolest")):
            return alone
        rating = evidence["coolest_rating"]
        rated = "" if rating is None else f", who rated it {exactly(rating)}"
        among = "It" if evidence["all_known"] else "Of those whose view is known, it"
        return f"{among} appeals least to {people(names)}{rated}. {alone}"
    start, end = evidence["in_words"]
    who, falls = person(evidence["member"]), evidence["to"] < evidence["from"]
    guess = "an estimated " * evidence["estimated"]
    now = "(it is unknown now)" if evidence["unknown"] else f"rather than {guess}{exactly(start)}"
    change = f"its appeal to {who} were {exactly(end)} out of 1"
    if evidence["rated"]:
        change = f"{who} rated it {exactly(end)}"
    instead = ""
    if rival := evidence["replaces"]:
        instead = " instead" if rival == evidence.get("last") else f", in place of {title(rival)},"
    said = f"It would make the list{instead} if {change} {now}."
    return said + " That is lower, not higher: this list goes by more than liking." * bool(falls)


def history(label: str, evidence: Mapping[str, Any]) -> str:
    items, rival = evidence["items"], evidence["replaced_by"]
    outcome = f"give way to {title(rival)}" if rival else "leave the list"
    if evidence["itself"]:
        return (
            f"{quote(label)} is there because of the past feedback on it from "
            f"{people(items[0]['members'])}. Without that it would {outcome}."
        )
    owners = [tuple(item["members"]) for item in items]
    if len(set(owners)) == 1:
        names = items[0]["members"]
        tried = f"{people(names)} {verb(names, 'has', 'have')} tried"
        past = f"{series(map(title, items))}, which {tried}"
    else:
        each = series(f"{title(item)} ({people(item['members'])})" for item in items)
        past = f"what the members have tried: {each}"
    them = verb(items, "that", "those")
    return f"{quote(label)} is there because of {past}. Without {them} it would {outcome}."


def for_and_against(label: str, evidence: Mapping[str, Any]) -> str:
    def side(points: list[Mapping[str, Any]]) -> str:
        by_members: dict[str, list[str]] = {}
        for point in points:
            who = among(point["members"], evidence["group"])
            by_members.setdefault(who, []).append(quote(point["feature"]))
        return ", and on ".join(
            f"{series(features)}, which {verb(features, 'matters', 'matter')} to {who}"
            for who, features in by_members.items()
        )

    good, poor = side(evidence["for"]), side(evidence["against"])
    how = f"above average on {good}" if good else f"below average on {poor}"
    how += f"; but below average on {poor}" if good and poor else ""
    said = f"{quote(label)} is estimated to be {how}."
    points = evidence["for"] + evidence["against"]
    if unsaid := [quote(point["feature"]) for point in points if not point["mentions"]]:
        said += f" No one has commented on its {series(unsaid, 'or')}, so that is a guess."
    return said
