"""Play many rooms at once with people whose answers are known, through the live room's code."""

import numpy as np

from evenhand.asking.beliefs import Beliefs
from evenhand.asking.questions import NO_QUESTION, next_questions, tie_order, worth_asking
from evenhand.core.arrays import Ints


def play(
    beliefs: Beliefs,
    answers: Ints,
    questions: int,
    *,
    stop: bool = False,
    in_turn: bool = True,
    seed: int = 0,
) -> None:
    """Ask each member up to `questions` questions, and leave the beliefs up to date.

    Args:
        beliefs: Of rooms in which nobody has answered.
        answers: Rooms x members x options: what each would answer, from 1 to 5.
        questions: The most that one member is asked.
        stop: Whether questions that are not worth asking are left unasked.
        in_turn: Whether members take one question each in turn. Otherwise each answers all of
            theirs before the next begins, and does not come back.
        seed: Settles ties between questions.
    """
    rooms, members, options = answers.shape
    left, shares = np.full((rooms, members), questions), np.full((rooms, members), 1 / members)
    order, seats = tie_order(options, seed), np.arange(members)
    beliefs.update()
    for seat in (np.tile if in_turn else np.repeat)(seats, min(questions, options)).tolist():
        asked, gains = next_questions(beliefs, seat, left, shares, order)
        wanted = (asked != NO_QUESTION) & (not stop or worth_asking(beliefs, seat, gains))
        cells = np.flatnonzero(wanted), seat, asked[wanted]
        beliefs.answers[cells] = answers[cells]
        left[wanted, seat] -= 1
        beliefs.update()


def deal(beliefs: Beliefs, answers: Ints, deck: Ints) -> None:
    """Ask every member about the same options, and leave the beliefs up to date."""
    beliefs.answers[:, :, deck] = answers[:, :, deck]
    beliefs.update()
