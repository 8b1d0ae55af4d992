"""Titles as catalogues write them, such as "Postman, The (Postino, Il) (1994)"."""

import re

LONGEST_TITLE = 300
"""Characters. What follows them plays no part in finding an item."""

ARTICLES = "The|A|An|La|Le|Les|L'|Il|El|Los|Las|Der|Das|Un|Une|Una"
AMBIGUOUS_ARTICLES = "Die|De|Den|Det|En|Lo|I"
"""Foreign articles that also end English titles, as in "Die, Mommie, Die"."""
YEAR = r"(?:1[0-9]|20)[0-9]{2}(?:[-\u2013][0-9]{0,4})?\)"
"""A year or a span of years, with its closing bracket."""

_DATED = re.compile(rf" \({YEAR} *$")
_INVERTED = re.compile(rf"^()([^(]+?), ({ARTICLES})(?= \(|: |$)")
_INVERTED_ALIAS = re.compile(
    rf"(\((?:a\.k\.a\. )?)([^()]+), ({ARTICLES}|{AMBIGUOUS_ARTICLES})(?=\))"
)


def natural(title: str) -> str:
    """Turn "Matrix, The (1999)" into "The Matrix (1999)", and leave other titles as they are."""
    if ", " not in title or len(title) > LONGEST_TITLE:
        return title
    if not (has_year(title) or title.endswith(", The")):
        return title
    return _INVERTED_ALIAS.sub(_article_first, _INVERTED.sub(_article_first, title))


def has_year(title: str) -> bool:
    """Whether a title ends with a year in brackets."""
    return bool(_DATED.search(title[-20:]))


def with_year(title: str, year: object) -> str:
    """A title with its year in brackets, unless it has one there or `year` is no year."""
    dated = f"{title} ({year})"
    return dated if has_year(dated) and not has_year(title) else title


def _article_first(found: re.Match[str]) -> str:
    opening, name, article = found.groups()
    return opening + article + " " * article.isalpha() + name
