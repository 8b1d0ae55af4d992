"""Findings as sentences and tables. Neither gives a figure for a segment with too few people."""

from collections.abc import Mapping, Sequence

from evenhand.auditing.findings import FEWEST, MEASURES, AuditFinding
from evenhand.auditing.process import ProcessFairness
from evenhand.core.errors import quoted
from evenhand.core.segments import UNKNOWN, Segments
from evenhand.core.words import counted, joined
from evenhand.report import Cell

VERDICTS = {"disparity": "disparity", "within-chance": "within chance", "too-few": "too few"}
_MOST_SENTENCES = 6
_MOST_CLAUSES = 3
_MERITS = {"exposure-share": "the catalogue", "exposure-relevance": "the held-out likes"}
_BY_BEHAVIOUR = {
    ("activity", "least-active"): "the least active people",
    ("activity", "middle"): "people of middling activity",
    ("activity", "most-active"): "the most active people",
    ("mainstream", "niche"): "people of niche taste",
    ("mainstream", "middle"): "people between niche and mainstream taste",
    ("mainstream", "mainstream"): "people of mainstream taste",
    ("popularity", "long-tail"): "long-tail items",
    ("popularity", "popular"): "popular items",
}
_MIRRORED = ("ratings", "ranking", "providers")


def distinct(divided: Segments, findings: Sequence[AuditFinding]) -> list[AuditFinding]:
    """One attribute's findings. Two segments mirror each other, so only one is kept: the smaller,
    or for items the one with less than its share."""
    own = [finding for finding in findings if finding.attribute == divided.attribute]
    counts = [count for name, count in divided.counts().items() if name != UNKNOWN]
    if len(counts) != 2 or sum(counts) != divided.known.sum():
        return own
    kept = divided.smallest
    if divided.side == "items":
        kept = next((f.segment for f in own if f.segment != UNKNOWN and f.value < 0), kept)
    shown = (kept, UNKNOWN)
    return [f for f in own if f.segment in shown or MEASURES[f.measure].family not in _MIRRORED]


def sentences(divisions: Sequence[Segments], findings: Sequence[AuditFinding]) -> list[str]:
    shown = [finding for divided in divisions for finding in distinct(divided, findings)]
    found, within_chance, unjudged = (
        [f for f in shown if f.verdict == verdict] for verdict in VERDICTS
    )
    judged, by = len(found) + len(within_chance), attributes(divisions)
    if not judged:
        return [
            f"There is too little data to judge by {by}. That does not show fairness.",
            f"Each side of a comparison needs {FEWEST['users']} people or {FEWEST['items']} items.",
        ]
    either = attributes(divisions, "or")
    lines = [f"No disparity by {either} stands out from chance in {counted(judged, 'comparison')}."]
    if found:
        verb = "shows" if len(found) == 1 else "show"
        lines = [f"{len(found)} of {counted(judged, 'comparison')} by {by} {verb} a disparity."]
        lines += [*_disparities(found), *_mixed_signals(found)]
    if within_chance:
        lines.append(_hidden(within_chance))
    if unjudged:
        lacking = counted(len(unjudged), "comparison")
        lines.append(f"{lacking} had too little data, which does not show fairness.")
    return lines


def attributes(divisions: Sequence[Segments], joint: str = "and") -> str:
    return joined((divided.attribute for divided in divisions), joint)


def sizes(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items())


def headers(divided: Segments) -> list[str]:
    """Of `cells`."""
    return ["Verdict", "Gap", "By chance", "p", "People" if divided.side == "users" else "Items"]


def cells(finding: AuditFinding) -> list[Cell]:
    """For a finding with a verdict."""
    form = ".3f" if MEASURES[finding.measure].folded else "+.3f"
    verdict = Cell("within chance", f"could hide {finding.could_hide:.3f}", "muted")
    p = finding.p
    if finding.verdict == "disparity":
        p = min(p, 0.049)  # Rounding must not carry it across 0.05.
        side = {True: "served worse", False: "served better", None: ""}[finding.worse]
        verdict = Cell("disparity", side, "bad")
    return [
        verdict,
        Cell(f"{finding.value:{form}}", f"{finding.low:{form}} to {finding.high:{form}}"),
        Cell("{:{form}} to {:{form}}".format(*finding.chance, form=form)),
        Cell(f"{p:.3f}" if p >= 0.0005 else "<0.001"),
        Cell(f"{finding.compared[0]:,}"),
    ]


def providers(figures: Mapping[str, float]) -> str:
    if not figures["coverage"]:
        return "No item was listed."
    liked = figures["long_tail_likes"]
    return (
        f"The lists cover {figures['coverage']:.1%} of the catalogue, and the Gini index of "
        f"exposure is {figures['gini']:.3f}. Items outside the most popular fifth get "
        f"{figures['long_tail_exposure']:.1%} of the exposure"
        + (f" and {liked:.1%} of the held-out likes." if liked >= 0 else ".")
    )


def process(found: ProcessFairness) -> list[str]:
    lines = [f"The model reads: {', '.join(found.reads)}."]
    if any(name.startswith("users.") for name in found.reads):
        lines.append(f"With users' attributes shuffled, {found.changed_lists:.1%} of lists change.")
    else:
        lines.append("It opened no attribute of users, so changing one changes no list.")
    guessed = []
    for attribute in dict.fromkeys(attribute for attribute, _ in found.inferable):
        aucs = {name: auc for (of, name), auc in found.inferable.items() if of == attribute}
        name = max(aucs, key=lambda name: round(aucs[name], 6))
        guessed.append(f"{aucs[name]:.2f} for {_named(attribute, name, 'people')}")
    if guessed:
        lines.append(
            "Guessing a person's segment from what the model holds on them gives an AUC of "
            f"{' and '.join(guessed)}, where 0.5 is a coin toss and 1 is certainty."
        )
    if found.stranger_gap >= 0:
        lines.append(
            f"A person's nDCG differs by {found.neighbour_gap:.3f} from that of their nearest "
            f"neighbours in taste, and by {found.stranger_gap:.3f} from anyone's."
        )
    return lines


def _disparities(found: Sequence[AuditFinding]) -> list[str]:
    """A sentence for each segment and direction: those served worse first, the surest first."""
    alike: dict[tuple[str, bool | None], list[AuditFinding]] = {}
    for finding in sorted(found, key=lambda finding: (finding.worse is not True, finding.p)):
        alike.setdefault((_who(finding), finding.worse), []).append(finding)
    lines, untold = [], len(found)
    for (who, worse), own in list(alike.items())[:_MOST_SENTENCES]:
        told = own[:_MOST_CLAUSES]
        verb = {True: "are served worse", False: "are served better", None: "stand apart"}[worse]
        lines.append(f"{who[0].upper()}{who[1:]} {verb}: {_clauses(told)}.")
        untold -= len(told)
    if untold:
        lines.append(f"The tables show {untold} more.")
    return lines


def _clauses(told: Sequence[AuditFinding]) -> str:
    if MEASURES[told[0].measure].family != "providers":
        return "; ".join(map(_clause, told))
    merits = " and ".join(f"{f.others:.1%} of {_MERITS[f.measure]}" for f in told)
    return f"they get {told[0].own:.2%} of the exposure, for {merits}"


def _clause(finding: AuditFinding) -> str:
    measure = MEASURES[finding.measure]
    if measure.folded:
        low, high = finding.chance
        return (
            f"the {measure.words} is {finding.value:.3f}, "
            f"where chance gives {low:.3f} to {high:.3f}"
        )
    return f"their {measure.words} is {finding.own:.3f} against {finding.others:.3f}"


def _mixed_signals(found: Sequence[AuditFinding]) -> list[str]:
    ndcg = {(_who(finding), finding.worse) for finding in found if finding.measure == "ndcg"}
    if any((_who(f), not f.worse) in ndcg for f in found if f.measure == "recall"):
        return [
            "Where nDCG and recall point opposite ways, trust neither alone: with any model, "
            "more held-out likes bring a higher nDCG and a lower recall."
        ]
    return []


def _hidden(within_chance: Sequence[AuditFinding]) -> str:
    """The widest gap left open, on the measure that is easiest to picture."""
    telling = ("ndcg", "minority-satisfaction", "mae", "exposure-share", within_chance[0].measure)
    name = next(
        name for name in telling if any(finding.measure == name for finding in within_chance)
    )
    widest = max(
        (f for f in within_chance if f.measure == name), key=lambda finding: finding.could_hide
    )
    return (
        f"Within chance is not proof of fairness: for {_who(widest)}, a gap of up to "
        f"{widest.could_hide:.3f} in the {MEASURES[name].words} could still hide."
    )


def _who(finding: AuditFinding) -> str:
    units = "items" if MEASURES[finding.measure].family == "providers" else "people"
    return _named(finding.attribute, finding.segment, units)


def _named(attribute: str, segment: str, units: str) -> str:
    if (attribute, segment) in _BY_BEHAVIOUR:
        return _BY_BEHAVIOUR[attribute, segment]
    if segment == UNKNOWN:
        return f"{units} whose segment by {attribute} is unknown"
    if "&" in attribute:
        return f"{units} in {quoted(segment)}"
    # A cut's segments, such as age<25, already say what they are of.
    cut = any(sign in attribute or f"{attribute}{sign}" in segment for sign in "<>=:")
    return f"{units} with {segment}" if cut else f"{units} with {attribute} {quoted(segment)}"
