"""Sentences for the explanations that come from the numbers that decided."""

import math
from collections.abc import Mapping
from typing import Any

from evenhand.explain.wording.phrases import (
    among,
    count,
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
from evenhand.strategies.list_rules import ListRules

_CONSTRAINTS = {
    "veto": "it was vetoed",
    "shortlist": "it is not on the shortlist",
    "availability": "it is not available at that time",
    "limit": "it is outside a member's limits",
    "budget": "it costs more than the whole budget, or its cost is not known",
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
    item = quote(label)
    if evidence["place"]:
        return f"{item} is on the list: it comes {ordinal(evidence['place'])}."
    if because := _ruled_out(evidence):
        return f"{item} is not on the list because {because}."
    blocked = _blocked(evidence["list_rule"]) if "list_rule" in evidence else ""
    if "member" in evidence:
        unrated = " Nobody has rated it yet, so its appeal is a guess." * evidence["unrated"]
        return f"{item} {blocked or _lost(evidence)}{unrated} {_tipping(evidence)}"
    if not blocked and "in_line" in evidence:
        nth = "next" if evidence["in_line"] == 1 else ordinal(evidence["in_line"])
        blocked = f"is {nth} in line for the last place, which went to {title(evidence['last'])}."
    among = " among those that the group does not already know" * evidence["drops_seen"]
    said = blocked or f"is not one of the items chosen{among}."
    return f"{item} {said}{in_context(evidence)} {evidence['rule']}"


def in_context(evidence: Mapping[str, Any]) -> str:
    """What a basic explanation adds about an item, as sentences with a leading space."""
    said, place, usual = "", evidence["place"], evidence.get("average_place")
    if usual and usual == place:
        said += " The plain average puts it there too."
    elif usual:
        moved = f", so the rule moved it {'up' if usual > place else 'down'}" if place else ""
        said += f" On the plain average it comes {ordinal(usual)}{moved}."
    if evidence.get("runner_up"):
        said += f" The best that was left out is {title(evidence['runner_up'])}."
    if evidence.get("audience"):
        said += f" Outside the group, {evidence['audience']:,} people like it."
    return said


def kept_to(rules: ListRules) -> str:
    """The list rules in force, as a sentence with a leading space."""
    kept = [f"at most {count(c.most)} for each value of {quote(c.attribute)}" for c in rules.caps]
    kept += [f"a total {b.attribute} of at most {exactly(b.total)}" for b in rules.budgets]
    said = f" It keeps to {series(kept)}." if kept else ""
    return said + " It prefers items unlike those above them." * bool(rules.variety)


def _ruled_out(evidence: Mapping[str, Any]) -> str | None:
    if evidence["constraint"] == "where":
        return _unmet(evidence["conditions"])
    if limits := evidence.get("limits"):
        return series(f"{_unmet(own)}, a limit for {person(name)}" for name, own in limits.items())
    if names := evidence.get("known_to"):
        knows = f"{people(names)} already {verb(names, 'knows', 'know')} it"
        return f"{knows}, and items that members know are left out"
    if evidence["constraint"] == "seen":
        return "someone in the group already knows it"
    return _CONSTRAINTS.get(evidence["constraint"])


def _unmet(conditions: list[Mapping[str, Any]]) -> str:
    return series(
        f"it has no {failed['lacks']} to check against {quote(failed['condition'])}"
        if failed["lacks"]
        else f"it does not meet {quote(failed['condition'])}"
        for failed in conditions
    )


def _blocked(rule: Mapping[str, Any]) -> str:
    if rule["rule"] == "at_most":
        return (
            f"does not fit: at most {count(rule['most'])} may share a value of "
            f"{quote(rule['attribute'])}, and the items above have used that up."
        )
    if rule["rule"] == "budget":
        return (
            f"does not fit the budget: its {rule['attribute']} is {exactly(rule['cost'])}, "
            f"and the items above leave {exactly(rule['left'])}."
        )
    return f"is marked down for variety, as it is much like {title(rule['like'])}."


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
