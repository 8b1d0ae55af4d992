"""The layouts of survey tools, whose exports have more than one header row."""

import re
from dataclasses import dataclass

import numpy as np

from evenhand.tables.columns import key
from evenhand.tables.headers import column_names
from evenhand.tables.table import Table, as_text


@dataclass(frozen=True)
class SurveyTool:
    known_by: tuple[str, ...]
    """Headers in the first row, as `key` spells them."""
    metadata: str
    """A pattern for the columns that the tool adds of itself, other than the respondent's id."""


TOOLS = {
    "Qualtrics": SurveyTool(
        ("responseid", "recordeddate"),
        r"(start|end|recorded)date|status|ipaddress|progress|duration\w*|finished|recipient\w+"
        r"|externalreference|location\w+|distributionchannel|userlanguage",
    ),
    "SurveyMonkey": SurveyTool(
        ("respondentid", "collectorid"),
        r"collectorid|(start|end)date|(ip|email)address|(first|last)name|customdata\d+",
    ),
}
_UNNAMED = re.compile(r"column \d+|.* \(\d+\)")
"""What `column_names` calls a blank header and a repeated one."""
_CODE = re.compile(r"Q\d[\w.# ]*", re.IGNORECASE)


def with_one_header(table: Table) -> Table:
    """The table with a second header row, if it has one, worked into the first."""
    upper = table.frame.columns
    head = zip(*(as_text(column).fill_null("") for column in table.frame.head(5)), strict=True)
    top = [(row, cells) for row, cells in enumerate(head) if "".join(cells).strip()]
    if len(top) < 2:
        return table
    lower, keys = [cell.strip() for cell in top[0][1]], list(map(key, upper))
    tool = next((each for each in TOOLS.values() if set(each.known_by) <= set(keys)), None)
    vague = any(_UNNAMED.fullmatch(name) or _CODE.fullmatch(name) for name in upper[1:])
    words = [cell for cell in lower[1:] if cell]
    names_items = len(set(words)) == len(words) > 1 and (vague or not lower[0])
    if any(re.match(r"[\d.,]+(\s|$)", cell) for cell in lower) or not (tool or names_items):
        return table
    names = _joined(upper, lower) if tool or vague else upper
    kept = [at for at, name in enumerate(keys) if not (tool and re.fullmatch(tool.metadata, name))]
    # Qualtrics adds a third row, of its own ids.
    taken = [row for row, _ in top[: 2 if "ImportId" in "".join(top[1][1]) else 1]]
    rows = np.arange(taken[-1] + 1, len(table))
    frame = table.frame[rows, kept]
    frame.columns = column_names(table.name, [names[at] for at in kept])
    table.note(f"read {table.where(np.array(taken))} as part of the header.")
    table.set_rows(frame, rows)
    return table


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Headers as a form writes them: "Rate these [Pizza]"."""
    names, question = [], ""
    for above, below in zip(upper, lower, strict=True):
        question = question if _UNNAMED.fullmatch(above) else above
        if _CODE.fullmatch(above):
            part = not above.isalnum()  # Q1_2 is the second row of question 1.
            names.append(re.sub(r"(.*?) [-\u2013] (.*)", r"\1 [\2]", below) if part else below)
        else:
            names.append(f"{question} [{below}]" if below else above)
    # A question with one column is no grid, and its second row only repeats it or gives its type.
    stems = [name.rpartition(" [")[0] for name in names]
    return [s if s and stems.count(s) == 1 else n for n, s in zip(names, stems, strict=True)]
