"""Local rules from one decision tree per member (LORE4GroupRS, Yera and Martínez 2024)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, distinct
from evenhand.core.compute.ranking import rounded
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.time_limit import check_time
from evenhand.engine.case import Case
from evenhand.explain.base import EXPLAINERS, Evidence, Finding, number
from evenhand.explain.catalogue import FeatureTable, FromFeatures, best

Conditions: TypeAlias = dict[int, bool]
"""For each feature on a path, whether an item has it."""

_MOST_CELLS = 2**25


@dataclass(frozen=True)
class Leaf:
    conditions: Conditions
    items: int
    recommended: int

    @property
    def recommends(self) -> bool:
        return 2 * self.recommended > self.items

    def broken_by(self, own: set[int]) -> Conditions:
        return {f: has for f, has in self.conditions.items() if has != (f in own)}


@EXPLAINERS.register
@dataclass(frozen=True)
class Lore(FromFeatures):
    """The features that lead each member's tree to recommend the item, and what would undo that."""

    name: ClassVar[str] = "lore"
    most: int = option(40, "Keep only this many of the commonest features; 0 keeps all", 0)
    sim_th: float = option(0.05, "The least Jaccard similarity of an item's neighbours", 0, 1)
    pref_th: float = option(
        0.0, "The predicted rating that counts as recommended; 0 takes each member's top quarter", 0
    )
    stop_th: float = option(0.2, "A node is a leaf once its minority is this small a share", 0, 0.5)
    depth: int = option(6, "The most conditions on one path", 1, 100)
    need: Literal["all", "any"] = option("all", "Whether every member needs a rule, or one will do")

    def explain(self, case: Case, item: int, seed: int) -> Finding:
        catalogue = self.catalogue(case)
        own = set(catalogue.of_item(item).tolist())
        if not own and self.sim_th:
            return Finding(withheld="no-features")
        labels = case.plain.once((Lore, self.pref_th), lambda: self.labels(case))
        # A tree that recommends what the scorer does not would explain something untrue.
        seats = np.flatnonzero(labels[:, item])
        needed = len(labels) if self.need == "all" else 1
        if len(seats) < needed:
            return Finding(withheld="not-for-all")
        near, features, table = self.neighbourhood(catalogue, item)
        rules: dict[str, tuple[Leaf, list[Leaf]]] = {}
        for seat in seats:
            check_time()
            wanted = labels[seat, near]
            leaves = list(self.leaves(self.tree(table, wanted), features))
            factual = next(leaf for leaf in leaves if not leaf.broken_by(own))
            if factual.recommends and factual.conditions:
                rules[case.names[seat]] = factual, nearest_refusals(leaves, own)
            elif self.need == "all":
                return Finding(withheld="no-rule" if factual.recommends else "disagrees")
        if not rules:
            return Finding(withheld="disagrees")
        return _merged(dict(sorted(rules.items())), own, catalogue, len(labels))

    def labels(self, case: Case) -> Bools:
        """Members x items: what the scorer recommends to each member alone."""
        keys, data = rounded(case.plain.utilities), case.data
        if not self.pref_th:
            return np.array([best(row, -(-len(row) // 4)) for row in keys])
        low, high = (data.scale.low, data.scale.high) if data.kind == "rating" else (0, 1)
        if not low <= self.pref_th <= high:
            raise InputError(
                f"The option pref_th of lore is from {low:g} to {high:g} for this data."
            )
        return np.asarray(keys >= rounded((self.pref_th - low) / (high - low)))

    def neighbourhood(self, catalogue: FeatureTable, item: int) -> tuple[Ints, Ints, Floats]:
        """The similar items, the features that any of them has, and the table of the two."""
        shared = catalogue.shared_with(item)
        jaccard = shared / np.maximum(catalogue.sizes + catalogue.sizes[item] - shared, 1)
        near = np.flatnonzero(rounded(jaccard) >= rounded(self.sim_th))
        features = distinct(catalogue.has.take(near).column)
        if len(near) * len(features) > _MOST_CELLS:
            raise InputError(
                f"lore would grow trees on {len(near):,} items and {len(features):,} features, "
                f"past its limit of {_MOST_CELLS:,} cells. Lower its option most, or raise sim_th."
            )
        return near, features, np.asfortranarray(catalogue.table(near, features), np.float32)

    def tree(self, table: Floats, wanted: Bools) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(criterion="entropy", max_depth=self.depth, random_state=0)
        return tree.fit(table, wanted)

    def leaves(self, fitted: Any, features: Ints) -> Iterator[Leaf]:
        """The tree's paths, each cut at the first node that is pure enough."""
        tree = fitted.tree_
        sizes, splits = tree.n_node_samples.tolist(), tree.feature.tolist()
        lefts, rights = tree.children_left.tolist(), tree.children_right.tolist()
        shares = (tree.value[:, 0] @ fitted.classes_).tolist()
        paths: list[tuple[int, Conditions]] = [(0, {})]
        while paths:
            node, conditions = paths.pop()
            if lefts[node] < 0 or min(shares[node], 1 - shares[node]) <= self.stop_th + 1e-9:
                yield Leaf(conditions, sizes[node], round(shares[node] * sizes[node]))
                continue
            feature = int(features[splits[node]])
            paths.append((lefts[node], conditions | {feature: False}))
            paths.append((rights[node], conditions | {feature: True}))


def nearest_refusals(leaves: list[Leaf], own: set[int]) -> list[Leaf]:
    """The paths to "do not recommend" of which the item breaks the fewest conditions."""
    refusals = [(len(leaf.broken_by(own)), leaf) for leaf in leaves if not leaf.recommends]
    fewest = min((broken for broken, _ in refusals), default=0)
    return [leaf for broken, leaf in refusals if broken == fewest]


def _merged(
    rules: dict[str, tuple[Leaf, list[Leaf]]], own: set[int], catalogue: FeatureTable, members: int
) -> Finding:
    """Every factual condition is true of the item, so their union has no contradiction to drop."""

    def told(conditions: Iterable[tuple[int, bool]]) -> list[Evidence]:
        ordered = sorted(conditions, key=lambda condition: (not condition[1], condition[0]))
        return [catalogue.told(feature) | {"has": has} for feature, has in ordered]

    factual = {pair for leaf, _ in rules.values() for pair in leaf.conditions.items()}
    refused: dict[frozenset[tuple[int, bool]], Evidence] = {}
    for name, (_, refusals) in rules.items():
        for leaf in refusals:
            if (path := frozenset(leaf.conditions.items())) not in refused:
                changes = told(leaf.broken_by(own).items())
                refused[path] = {"conditions": told(path), "members": [], "changes": changes}
            refused[path]["members"].append(name)
    evidence = {
        "conditions": told(factual),
        "counterfactuals": sorted(refused.values(), key=lambda one: len(one["changes"])),
        "members": {
            name: {
                "conditions": told(leaf.conditions.items()),
                "items": leaf.items,
                "agreement": number(leaf.recommended / leaf.items),
            }
            for name, (leaf, _) in rules.items()
        },
        "group": members,
    }
    keys = tuple(catalogue.key(feature) for feature, _ in sorted(factual))
    return Finding(evidence, length=len(keys), features=keys)
