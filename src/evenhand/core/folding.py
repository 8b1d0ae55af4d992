"""Text as it is compared and searched: without case, accents or punctuation."""

import polars as pl

_LETTERS = dict(zip("ßæœøłđðþıς", "ss ae oe o l d d th i σ".split(), strict=True))  # noqa: SIM905
"""Letters that Unicode does not split into a plain letter and an accent."""


def without_accents(text: pl.Expr) -> pl.Expr:
    """In lower case and in plain letters: "Crêperie Øst" is "creperie ost"."""
    split = text.str.normalize("NFKD").str.to_lowercase()
    return split.str.replace_all(r"\p{Mn}", "").str.replace_many(_LETTERS)


def search_key(text: pl.Expr) -> pl.Expr:
    """Also without punctuation: "Schindler’s List" is "schindlers list", "WALL·E" is "walle"."""
    # These stand in for apostrophes, but Unicode does not count them as punctuation.
    return without_accents(text.str.replace_all("[´`ʼ]", "")).str.replace_all(r"\p{P}", "")
