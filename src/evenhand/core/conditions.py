"""Which items meet a condition such as `genres!=Horror|Crime` or `runtime<120`.

An item that lacks the attribute fails every condition on it, `!=` included: a dish whose allergens
nobody listed is not known to be free of nuts.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, owners_of
from evenhand.core.contexts import folded
from evenhand.core.cuts import LONGEST, Cut, number_in, parse_cut
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.lazy import cached_property
from evenhand.core.words import some

MOST_CONDITIONS = 32
_MISSING = ("unknown", "(no genres listed)")
_FORMS = "Write it as genres=Comedy, genres=Comedy|Drama, genres!=Horror or year>=2000."
_AND = re.compile(r"&(?=[^&<>=]+[<>=])")
"""An ampersand that another condition follows. The one in `genre=R&B` is part of the value."""
_LISTING = re.compile(r"[,;/](?!\d)| and | & ", re.IGNORECASE)
"""What people put between the values of a list. Before a digit, it is part of a number."""
_ENDINGS = ("", "s"), ("", "es"), ("y", "ies")
_STEM = re.compile(r"[a-z]{3}$")


class ItemColumn:
    """One attribute of the items, indexed for conditions. Labels that differ in case are one."""

    def __init__(self, attribute: Attribute) -> None:
        self.size = len(attribute.offsets) - 1
        self.codes = dict[str, int]()
        merged = [self.codes.setdefault(_key(text), len(self.codes)) for text in attribute.labels]
        spellings = dict(zip(merged, attribute.labels, strict=True))
        self.labels = [spellings[code] for code in range(len(self.codes))]
        values = np.array(merged, dtype=np.int32)[attribute.codes]
        stated = ~np.isin(values, [self.codes.get(word, -1) for word in _MISSING])
        self.items: Ints = owners_of(attribute.offsets)[stated]
        """With `values`, one entry for each value that an item holds, in the items' order."""
        self.values: Ints = values[stated]

    @cached_property
    def offsets(self) -> Ints:
        """Where each item's values start."""
        return np.searchsorted(self.items, np.arange(self.size + 1))

    @cached_property
    def present(self) -> Bools:
        """Which items have a value."""
        return np.bincount(self.items, minlength=self.size) > 0

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each item's lowest and highest number, or NaN unless all its values are numbers."""
        numbers = np.array([number_in(label) for label in self.labels])[self.values]
        low, high = np.full((2, self.size), np.nan)
        if len(starts := np.flatnonzero(np.diff(self.items, prepend=-1))):
            low[self.present] = np.minimum.reduceat(numbers, starts)
            high[self.present] = np.maximum.reduceat(numbers, starts)
        return low, high

    @cached_property
    def numeric(self) -> Bools:
        """Which items have a number."""
        return np.asarray(~np.isnan(self.bounds[0]))

    def meeting(self, condition: Cut) -> Bools:
        """Which items meet it. An item with several numbers must meet it with each."""
        if condition.sign in ("=", "!="):
            holding = np.zeros(self.size, dtype=np.bool_)
            offsets, holders = self._holders
            for key in self.keys(condition):
                for code in self.named(key, condition.sign):
                    holding[holders[offsets[code] : offsets[code + 1]]] = True
            return holding if condition.sign == "=" else self.present & ~holding
        compare = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
        numbers = self.bounds[condition.sign.startswith("<")]
        return np.asarray(compare[condition.sign](numbers, number_in(condition.value)))

    def keys(self, condition: Cut) -> list[str]:
        """The values that a condition names, as they are compared."""
        whole = _key(condition.value)
        return [whole] if whole in self.codes else list(map(_key, condition.value.split("|")))

    def named(self, key: str, sign: str) -> list[int]:
        """The labels that a value stands for. To rule out peanuts is to rule out "peanut" too."""
        forms = _singular_and_plural(key) if sign == "!=" else [key]
        return [code for form in forms for code in self.naming.get(form, ())]

    @cached_property
    def naming(self) -> dict[str, list[int]]:
        """For each value, the labels that are it or list it, as "peanuts, soy" lists peanuts."""
        naming = {key: [code] for key, code in self.codes.items()}
        for code, label in enumerate(self.labels):
            if len(parts := _LISTING.split(label)) > 1:
                for part in parts:
                    naming.setdefault(_key(part.strip()), []).append(code)
        return naming

    @cached_property
    def _holders(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.values, kind="stable")
        offsets = np.searchsorted(self.values[order], np.arange(len(self.labels) + 1))
        return offsets, self.items[order].astype(np.intp)


_COLUMNS: WeakKeyDictionary[Attribute, ItemColumn] = WeakKeyDictionary()


def item_columns(data: Dataset) -> dict[str, Attribute]:
    """What conditions can name: the items' attributes, and their tags as `tag`."""
    tags = {} if data.tags is None else {"tag": data.tags}
    return tags | {folded(name): attribute for name, attribute in data.item_attributes.items()}


def find_column(data: Dataset, name: str) -> ItemColumn | None:
    """The indexed attribute of that name, if the items have it."""
    columns, name = item_columns(data), folded(name)
    if (
        attribute := columns.get("tag" if name == "tags" and name not in columns else name)
    ) is None:
        return None
    if attribute not in _COLUMNS:
        _COLUMNS[attribute] = ItemColumn(attribute)
    return _COLUMNS[attribute]


def require_column(data: Dataset, name: str, numeric: bool = False) -> ItemColumn:
    """The same, or an error that suggests near names."""
    if (column := find_column(data, name)) is None:
        names = item_columns(data)
        known = f"They have: {some(names)}." if names else f"Read them with {setting('items')}."
        raise InputError(
            f"The items have no attribute {quoted(name)}.{did_you_mean(name, names)} {known}"
        )
    if numeric and not column.numeric.any():
        held = some(map(quoted, column.labels), 3)
        raise InputError(f"{quoted(name)} holds no numbers, but values such as {held}.")
    return column


def parse_conditions(texts: Iterable[str]) -> tuple[Cut, ...]:
    """Read conditions, whatever the data. One text may join several with `&`."""
    conditions = tuple(dict.fromkeys(cut for text in texts for cut in _parsed(text)))
    if len(conditions) > MOST_CONDITIONS:
        raise InputError(f"Give at most {MOST_CONDITIONS} conditions at once.")
    return conditions


def check_conditions(data: Dataset, texts: Iterable[str]) -> tuple[Cut, ...]:
    """Read a question's conditions. An attribute or a value that no item has is an error."""
    conditions = parse_conditions(texts)
    for condition in conditions:
        column = require_column(data, condition.attribute, condition.sign not in ("=", "!="))
        for key in _unknown_values(column, condition):
            near = (
                did_you_mean(key, column.labels)
                or did_you_mean(key, column.naming)
                or f" They have: {some(column.labels)}."
            )
            raise InputError(f"No item has {quoted(key)} as its {condition.attribute}.{near}")
    return conditions


def check_limits(data: Dataset, texts: Iterable[str]) -> tuple[str, ...]:
    """Check standing limits, and return them in one spelling.

    A limit may name what no item has yet. But a near miss is refused, since `genres!=Horor`
    would let every horror film through.
    """
    conditions = parse_conditions(texts)
    for condition in conditions:
        column, name = find_column(data, condition.attribute), condition.attribute
        unknown = [name] if column is None else _unknown_values(column, condition)
        for key in unknown:
            known = item_columns(data) if column is None else [*column.labels, *column.naming]
            if near := did_you_mean(key, known, cutoff=0.8):
                raise InputError(
                    f"In the limit {quoted(condition)}, no item has {quoted(key)}.{near}"
                )
        if column is not None and condition.sign == "!=":
            _refuse_parts(column, condition)
    return tuple(map(str, conditions))


def items_meeting(data: Dataset, conditions: Iterable[Cut]) -> Bools:
    """Which items meet all the conditions."""
    met = np.ones(len(data.items), dtype=np.bool_)
    for condition in conditions:
        column = find_column(data, condition.attribute)
        met &= False if column is None else column.meeting(condition)
    return met


def items_lacking(data: Dataset, condition: Cut) -> Bools:
    """Which items fail a condition for want of its attribute."""
    if (column := find_column(data, condition.attribute)) is None:
        return np.ones(len(data.items), dtype=np.bool_)
    return ~(column.present if condition.sign in ("=", "!=") else column.numeric)


@lru_cache(4096)
def _parsed(text: str) -> tuple[Cut, ...]:
    if len(text) > LONGEST:
        raise InputError(f"The condition {quoted(text)} is longer than {LONGEST} characters.")
    cuts = tuple(parse_cut(part, text, _FORMS) for part in _AND.split(text))
    if any(cut.sign in ("", ":") or not all(map(str.strip, cut.value.split("|"))) for cut in cuts):
        raise InputError(f"{quoted(text)} is not a condition. {_FORMS}")
    return cuts


def _unknown_values(column: ItemColumn, condition: Cut) -> list[str]:
    """A number that no item has is no typo: `year=2031` simply matches nothing."""
    keys = column.keys(condition) if condition.sign in ("=", "!=") else []
    unknown = (key for key in keys if not column.named(key, condition.sign))
    return [key for key in unknown if np.isnan(number_in(key))]


def _singular_and_plural(word: str) -> list[str]:
    """By the regular English endings. Short words are codes, such as US."""
    forms = [word]
    for one, many in _ENDINGS:
        for old, new in ((one, many), (many, one)):
            stem = word.removesuffix(old)
            if word.endswith(old) and _STEM.search(stem):
                forms.append(stem + new)
    return forms


def _refuse_parts(column: ItemColumn, condition: Cut) -> None:
    """`allergens!=nuts` would let through both "peanuts" and "tree nuts"."""
    keys = column.keys(condition)
    barred = {code for key in keys for code in column.named(key, condition.sign)}
    for key in _unknown_values(column, condition):
        part = re.compile(rf"(?:{'|'.join(map(re.escape, _singular_and_plural(key)))})\b")
        holding = (name for name in column.naming if part.search(name))
        if passing := [name for name in holding if not barred >= {*column.naming[name]}]:
            both = f"{condition}|{'|'.join(passing[:3])}"
            raise InputError(
                f"The limit {quoted(condition)} would let {some(map(quoted, passing), 3)} through. "
                f"Name each value in full, as in {quoted(both)}."
            )


def _key(label: str) -> str:
    number = number_in(label)
    return folded(label) if np.isnan(number) else repr(number)
