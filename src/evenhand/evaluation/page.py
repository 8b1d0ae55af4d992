"""The report: the answer in words first, then the evidence, then how to get it again."""

import math
import re
from collections.abc import Sequence

from evenhand.core.words import joined
from evenhand.evaluation import curves, plots, provenance, tables
from evenhand.evaluation.answer import percent, plural
from evenhand.evaluation.asking_page import asking_section
from evenhand.evaluation.measurements import Measurements
from evenhand.evaluation.scores import Progress
from evenhand.report import (
    Cell,
    Code,
    Details,
    Facts,
    Figure,
    KeyFigures,
    Notes,
    Page,
    Section,
    Text,
)
from evenhand.report.blocks import Block
from evenhand.report.page import versions
from evenhand.strategies.learned.weights import MOST_TOLD

GENERATED = "The data is generated, so this shows that the code works, not that a method is better."
_CITATION = re.compile(r" \([^()]*(\d|et al)[^()]*\)(?=\.$)")
_PLAIN_NAMES = {"worst-off-ndcg": "Hits for the worst off", "zero-recall": "Members with no hit"}
_COLUMNS = 6
_MOST_POINTS = 12


def page(evaluation: Measurements, options: Sequence[str], progress: Progress | None) -> Page:
    sections = [
        asking_section(evaluation.asking),
        summary(evaluation),
        _frontier(evaluation),
        _agreement(evaluation),
        _curves(evaluation, progress),
        _learned(evaluation),
        _measures(evaluation),
        _slices(evaluation),
        Section("Explanations", tables.explainers(evaluation)),
        _reproduction(evaluation, options),
    ]
    shown, name = [section for section in sections if section.blocks], evaluation.data.name
    if evaluation.asking:
        return Page(f"Does asking help on {name}?", evaluation.asking.description, shown)
    return Page(f"Which {evaluation.compared} for {name}?", evaluation.description, shown)


def summary(evaluation: Measurements) -> Section:
    answer = evaluation.answer
    lead, *rest = answer.sentences
    blocks: list[Block] = [Text(lead, "lead")]
    if answer.strategy is not None:
        count = len(evaluation.strategies)
        tiles = {evaluation.compared.capitalize(): Cell(answer.strategy, f"of {count} compared")}
        for name in evaluation.headline:
            label = _PLAIN_NAMES.get(name) or evaluation.scores.metrics[name].about.capitalize()
            tiles[f"{label}: {name}"] = tables.cell(evaluation.estimate(answer.strategy, name))
        tiles["Cases"] = Cell(f"{evaluation.cases:,}", f"lists of {answer.k}")
        blocks.append(KeyFigures(tiles))
    blocks.append(Notes(rest))
    if others := [each for each in evaluation.answers.values() if each != answer]:
        blocks.append(Notes([f"k = {each.k}: {each.sentences[0]}" for each in others]))
    small_print = [*evaluation.notices, *[GENERATED] * evaluation.data.generated]
    blocks.append(Facts(glossary(evaluation)))
    blocks += [Text(line, "note") for line in small_print]
    if evaluation.asking:
        return Section("Without asking", [Text(evaluation.description, "muted"), *blocks])
    return Section("The answer", blocks)


def glossary(evaluation: Measurements) -> dict[str, str]:
    """In plain words, each strategy and measure that the answer names."""
    said = str(evaluation.answer)
    words = {
        label: meaning
        for label, meaning in _meanings(evaluation).items()
        if re.search(rf"(?<![\w-]){re.escape(label)}(?![\w-])", said)
    }
    for name in evaluation.headline:
        metric = evaluation.scores.metrics[name]
        basis = "" if metric.coupled else " This is a prediction, not what people did."
        words[name] = f"{_CITATION.sub('', metric.summary())}{basis}"
    return words


def _meanings(evaluation: Measurements) -> dict[str, str]:
    meanings = {}
    for label, strategy in evaluation.strategies.items():
        parts = {"strategy": strategy, "scorer": evaluation.runner.model(label).scorer}
        told = [part for noun, part in parts.items() if evaluation.compared in (noun, "pairing")]
        meanings[label] = " ".join(_CITATION.sub("", part.summary()) for part in told)
    return meanings


def _frontier(evaluation: Measurements) -> Section:
    goal, metrics = evaluation.goal, evaluation.scores.metrics
    shown = evaluation.leading(_MOST_POINTS)
    results = [r for r in evaluation.results if r.k == evaluation.k and r.strategy in shown]
    points = {r.strategy: (r.metrics[goal.accuracy], r.metrics[goal.fairness]) for r in results}
    points = {label: at for label, at in points.items() if not math.isnan(at[0].mean + at[1].mean)}
    if not points:
        return Section("", [])
    charts = [plots.frontier(evaluation.answer, points, metrics[goal.fairness])]
    caption = (
        f"Means at k = {evaluation.k} with 95% intervals. Up and to the right is better. The "
        f"green band is within {percent(goal.max_loss)} of the best {goal.accuracy}."
    )
    if len(points) > 1:
        gaps = {
            metrics[name]: {result.strategy: result.differences[name] for result in results[1:]}
            for name in evaluation.headline
        }
        charts.append(plots.differences(gaps, evaluation.baseline))
        caption += (
            " All met the same groups, so a paired difference can be clear where two "
            "intervals overlap: green is better, orange worse, and grey within chance. Each "
            "colour judges one pair alone; the answer also allows for how many pairs there are."
        )
    if len(shown) < len(evaluation.strategies):
        caption += f" These are the leading {len(shown)}; the tables below have all."
    return Section("Accuracy against fairness", [Figure(charts, caption)])


def _learned(evaluation: Measurements) -> Section:
    blocks: list[Block] = [*tables.learned(evaluation, MOST_TOLD)]
    if blocks:
        blocks.append(Details("Every signal", tables.learned(evaluation)))
    return Section("How these groups decide", blocks)


def _agreement(evaluation: Measurements) -> Section:
    title, agreement = "Which fairness measure?", evaluation.agreement
    if evaluation.compared != "strategy":
        return Section(title, [])
    if agreement is None or len(agreement.measures) < 2:
        needs = "Comparing measures takes three strategies and two measures that tell them apart."
        return Section(title, [Text(needs, "muted")])
    caption = (
        f"Kendall's tau between the orders in which two measures put the "
        f"{len(evaluation.strategies)} strategies at k = {evaluation.k}: 1 is the same order from "
        "fairest to least fair, and -1 the reverse. Orders are of the means, close or not."
    )
    return Section(
        title, [Notes(agreement.sentences), Figure([plots.heat_map(agreement)], caption)]
    )


def _measures(evaluation: Measurements) -> Section:
    metrics = evaluation.scores.metrics

    def pages(k: int, coupled: bool) -> list[list[str]]:
        measured = evaluation.scores.values[evaluation.baseline, k]
        ordered = dict.fromkeys([*evaluation.headline, *metrics])
        names = [name for name in ordered if name in measured and metrics[name].coupled == coupled]
        size = math.ceil(len(names) / math.ceil(len(names) / _COLUMNS)) if names else 1
        return [names[start : start + size] for start in range(0, len(names), size)]

    def at(k: int) -> list[Block]:
        blocks: list[Block] = []
        for coupled, lead in (
            (True, "Judged by what was held out (coupled)"),
            (False, "Judged by predicted utilities, as if those were true (decoupled)"),
        ):
            parts = [tables.means(evaluation, k, names) for names in pages(k, coupled)]
            blocks += [Text(lead, "heading"), *parts[:1]] * bool(parts)
            blocks += [Details("More of these measures", parts[1:])] * (len(parts) > 1)
        gaps = [tables.differences(evaluation, k, n) for n in (*pages(k, True), *pages(k, False))]
        if len(evaluation.strategies) > 1:
            blocks.append(Details(f"Paired differences from {evaluation.baseline}", gaps))
        return blocks

    meanings = Facts({name: metric.summary() for name, metric in metrics.items()})
    return Section(
        "Every measure",
        [
            Text(f"Means at k = {evaluation.k} with 95% intervals; the best is in bold.", "muted"),
            *at(evaluation.k),
            *(Details(f"The same at k = {k}", at(k)) for k in evaluation.ks if k != evaluation.k),
            Details("What each measure means", [meanings]),
            Details(f"What each {evaluation.compared} does", [Facts(_meanings(evaluation))]),
        ],
    )


def _curves(evaluation: Measurements, progress: Progress | None) -> Section:
    def figure(swept: curves.Curves, along: str, caption: str) -> Figure:
        metrics = [evaluation.scores.metrics[name] for name in evaluation.goal.measures]
        if swept.cases < evaluation.cases:
            caption += f" Drawn from {swept.cases:,} of the cases, picked at random."
        return Figure([plots.lines(swept, metric, along) for metric in metrics], caption)

    by_k = figure(
        curves.over_k(evaluation, progress),
        "list length, k",
        f"The leading {plural(evaluation.compared)} as the list grows, with 95% bands.",
    )
    if evaluation.compared != "strategy":
        return Section("List length", [by_k])
    by_layers = figure(
        curves.over_layers(evaluation, progress),
        "skyline layers",
        f"The skyline strategy at k = {evaluation.k}, by how many Pareto layers it keeps and what "
        "ranks them.",
    )
    return Section("List length and skyline layers", [by_k, by_layers])


def _slices(evaluation: Measurements) -> Section:
    blocks: list[Block] = []
    for dimension in dict.fromkeys(part.dimension for part in evaluation.slices):
        parts = [part for part in evaluation.slices if part.dimension == dimension]
        if parts[0].cases < evaluation.cases:
            shown = [tables.sliced(evaluation, parts, name) for name in evaluation.goal.measures]
            blocks.append(Details(f"By {dimension or 'group size'}", shown))
    return Section("By group size and context", blocks)


def _reproduction(evaluation: Measurements, options: Sequence[str]) -> Section:
    data = provenance.data_facts(evaluation.data)
    scorers = dict.fromkeys(
        evaluation.runner.model(label).scorer.spec for label in evaluation.strategies
    )
    facts = {
        "Data": f"{data['name']}: {data['users']:,} users, {data['items']:,} items, "
        f"{data['feedback']:,} {data['kind']}s, {data['choices']:,} group choices",
        "Checksum": data["checksum"],
        "Protocol": evaluation.description,
        "Scorer": f"{joined(scorers)}, fitted on the training part alone",
        "Intervals": "95%, allowing for people who recur across groups. They cover the choice of "
        "people and cases, for this one split and fit.",
        "Versions": ", ".join(f"{name} {v}" for name, v in versions().items()),
    }
    command = provenance.command(evaluation, options)
    return Section("Data, settings and versions", [Facts(facts), Code(command)])
