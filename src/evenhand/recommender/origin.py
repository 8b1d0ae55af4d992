"""What a model was made from, so that it can be fitted again and counts no entry twice."""

from dataclasses import dataclass, field

import numpy as np

from evenhand.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Held:
    """The entries of one ledger that a model was fitted on: all those up to a revision."""

    ledger: str = ""
    """That ledger's id."""
    revision: int = 0
    entries: int = 0
    ratings: int = 0
    last_item: int = 0
    """As the ledger had them at that revision."""
    erasures: tuple[int, ...] = ()
    """Tags of the erasures that it honours. A ledger restored from a backup reuses revisions."""
    choices: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """For each row of the data's choices, its id in the ledger or 0. Empty if all are 0."""


@dataclass(frozen=True, eq=False)
class Origin:
    scorer: str = ""
    """The scorer that was asked for, if it left the choice to the data, as `auto` does."""
    seed: int = 0
    held: Held = field(default_factory=Held)

    def held_of(self, ledger_id: str) -> Held:
        return self.held if self.held.ledger == ledger_id else Held()
