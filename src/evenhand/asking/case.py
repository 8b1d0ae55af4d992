"""A room's beliefs as a `Case`, so that every strategy and explanation can read them."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np

from evenhand.asking.beliefs import Beliefs
from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.feedback import Scale
from evenhand.core.groups import Groups
from evenhand.core.lazy import cached_property
from evenhand.core.panel import Panel
from evenhand.engine.case import Case
from evenhand.engine.eligibility import eligible_items
from evenhand.engine.panels import strategy_panel
from evenhand.preferences.utilities import Preferences

ANSWER_SCALE = Scale(1, 5)


def panel_of(beliefs: Beliefs) -> Panel:
    """The rooms as groups with equal weights. It is a copy, which later answers leave alone."""
    rooms, members, options = beliefs.utility.shape
    return Panel(
        offsets=np.arange(rooms + 1) * members,
        rows=np.arange(rooms * members, dtype=np.int32),
        table=beliefs.utility.reshape(rooms * members, options).round(9),
        known=np.ones((rooms * members, options), dtype=np.bool_),
        eligible=beliefs.eligible.copy(),
        weights=np.ones(rooms * members),
        expected_best=beliefs.best.ravel().round(9),
    )


class _Answered(Preferences):
    def share_guessed(self, groups: Groups, eligible: Bools) -> Floats:
        """A room's guesses are already discounted, so `balanced` need not doubt them again."""
        return np.zeros(len(groups))


@dataclass(frozen=True, eq=False)
class RoomCase(Case):
    """A case whose utilities are answers and cautious guesses, in place of the scorer's."""

    from_histories: ClassVar[bool] = False
    beliefs: Beliefs = field(kw_only=True)
    """Of one room, and not to be updated any more."""

    @classmethod
    def of(cls, case: Case, beliefs: Beliefs) -> "RoomCase":
        case = replace(case, preferences=_Answered(**_fields(case.preferences)))
        return cls(**_fields(case), beliefs=beliefs)

    @cached_property
    def plain(self) -> Panel:
        eligible = eligible_items(self.preferences, self.batch, self.rules)
        return replace(panel_of(self.beliefs), eligible=eligible)

    @cached_property
    def panel(self) -> Panel:
        panel = strategy_panel(self.preferences, self.batch, self.rules, self.plain)
        # A profile merged from histories would ignore the answers. Without one, they are pooled.
        return replace(panel, signal=None) if self.rules.strategy.ranker.pools_members else panel

    @cached_property
    def has_history(self) -> Bools:
        """Answers stand in for a history, and guesses are marked by `estimated`."""
        return np.ones(len(self.names), dtype=np.bool_)

    @cached_property
    def without_evidence(self) -> Bools:
        return np.zeros(len(self.listed), dtype=np.bool_)

    @property
    def quoted_scale(self) -> Scale | None:
        """None once a 1 weighs less, as its utility would be told as a rating that nobody gave."""
        return None if self.softened.any() else ANSWER_SCALE

    @cached_property
    def softened(self) -> Bools:
        """Members x options: the answers of 1 that count for more than 0."""
        return np.asarray((self.beliefs.answers[0] == 1) & (self.beliefs.utility[0] > 0))

    def estimated(self, items: Ints) -> Bools:
        return np.asarray(self.beliefs.answers[0][:, items] <= 0)


def _fields(instance: Any) -> dict[str, Any]:
    return {each.name: getattr(instance, each.name) for each in fields(instance) if each.init}
