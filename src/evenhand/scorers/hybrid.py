"""A blend of two scorers. Either may be a blend itself."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from evenhand.core.arrays import Arrays, Bools, Floats
from evenhand.core.compute.kernels import lean_kernel
from evenhand.core.dataset import Dataset
from evenhand.core.lazy import cached_property
from evenhand.core.options import option
from evenhand.core.people import People
from evenhand.scorers.base import SCORERS, Scorer, Situation
from evenhand.scorers.content import Content
from evenhand.scorers.rough import ROUNDING, RoughScorer, RoughScores, rough_utilities


@SCORERS.register
@dataclass(frozen=True)
class Hybrid(RoughScorer):
    """A weighted mean of two scorers' utilities."""

    name: ClassVar[str] = "hybrid"

    first: str = option("auto", "A scorer, in brackets if it has options")
    second: str = option("auto", "The other; auto is content if items have features, or popular")
    weight: float = option(0.8, "The first scorer's share", low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for spec in (self.first, self.second):
            SCORERS.parse(spec)

    def choose(self, data: Dataset, seed: int = 0) -> tuple["Hybrid", list[str]]:
        other = self.second
        if SCORERS.parse(other).name == "auto":
            other = "content" if Content().described(data).width else "popular"
        first, second = (
            SCORERS.parse(spec).choose(data, seed)[0].spec for spec in (self.first, other)
        )
        blend = f"Scoring with {self.weight:.0%} {first} and {1 - self.weight:.0%} {second}."
        return replace(self, first=first, second=second), [blend]

    def learn(self, data: Dataset, seed: int) -> Arrays:
        return {
            f"{side}_{name}": array
            for side, scorer in self._unfitted().items()
            for name, array in scorer.learn(data, seed).items()
        }

    def score(self, people: People, situation: Situation) -> Floats:
        scores = (part.score(people, situation) for part in self._parts)
        return self._blended(*(np.ascontiguousarray(own, dtype=np.float64) for own in scores))

    def _rough(self, people: People, situation: Situation) -> RoughScores | None:
        quick = [rough_utilities(part, people, situation) for part in self._parts]
        if not any(quick):
            return None
        first, second = (
            own or RoughScores.of(part.score(people, situation))
            for own, part in zip(quick, self._parts, strict=True)
        )
        return RoughScores(
            self._blended(first.table, second.table),
            self.weight * first.errors + (1 - self.weight) * second.errors + ROUNDING,
            lambda who, items: self._blended(first.exact(who, items), second.exact(who, items)),
        )

    def _blended(self, first: Floats, second: Floats) -> Floats:
        first = np.ascontiguousarray(first)
        _blend(first.ravel(), second.ravel(), self.weight)
        return first

    @property
    def knows_all(self) -> bool:
        return any(part.knows_all for part in self._parts)

    def stated(self, people: People, situation: Situation) -> Bools | bool:
        first, second = (part.stated(people, situation) for part in self._parts)
        return first & second

    def representations(self, people: People) -> Floats | None:
        found = [part.representations(people) for part in self._parts]
        kept = [vectors for vectors in found if vectors is not None]
        return np.hstack(kept) if kept else None

    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(table for part in self._parts for table in part.reads()))

    def _unfitted(self) -> dict[str, Scorer]:
        return {"first": SCORERS.parse(self.first), "second": SCORERS.parse(self.second)}

    @cached_property
    def _parts(self) -> list[Scorer]:
        return [
            scorer.restore(
                self.data,
                {
                    name.removeprefix(f"{side}_"): array
                    for name, array in self.state.items()
                    if name.startswith(side)
                },
            )
            for side, scorer in self._unfitted().items()
        ]


@lean_kernel
def _blend(first: Floats, second: Floats, weight: float) -> None:
    """Into `first`. An unknown utility counts as 0 unless both are unknown."""
    for cell in range(len(first)):
        a, b = first[cell], second[cell]
        blend = weight * (0.0 if np.isnan(a) else a) + (1 - weight) * (0.0 if np.isnan(b) else b)
        first[cell] = a if np.isnan(a) and np.isnan(b) else 1.0 if blend > 1 else blend
