"""How often each explainer has something to say about a list, how long it is, and how true."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.errors import InputError
from evenhand.core.groups import Groups
from evenhand.engine.case import Case
from evenhand.engine.request import Batch, Rules
from evenhand.explain import EXPLAINERS
from evenhand.explain.answer import finding, ready
from evenhand.explain.base import Explainer, Finding
from evenhand.explain.why_not import WhyNot
from evenhand.preferences.utilities import Preferences

MOST_GROUPS = 200


@dataclass(frozen=True)
class ExplainerScore:
    explainer: str
    kind: str
    fidelity: float | None
    """The share of recommended items that get an explanation: coverage, not truth."""
    feature_coverage: float | None
    """The share of the features open to it that some explanation uses."""
    precision: float | None
    """The mean precision on held-out items of the explanations that are given."""
    precision_before_check: float | None
    """The same with those that the check withheld, so that the check does not flatter it."""
    length: float | None
    """The mean number of conditions, features or past items in an explanation."""


@dataclass(frozen=True)
class ExplainerOverlap:
    first: str
    second: str
    both: float
    """The share of recommended items that both explain."""
    overlap: float | None
    """Of the items that either explains, the share that both do."""


@dataclass(frozen=True)
class ExplainerComparison:
    groups: int
    items: int
    """Recommended items, over all the groups."""
    scores: list[ExplainerScore]
    overlaps: list[ExplainerOverlap]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def parse_explainers(specs: Iterable[str | Explainer]) -> list[Explainer]:
    """Distinct explainers that can be measured. Call it early, to refuse a bad one at once."""
    explainers = list(dict.fromkeys(map(EXPLAINERS.parse, specs)))
    if any(isinstance(explainer, WhyNot) for explainer in explainers):
        raise InputError("why-not explains what is not listed, so it has no fidelity to measure.")
    return explainers


def compare_explainers(
    preferences: Preferences,
    groups: Groups,
    rules: Rules,
    specs: Iterable[str | Explainer],
    seed: int = 0,
    most: int = MOST_GROUPS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ExplainerComparison:
    """Explain every item of the lists of at most `most` groups, drawn at random."""
    explainers = parse_explainers(specs)
    drawn = np.sort(np.random.default_rng(seed).permutation(len(groups))[:most])
    findings: dict[Explainer, list[Finding]] = {explainer: [] for explainer in explainers}
    vocabulary: dict[Explainer, int] = {}
    items = 0
    for done, group in enumerate(drawn, 1):
        case = _case(preferences, groups, rules, group)
        items += len(case.listed)
        for explainer, found in findings.items():
            if explainer.lacks(case):
                # One group may have no history; only what every group lacks is an error.
                found += [Finding(withheld="lacking")] * len(case.listed)
                if done == len(drawn) and explainer not in vocabulary:
                    ready(case, explainer)
                continue
            vocabulary[explainer] = explainer.vocabulary(case)
            found += [finding(case, explainer, item, True, seed) for item in case.listed.tolist()]
        progress(done, len(drawn))
    given = {e.spec: np.array([not f.withheld for f in findings[e]], bool) for e in explainers}
    return ExplainerComparison(
        len(drawn),
        items,
        [_score(one, findings[one], vocabulary.get(one, 0)) for one in explainers],
        [_overlap(a, b, given[a], given[b]) for a, b in combinations(given, 2)],
    )


def _case(preferences: Preferences, groups: Groups, rules: Rules, group: Ints | int) -> Case:
    one = groups.take(np.array([group]))
    names = tuple(preferences.data.users[user] for user in one.members)
    return Case(preferences, Batch(one), rules, names)


def _score(explainer: Explainer, findings: list[Finding], vocabulary: int) -> ExplainerScore:
    given = [found for found in findings if not found.withheld]
    used = {feature for found in given for feature in found.features}
    return ExplainerScore(
        explainer.spec,
        explainer.kind,
        fidelity=_mean(not found.withheld for found in findings),
        feature_coverage=len(used) / vocabulary if vocabulary else None,
        precision=_mean(found.precision for found in given),
        precision_before_check=_mean(found.precision for found in findings),
        length=_mean(found.length for found in given),
    )


def _overlap(first: str, second: str, one: Bools, other: Bools) -> ExplainerOverlap:
    both, either = int((one & other).sum()), int((one | other).sum())
    return ExplainerOverlap(
        first, second, both / max(len(one), 1), both / either if either else None
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
