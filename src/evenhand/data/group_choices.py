"""Named groups, and what groups chose: from a choices table and from shared sessions."""

import re
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints, owners_of
from evenhand.core.dataset import Choices
from evenhand.core.errors import did_you_mean
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.ordering import ragged
from evenhand.core.threads import side_by_side
from evenhand.data.answers import YES_NO, answers
from evenhand.data.coding import Ids, Lists
from evenhand.data.ranks import rank_values
from evenhand.tables.table import Table, as_array, as_text, is_nothing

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
    shared, opens = _by_event(table.column("session"), rows.item)
    starts, event = np.flatnonzero(opens), np.cumsum(opens) - 1
    (offsets, members), (time, context) = side_by_side(
        lambda: ragged(event, rows.user.take(shared), len(starts)),
        lambda: _beginnings(rows.time.take(shared), rows.context.take(shared), event, len(starts)),
        rows=len(shared),
    )
    several = np.diff(offsets) > 1
    choice[shared] = np.where(several, np.cumsum(several) - 1, -1)[event]
    everyone, item = Groups(offsets, members, context, time), rows.item[shared[starts]]
    choices = Choices(everyone, item, np.full(len(item), np.nan), np.ones(len(item), np.bool_))
    return choices.take(np.flatnonzero(several)), choice


def _by_event(sessions: pl.Series, items: Ints) -> tuple[Ints, Bools]:
    """The rows that name a session, in runs of one session and item, and where each run opens."""
    name = pl.col("session")
    found = (
        pl.LazyFrame({"session": as_text(sessions), "item": items})
        .with_row_index("row")
        .drop_nulls()
        .with_columns(name.str.strip_chars())
        .filter(~is_nothing(name))
        # Sessions can be as many as rows, so 64-bit hashes stand in for their names.
        .select("row", event=name.hash() + pl.col("item").cast(pl.UInt64))
        .collect(engine="streaming")
        .sort("event")
    )
    event = found["event"].to_numpy()
    opens = np.ones(len(event), np.bool_)
    opens[1:] = event[1:] != event[:-1]
    return as_array(found["row"], np.int64), opens


def _beginnings(times: Floats, contexts: Ints, event: Ints, events: int) -> tuple[Floats, Ints]:
    """Each event's first time, and the least context of its rows at that time."""
    time, context = np.full(events, np.nan), np.full(events, np.iinfo(np.int64).max)
    np.fmin.at(time, event, times)
    first = (times == time[event]) | np.isnan(time)[event]
    np.minimum.at(context, event[first], contexts[first])
    return time, context
