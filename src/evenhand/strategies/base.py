"""The contract of a strategy, and the two drivers that own eligibility, ties and short lists."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.groups import Groups
from evenhand.core.options import Configured, Registry
from evenhand.core.panel import Panel, Slates
from evenhand.core.time_limit import check_time
from evenhand.preferences.utilities import Preferences
from evenhand.strategies.list_rules import ListRules, grow_within, unless_needless
from evenhand.strategies.shortlist_proofs import ShortlistPlan

GUARANTEES = {
    "unanimity": "An item that every member strictly prefers to all others comes first.",
    "pareto": "No unlisted item is as good as a listed one for everyone and better for someone.",
    "anonymity": "The order in which members are named changes nothing.",
    "monotonicity": "A listed item stays listed when one member likes it more.",
    "proportionality": "Every like-minded minority large enough for a seat has one (EJR+).",
}
ORDERLY = ("unanimity", "pareto", "anonymity", "monotonicity")
"""What a rule guarantees if no member's higher utility can lower an item's score."""

Weighting: TypeAlias = Literal["none", "equal", "influence", "activity"]
_RULE = frozenset({"select", "gains", "values", "prepare"})


class Strategy(Configured, ABC):
    """A frozen dataclass of options that turns members' utilities into each group's list.

    Most rules subclass `ItemWise` or `Greedy`, which supply `select`.

    Attributes:
        guarantees: Which of `GUARANTEES` hold with default options, equal weights and known
            utilities.
        reads_histories: It reads more than utilities, so its other guarantees depend on the data.
        default_weights: Where members' weights come from unless given; "none" if it has no use
            for them.
        looks_back: An item's place depends on who was served by the items above it.
        takes_turns: Each place is one member's own pick.
        pools_members: It scores the members' pooled history, and not their utilities.
        heeds_liking: More liking, and not only more agreement, raises an item.
        needs_past: It is the plain average until a ledger gives it a past.
        unweighted: The strategy that it amounts to once its own weights or signal are gone.
    """

    guarantees: ClassVar[tuple[str, ...]] = ()
    reads_histories: ClassVar[bool] = False
    default_weights: ClassVar[Weighting] = "equal"
    looks_back: ClassVar[bool] = True
    takes_turns: ClassVar[bool] = False
    pools_members: ClassVar[bool] = False
    heeds_liking: ClassVar[bool] = True
    needs_past: ClassVar[bool] = False
    unweighted: ClassVar[str] = "average"

    def __init_subclass__(cls) -> None:
        # A proof, and the name that explanations go by, hold for one rule and not for another.
        if _RULE.isdisjoint(vars(cls)):
            return
        if "screen" not in vars(cls):
            cls.screen = Strategy.screen  # type: ignore[method-assign]
        if "name" not in vars(cls):
            cls.name = cls.__name__

    @abstractmethod
    def select(self, panel: Panel, k: int) -> Slates:
        """Choose the lists.

        Args:
            panel: A chunk of groups, with their utilities, weights and eligible items.
            k: The longest that a list may be.

        Returns:
            At most k eligible items for each group, with their scores.
        """

    @abstractmethod
    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        """Score every item as the next one on a list. Explanations and list rules read this.

        Args:
            panel: A chunk of groups.
            above: Groups x places: the items picked so far.
            k: The length that the list will have.

        Returns:
            Groups x items. NaN rules an item out.
        """

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        """Choose the lists under `at_most`, `budget` or `variety`.

        By default a list that already keeps the rules stands. Any other is built again, of the
        items with the best `gains` that still fit.

        Args:
            panel: A chunk of groups.
            k: The longest that a list may be.
            rules: What each list must keep to.

        Returns:
            Lists that break no rule, and are short only where nothing else fits.
        """
        return unless_needless(self.select(panel, k), self._grown(panel, k, rules), panel, rules)

    def _grown(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        return grow_within(panel, k, rules, lambda some, above: self.gains(some, above, k))

    @property
    def ranker(self) -> "Strategy":
        """The strategy that scores the items: this one, unless it wraps another."""
        return self

    def prepare(self, panel: Panel, groups: Groups, preferences: Preferences) -> Panel:
        """Work out whatever the rule needs beyond utilities and weights.

        Args:
            panel: A chunk of groups.
            groups: Their members, contexts and times.
            preferences: The fitted scorer, with the histories and the log of choices.

        Returns:
            The panel, with that in its `signal`.
        """
        return panel

    def screen(self, k: int) -> ShortlistPlan | None:
        """Say how to decide from a shortlist of a large catalogue.

        Args:
            k: The list's length.

        Returns:
            A plan with a proof that the shortlist changed nothing, or None to rank every item.
        """
        return None

    def notices(self, panel: Panel) -> list[str]:
        """Say what a reader should know of how a list was made.

        Args:
            panel: The group that was decided for.

        Returns:
            Sentences, none of which reveals a member's taste.
        """
        return []

    def filtered(self, panel: Panel, k: int) -> Panel:
        """Make any first cut of the items, before `ranker` ranks them.

        Args:
            panel: A chunk of groups.
            k: The list's length.

        Returns:
            The panel that `ranker` sees.
        """
        return panel

    def item_scores(self, panel: Panel, k: int) -> Floats:
        """Score each item for the group apart from any list. Post-hoc explainers fit these.

        Args:
            panel: A chunk of groups.
            k: The list's length.

        Returns:
            Groups x items. By default the mean, since a greedy gain describes the list so far.
        """
        return panel.mean()

    def backers(self, panel: Panel, above: Ints, item: int, k: int) -> Bools | None:
        """For a rule that counts members, find those who counted for an item.

        Args:
            panel: One group.
            above: The items listed above this one.
            item: The item's column.
            k: The list's length.

        Returns:
            A mark for each member, or None if the rule does not count members.
        """
        return None

    def objectors(self, panel: Panel, item: int) -> Bools | None:
        """For a rule under which one member can rule an item out, find those who did.

        Args:
            panel: One group.
            item: The item's column.

        Returns:
            A mark for each member, or None if the rule has no such bar.
        """
        return None


class ItemWise(Strategy):
    """A rule that scores each item on its own. A subclass supplies `values`."""

    looks_back: ClassVar[bool] = False

    @abstractmethod
    def values(self, panel: Panel) -> Floats:
        """Score the items.

        Args:
            panel: A chunk of groups.

        Returns:
            Groups x items. NaN rules an item out.
        """

    def gains(self, panel: Panel, above: Ints, k: int) -> Floats:
        return self.values(panel)

    def item_scores(self, panel: Panel, k: int) -> Floats:
        return self.values(replace(panel, eligible=np.ones_like(panel.eligible)))

    def select(self, panel: Panel, k: int) -> Slates:
        return panel.top(self.values(panel), k)

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        def values(some: Panel, above: Ints) -> Floats:
            return some.once((id(self), "values"), lambda: self.values(some))

        return grow_within(panel, k, rules, values)


class Greedy(Strategy):
    """A rule that adds the unused item with the best gain, k times. A subclass supplies `gains`."""

    def select(self, panel: Panel, k: int) -> Slates:
        slates, unused = Slates.empty(len(panel), k), panel.eligible.copy()
        for place in range(k):
            check_time()
            best = panel.top(self.gains(panel, slates.items[:, :place], k), 1, unused)
            slates.items[:, place], slates.scores[:, place] = best.items[:, 0], best.scores[:, 0]
            growing = np.flatnonzero(best.items[:, 0] >= 0)
            if not len(growing):
                break
            unused[growing, best.items[growing, 0]] = False
        return slates

    def select_within(self, panel: Panel, k: int, rules: ListRules) -> Slates:
        return self._grown(panel, k, rules)


STRATEGIES: Registry[Strategy] = Registry("strategy")
