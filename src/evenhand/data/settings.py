"""The settings of `read`, declared once for Python, the command line and dataset.toml.

The command line imports this file to build its help, so it must not import NumPy or Polars.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

SettingForm: TypeAlias = Literal[
    "table", "data", "path", "text", "texts", "pairs", "scale", "tree", "flag", "switch"
]


@dataclass(frozen=True)
class Setting:
    summary: str
    form: SettingForm
    metavar: str = "FILE"
    choices: tuple[str, ...] = ()


SETTINGS = {
    "context": Setting("The columns that are contexts.", "texts", "DIM"),
    "columns": Setting("A role's header, as in user=Viewer.", "pairs", "ROLE=HEADER"),
    "scale": Setting("The lowest and the highest rating.", "scale", "LO,HI"),
    "layout": Setting("rows, survey or an export's name. It ends all guessing.", "text", "NAME"),
    "ranks": Setting("The numbers are places, and 1 is best.", "flag"),
    "values": Setting("What an answer in words counts, as in Love=5.", "pairs", "WORD=NUMBER"),
    "missing": Setting(
        'Values that mean "no answer". As HEADER=VALUE, in that column only.', "texts", "VALUE"
    ),
    "includes_together": Setting(
        "People's own feedback includes what they chose together.", "switch"
    ),
    "timezone": Setting("The time zone, as in Europe/Rome. Default: UTC.", "text", "ZONE"),
    "date_order": Setting("How to read 03/04/2026.", "text", choices=("dmy", "mdy", "ymd")),
    "decimal": Setting("How to read 1,234.", "text", choices=("point", "comma")),
    "encoding": Setting("The files' text encoding.", "text", "NAME"),
    "hierarchy": Setting("For each context, each value's narrower values.", "tree"),
    "choices": Setting("A table of what groups chose.", "table"),
    "groups": Setting("A table of who is in each named group.", "table"),
    "users": Setting("A table of users' attributes.", "table"),
    "items": Setting("A table of items' titles and attributes.", "table"),
    "tags": Setting("A table of items' tags.", "table"),
    "availability": Setting("A table of when items can be chosen.", "table"),
    "opinions": Setting("A table of sentiments on items' features.", "table"),
    "scores": Setting("Another model's scores: user, item and score.", "table"),
    "user_vectors": Setting("Another model's user vectors: an id, then numbers.", "table"),
    "item_vectors": Setting("Its item vectors.", "table"),
    "community": Setting(
        "Other people's ratings of the same items, to learn from.", "data", "DATA"
    ),
    "criteria": Setting("Columns that each rate one feature.", "texts", "HEADER"),
    "reviews": Setting("A column of review text.", "text", "HEADER"),
    "folder": Setting("Where a dataset.toml's files are, if not beside it.", "path", "DIR"),
}
