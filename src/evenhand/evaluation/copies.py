"""Whether members' undated feedback holds what they chose together, and so would give it away."""

import numpy as np

from evenhand.core.dataset import Choices, Dataset
from evenhand.core.errors import InputError, setting
from evenhand.splitting.leakage import NEARLY_ALL, has_undated_rows, is_sparse, undated_copies

_INCLUDED, _APART = setting("includes_together", True), setting("includes_together", False)


def includes_together(
    data: Dataset, choices: Choices, tested: bool
) -> tuple[bool | None, list[str]]:
    """What to take `Dataset.includes_together` to be when judging by these choices, and notices.

    Minutes and plays usually count what was watched together. A rating is more often a view that
    the member held before, and the rows of a test table were set apart by the user.
    """
    if data.includes_together is not None or not has_undated_rows(data, choices):
        return data.includes_together, []
    groups, found = choices.groups, undated_copies(data, choices)[1]
    if not found.any():
        return None, []
    share = np.logical_or.reduceat(found, groups.offsets[:-1]).mean()
    overlap = f"For {share:.0%} of the choices, a member has an undated {data.kind} for that item"
    if data.kind == "rating" or (tested and found.mean() < NEARLY_ALL):
        return None, [f"{overlap}. If such rows came out of the choices, set {_INCLUDED}."]
    if share < 1 / 2 or is_sparse(data, groups.members):
        return True, [
            f"{overlap}. It may be the choice itself, so it is held out with it. If members' rows "
            f"leave out what they chose together, set {_APART}."
        ]
    # With rows on most items, removing one marks the chosen item as surely as a copy does.
    raise InputError(
        f"{overlap}, and nothing shows which came first. Set {_INCLUDED} if members' {data.kind}s "
        f"include what they chose together, or else {_APART}. Timestamps would settle it too."
    )
