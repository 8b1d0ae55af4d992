"""Named groups, and what groups chose: from a choices table and from shared sessions."""

import re
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints, owners_of
from evenhand.core.dataset import Choices
from evenhand.core.errors import did_you_mean
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ordering import ragged
from evenhand.data.answers import YES_NO, answers
from evenhand.data.coding import Ids, Lists
from evenhand.data.ranks import rank_values
from evenhand.tables.table import Table, as_text, is_nothing

NamedGroups: TypeAlias = Mapping[str, tuple[str, ...]]


def membership(table: Table, known: Ids) -> pl.DataFrame:
    """Columns `group` and `user`, from either `group,user` or `group,members`."""
    if "user" in table:
        table.require("group", "user")
        return pl.DataFrame({"group": table.text("group"), "user": table.text("user")})
    table.require("group", "members")
    lists = Lists.of(table, "members")
    refuse_run_together(table, "members", lists, known)
    group = table.text("group").gather(owners_of(lists.offsets))
    return pl.DataFrame({"group": group, "user": lists.names.gather(lists.codes)})


def named_groups(table: Table, known: Ids) -> NamedGroups:
    pairs = membership(table, known).unique().sort("group", "user")
    rows = pairs.group_by("group", maintain_order=True).agg("user").iter_rows()
    return {group: tuple(users) for group, users in rows}


def members_of(table: Table, groups: NamedGroups, known: Ids) -> Lists:
    """Who made each choice: its `members`, else its named `group`. Unusable rows are skipped."""
    table.require("item")
    cells = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    if "members" in table:
        cells = table.text("members").str.strip_chars("| ").replace("", None)
    if "group" in table:
        name = table.text("group")
        joined = {group: "|".join(users) for group, users in groups.items()}
        cells = cells.fill_null(name.replace_strict(joined, default=None, return_dtype=pl.String))
        if not groups:  # People write the members under either header.
            cells = cells.fill_null(
                name.set(~name.str.contains("|", literal=True).fill_null(False), None)
            )
        if (unknown := cells.is_null() & name.is_not_null()).any():
            row = unknown.arg_true()[0]
            near = did_you_mean(name[row], groups)
            table.fail(
                row,
                "group",
                f"is in no groups table.{near} Add a table of group and user, or a members column.",
            )
    table.skip(cells.is_null().to_numpy(), "with no members")
    members = Lists.of(Table(table.name, cells.drop_nulls().to_frame("cell"), table.lines), "cell")
    refuse_run_together(table, "members" if "members" in table else "group", members, known)
    return members


def refuse_run_together(table: Table, role: str, lists: Lists, known: Ids) -> None:
    """A cell such as "ana, bo" would otherwise pass for one new person, or one new item."""
    suspects = lists.names.str.contains("[,;+&/ ]") & ~lists.names.is_in(known.text.implode())
    for at in suspects.arg_true():
        parts = [part.strip() for part in re.findall(r"[^,;+&/\[\]'\"]+", lists.names[at])]
        if spaced := len(parts) < 2:
            parts = "".join(parts).split()
        if sum(part in known.vocabulary for part in parts) < 2:
            continue
        row = owners_of(lists.offsets)[np.argmax(lists.codes == at)]
        # In a cell that already has bars, spaces are part of a name.
        if not spaced or lists.offsets[row + 1] - lists.offsets[row] == 1:
            what = "items" if role == "candidates" else "people"
            table.fail(row, role, f"holds several {what}. Put | between them, as in a|b.")


def group_ratings(table: Table, scale: Scale | None) -> Floats:
    """Each row's rating on the scale of the feedback, or NaN."""
    if "rating" not in table:
        return np.full(len(table), np.nan)
    if table.conventions.ranks:
        return rank_values(table, scale.high if scale else None)[0]
    return answers(table, "rating", YES_NO if scale == Scale(0, 1) else {})


def session_choices(table: Table, rows: Feedback) -> tuple[Choices, Ints]:
    """Rows of several users with one session and item are a choice, made at the first of them.

    Also returns each row's choice, or -1.
    """
    choice = np.full(len(rows), -1, np.int32)
    if "session" not in table:
        return Choices(), choice
    column = table.column("session")
    shared = column.is_not_null().arg_true().to_numpy()
    session = as_text(column.drop_nulls()).str.strip_chars()
    real = ~is_nothing(session)
    shared = shared[real.to_numpy()]
    # Sessions can be as many as rows, so 64-bit hashes stand in for their names.
    hashes = session.filter(real).hash().to_numpy() + rows.item[shared].astype(np.uint64)
    event = pl.Series(hashes).rank("dense").cast(pl.Int64).to_numpy() - 1
    events = int(event.max(initial=-1)) + 1
    offsets, members = ragged(event, rows.user[shared], events)
    several = np.diff(offsets) > 1
    choice[shared] = np.where(several, np.cumsum(several) - 1, -1)[event]

    item, time = np.empty(events, np.int32), np.full(events, np.nan)
    item[event], times = rows.item[shared], rows.time[shared]
    np.fmin.at(time, event, times)
    first = (times == time[event]) | np.isnan(time)[event]
    context = np.full(events, np.iinfo(np.int64).max)
    np.minimum.at(context, event[first], rows.context[shared[first]])
    everyone = Groups(offsets, members, context, time)
    choices = Choices(everyone, item, np.full(events, np.nan), np.ones(events, np.bool_))
    return choices.take(np.flatnonzero(several)), choice
