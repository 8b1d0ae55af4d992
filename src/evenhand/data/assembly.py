"""Put the tables of a recipe together as one data set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.contexts import Contexts
from evenhand.core.dataset import Choices, Dataset
from evenhand.core.errors import InputError, setting
from evenhand.core.feedback import Feedback, Scale
from evenhand.core.groups import Groups
from evenhand.core.merging import joined_choices, with_sorted_choices
from evenhand.data import group_choices, ratings, side_tables
from evenhand.data.answers import is_reaction_log, refuse_unnamed_ratings
from evenhand.data.coding import Ids, Lists, ids_in, lookalike_notices
from evenhand.data.context_columns import context_codes, contexts_of
from evenhand.data.external import external_model
from evenhand.data.recipe import Recipe
from evenhand.data.remakes import name_remakes, remakes_in
from evenhand.data.scales import scale_of
from evenhand.data.shapes import SHAPES
from evenhand.data.table_reader import open_table
from evenhand.tables.columns import listed, named
from evenhand.tables.table import Table
from evenhand.tables.times import times


@dataclass(frozen=True, eq=False)
class LoadedData:
    """A data set with the tables that it came from."""

    data: Dataset
    tables: dict[str, Table]
    recipe: Recipe
    doubts: tuple[Any, ...] = ()
    """Titles that could be one of several items, and were left unmatched."""


@dataclass(frozen=True, eq=False)
class Coder:
    """Turns the rows of a log into indices, in the order of the file."""

    users: Ids
    items: Ids
    contexts: Contexts

    def feedback(self, table: Table, values: Floats) -> Feedback:
        user, item = self.users.rows(table, "user"), self.items.rows(table, "item")
        return Feedback(user, item, values, *self._when(table), np.full(len(table), -1, np.int32))

    def choices(self, table: Table, members: Lists, rating: Floats, scale: Scale) -> Choices:
        seats = self.users.find(members.names)[members.codes]
        groups = Groups(members.offsets, seats, *self._when(table))
        chosen = np.isnan(rating) | scale.likes(rating)
        return Choices(groups, self.items.rows(table, "item"), rating, chosen)

    def _when(self, table: Table) -> tuple[Ints, Floats]:
        when = times(table, "timestamp") if "timestamp" in table else None
        seconds = when.seconds if when else np.full(len(table), np.nan)
        return context_codes(table, when, self.contexts), seconds


def assemble(recipe: Recipe) -> LoadedData:
    tables = _opened(recipe)
    log, choice_log = tables["feedback"], tables.get("choices")
    if recipe.conventions.ranks and recipe.scale:
        raise InputError(
            f"Ranks make their own scale. Leave out {setting('scale')} or {setting('ranks', True)}."
        )
    if not (recipe.layout or named("year", recipe.context)):
        # A survey has named its own already.
        remakes = remakes_in(log) or list(log.also_known.get("item", ()))
        for table in tables.values():
            name_remakes(table, remakes)
    for role in ("user", "item"):
        if f"{role}s" in tables and role not in recipe.named_headers(f"{role}s"):
            side_tables.prefer_matching_id(tables[f"{role}s"], role, ids_in(log, role))
    known = {
        role: {name: ids_in(t, role) for name, t in tables.items()} for role in ("user", "item")
    }
    _warn_of_unmatched_ids(tables, known)
    for name in tables.keys() - {"feedback", "choices", "groups"}:
        tables[name].require("user", "item")

    values, stated_scale = ratings.feedback_values(log, recipe.scale)
    rated = [(log, values)] if "rating" in log else []
    users, items = Ids.of(known["user"].values()), Ids.of(known["item"].values())
    groups = group_choices.named_groups(tables["groups"], users) if "groups" in tables else {}
    in_groups = pl.Series([user for group in groups.values() for user in group], dtype=pl.String)
    users = Ids.of([users.text, in_groups])
    if choice_log is not None:
        members = group_choices.members_of(choice_log, groups, users)
        users = Ids.of([users.text, members.names])
        group_ratings = group_choices.group_ratings(choice_log, stated_scale)
        rated += [(choice_log, group_ratings)] if "rating" in choice_log else []
    group_ids = Ids.of([pl.Series(list(groups), dtype=pl.String)])
    for what, ids in {"users": users, "items": items, "groups": group_ids}.items():
        log.notices += lookalike_notices(ids, what)
    scale = scale_of(stated_scale, rated)
    contexts = contexts_of(recipe, [log] if choice_log is None else [log, choice_log])

    coder = Coder(users, items, contexts)
    logged = (
        Choices()
        if choice_log is None
        else coder.choices(choice_log, members, group_ratings, scale)
    )
    feedback, choices = _logs(log, coder.feedback(log, values), logged, contexts)
    opinions = side_tables.criteria_opinions(log, recipe.criteria, scale, users, items)
    if recipe.reviews:
        opinions.append(side_tables.review_opinions(log, recipe.reviews, users, items))
    if "opinions" in tables:
        opinions.append(side_tables.stated_opinions(tables["opinions"], users, items))
    for name in () if recipe.layout else ("feedback", "choices"):
        if name in tables and "rating" not in recipe.named_headers(name):
            refuse_unnamed_ratings(
                tables[name], "rating" if name == "feedback" else "choices.rating"
            )
    _warn_of_ignored(log)
    if (
        choice_log is not None
        and "rating" not in choice_log
        and (unread := listed(choice_log.ignored()))
    ):
        choice_log.note(
            f"each row counts as chosen. If the groups' ratings are in {unread}, set "
            f"{_header_for('choices.rating')}."
        )

    people, things = tables.get("users"), tables.get("items")
    labels, schedule = tables.get("tags"), tables.get("availability")
    tags, tag_times = (None, None) if labels is None else side_tables.tags(labels, items)
    data = Dataset(
        users.vocabulary,
        items.vocabulary,
        feedback,
        ratings.kind_of(log),
        scale,
        contexts,
        choices,
        named_groups=groups,
        titles=() if things is None else side_tables.titles(things, items),
        user_attributes={} if people is None else side_tables.attributes(people, "user", users),
        item_attributes={} if things is None else side_tables.attributes(things, "item", items),
        tags=tags,
        tag_times=tag_times,
        limits={} if people is None else side_tables.limits(people),
        includes_together=recipe.includes_together,
        availability=None if schedule is None else side_tables.availability(schedule, items),
        opinions=side_tables.opinions(opinions),
        external=external_model(tables, users, items),
        reactions=is_reaction_log(log),
        name=recipe.name,
        generated=recipe.generated,
        spelling=recipe.spelling(),
        notices=tuple(notice for table in tables.values() for notice in table.notices),
    )
    return LoadedData(data, tables, recipe)


def _opened(recipe: Recipe) -> dict[str, Table]:
    if "feedback" not in recipe.tables:
        others = f" It has {listed(recipe.unread)}." if recipe.unread else ""
        raise InputError(
            f"{recipe.name} has no feedback table.{others} Name that file feedback.csv or "
            "ratings.csv, or give the file itself. If a dataset.toml describes data that is "
            f"elsewhere, add {setting('folder')}."
        )
    return {
        name: open_table(
            recipe.tables[name],
            recipe.wanted(name, main=name == "feedback"),
            recipe.conventions,
            recipe.layout,
        )
        for name in SHAPES
        if name in recipe.tables
    }


def _warn_of_unmatched_ids(
    tables: dict[str, Table], known: dict[str, dict[str, pl.Series]]
) -> None:
    """Note a table that shares no id with the feedback, as when Excel has turned 007 into 7."""
    for role, by_table in known.items():
        for name, ids in by_table.items():
            if (
                name != "feedback"
                and len(ids)
                and not ids.is_in(by_table["feedback"].implode()).any()
            ):
                tables[name].note(f"none of its {role}s is in the feedback. Are the ids the same?")


def _header_for(role: str) -> str:
    return setting("columns", {role: "HEADER"})


def _warn_of_ignored(log: Table) -> None:
    if not (ignored := listed(log.ignored())):
        return
    if ratings.kind_of(log) == "count":
        log.note(
            f"each row counts 1. If ratings or amounts are in {ignored}, set "
            f"{_header_for('rating')} or {_header_for('amount')}. A timestamp and a session are "
            "named in the same way."
        )
    elif log.merged:
        log.note(
            f"ignored {ignored}. To keep ratings apart by a column, name it with "
            f"{setting('context')}."
        )
    elif ratings.kind_of(log) == "amount" and "session" not in log:
        log.note(f"ignored {ignored}. If one tells who was together, set {_header_for('session')}.")


def _logs(
    log: Table, rows: Feedback, logged: Choices, contexts: Contexts
) -> tuple[Feedback, Choices]:
    """Both logs in their final order, with each session's rows pointing at its choice."""
    sessions, session = group_choices.session_choices(log, rows)
    rows, choices = with_sorted_choices(
        replace(rows, choice=session), joined_choices([sessions, logged])
    )
    return ratings.ordered(log, rows, contexts), choices
