"""Groups' lists, and what each is worth to each member."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, take_ragged
from evenhand.core.groups import Groups
from evenhand.core.panel import Slates
from evenhand.engine.decide import decide
from evenhand.engine.request import Batch, Rules
from evenhand.engine.run import map_chunks
from evenhand.evaluation.measuring import Likes
from evenhand.metrics import METRICS, Genres, Outcome
from evenhand.metrics.calibration import genre_mixes
from evenhand.preferences.utilities import Preferences


@dataclass(frozen=True, eq=False)
class MeasuredLists:
    groups: Groups
    slates: Slates
    members: dict[str, Floats]
    """One value for each seat, by measure."""

    @classmethod
    def of(
        cls,
        preferences: Preferences,
        groups: Groups,
        rules: Rules,
        threads: int | None,
        likes: Likes | None = None,
    ) -> "MeasuredLists":
        """Without held-out likes, only satisfaction is measured."""
        names, mixes = ["satisfaction"], None
        if likes is not None:
            mixes = preferences.shared.get("genres", lambda: genre_mixes(preferences.data))
            names += ["ndcg", "recall"] if mixes is None else ["ndcg", "recall", "miscalibration"]
        metrics = [METRICS.parse(name) for name in names]

        def work(chunk: Batch) -> tuple[Slates, list[Floats]]:
            decided, members = decide(preferences, chunk, rules), chunk.groups.members
            plain, slates = decided.plain, decided.slates
            lists = slates.items[plain.owners]
            hits = None if likes is None else likes.hits(members, lists, plain.width)
            genres = None if mixes is None else Genres(mixes[0], mixes[1][members])
            outcome = Outcome(plain, slates, rules.k, hits, genres=genres)
            return slates, [metric.values(outcome) for metric in metrics]

        slates = Slates.empty(len(groups), rules.k)
        values = np.empty((len(metrics), len(groups.members)))
        chunks = map_chunks(work, Batch(groups), len(preferences.data.items), threads)
        for places, (part, measured) in chunks:
            slates.items[places], slates.scores[places] = part.items, part.scores
            values[:, take_ragged(groups.offsets, places)[1]] = measured
        return cls(groups, slates, dict(zip(names, values, strict=True)))
