"""Ways to turn members' utilities into one list. Importing a family registers its strategies."""

from evenhand.strategies import (  # noqa: F401
    aggregates,
    balanced,
    equal_shares,
    fair_lists,
    fargo,
    learned,
    profile,
    sequential,
    skyline,
    voting,
)
from evenhand.strategies.base import STRATEGIES

__all__ = ["STRATEGIES"]
