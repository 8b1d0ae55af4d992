"""The five guarantees, each as a check of one case: True where the strategy honours it."""

from tests.strategies.oracles import dominates
from tests.strategies.problems import listed, whole


def unanimity(strategy, rows, k, change):
    favourite = change[1] % len(rows[0])
    rows = [[1.0 if i == favourite else min(r, 0.9) for i, r in enumerate(row)] for row in rows]
    # Scaling one member down shows a rule that wants agreement or a threshold more than merit.
    rows[0] = [round(r * change[2], 9) for r in rows[0]]
    return listed(strategy, k, whole(rows))[:1] == [favourite]


def pareto(strategy, rows, k, change):
    problem = whole(rows)
    chosen = listed(strategy, k, problem)
    others = set(problem.eligible) - set(chosen)
    return not any(dominates(problem, other, item) for other in others for item in chosen)


def anonymity(strategy, rows, k, change):
    turn = change[0] % len(rows)
    reordered = (rows[turn:] + rows[:turn])[::-1]
    return listed(strategy, k, whole(rows)) == listed(strategy, k, whole(reordered))


def monotonicity(strategy, rows, k, change):
    if not (chosen := listed(strategy, k, whole(rows))):
        return True
    member, item = change[0] % len(rows), chosen[change[1] % len(chosen)]
    raised = [list(row) for row in rows]
    raised[member][item] = min(1.0, round(raised[member][item] + change[2], 9))
    return item in listed(strategy, k, whole(raised))


def proportionality(strategy, rows, k, change):
    problem = whole(rows)
    return not passed_over(problem, listed(strategy, k, problem), min(k, len(rows[0])))


def passed_over(problem, chosen, k):
    """The unlisted items for which EJR+ fails, straight from its definition."""
    ballots = [set(problem.top(member, k)) for member in problem.members]
    return {
        item
        for item in set(problem.eligible) - set(chosen)
        for due in range(1, k + 1)
        if sum(item in b and len(b & set(chosen)) < due for b in ballots) * k >= due * len(ballots)
    }


AXIOMS = {f.__name__: f for f in (unanimity, pareto, anonymity, monotonicity, proportionality)}
