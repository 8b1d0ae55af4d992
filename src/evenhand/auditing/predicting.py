"""A fitted model's predicted ratings on held-out rows, for people and for their groups."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.auditing import parity
from evenhand.auditing.minorities import Minorities, means_by
from evenhand.auditing.rating_errors import Predicted
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Floats, Ints, offsets_of, owners_of, take_ragged
from evenhand.core.compute.kernels import kernel
from evenhand.core.errors import InputError
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.people import People
from evenhand.engine.chunks import chunks
from evenhand.engine.request import Batch
from evenhand.engine.run import map_chunks
from evenhand.scorers.base import Scorer, Situation
from evenhand.scorers.fair_mf import FairMf
from evenhand.scorers.ratings import from_utilities
from evenhand.scorers.svd import Svd
from evenhand.splitting.pairs import pair_codes


@dataclass(frozen=True, eq=False)
class Predictor:
    """Predicts in the universal context."""

    setup: AuditSetup
    scorer: Scorer

    @classmethod
    def of(cls, setup: AuditSetup) -> "Predictor":
        """The audited scorer, or svd where that one only ranks."""
        scorer = setup.preferences.scorer
        try:
            scorer.predict(setup.preferences.people(setup.people[:1]), Situation())
        except InputError:
            scorer = Svd().fit(setup.train, setup.seed)
        return cls(setup, scorer)

    def held_out(self) -> Predicted:
        held = self.setup.held
        predictions = self._ratings(held.user, held.item)
        made = ~np.isnan(predictions)
        return Predicted(held.user[made], held.item[made], held.value[made], predictions[made])

    def group_parity(self) -> Minorities:
        """On the real groups or those asked for, else on groups whose members' tastes agree."""
        setup, groups = self.setup, self.setup.groups
        if setup.real_groups is None and setup.sampler is None:
            size, count = setup.drawing.size, setup.drawing.n
            judged = np.unique(setup.held.user)
            groups = parity.agreeing_groups(setup.train, judged, size, count, setup.seed)
        deviation, items = np.empty(len(groups.members)), len(setup.train.items)
        # Each member is predicted on the held-out items of all, which are at most the catalogue.
        each = np.diff(self._offsets).mean() * groups.sizes.max(initial=1)
        for places in chunks(groups, int(min(2 * each + 1, items))):
            seats = take_ragged(groups.offsets, places)[1]
            deviation[seats] = self._deviations(groups.take(places))
        return Minorities(("group-parity",), groups, parity.unfairness(groups, deviation))

    def _deviations(self, groups: Groups) -> Floats:
        """Each seat's mean of held-out rating minus the mean of the members' predictions."""
        held, train = self.setup.held, self.setup.train
        starts, rows = take_ragged(self._offsets, groups.members)
        seat = owners_of(starts)
        cells, cell = np.unique(
            pair_codes(train, groups.owners[seat], held.item[rows]), False, True
        )
        group, item = np.divmod(cells, len(train.items))
        offsets, members = take_ragged(groups.offsets, group)
        asked = owners_of(offsets)
        joint = means_by(asked, self._ratings(groups.members[members], item[asked]), len(cells))
        return means_by(seat, held.value[rows] - joint[cell], len(groups.members))

    def _ratings(self, users: Ints, items: Ints) -> Floats:
        """The predicted rating of each pair, within the scale; NaN where there is none."""
        data, scorer = self.setup.train, self.scorer
        people, person = np.unique(users, return_inverse=True)
        if isinstance(scorer, Svd | FairMf):
            # Their predictions are dot products, so the rest of the catalogue need not be scored.
            factors = scorer.factors(People.of(data, people), Situation())
            products = _dot_products(factors.people, person, factors.items, items.astype(np.int64))
            return from_utilities(data, products.clip(0, 1))
        order, offsets = np.argsort(person, kind="stable"), offsets_of(np.bincount(person))

        def work(chunk: Batch) -> tuple[Ints, Floats]:
            own = chunk.groups.members
            starts, places = take_ragged(offsets, np.searchsorted(people, own))
            table = scorer.predict(People.of(data, own), Situation())
            return order[places], table[owners_of(starts), items[order[places]]]

        ratings, alone = np.empty(len(users)), Batch(Groups.of(people[:, None]))
        for _, (pairs, values) in map_chunks(work, alone, len(data.items), self.setup.threads):
            ratings[pairs] = values
        return ratings.clip(data.scale.low, data.scale.high)

    @cached_property
    def _offsets(self) -> Ints:
        return replace(self.setup.train, feedback=self.setup.held).user_offsets


@kernel
def _dot_products(people: Floats, person: Ints, items: Floats, item: Ints) -> Floats:
    products = np.empty(len(person))
    for pair in range(len(person)):
        one, other, total = people[person[pair]], items[item[pair]], 0.0
        for factor in range(len(one)):
            total += one[factor] * other[factor]
        products[pair] = total
    return products
