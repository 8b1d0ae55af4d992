"""What the members have tried and liked."""

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.engine.case import Case


def tried(case: Case, liked: bool = False) -> Bools:
    """Members x items: what each has feedback on, or only what they liked."""

    def marked() -> Bools:
        people = case.preferences.people(case.batch.groups.members)
        rows = case.data.likes(people.value) if liked else slice(None)
        marks = np.zeros((len(people), case.plain.width), dtype=np.bool_)
        marks[people.owners[rows], people.item[rows]] = True
        return marks

    return case.plain.once(("tried", liked), marked)


def lacks_history(case: Case) -> str | None:
    if tried(case).any():
        return None
    return (
        "the members' histories, and none of them has a row in the feedback table. "
        "Add their feedback, or give a guest's ratings with --rate."
    )
