"""How likely a pick is to stand, were everyone to answer about every option."""

import numpy as np

from evenhand.asking.beliefs import Beliefs
from evenhand.core.arrays import Floats, Ints

_STEPS = (np.arange(4) + 0.5) / 4
"""The keenness from which an answer is at least 2, 3, 4 and 5."""


def sureness(beliefs: Beliefs, picks: Ints) -> Floats:
    """For each room, the chance that no option would turn out to have a higher lowest answer.

    An option that is already certain to have one is no rival: the strategy knowingly passed it
    over. So a room in which everything is answered is sure, whatever the strategy.
    """
    from scipy.special import ndtr

    rooms, answers = np.arange(len(picks)), beliefs.answers
    doubt = np.maximum(beliefs.deviation, 1e-9)
    # Steps x rooms x options: the chance that every member's answer reaches the step.
    reached = np.empty((len(_STEPS), *beliefs.eligible.shape))
    for step, start in enumerate(_STEPS):
        guessed = ndtr((beliefs.expected - start) / doubt)
        reached[step] = np.where(answers > 0, answers > step + 1, guessed).prod(axis=1)
    certain = np.where(answers > 0, answers, 1).min(axis=1)
    best_case = np.where(answers > 0, answers, 5).min(axis=1)
    rivals = beliefs.eligible & (certain <= best_case[rooms, picks, None])
    rivals[rooms, picks] = False
    unbeaten = np.where(rivals, 1 - reached, 1.0).prod(axis=2)
    own = reached[:, rooms, picks]
    lowest_is = -np.diff(own, axis=0, prepend=1.0)
    return np.asarray((lowest_is * unbeaten).sum(axis=0) + own[-1])
