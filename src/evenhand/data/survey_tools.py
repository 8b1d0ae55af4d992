"""The layouts of survey tools, whose exports have more than one header row."""

import re
from dataclasses import dataclass

import numpy as np

from evenhand.tables.headers import column_names
from evenhand.tables.table import Table, as_text


@dataclass(frozen=True)
class SurveyTool:
    known_by: tuple[str, ...]
    """Headers in the first row."""
    metadata: str
    """A pattern for the columns that the tool adds of itself, other than the respondent's id."""


TOOLS = {
    "Qualtrics": SurveyTool(
        ("ResponseId", "RecordedDate"),
        r"(Start|End|Recorded)Date|Status|IPAddress|Progress|Duration.*|Finished|Recipient\w+"
        r"|ExternalReference|Location\w+|DistributionChannel|UserLanguage",
    ),
    "SurveyMonkey": SurveyTool(
        ("Respondent ID", "Collector ID"),
        r"Collector ID|(Start|End) Date|(IP|Email) Address|(First|Last) Name|Custom Data \d+",
    ),
}
_UNNAMED = re.compile(r"column \d+|.* \(\d+\)")
"""What `column_names` calls a blank header and a repeated one."""
_CODE = re.compile(r"Q\d[\w.#]*")


def with_one_header(table: Table) -> Table:
    """The table with a second header row, if it has one, worked into the first."""
    upper = table.frame.columns
    if len(table) < 2:
        return table
    lower = [(as_text(cell)[0] or "").strip() for cell in table.frame[0]]
    tool = next((each for each in TOOLS.values() if set(each.known_by) <= set(upper)), None)
    vague = any(_UNNAMED.fullmatch(name) or _CODE.fullmatch(name) for name in upper[1:])
    words = [cell for cell in lower[1:] if cell]
    names_items = len(set(words)) == len(words) > 1 and (vague or not lower[0])
    if any(re.match(r"[\d.,]+(\s|$)", cell) for cell in lower) or not (tool or names_items):
        return table
    names = _joined(upper, lower) if tool or vague else upper
    kept = [at for at, name in enumerate(upper) if not (tool and re.fullmatch(tool.metadata, name))]
    # Qualtrics adds a third row, of its own ids.
    rows = np.arange(2 if "ImportId" in (as_text(table.frame[:, 0])[1] or "") else 1, len(table))
    frame = table.frame[rows, kept]
    frame.columns = column_names(table.name, [names[at] for at in kept])
    table.note(f"read {table.where(np.arange(rows[0] if len(rows) else 2))} as part of the header.")
    table.set_rows(frame, rows)
    return table


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Headers as a form writes them: "Rate these [Pizza]"."""
    names, question = [], ""
    for above, below in zip(upper, lower, strict=True):
        question = question if _UNNAMED.fullmatch(above) else above
        if _CODE.fullmatch(above):
            names.append(re.sub(r"(.*?) - (.*)", r"\1 [\2]", below) if "_" in above else below)
        else:
            names.append(f"{question} [{below}]" if below else above)
    # A question with one column is no grid, and its second row only repeats it or gives its type.
    stems = [name.rpartition(" [")[0] for name in names]
    return [s if s and stems.count(s) == 1 else n for n, s in zip(names, stems, strict=True)]
