"""The default scorer, which picks another by the shape of the data and by validation."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.dataset import Dataset
from evenhand.core.people import People
from evenhand.scorers import machine
from evenhand.scorers.als import Als
from evenhand.scorers.base import SCORERS, Scorer, Situation
from evenhand.scorers.content import Content
from evenhand.scorers.ease import Ease
from evenhand.scorers.external import External
from evenhand.scorers.given import Given
from evenhand.scorers.history import ItemValues
from evenhand.scorers.item_knn import ItemKnn
from evenhand.scorers.shares import Shares
from evenhand.scorers.validation import K, Validation

SURVEY_FILLED = 0.5
SMALL_CATALOGUE = 500
MENU_PEOPLE, MENU_ITEMS, MENU_RATINGS = 10, 20, 3
"""A few people who each rate several of a few options are choosing among them, not looking for
something new: between them they have soon rated everything."""
HABIT = 2
"""Rows per person and item from which a log without amounts is one of habits, like viewing."""
FEWEST_FOR_CONTENT = 10
"""The rows from which attributes can tell what the rated items have in common."""
LARGEST_EASE = 5_000
"""The side of EASE's matrix at which a fit takes a few seconds. Twice the side takes 8 times."""
SHORT_HISTORY = 20
"""The mean rows per person below which item-knn is tried before als."""
MOST_PAIRS = 5e9
"""Fitting item-knn visits every pair of items in every history."""
VALIDATED_ROWS, VALIDATED_SHARE = 500_000, 0.25
"""The validation cut has so many rows at most, or this share of them if that is more."""
_ENOUGH_LIKES, _MOST_CUTS = 2_000, 5
"""Small data is cut several times, until so many likes have been held out."""
_SETTINGS = {
    Ease.name: ("penalty", (60, 1000)),
    Als.name: ("penalty", (160, 40)),
    ItemKnn.name: ("overlap", (10, 1000)),
}
_RECENCIES = (0.5, 0.8)


@SCORERS.register
@dataclass(frozen=True)
class Auto(Scorer):
    """Chooses the scorer that does best on a validation cut of the data, and says what it found."""

    name: ClassVar[str] = "auto"

    def choose(self, data: Dataset, seed: int = 0) -> tuple[Scorer, list[str]]:
        scorer, why = _by_shape(data) or _by_validation(data, seed)
        return scorer, [f"Scoring with {scorer.spec}: {why}."]

    def score(self, people: People, situation: Situation) -> Floats:
        raise TypeError("Auto does not score: its fit returns the scorer that does.")


def _by_shape(data: Dataset) -> tuple[Scorer, str] | None:
    """The scorer for data that is not about finding new items through other people's tastes."""
    if data.external is not None:
        return External(), "it is another model's output that came with the data"
    items, rows = len(data.items), len(data.feedback)
    # Someone who has not answered yet does not make a survey any less of one.
    people = np.count_nonzero(np.diff(data.user_offsets))

    def cells() -> int:
        return len(ItemValues.whole(data).relevance.value)

    # A community, a diary or a log of likes is there to find something new.
    returning = data.is_member.all() and not data.reactions
    if returning and data.kind == "rating":
        # Nor do a few options that nobody has answered.
        rated = np.count_nonzero(np.bincount(data.feedback.item))
        asked = people * (rated if rated > items / 2 else items)
        half = SURVEY_FILLED * asked
        if rows > half and (filled := cells()) > half:
            return Given(), f"people rated {filled / asked:.0%} of the items themselves"
    elif returning and data.kind != "rating" and items <= SMALL_CATALOGUE:
        if data.kind == "amount":
            return Shares(), f"the data has amounts over a small catalogue ({items:,} items)"
        if rows >= HABIT * cells() > 0:
            return Shares(), f"people keep coming back to a small catalogue ({items:,} items)"
    unshared = FEWEST_FOR_CONTENT <= rows <= items and np.bincount(data.feedback.item).max() == 1
    if unshared and Content().described(data).width:
        return Content(), "no two people know the same item, so only attributes link the items"
    menu = people <= MENU_PEOPLE and items <= MENU_ITEMS and rows >= MENU_RATINGS * people
    if returning and data.kind == "rating" and (people <= 1 or menu):
        return Given(), "too few people have rated anything to learn from, so ratings are as given"
    return None


def _candidates(data: Dataset) -> tuple[list[Scorer], str]:
    """The scorers that the data's size allows, the likeliest first, and why that one is."""
    lengths = np.diff(data.user_offsets).astype(np.float64)
    knn = [ItemKnn(centred=False, overlap=100)] if lengths @ lengths < MOST_PAIRS else []
    if Ease.side(data) > LARGEST_EASE:
        too_large = f"ease would be slow on {len(data.users):,} users and {len(data.items):,} items"
    elif Ease.bytes_needed(data) > machine.available():
        too_large = "ease would not fit in the free memory"
    else:
        return [Ease(), Als(), *knn], "it predicts what people like among items new to them"
    if knn and len(data.feedback) < SHORT_HISTORY * np.count_nonzero(lengths):
        return [*knn, Als()], f"{too_large}, and neighbours suit short histories"
    return [Als(), *knn], f"{too_large}, and factors suit long histories"


def _by_validation(data: Dataset, seed: int) -> tuple[Scorer, str]:
    candidates, why = _candidates(data)
    most_rows = max(VALIDATED_ROWS, VALIDATED_SHARE * len(data.feedback))
    cuts: list[Validation] = []
    while len(cuts) < _MOST_CUTS and sum(len(cut.likes) for cut in cuts) < _ENOUGH_LIKES:
        if (cut := Validation.of(data, seed + len(cuts), most_rows)) is None:
            break
        cuts.append(cut)
        if len(data.feedback) > 10 * _ENOUGH_LIKES:
            break
    if not cuts:
        return candidates[0], f"{why}; there is too little feedback to compare scorers"

    def tried(scorer: Scorer) -> _Trial:
        return _Trial.of(cuts, [cut.fitted(_changed(scorer, calibration=1), seed) for cut in cuts])

    best, found = None, {}
    for scorer in candidates:
        trial = tried(scorer)
        found[scorer.name] = trial.ndcg.mean()
        best = trial if best is None or trial.beats(best) else best
    assert best is not None
    # The best setting depends on the data's size, so a sample would mislead.
    option, values = _SETTINGS[best.scorer.name]
    for value in values if len(data.feedback) <= most_rows else ():
        if (trial := tried(_changed(best.scorer, **{option: value}))).beats(best):
            best = trial
            break
    # The weight of recent rows changes only how a history is read, so nothing is fitted again.
    # A strong one costs much where it does not help, so it needs more evidence.
    for errors, recency in enumerate(() if np.isnan(data.feedback.time).all() else _RECENCIES, 1):
        fits = [_changed(fit, recency=recency).restore(fit.data, fit.state) for fit in best.fits]
        if not (trial := _Trial.of(cuts, fits)).beats(best, errors):
            break
        best = trial
    powers = [cut.best_power(fit) for cut, fit in zip(cuts, best.fits, strict=True)]
    others = ", ".join(f"{name} {ndcg:.3f}" for name, ndcg in found.items())
    return _changed(best.scorer, calibration=round(float(np.median(powers)))), (
        f"its nDCG@{K} on a validation cut is {best.ndcg.mean():.3f} (before tuning: {others})"
    )


@dataclass(frozen=True, eq=False)
class _Trial:
    """One scorer, fitted on each validation cut."""

    fits: list[Scorer]
    ndcg: Floats
    """For each person of each cut."""

    @classmethod
    def of(cls, cuts: list[Validation], fits: list[Scorer]) -> "_Trial":
        return cls(fits, np.concatenate(list(map(Validation.ndcg, cuts, fits))))

    @property
    def scorer(self) -> Scorer:
        return self.fits[0]

    def beats(self, other: "_Trial", errors: int = 1) -> bool:
        """By so many standard errors of the paired difference, so that chance seldom wins."""
        gains = self.ndcg - other.ndcg
        return bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains)))


def _changed(scorer: Scorer, **options: Any) -> Scorer:
    """An unfitted copy with other options."""
    return replace(scorer, **options)
