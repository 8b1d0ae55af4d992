"""Test tables, coded like the data that was trained on.

People and items that only the test table names are added to the data set, with no feedback. That
shifts indices, so fit on the data set that comes back:

    cases = read_cases("test.csv", read("train.csv"))
    model = fit(cases.data)
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.core.arrays import Ints, owners_of, take_ragged
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.errors import InputError
from evenhand.core.feedback import Feedback
from evenhand.core.merging import choice_order
from evenhand.core.ordering import ragged
from evenhand.core.reindexing import reindexed
from evenhand.data import group_choices, ratings
from evenhand.data.assembly import Coder
from evenhand.data.coding import Ids, Lists, ids_in
from evenhand.data.published import published_source
from evenhand.data.recipe import Recipe
from evenhand.data.remakes import name_remakes
from evenhand.data.scales import refuse_off_scale, scale_of
from evenhand.data.table_reader import open_table
from evenhand.splitting.pairs import pair_codes
from evenhand.splitting.splits import Split, without_rows
from evenhand.tables.source import TableLike
from evenhand.tables.table import Conventions, Table


@dataclass(frozen=True, eq=False)
class Cases:
    """Held-out group choices, in an order that does not depend on the file's."""

    data: Dataset
    """The training data, knowing every member and item of the cases too."""
    choices: Choices
    """Every row of the table. Those that are not `chosen` were rated but not liked."""
    candidate_offsets: Ints | None = None
    candidates: Ints | None = None
    """Case c ranks `candidates[candidate_offsets[c]:candidate_offsets[c + 1]]`: sorted, each once,
    the chosen item among them. None without such a column; a blank cell stands for all items."""

    def __len__(self) -> int:
        return len(self.choices)


@dataclass(frozen=True, eq=False)
class HeldOut:
    data: Dataset
    """The training data, knowing every user and item of the held-out rows too."""
    feedback: Feedback

    def apart(self) -> tuple[Split, list[str]]:
        """Training without the held-out rows, and a notice if it had some.

        A test table is often cut from the very file that is given as the data.
        """
        data, rows = self.data, self.data.feedback

        def identities(table: Feedback) -> NDArray[np.complex128]:
            # Amounts and counts recur, so there only an equal time shows that two rows are one.
            same = table.value if data.kind == "rating" else table.time
            return pair_codes(data, table.user, table.item) + 1j * same

        copies = np.isin(identities(rows), identities(self.feedback))
        their_choices = np.isin(np.arange(len(data.choices)), rows.choice[copies])
        train = without_rows(data, copies, their_choices)
        said = f"Rows of the data that are in the test table are not trained on: {copies.sum():,}."
        return Split(train, self.feedback, Choices(), "random", None), [said] * bool(copies.any())


def read_cases(source: TableLike, data: Dataset, **options: Any) -> Cases:
    """A held-out `choices` table, or the groupRatingNegative.txt of an AGREE folder.

    It is read as `data` was, unless `columns`, `encoding`, `date_order` or `decimal` says
    otherwise. Notices are added to `Cases.data.notices`.
    """
    table = _open("choices", source, data, options)
    name_remakes(table, data.items.ids)
    members = group_choices.members_of(table, data.named_groups, Ids(_text(data.users.ids)))
    if not len(table):
        raise InputError(f"{table.name} has no choices under its header.")
    rivals = Lists.of(table, "candidates") if "candidates" in table else None
    if rivals:
        known = Ids.of([_text(data.items.ids), ids_in(table, "item")])
        group_choices.refuse_run_together(table, "candidates", rivals, known)
    items = [ids_in(table, "item"), *([rivals.names] if rivals else [])]
    coder = _coder(data, [members.names], items)

    rating = group_choices.group_ratings(table, data.scale)
    scale = data.scale
    if data.kind == "rating" or not np.isnan(data.choices.rating).all():
        refuse_off_scale(table, "rating", rating, scale)
    else:
        scale = scale_of(None, [(table, rating)])
    choices = coder.choices(table, members, rating, scale)
    if rivals is None:
        return Cases(_widened(data, coder, table), choices.take(choice_order(choices)))

    every = np.arange(len(coder.items), dtype=np.int32)
    blank = np.flatnonzero(np.diff(rivals.offsets) == 0)
    case = [owners_of(rivals.offsets), np.arange(len(choices)), np.repeat(blank, len(every))]
    item = [coder.items.find(rivals.names)[rivals.codes], choices.item, np.tile(every, len(blank))]
    offsets, codes = ragged(np.concatenate(case), np.concatenate(item), len(choices))
    order = choice_order(choices, replace(choices.groups, offsets=offsets, members=codes))
    offsets, seats = take_ragged(offsets, order)
    return Cases(_widened(data, coder, table), choices.take(order), offsets, codes[seats])


def read_held_out(source: TableLike, data: Dataset, **options: Any) -> HeldOut:
    """A held-out feedback table, such as MovieLens's u1.test beside u1.base."""
    table = _open("feedback", source, data, options)
    name_remakes(table, data.items.ids)
    coder = _coder(data, [ids_in(table, "user")], [ids_in(table, "item")])
    if ratings.kind_of(table) != data.kind:
        raise InputError(
            f"{table.name} holds {ratings.kind_of(table)}s, but {data.name} holds {data.kind}s."
        )
    values, _ = ratings.feedback_values(table, data.scale)
    if data.kind == "rating":
        refuse_off_scale(table, "rating", values, data.scale)
    rows = coder.feedback(table, values)
    in_columns = {header.casefold() for header in table.used}
    derived = [d.name for d in data.contexts.dimensions if d.name.casefold() not in in_columns]
    feedback = ratings.ordered(table, rows, replace(data.contexts, incidental=tuple(derived)))
    return HeldOut(_widened(data, coder, table), feedback)


def _open(name: str, source: TableLike, data: Dataset, options: dict[str, Any]) -> Table:
    recipe = Recipe(name, conventions=Conventions(timezone=data.contexts.timezone))
    recipe.apply(data.spelling.get("conventions", {}))
    recipe.apply({key: value for key, value in options.items() if key != "folder"})
    recipe.context = tuple(dimension.name for dimension in data.contexts.dimensions)
    published = published_source(Path(source)) if isinstance(source, str | PathLike) else None
    wanted = recipe.wanted(name)
    hints = {**data.spelling.get(name, {}), **wanted.hints}
    wanted = replace(wanted, hints=hints)
    numbered = {role: header for role, header in hints.items() if header.isdecimal()}
    if numbered and name == "feedback" and isinstance(source, str | PathLike):
        # The data had no header row. This table may have one, or be laid out like the data.
        with suppress(InputError):
            return open_table(published or source, wanted, recipe.conventions, recipe.layout)
        wanted = replace(wanted, columns=numbered)
    return open_table(published or source, wanted, recipe.conventions, recipe.layout)


def _text(ids: tuple[str, ...]) -> pl.Series:
    return pl.Series(ids, dtype=pl.String)


def _coder(data: Dataset, users: list[pl.Series], items: list[pl.Series]) -> Coder:
    return Coder(
        Ids.of([_text(data.users.ids), *users]),
        Ids.of([_text(data.items.ids), *items]),
        data.contexts,
    )


def _widened(data: Dataset, coder: Coder, table: Table) -> Dataset:
    """The same data, knowing the coder's users and items too."""
    new_users, new_items = len(coder.users) - len(data.users), len(coder.items) - len(data.items)
    if new_users or new_items:
        table.note(
            f"users and items that the training data lacks: {new_users:,} and {new_items:,}."
        )
    wider = reindexed(data, coder.users.vocabulary, coder.items.vocabulary)
    return replace(wider, notices=(*data.notices, *table.notices))
