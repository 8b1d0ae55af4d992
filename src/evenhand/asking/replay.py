"""Play many rooms at once with people whose answers are known, through the live room's code."""

import numpy as np

from evenhand.asking.beliefs import Beliefs
from evenhand.asking.questions import NO_QUESTION, Questions
from evenhand.core.arrays import Ints


def play(
    beliefs: Beliefs,
    answers: Ints,
    questions: int,
    *,
    in_turn: bool = True,
    seed: int = 0,
) -> None:
    """Ask each member up to `questions` questions, and leave the beliefs up to date.

    Args:
        beliefs: Of rooms in which nobody has answered.
        answers: Rooms x members x options: what each would answer, from 1 to 5.
        questions: The most that one member is asked.
        in_turn: Whether members take one question each in turn. Otherwise each answers all of
            theirs before the next begins, and does not come back.
        seed: Settles ties between questions.
    """
    rooms, members, _ = answers.shape
    left = np.full((rooms, members), questions)
    asker = Questions(beliefs, np.full((rooms, members), 1 / members), seed)
    beliefs.update()
    for seats in [range(members)] if in_turn else [[seat] for seat in range(members)]:
        # A room in which a whole round brought no question has nothing more to ask these seats.
        going = np.ones(rooms, dtype=np.bool_)
        while going.any():
            before = left.sum(axis=1)
            for seat in seats:
                asked = asker.best(seat, left * going[:, None])
                wanted = np.flatnonzero(asked != NO_QUESTION)
                cells = wanted, seat, asked[wanted]
                beliefs.answers[cells] = answers[cells]
                left[wanted, seat] -= 1
                beliefs.update()
            going = left.sum(axis=1) < before


def deal(beliefs: Beliefs, answers: Ints, deck: Ints) -> None:
    """Ask every member about the same options, and leave the beliefs up to date."""
    beliefs.answers[:, :, deck] = answers[:, :, deck]
    beliefs.update()
