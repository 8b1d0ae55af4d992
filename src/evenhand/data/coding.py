"""From ids to indices, through each column's different values rather than its rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from evenhand.core.arrays import Ints, take_ragged
from evenhand.core.dataset import Attribute
from evenhand.core.ids import Vocabulary
from evenhand.core.lazy import cached_property
from evenhand.core.ordering import ragged
from evenhand.tables.columns import listed
from evenhand.tables.limits import MOST_ID_LENGTH
from evenhand.tables.table import Table, positions, trimmed


@dataclass(frozen=True, eq=False)
class Ids:
    """A vocabulary as a Polars column. UTF-8 sorts in code-point order, as `Vocabulary` does."""

    text: pl.Series

    @classmethod
    def of(cls, parts: Iterable[pl.Series]) -> "Ids":
        return cls(pl.concat([pl.Series(dtype=pl.String), *parts]).drop_nulls().unique().sort())

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(tuple(self.text.to_list()))

    def find(self, names: pl.Series) -> Ints:
        return positions(names, self.text)

    def rows(self, table: Table, role: str) -> Ints:
        return table.labels(role).find(self.text)


def ids_in(table: Table, role: str) -> pl.Series:
    """The ids in a column, including those of rows that will be skipped."""
    parts = [table.also_known.get(role, pl.Series(dtype=pl.String))]
    if role in table:
        labels = table.labels(role)
        long = labels.rows_with(labels.values.str.len_chars() > MOST_ID_LENGTH)
        table.refuse(long, role, f"is longer than an id may be ({MOST_ID_LENGTH:,} characters).")
        parts.append(labels.values.filter(labels.present))
    return pl.concat(parts)


def lookalike_notices(ids: Ids, what: str) -> list[str]:
    """A notice of the first ids that differ only in case, width or a final point, if any do."""
    plain = ids.text.str.normalize("NFKC").str.to_lowercase().str.replace(r"\.0?$", "")
    twins = plain.filter(plain.is_duplicated())
    if not len(twins):
        return []
    alike = listed(ids.text.filter(plain == twins[0]).to_list())
    return [f"{alike} are different {what}. If not, spell them alike."]


def in_one_case(labels: pl.Series) -> pl.Series:
    """Labels that differ only in case, all in the commonest of their spellings."""
    uses = labels.rename("label").value_counts().sort("count", "label", descending=[True, False])
    commonest = pl.col("label").first().over(pl.col("label").str.to_lowercase())
    return labels.replace(uses["label"], uses.select(commonest).to_series())


@dataclass(frozen=True, eq=False)
class Lists:
    """A column of cells such as `a|b`: for each row its different names, sorted."""

    names: pl.Series
    offsets: Ints
    codes: Ints
    """Positions in `names`."""

    @classmethod
    def of(cls, table: Table, role: str) -> "Lists":
        labels = table.labels(role)
        cells = labels.values.set(pl.Series(~labels.present), None)
        parts = pl.DataFrame({"name": cells.str.split("|")}).with_row_index("cell").explode("name")
        parts = parts.with_columns(name=trimmed(parts["name"])).drop_nulls()
        names = Ids.of([parts["name"]])
        offsets, codes = ragged(parts["cell"].to_numpy(), names.find(parts["name"]), len(cells))
        offsets, seats = take_ragged(offsets, labels.codes)
        return cls(names.text, offsets, codes[seats])


def attribute(owner: Ints, label: pl.Series, owners: int) -> Attribute:
    """From (owner, label) pairs; null labels are left out."""
    labels = Ids.of([label])
    known = label.is_not_null().to_numpy()
    return Attribute(labels.vocabulary, *ragged(owner[known], labels.find(label)[known], owners))
