"""The contract of an explainer: evidence about items, which the wording turns into sentences."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

from evenhand.core.dataset import Dataset
from evenhand.core.options import Configured, Registry
from evenhand.engine.case import Case
from evenhand.explain.wording import SENTENCES

Evidence: TypeAlias = dict[str, Any]
Kind: TypeAlias = Literal["exact", "post-hoc"]


@dataclass(frozen=True)
class Finding:
    """What an explainer found for one item."""

    evidence: Evidence = field(default_factory=dict)
    """Plain values in users' ids, fit for JSON."""
    withheld: str | None = None
    """Why there is no explanation: a key of `wording.WITHHELD`."""
    length: int | None = None
    """How many conditions, past items or features a reader has to take in."""
    features: tuple[str, ...] = ()
    """The item features that it names."""
    precision: float | None = None
    """Its precision on held-out items, kept even when that check is why it is withheld."""


class Explainer(Configured, ABC):
    """A frozen dataclass of options that says why items are, or are not, on a group's list."""

    kind: ClassVar[Kind] = "post-hoc"
    """Exact evidence is the numbers that decided; post-hoc evidence is from a simpler model."""
    explains_unlisted: ClassVar[bool] = False
    speaks_of_group: ClassVar[bool] = False
    """Whether its evidence is about the group as a whole, and so fit for a crowd to see."""

    @abstractmethod
    def explain(self, case: Case, item: int, seed: int) -> Finding:
        """The evidence for one item. Keep what items share in `case.panel.once`."""

    def explain_basic(self, case: Case, item: int, seed: int) -> Finding:
        """Evidence that reveals no one member's taste, not even by being withheld."""
        if self.speaks_of_group and _is_crowd(case):
            return self.explain(case, item, seed)
        return Finding(withheld="private")

    def lacks(self, case: Case) -> str | None:
        """What the data or the scorer lacks for this explainer, with the remedy."""
        return None

    def vocabulary(self, case: Case) -> int:
        """How many item features it can choose from."""
        return 0

    def sentence(self, label: str, evidence: Evidence) -> str:
        return SENTENCES[self.name](label, evidence)


EXPLAINERS: Registry[Explainer] = Registry("explanation method")


def place_of(case: Case, item: int) -> int | None:
    """Where an item stands on the list, from 0."""
    places = case.panel.once("places", lambda: {i: p for p, i in enumerate(case.listed.tolist())})
    return places.get(item)


def named(data: Dataset, item: int) -> Evidence:
    """An item as evidence refers to it."""
    return {"item": data.items[item], "title": data.title(item)}


def number(value: Any) -> float:
    """A value at the 9 decimals at which it is compared."""
    return round(float(value), 9) + 0.0


def by_member(case: Case, values: Any) -> dict[str, float]:
    return dict(zip(case.names, map(number, values), strict=True))


def those(case: Case, marks: Any) -> list[str]:
    return [name for name, marked in zip(case.names, marks, strict=True) if marked]


def _is_crowd(case: Case) -> bool:
    """Whether the say is spread wider than over two. A guest of unknown taste hides no one.

    In a pair, a member who knows the group's taste and their own knows the other's.
    """
    weights = case.panel.shares * case.has_history
    return bool(weights.sum() ** 2 > 2 * (weights**2).sum() + 1e-9)
