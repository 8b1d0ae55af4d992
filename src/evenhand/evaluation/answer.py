"""Which strategy? The frontier, and the fairest one within a stated loss of accuracy."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evenhand.core.words import joined
from evenhand.evaluation.goal import Goal
from evenhand.evaluation.intervals import LEVEL, Estimate
from evenhand.evaluation.scores import CaseValues

_NOISE = 1e-9
_NO_HIT = "zero-recall"


@dataclass(frozen=True)
class Conclusion:
    k: int
    goal: Goal
    verdict: Literal["clear", "tie", "close", "indistinguishable", "single"]
    strategy: str | None
    """None where no two strategies can be told apart."""
    most_accurate: str
    frontier: tuple[str, ...]
    """Those that no other beats on both means, the most accurate first."""
    by_fairness: tuple[str, ...]
    """All of them, the fairest first."""
    tied_with: tuple[str, ...]
    """Others within the loss whose fairness cannot be told from the chosen one's."""
    sentences: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.sentences)

    def to_dict(self) -> dict[str, Any]:
        facts = {
            name: getattr(self, name) for name in ("k", "verdict", "strategy", "most_accurate")
        }
        lists = {"frontier": list(self.frontier), "tied_with": list(self.tied_with)}
        return {"text": str(self)} | facts | self.goal.to_dict() | lists


def answer(scores: CaseValues, k: int, goal: Goal, noun: str = "strategy") -> Conclusion:
    """`noun` is what the labels stand for."""
    nouns = plural(noun)
    ranking = _Ranking(scores, k, goal, nouns)
    best, pick = ranking.by_accuracy[0], ranking.fairest(ranking.allowed)
    frontier = tuple(label for label in ranking.by_accuracy if not ranking.beaten(label))
    by_fairness = sorted(ranking.labels, key=lambda label: ranking.point(label)[::-1], reverse=True)
    orders = best, frontier, tuple(by_fairness)
    if len(ranking.labels) == 1:
        said = [
            f"{pick} was evaluated alone, so there is nothing to choose.",
            ranking.figures(pick),
        ]
        return Conclusion(k, goal, "single", pick, *orders, (), tuple(said))
    if not any(ranking.varies.values()):
        why = (
            f"At k = {k}, every difference in {goal.accuracy} and in {goal.fairness} is within "
            f"what chance gives among this many {nouns}. It would take more cases, from more "
            "people, to choose."
        )
        if len(set(map(ranking.point, ranking.labels))) == 1:
            why = f"At k = {k}, they all have the same {goal.accuracy} and {goal.fairness}."
        said = [f"These {nouns} cannot be told apart on this data.", why]
        return Conclusion(k, goal, "indistinguishable", None, *orders, (), tuple(said))
    rivals = [label for label in ranking.allowed if label != pick]
    tied = tuple(label for label in rivals if not ranking.differ(pick, label, goal.fairness))
    within = f"within {percent(goal.max_loss)} of the best {goal.accuracy} at k = {k}"
    standing = f"the {'fairest' if rivals else 'only'} {noun} {within}"
    fairer = [label for label in ranking.labels if ranking.clearly_fairer(label, pick)]
    hopeful = [label for label in fairer if ranking.may_be_within(label)]
    verdict: Literal["clear", "tie", "close"]
    if hopeful:
        verdict, rival = "close", ranking.fairest(hopeful)
        lead = f"It is a close call between {pick}, {standing}, and the fairer {rival}."
        fairer = [rival]
    elif tied:
        verdict = "tie"
        lead = f"{pick} is {standing}, but it cannot be told apart from {joined(tied)} on fairness."
    else:
        verdict, lead = "clear", f"Use {pick}: it is {standing}."
    said = [lead, *ranking.safer(pick, tied if verdict == "tie" else ()), ranking.figures(pick)]
    said += [*ranking.trade(pick, best), *ranking.second_opinion(pick, best)]
    said += [ranking.cost(ranking.fairest(fairer), bool(hopeful))] if fairer else []
    said.append(f"Nothing beats {joined(frontier)} on both accuracy and fairness.")
    return Conclusion(k, goal, verdict, pick, *orders, tied, tuple(said))


class _Ranking:
    """The strategies at one k, by the two measures that decide."""

    def __init__(self, scores: CaseValues, k: int, goal: Goal, nouns: str) -> None:
        self.scores, self.k, self.goal, self.nouns = scores, k, goal, nouns
        self.labels = [label for label, length in scores.values if length == k]
        self.accuracy = {s: scores.estimate(s, k, goal.accuracy) for s in self.labels}
        self.fairness = {s: scores.estimate(s, k, goal.fairness) for s in self.labels}
        self.sign = 1 if scores.metrics[goal.fairness].better == "higher" else -1
        self.by_accuracy = sorted(self.labels, key=self.point, reverse=True)
        needed = (1 - goal.max_loss) * self.point(self.by_accuracy[0])[0] - _NOISE
        self.allowed = [s for s in self.by_accuracy if self.point(s)[0] >= needed]
        self.varies = {name: self._varies(name) for name in goal.measures}

    def point(self, label: str) -> tuple[float, float]:
        """Accuracy and fairness, higher being better. No value at all is the worst."""
        means = self.accuracy[label].mean, self.sign * self.fairness[label].mean
        accuracy, fairness = (-math.inf if math.isnan(m) else round(m, 9) for m in means)
        return accuracy, fairness

    def fairest(self, labels: Sequence[str]) -> str:
        return max(labels, key=lambda label: self.point(label)[::-1])

    def beaten(self, label: str) -> bool:
        own = self.point(label)
        others = map(self.point, self.labels)
        return any(other != own and other[0] >= own[0] and other[1] >= own[1] for other in others)

    def _varies(self, metric: str) -> bool:
        """Whether any two differ. Among many pairs some do by luck, so each test is stricter."""
        pairs = list(itertools.combinations(self.labels, 2))
        level = 1 - (1 - LEVEL) / max(1, 2 * len(pairs))
        return any(self.scores.difference(*p, self.k, metric, level).excludes_zero for p in pairs)

    def differ(self, one: str, other: str, metric: str) -> bool:
        gap = self.scores.difference(one, other, self.k, metric)
        return self.varies[metric] and gap.excludes_zero

    def clearly_fairer(self, one: str, other: str) -> bool:
        ahead = self.point(one)[1] > self.point(other)[1]
        return ahead and self.differ(one, other, self.goal.fairness)

    def may_be_within(self, label: str) -> bool:
        best, metric = self.by_accuracy[0], self.goal.accuracy
        least_loss = -self.scores.difference(label, best, self.k, metric).high
        return (
            not self.varies[metric] or least_loss <= self.goal.max_loss * self.accuracy[best].mean
        )

    def figures(self, label: str) -> str:
        return (
            f"{label} has {self.goal.fairness} {shown(self.fairness[label])} and "
            f"{self.goal.accuracy} {shown(self.accuracy[label])}, with 95% intervals."
        )

    def safer(self, pick: str, tied: Sequence[str]) -> list[str]:
        if not tied or self.point(tied[0]) <= self.point(pick):
            return []
        if not self.differ(tied[0], pick, self.goal.accuracy):
            return []
        return [f"Of these, {tied[0]} is the most accurate, which makes it the safer choice."]

    def trade(self, pick: str, best: str) -> list[str]:
        goal, said = self.goal, []
        if pick != best:
            accuracy = self.scores.difference(pick, best, self.k, goal.accuracy)
            fairness = self.scores.difference(pick, best, self.k, goal.fairness)
            said.append(
                f"Group by group against {best}, the most accurate, that is "
                f"{shown(fairness, '+')} in {goal.fairness} "
                f"for {shown(accuracy, '+')} in {goal.accuracy}."
            )
        if not self.varies[goal.accuracy]:
            said.append(f"Chance can explain the gaps in {goal.accuracy} among these {self.nouns}.")
        elif pick != best and -accuracy.low > goal.max_loss * self.accuracy[best].mean:
            said.append(
                f"That is a loss of {self.loss(pick):.1%}, and the true loss may be more than "
                f"{percent(goal.max_loss)}."
            )
        return said

    def second_opinion(self, pick: str, best: str) -> list[str]:
        """A gain in predicted utilities is one that a strategy can aim at, so test it on likes."""
        if self.goal.fairness == "worst-off-ndcg":
            return self.members_without_a_hit(pick, best)
        predicted = not self.scores.metrics[self.goal.fairness].coupled
        measured = _NO_HIT in self.scores.values[pick, self.k]
        if not (predicted and measured and self.clearly_fairer(pick, best)):
            return []
        gap = self.scores.difference(pick, best, self.k, _NO_HIT)
        if math.isnan(gap.mean):
            return []
        likes = "confirm" if gap.mean < 0 else "contradict"
        return [
            "The gain in fairness is by predicted utilities. Held-out likes "
            f"{likes if gap.excludes_zero else 'neither confirm nor contradict'} it: the share of "
            f"members with no hit changes by {shown(gap, '+')}."
        ]

    def members_without_a_hit(self, pick: str, best: str) -> list[str]:
        """Who is worst off is a prediction, so give the figure that needs none beside it."""
        share = self.scores.estimate(pick, self.k, _NO_HIT).mean
        said = f"With {pick}, {share:.1%} of members find none of their held-out likes on the list"
        if math.isnan(share) or pick == best:
            return [f"{said}."] * (not math.isnan(share))
        gap = self.scores.difference(pick, best, self.k, _NO_HIT)
        return [f"{said}, a change of {shown(gap, '+')} in {_NO_HIT} from {best}."]

    def loss(self, label: str) -> float:
        best = self.accuracy[self.by_accuracy[0]].mean
        return 1 - self.accuracy[label].mean / best if best else 0.0

    def cost(self, label: str, doubtful: bool) -> str:
        loss = self.loss(label)
        doubt = f" Its true loss may be within {percent(self.goal.max_loss)}." * doubtful
        return (
            f"{label} is fairer, at {self.fairness[label].mean:.3f}, but gives up {loss:.1%} of "
            f"the best {self.goal.accuracy}.{doubt}"
        )


def plural(noun: str) -> str:
    return "strategies" if noun == "strategy" else f"{noun}s"


def shown(estimate: Estimate, sign: str = "") -> str:
    if math.isnan(estimate.mean):
        return "undefined"
    return f"{figure(estimate.mean, sign)} ({span(estimate, sign)})"


def span(estimate: Estimate, sign: str = "") -> str:
    return f"{figure(estimate.low, sign)} to {figure(estimate.high, sign)}"


def figure(value: float, sign: str = "") -> str:
    return f"{round(value, 9) + 0.0:{sign}.3f}"


def percent(share: float) -> str:
    return f"{100 * share:g}%"
