"""How segments are asked for: `gender`, `age<25`, `genre=Drama`, `age:25,55`, `gender & age<25`."""

import math
import re
from dataclasses import dataclass

from evenhand.core.contexts import folded
from evenhand.core.errors import InputError, quoted

LONGEST = 200
MOST_PARTS = 4
OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "=": "!=", "!=": "="}

_SIGN = re.compile(r"<=|>=|!=|==|[<>=:]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_FORMS = "Write it as gender, age<25, genre=Drama, age:25,55 or 'gender & age<25'."


@dataclass(frozen=True)
class Cut:
    attribute: str
    sign: str = ""
    """A key of OPPOSITES, or ":" before the edges of bands, or nothing for each value apart."""
    value: str = ""

    def __str__(self) -> str:
        return f"{self.attribute}{self.sign}{self.value}"

    @property
    def edges(self) -> list[float]:
        return sorted({number_in(edge) for edge in self.value.split(",")})


def parse_cuts(text: str) -> tuple[Cut, ...]:
    """The cuts to intersect. Where `&` has spaces around it, one without belongs to a name."""
    if not isinstance(text, str) or len(text) > LONGEST:
        raise InputError(f"{quoted(text)} does not name segments in {LONGEST} characters. {_FORMS}")
    parts = text.split(" & " if " & " in text else "&")
    if len(parts) > MOST_PARTS:
        raise InputError(f"{quoted(text)} intersects more than {MOST_PARTS} attributes.")
    return tuple(parse_cut(part, text) for part in parts)


def parse_cut(part: str, whole: str, forms: str = _FORMS) -> Cut:
    """One cut of the text `whole`. An error ends with `forms`, which shows how to write one."""
    found = _SIGN.search(part)
    cut = Cut(folded(part))
    if found:
        sign = found[0].replace("==", "=")
        cut = Cut(folded(part[: found.start()]), sign, part[found.end() :].strip())
    if not cut.attribute or (cut.sign and not cut.value):
        raise InputError(f"{quoted(whole)} lacks an attribute or a value. {forms}")
    if cut.sign not in ("", "=", "!="):
        numbers = cut.value.split(",") if cut.sign == ":" else [cut.value]
        if any(math.isnan(number_in(number)) for number in numbers):
            raise InputError(f"In {quoted(whole)}, {quoted(cut.value)} is not a number. {forms}")
    return cut


def number_in(text: str) -> float:
    """The finite number that the text is, or NaN."""
    number = float(text) if _NUMBER.fullmatch(text.strip()) else math.nan
    return number if math.isfinite(number) else math.nan
