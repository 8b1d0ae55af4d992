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
    """What an explainer found for one item.

    Attributes:
        evidence: Plain values in users' ids, fit for JSON.
        withheld: Why there is no explanation, if there is none.
        length: How many conditions, past items or features a reader has to take in.
        features: The item features that it names.
        precision: Its precision on held-out items, kept even when that is why it is withheld.
    """

    evidence: Evidence = field(default_factory=dict)
    withheld: str | None = None
    length: int | None = None
    features: tuple[str, ...] = ()
    precision: float | None = None


class Explainer(Configured, ABC):
    """A frozen dataclass of options that says why items are, or are not, on a group's list."""

    kind: ClassVar[Kind] = "post-hoc"
    """Exact evidence is the numbers that decided; post-hoc evidence is from a simpler model."""
    explains_unlisted: ClassVar[bool] = False
    rescores: ClassVar[bool] = False
    """Whether it asks the scorer again, which cannot speak for the answers given in a room."""
    speaks_of_group: ClassVar[bool] = False
    """Whether its evidence is about the group as a whole, and so fit for a crowd to see."""

    @abstractmethod
    def explain(self, case: Case, item: int, seed: int) -> Finding:
        """Find the evidence for one item. Keep what items share in `case.panel.once`.

        Args:
            case: The group's question, with its panel and its list.
            item: The item's index.
            seed: Seeds any sampling.

        Returns:
            The evidence, or why there is none.
        """

    def explain_basic(self, case: Case, item: int, seed: int) -> Finding:
        """Find evidence that reveals no one member's taste, not even by being withheld.

        Args:
            case: The group's question, with its panel and its list.
            item: The item's index.
            seed: Seeds any sampling.

        Returns:
            The evidence, or why there is none.
        """
        if self.speaks_of_group and is_crowd(case):
            return self.explain(case, item, seed)
        return Finding(withheld="private")

    def lacks(self, case: Case) -> str | None:
        """Check that the data and the scorer can support this explainer.

        Args:
            case: The group's question.

        Returns:
            What is lacking, with the remedy, or None.
        """
        return None

    def vocabulary(self, case: Case) -> int:
        """Count the item features that it can choose from.

        Args:
            case: The group's question.

        Returns:
            The count, or 0 if it uses none.
        """
        return 0

    def sentence(self, label: str, evidence: Evidence) -> str:
        """Put evidence into words.

        Args:
            label: The item's title, or else its id.
            evidence: What `explain` or `explain_basic` found.

        Returns:
            One or more sentences.
        """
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


def is_crowd(case: Case) -> bool:
    """Whether the say is spread wider than over two. A guest of unknown taste hides no one.

    In a pair, a member who knows the group's taste and their own knows the other's.
    """
    weights = case.panel.shares * case.has_history
    return bool(weights.sum() ** 2 > 2 * (weights**2).sum() + 1e-9)
