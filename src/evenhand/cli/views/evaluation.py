"""A comparison of strategies: the deciding measures, and the answer."""

from typing import TYPE_CHECKING

from evenhand.cli.output import conclude, console, print_table, say

if TYPE_CHECKING:
    from evenhand.evaluation import Evaluation

_BESIDE = ("long-run-min-without-ledger", "recall", "ndcg", "score-disparity")
"""The measures that the terminal shows beside the two that decide."""
_WIDE = 100


def show_evaluation(result: "Evaluation") -> None:
    import numpy as np

    from evenhand.evaluation import tables
    from evenhand.evaluation.page import GENERATED
    from evenhand.strategies.learned.weights import MOST_TOLD

    say(result.description)
    for k in result.ks:
        values = result.scores.values[result.baseline, k]
        beside = (name for name in _BESIDE if name in values and not np.isnan(values[name]).all())
        names = list(dict.fromkeys([*result.goal.measures, *beside]))
        say()
        say(f"k = {k}: means with 95% intervals", "dim")
        means = tables.means(result, k, names[:3])
        print_table(means.headers, means.rows, stacked=console().width < _WIDE)
        conclude(*result.answers[k].sentences)
    if result.agreement and len(result.agreement.measures) > 1:
        conclude("Which fairness measure?", *result.agreement.sentences)
    for table in (*tables.learned(result, MOST_TOLD), *tables.explainers(result)):
        say()
        print_table(table.headers, table.rows)
        say(table.caption, "dim")
    if result.data.generated:
        say(GENERATED, "dim")
