"""A comparison of strategies: the deciding measures, and the answer."""

from typing import TYPE_CHECKING

from evenhand.cli.output import conclude, console, print_table, say

if TYPE_CHECKING:
    from evenhand.evaluation import Evaluation

_BESIDE = ("long-run-min-without-ledger", "recall", "ndcg", "score-disparity")
"""The measures that the terminal shows beside the leading ones, as far as there is room."""
_COLUMNS = 3
_WIDE = 100


def show_evaluation(result: "Evaluation") -> None:
    import numpy as np

    from evenhand.evaluation import tables
    from evenhand.evaluation.asking_page import asking_table
    from evenhand.evaluation.page import GENERATED, glossary
    from evenhand.strategies.learned.weights import MOST_TOLD

    say(result.description)
    for k in result.ks:
        values = result.scores.values[result.baseline, k]
        beside = (name for name in _BESIDE if name in values and not np.isnan(values[name]).all())
        names = list(dict.fromkeys([*result.headline, *beside]))[:_COLUMNS]
        names += [name for name in result.asked if name in values and name not in names]
        say()
        say(f"k = {k}: means with 95% intervals", "dim")
        for start in range(0, len(names), _COLUMNS):
            means = tables.means(result, k, names[start : start + _COLUMNS])
            if start:
                say()
            print_table(means.headers, means.rows, stacked=console().width < _WIDE)
        conclude(*result.answers[k].sentences)
    say()
    for word, meaning in glossary(result).items():
        say(f"{word}: {meaning}", "dim")
    if result.agreement and len(result.agreement.measures) > 1:
        conclude("Which fairness measure?", *result.agreement.sentences)
    for table in (*tables.learned(result, MOST_TOLD), *tables.explainers(result)):
        say()
        print_table(table.headers, table.rows)
        say(table.caption, "dim")
    if result.asking:
        table = asking_table(result.asking)
        say()
        say(result.asking.description)
        print_table(table.headers, table.rows, stacked=console().width < _WIDE)
        say(table.caption, "dim")
        conclude(*result.asking.sentences)
    if result.data.generated:
        say(GENERATED, "dim")
