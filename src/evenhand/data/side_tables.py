"""The tables beside the feedback: attributes, titles, tags, availability and opinions."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, owners_of
from evenhand.core.availability import Availability
from evenhand.core.calendar import DAY, to_local
from evenhand.core.dataset import Attribute, Opinions
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.feedback import Scale
from evenhand.core.words import counted
from evenhand.data.answers import answers
from evenhand.data.coding import Ids, Lists, attribute, in_one_case
from evenhand.data.reviews import opinions_from
from evenhand.data.scales import refuse_off_scale
from evenhand.tables.columns import key, listed, named
from evenhand.tables.numbers import answered, numbers
from evenhand.tables.table import Table, as_text, blanked, is_nothing, trimmed
from evenhand.tables.times import from_local, only_dates, times

_PROSE = re.compile(r".*url|links?|descriptions?|synopsis|comments?|notes?|remarks?")
_SCIENTIFIC = r"^-?[0-9]([.,][0-9]+)?[eE][+-][0-9]{2}$"


def prefer_matching_id(table: Table, role: str, used: pl.Series) -> None:
    """In `id,title,artist` the items may be songs or artists. The feedback tells which."""

    def matches(header: str) -> int:
        return int(used.is_in(table.text(header).implode()).sum())

    guessed = table.header(role)
    for header in table.extras():
        if key(header) != "id" or key(guessed).startswith(role):
            continue
        # Row numbers can match numeric ids by chance, so prefer `id` only where the guessed column
        # matches nothing or repeats too often to be an id.
        unfit = not matches(guessed) or 4 * table.text(guessed).n_unique() < 3 * len(table)
        if unfit and matches(header) > matches(guessed):
            table.note(f"the feedback's {role}s are under {listed([header])}, so that is the id.")
            table.roles[role] = header


def attributes(table: Table, role: str, ids: Ids) -> dict[str, Attribute]:
    """Every other column, under its header in lower case. Links and prose are left out."""
    owner = ids.rows(table, role)
    repeats = np.bincount(owner, minlength=len(ids))[owner] > 1
    if repeats.any():
        repeated = counted(len(np.unique(owner[repeats])), role)
        table.note(f"combined the repeated rows of {repeated} ({table.where(repeats)}).")
    found = {}
    for header in sorted(table.extras(), key=str.casefold):
        if _PROSE.fullmatch(key(header)):
            continue
        lists = Lists.of(table, header)
        names = _in_plain_figures(lists.names)
        labels = answered(table, header, names).gather(lists.codes)
        if count := blanked(names).gather(lists.codes).count() - labels.count():
            table.note(f"{counted(count, 'value')} of {quoted(header)} read as missing.")
        name = header if header.casefold() in found else header.casefold()
        found[name] = attribute(owner[owners_of(lists.offsets)], in_one_case(labels), len(ids))
        table.used[header] = "attribute"
    return found


def _in_plain_figures(labels: pl.Series) -> pl.Series:
    """A spreadsheet's 3.0E+01, and 30 in full-width digits, are 30. A code such as 1E5 stays."""
    wide = labels.str.contains("^[\uff10-\uff19]+$")
    labels = labels.str.normalize("NFKC").zip_with(wide, labels)
    figures = as_text(labels.str.replace(",", ".").cast(pl.Float64, strict=False))
    return figures.zip_with(labels.str.contains(_SCIENTIFIC), labels)


def titles(table: Table, items: Ids) -> tuple[str | None, ...]:
    if "title" not in table:
        return ()
    named_items = attribute(items.rows(table, "item"), table.text("title"), len(items))
    starts, labels = named_items.offsets, named_items.labels.ids
    first = iter(named_items.codes[starts[:-1][np.diff(starts) > 0]].tolist())
    return tuple(labels[next(first)] if size else None for size in np.diff(starts).tolist())


def limits(table: Table) -> dict[str, tuple[str, ...]]:
    """Each person's standing conditions, from cells such as `genres!=Horror; runtime<120`."""
    if "limits" not in table:
        return {}
    cells = table.text("limits")
    rows = pl.DataFrame({"user": table.text("user"), "limit": cells.str.split(";")})
    rows = rows.filter(~is_nothing(cells)).explode("limit")
    rows = rows.with_columns(limit=trimmed(rows["limit"])).drop_nulls()
    by_user = rows.group_by("user").agg(pl.col("limit").unique().sort()).sort("user")
    return {user: tuple(conditions) for user, conditions in by_user.iter_rows()}


def tags(table: Table, items: Ids) -> tuple[Attribute, Floats | None]:
    """The tags in lower case, and when each item first got each one, if the table tells."""
    table.require("tag")
    lists = Lists.of(table, "tag")
    row = owners_of(lists.offsets)
    owner, tag = items.rows(table, "item")[row], lists.names.str.to_lowercase().gather(lists.codes)
    found = attribute(owner, tag, len(items))
    if "timestamp" not in table:
        return found, None
    time = times(table, "timestamp").seconds[row]
    pairs = pl.DataFrame({"item": owner, "tag": tag, "time": time}).group_by("item", "tag")
    return found, pairs.agg(pl.col("time").nan_min()).sort("item", "tag")["time"].to_numpy()


def availability(table: Table, items: Ids) -> Availability:
    """A blank start or end is open. An end that is a date alone takes in that whole day."""
    zone = table.conventions.timezone
    start = np.nan_to_num(times(table, "start").seconds, nan=-np.inf)
    end, dated, _ = times(table, "end")
    end = end.copy()
    # Beside a start with a time of day, midnight is meant as a time too.
    if table.column("end").dtype == pl.Date or all(only_dates(table, r) for r in ("start", "end")):
        dated = ~np.isnan(end)
    if dated is not None:
        end[dated] = from_local(to_local(end[dated], zone) + DAY, zone)
    end[np.isnan(end)] = np.inf
    table.refuse(end < start, "end", "comes before the row's start. Correct one of the two.")
    item = items.rows(table, "item")
    order = np.lexsort((end, start, item))
    return Availability(item[order], start[order], end[order])


def stated_opinions(table: Table, users: Ids, items: Ids) -> pl.DataFrame:
    table.require("feature")
    sentiment = numbers(table, "sentiment")
    table.refuse(np.abs(sentiment) > 1, "sentiment", "is not from -1 to 1. Rescale the column.")
    table.skip(np.isnan(sentiment), "with no sentiment")
    return _pairs(table, users, items).with_columns(
        feature=table.text("feature"), sentiment=sentiment[~np.isnan(sentiment)]
    )


def criteria_opinions(
    table: Table, criteria: Sequence[str], scale: Scale, users: Ids, items: Ids
) -> list[pl.DataFrame]:
    """Each criterion's rating, with the scale stretched over -1 to 1."""
    if criteria and "rating" not in table:
        raise InputError(f"Criteria share the ratings' scale, but {table.name} has no ratings.")
    opinions = []
    for criterion in criteria:
        header = _extra(table, criterion, "criterion")
        rating = answers(table, header)
        refuse_off_scale(table, header, rating, scale)
        rows = _pairs(table, users, items).with_columns(
            feature=pl.lit(header), sentiment=2 * scale.utility(rating) - 1
        )
        opinions.append(rows.filter(~np.isnan(rating)))
    return opinions


def review_opinions(table: Table, column: str, users: Ids, items: Ids) -> pl.DataFrame:
    pairs = _pairs(table, users, items)
    found = opinions_from(table.text(_extra(table, column, "review")), pairs["item"])
    return pairs[found["review"]].hstack(found.select("feature", "sentiment"))


def opinions(parts: Sequence[pl.DataFrame]) -> Opinions | None:
    if not parts:
        return None
    rows = pl.concat(parts).with_columns(pl.col("feature").str.to_lowercase()).sort(pl.all())
    features = Ids.of([rows["feature"]])
    user, item, sentiment = (np.array(rows[name]) for name in ("user", "item", "sentiment"))
    return Opinions(
        features.vocabulary, user, item, np.array(features.find(rows["feature"])), sentiment
    )


def _pairs(table: Table, users: Ids, items: Ids) -> pl.DataFrame:
    return pl.DataFrame({"user": users.rows(table, "user"), "item": items.rows(table, "item")})


def _extra(table: Table, wanted: str, use: str) -> str:
    if (header := named(wanted, table.extras())) is None:
        raise InputError(
            f"{table.name} has no {use} column {quoted(wanted)}."
            f"{did_you_mean(wanted, table.extras())} Its columns are {listed(table.frame.columns)}."
        )
    table.used[header] = use
    return header
