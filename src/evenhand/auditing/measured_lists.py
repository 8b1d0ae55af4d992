"""Groups' lists, and what each is worth to each member."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats, Ints, take_ragged
from evenhand.core.groups import Groups
from evenhand.core.panel import Slates
from evenhand.engine.attempts import attempts
from evenhand.engine.decide import Decided
from evenhand.engine.panels import shortlist_plan
from evenhand.engine.request import Batch, Rules
from evenhand.engine.run import map_chunks
from evenhand.evaluation.measuring import Likes
from evenhand.metrics import METRICS, Genres, Outcome
from evenhand.metrics.calibration import genre_mixes
from evenhand.preferences.utilities import Preferences

_SHORTER = 8
"""With shortlists a chunk takes a byte for each item, not eight, and so holds more groups."""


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

        slates = Slates.empty(len(groups), rules.k)
        values = np.empty((len(metrics), len(groups.members)))
        items = len(preferences.data.items)

        def measured(chunk: Groups, decided: Decided) -> tuple[Slates, list[Floats]]:
            panel, members = decided.plain, chunk.members
            lists = decided.slates.items[panel.owners]
            hits = None if likes is None else likes.hits(members, lists, items)
            genres = None if mixes is None else Genres(mixes[0], mixes[1][members])
            outcome = Outcome(panel, decided.slates, rules.k, hits, genres=genres)
            # Only satisfaction reads utilities, and the panel may hold just a shortlist of them.
            satisfaction = Outcome(panel, decided.columns, rules.k).satisfaction
            return decided.slates, [satisfaction, *(m.values(outcome) for m in metrics[1:])]

        def work(chunk: Batch) -> list[tuple[Ints, tuple[Slates, list[Floats]]]]:
            tried = attempts(preferences, chunk, rules)
            return [(own, measured(chunk.groups.take(own), decided)) for own, decided in tried]

        width = items // _SHORTER if shortlist_plan(preferences, rules) else items
        for places, results in map_chunks(work, Batch(groups), width, threads):
            for own, (part, each) in results:
                slates.items[places[own]], slates.scores[places[own]] = part.items, part.scores
                values[:, take_ragged(groups.offsets, places[own])[1]] = each
        return cls(groups, slates, dict(zip(names, values, strict=True)))
