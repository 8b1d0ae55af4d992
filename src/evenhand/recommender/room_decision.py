"""A room's decision: a `Decision` that also tells answers from guesses, and how sure it is."""

from dataclasses import dataclass
from typing import NotRequired, cast

from evenhand.asking.case import RoomCase
from evenhand.asking.sureness import sureness
from evenhand.core.lazy import cached_property
from evenhand.explain.base import those
from evenhand.explain.wording.one_line import counting_more
from evenhand.explain.wording.phrases import people
from evenhand.recommender.decision import Decision, DecisionDict


class RoomDecisionDict(DecisionDict):
    """A room's decision as a document. The optional fields come with full detail."""

    sureness: NotRequired[float | None]
    answers: NotRequired[dict[str, dict[str, int]]]


@dataclass(frozen=True, eq=False, repr=False)
class RoomDecision(Decision):
    """What `Room.decide` gives. An item's `estimated` names who did not answer about it."""

    case: RoomCase

    @cached_property
    def sureness(self) -> float | None:
        """The chance that no option would prove fairer than the first, if everyone answered all.

        Fairer means that the lowest of the members' answers is higher. It is None for an empty
        list. Like a score, it tells each member something of the others' answers.
        """
        if not len(self.case.listed):
            return None
        return round(float(sureness(self.case.beliefs, self.case.listed[:1])[0]), 3)

    @property
    def answers(self) -> dict[str, dict[str, int]]:
        """By listed item, then by member: what was really said, from 1 to 5."""
        case = self.case
        said = case.beliefs.answers[0][:, case.listed].T.tolist()
        return {
            case.data.items[item]: {n: a for n, a in zip(case.names, row, strict=True) if a > 0}
            for item, row in zip(case.listed, said, strict=True)
        }

    def to_dict(self, detail: bool = True) -> RoomDecisionDict:
        """Give the document of any decision, and with detail also `sureness` and `answers`.

        Args:
            detail: Whether members may be named. Without it, nothing reveals anyone's answer.

        Returns:
            Plain values, fit for JSON.
        """
        document = cast("RoomDecisionDict", super().to_dict(detail))
        if detail:
            document["sureness"], document["answers"] = self.sureness, self.answers
        return document

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self._how_sure()])

    def _repr_html_(self) -> str:
        return "".join([super()._repr_html_(), *(f"<p>{line}</p>" for line in self._how_sure())])

    def _how_sure(self) -> list[str]:
        if self.sureness is None:
            return []
        if (self.case.beliefs.answers[0][:, self.case.eligible] > 0).all():
            return ["Everyone has answered about every option."]
        return [f"{min(self.sureness, 0.99):.0%} sure that more answers would show no fairer pick."]

    def _reasons(self, detail: bool) -> list[str]:
        """With detail, what was said. Ranks would mislead, as most of a member's are guesses."""
        if not detail:
            return super()._reasons(detail)
        case = self.case
        said = [_what_was_said(case, item) for item in case.listed.tolist()]
        if self.turn and said:
            said[0] += f" {counting_more(list(self.turn), self.gave_way)}"
        return said


def _what_was_said(case: RoomCase, item: int) -> str:
    answers = case.beliefs.answers[0, :, item]
    if not len(given := answers[answers > 0]):
        return "Nobody has answered about it, so this is an estimate."
    low, high = given.min(), given.max()
    span = {0: f"{low}", 1: f"{low} or {high}"}.get(high - low, f"between {low} and {high}")
    said = f"Answered {span} by {people(those(case, answers > 0))}."
    if len(given) == len(answers) > 1:
        said = f"Everyone answered {span}."
    if guessed := those(case, answers <= 0):
        said += f" Estimated for {people(guessed)}."
    if softened := those(case, case.softened[:, item]):
        said += f" A 1 weighs less from {people(softened)}, who answered little but 1 and 5."
    return said
