"""The audit's report. It names no person, and no segment so small that it could stand for one."""

from collections.abc import Iterator, Sequence

from evenhand.auditing import wording
from evenhand.auditing.chart import figure
from evenhand.auditing.findings import FEWEST, MEASURES, AuditFinding
from evenhand.auditing.measurements import AuditMeasurements
from evenhand.core.segments import UNKNOWN, Segments
from evenhand.report import (
    Cell,
    Details,
    Facts,
    KeyFigures,
    Notes,
    Page,
    Section,
    TableBlock,
    Text,
    versions,
)
from evenhand.report.blocks import Block, Tone

_FAMILIES = {
    "ratings": "Predicted ratings",
    "ranking": "Lists for each person alone",
    "groups": "Inside groups",
    "providers": "Exposure",
}
_MOST_OPEN = 30
_HOW_TO_READ = (
    "A gap is the segment's figure minus that of all other known users, with its 95% interval. "
    "Gaps without a sign are sizes, which noise alone keeps above 0.",
    "By chance is the middle 95% of the gaps when the labels are shuffled among people.",
    "Could hide is the largest gap that the interval allows. People counts those of the segment "
    "who have an outcome on that measure.",
    "p is corrected for all the comparisons here, and allows for segments with fewer ratings. "
    "Below 0.05, the verdict is a disparity.",
    "People with more held-out likes tend to get a higher nDCG and a lower recall from any model.",
    "A disparity is a difference that chance does not explain. It does not say what causes it.",
)


def page(audit: AuditMeasurements) -> Page:
    sections = [summary(audit), *(_division(audit, divided) for divided in audit.divisions)]
    if (fix := audit.mitigation) is not None:
        blocks: list[Block] = [Text(fix.description), fix.table()]
        if fix.helped:
            blocks.append(Text(fix.usage, "muted"))
        sections.append(Section(f"Mitigation: {fix.method.name}", blocks))
    sections.append(Section("Providers", [Text(wording.providers(audit.providers))]))
    if audit.process is not None:
        sections.append(Section("Process", [Notes(wording.process(audit.process))]))
    used = {finding.measure: MEASURES[finding.measure].words for finding in audit.findings}
    settings = {name: value for name, value in audit.settings.items() if value is not None}
    about: list[Block] = [
        Notes(_HOW_TO_READ),
        Text("The measures", "heading"),
        Facts(used),
        Details("Settings and versions", [Facts(settings | versions())]),
    ]
    subtitle = f"{audit.data.name}, by {wording.attributes(audit.divisions)}"
    return Page("Fairness audit", subtitle, [*sections, Section("How to read this", about)])


def summary(audit: AuditMeasurements) -> Section:
    lead, *rest = audit.sentences
    shown = [f for divided in audit.divisions for f in wording.distinct(divided, audit.findings)]
    tiles = {}
    for verdict, label in wording.VERDICTS.items():
        count = sum(finding.verdict == verdict for finding in shown)
        tone: Tone = "bad" if count and verdict == "disparity" else "plain"
        tiles[label.capitalize()] = Cell(f"{count:,}", tone=tone)
    small_print = " ".join([audit.description, *audit.notices])
    if audit.data.generated:
        small_print += " The data is generated, and says nothing about real people."
    blocks: list[Block] = [
        Text(lead, "lead"),
        Notes(rest),
        KeyFigures(tiles),
        Text(small_print, "muted"),
    ]
    return Section("Findings", blocks)


def _division(audit: AuditMeasurements, divided: Segments) -> Section:
    counts, fewest = divided.counts(), FEWEST["users"] if divided.side == "users" else 1
    named = {name: count for name, count in counts.items() if count >= fewest or name == UNKNOWN}
    blocks: list[Block] = []
    if named:
        blocks.append(Text(f"{divided.side.capitalize()} in each segment. {wording.sizes(named)}."))
    if len(named) < len(counts):
        blocks.append(Text(f"Segments of fewer than {fewest} people are not shown.", "muted"))
    findings = [f for f in wording.distinct(divided, audit.findings) if f.segment in named]
    if judged := [finding for finding in findings if finding.verdict != "too-few"]:
        blocks += [figure(judged), *_tables(divided, judged)]
    lacking: dict[str, list[str]] = {}
    for finding in findings:
        if finding.verdict == "too-few":
            lacking.setdefault(finding.segment, []).append(finding.measure)
    if lacking:
        listed = [[name, ", ".join(measures)] for name, measures in lacking.items()]
        blocks.append(
            Details(
                "Too little data to judge", [TableBlock(["Segment", "Measures"], listed, labels=2)]
            )
        )
    return Section(f"By {divided.attribute}", blocks)


def _tables(divided: Segments, judged: Sequence[AuditFinding]) -> Iterator[Block]:
    """One for each family of measures. The verdict comes early, so that a phone shows it."""
    for family, title in _FAMILIES.items():
        if not (own := [f for f in judged if MEASURES[f.measure].family == family]):
            continue
        rows = [[Cell(f.measure, f.segment), *wording.cells(f)] for f in own]
        table = TableBlock(["Measure and segment", *wording.headers(divided)], rows)
        if len(judged) > _MOST_OPEN:
            found = sum(finding.verdict == "disparity" for finding in own)
            yield Details(f"{title}: {found or 'none'} of {len(own)} with a disparity", [table])
        else:
            yield from (Text(title, "heading"), table)
