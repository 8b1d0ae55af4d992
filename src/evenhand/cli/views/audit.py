"""An audit's findings, and what a mitigation gained and cost."""

from typing import TYPE_CHECKING

from evenhand.cli.output import conclude, console, print_table, say

if TYPE_CHECKING:
    from evenhand.auditing import Audit, AuditFinding, Mitigation

_MOST_ROWS = 60
_WIDE = 125


def show_audit(result: "Audit", reranked: bool = False) -> None:
    from evenhand.auditing import wording

    say(result.description, "dim")
    for divided in result.divisions:
        say()
        sizes = wording.sizes(divided.counts())
        say(f"{divided.side.capitalize()} by {divided.attribute}. {sizes}", "bold")
        findings = [f for f in wording.distinct(divided, result.findings) if f.verdict != "too-few"]
        if len(findings) > _MOST_ROWS:
            say("Only disparities are listed; --json and --report have every comparison.", "dim")
            findings = [finding for finding in findings if finding.verdict == "disparity"]
        if findings:
            _show_findings(findings, wording.headers(divided))
    say()
    say(wording.providers(result.providers))
    if result.process:
        say(" ".join(wording.process(result.process)))
    conclude(*result.sentences)
    if result.mitigation:
        say()
        show_mitigation(result.mitigation, reranked)


def _show_findings(findings: "list[AuditFinding]", headers: list[str]) -> None:
    from evenhand.auditing.wording import cells
    from evenhand.report import Cell

    if console().width >= _WIDE:
        rows = [[Cell(f.segment), Cell(f.measure), *cells(f)] for f in findings]
        print_table(["Segment", "Measure", *headers], rows)
        return
    rows = []
    for finding in findings:
        verdict, gap, chance, p, _ = cells(finding)
        label = Cell(finding.measure, finding.segment)
        rows.append([label, verdict, gap, Cell(chance.text, f"p {p.text}")])
    print_table(["Measure and segment", *headers[:3]], rows, stacked=True)


def show_mitigation(fix: "Mitigation", used: bool) -> None:
    say(f"Mitigation: {fix.method.spec}", "bold")
    say(fix.description)
    table = fix.table()
    print_table(table.headers, table.rows)
    if fix.helped and not used:
        say(fix.usage)
