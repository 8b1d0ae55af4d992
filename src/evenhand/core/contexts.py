"""Situations such as "Saturday evening": dimensions, each with a hierarchy of values.

A context is one integer with a digit per dimension. Digit 0 means "in general" and digit v + 1
means the dimension's value v, so the universal context is 0.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Ints
from evenhand.core.errors import InputError, did_you_mean, quoted
from evenhand.core.lazy import cached_property
from evenhand.core.words import some

UNIVERSAL = 0
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SHORT_DAYS = {day[:letters]: day for day in DAYS for letters in (3, 4, 5)}
_LARGEST_TABLE = 10_000


def folded(text: str) -> str:
    """The spelling under which names are compared: case, width and outer spaces aside."""
    return unicodedata.normalize("NFKC", text).strip().strip("\u200b\ufeff").casefold()


def value_key(value: str, dimension: str) -> str:
    """The spelling under which a dimension's values are compared, in files and questions alike.

    "With Family." is "with-family", and the day "Sat" is "saturday".
    """
    plain = folded(value)
    plain = re.sub(r"[\s_]+", "-", plain.rstrip(".,; ") or plain)
    return _SHORT_DAYS.get(plain, plain) if folded(dimension) == "day" else plain


@dataclass(frozen=True)
class Dimension:
    name: str
    values: tuple[str, ...]
    parents: tuple[int, ...]
    """For each value, the index of the more general value above it, or -1."""

    @classmethod
    def of(
        cls, name: str, values: Iterable[str], hierarchy: Mapping[str, Iterable[str]] | None = None
    ) -> "Dimension":
        """Build from values and a map of parent to children. A value keeps its first spelling."""
        pairs = [(above, below) for above, under in (hierarchy or {}).items() for below in under]
        spelling: dict[str, str] = {}
        for value in [*values, *(value for pair in pairs for value in pair)]:
            spelling.setdefault(value_key(value, name), value.strip())
        index = {value: position for position, value in enumerate(spelling)}
        parents = [-1] * len(index)
        for above, below in pairs:
            parent, child = index[value_key(above, name)], index[value_key(below, name)]
            if parents[child] not in (-1, parent):
                raise InputError(f"In the hierarchy of {name}, {quoted(below)} has two parents.")
            parents[child] = parent
            while parent >= 0:
                if parent == child:
                    raise InputError(f"In the hierarchy of {name}, {quoted(below)} holds itself.")
                parent = parents[parent]
        return cls(name, tuple(spelling.values()), tuple(parents))

    @cached_property
    def _digits(self) -> dict[str, int]:
        """By exact spelling too, since a saved model may hold two values with one key."""
        exact = {value: index + 1 for index, value in enumerate(self.values)}
        return {value_key(value, self.name): digit for value, digit in exact.items()} | exact

    def has(self, value: str) -> bool:
        return value in self._digits or value_key(value, self.name) in self._digits

    def digit(self, value: str) -> int:
        if not folded(value):
            return 0
        if not self.has(value):
            raise InputError(
                f"The context {self.name} has no value {quoted(value)}."
                f"{did_you_mean(value, self.values)} "
                f"Its values are: {some(self.values)}."
            )
        return self._digits.get(value) or self._digits[value_key(value, self.name)]

    def climb(self, digit: int) -> list[int]:
        """A digit and those above it, ending with 0."""
        path = [digit]
        while path[-1]:
            path.append(self.parents[path[-1] - 1] + 1)
        return path

    def under(self, digit: int) -> Bools:
        """For every digit, whether it is this one or lies below it."""
        return np.asarray((self._paths == digit).any(axis=0))

    @cached_property
    def _paths(self) -> Ints:
        """Steps x digits: each digit, and then those above it, until all have reached 0."""
        above, paths = np.array([-1, *self.parents]) + 1, [np.arange(len(self.values) + 1)]
        while paths[-1].any():
            paths.append(above[paths[-1]])
        return np.array(paths)


@dataclass(frozen=True)
class Contexts:
    dimensions: tuple[Dimension, ...] = ()
    timezone: str = "UTC"
    incidental: tuple[str, ...] = ()
    """Dimensions that only follow from timestamps. A later rating replaces one across these."""
    zone_set: bool = False
    """Whether the user named the time zone, even as UTC."""

    def __post_init__(self) -> None:
        if math.prod(len(dimension.values) + 1 for dimension in self.dimensions) >= 2**62:
            raise InputError("The context columns have too many values. Name fewer columns.")

    @cached_property
    def strides(self) -> tuple[int, ...]:
        """A context is the sum of each dimension's digit times its stride."""
        sizes = [len(dimension.values) + 1 for dimension in self.dimensions]
        return tuple(math.prod(sizes[:axis]) for axis in range(len(sizes)))

    @cached_property
    def possible(self) -> int:
        """How many contexts there are. Their codes run from 0."""
        return math.prod(len(dimension.values) + 1 for dimension in self.dimensions)

    @property
    def follows_offsets(self) -> bool:
        """Whether a time with an offset has the day and slot of its own clock."""
        return self.timezone == "UTC" and not self.zone_set

    def axis(self, name: str) -> int:
        names = [dimension.name for dimension in self.dimensions]
        for axis, known in enumerate(names):
            if folded(known) == folded(name):
                return axis
        have = f"Its contexts are: {', '.join(names)}." if names else "It has no contexts."
        raise InputError(
            f"The data has no context {quoted(name)}.{did_you_mean(name, names)} {have}"
        )

    def encode(self, values: Mapping[str, str]) -> int:
        axes = {self.axis(name): value for name, value in values.items()}
        return sum(
            self.dimensions[axis].digit(value) * self.strides[axis] for axis, value in axes.items()
        )

    def decode(self, context: int) -> dict[str, str]:
        return {
            dimension.name: dimension.values[digit - 1]
            for dimension, digit in zip(self.dimensions, self._digits(context), strict=True)
            if digit
        }

    def digits(self, contexts: Ints, axis: int) -> Ints:
        return contexts // self.strides[axis] % (len(self.dimensions[axis].values) + 1)

    def rating_keys(self, contexts: Ints) -> Ints:
        """The contexts without their incidental dimensions: what keeps two ratings apart."""
        for axis in map(self.axis, self.incidental):
            contexts = contexts - self.digits(contexts, axis) * self.strides[axis]
        return contexts

    @property
    def few(self) -> bool:
        """Whether a table of every possible context is quicker than finding those in use."""
        return self.possible <= _LARGEST_TABLE

    def depths(self, chain: list[int], rows: Ints) -> Ints:
        """For each row's context, the first step of the chain that covers it."""
        if self.possible < len(rows):
            return self.depths(chain, np.arange(self.possible)).take(rows)
        depth = np.zeros(len(rows), dtype=np.int16)
        for context in chain[:-1]:
            depth += ~self.covers(context, rows)
        return depth

    def depth_table(self, chain: list[int], rows: Ints) -> tuple[Ints, Ints]:
        """A code for each row, and each code's depth. With few contexts, no row is read."""
        if self.few:
            return rows, self.depths(chain, np.arange(self.possible))
        known, codes = np.unique(rows, return_inverse=True)
        return codes, self.depths(chain, known)

    def covers(self, context: int, others: Ints) -> Bools:
        """Whether `context` equals or is more general than each of `others` (thesis eq. 3.4)."""
        if self.possible < len(others):
            return self.covers(context, np.arange(self.possible)).take(others)
        covered = np.ones(len(others), dtype=np.bool_)
        for axis, digit in enumerate(self._digits(context)):
            if digit:
                covered &= self.dimensions[axis].under(digit)[self.digits(others, axis)]
        return covered

    def backoff_steps(self, context: int, rows: Ints) -> tuple[Ints, Ints, Ints]:
        """A code for each row, each code's step, and each step's context.

        A row's step is the narrowest context that covers both it and `context`. Steps run from
        the fewest widenings to the universal context, and among equals `chain`'s comes first.
        """
        if self.few:
            known = np.arange(self.possible)
        else:
            known, rows = np.unique(rows, return_inverse=True)
        known = np.append(known, UNIVERSAL)
        shared = np.zeros(len(known), dtype=np.int64)
        kept = np.zeros((len(self.dimensions), len(known)), dtype=np.int64)
        for axis, digit in enumerate(self._digits(context)):
            dimension, theirs = self.dimensions[axis], self.digits(known, axis)
            down = dimension.climb(digit)[::-1]
            for narrower in down[1:]:
                kept[axis] += dimension.under(narrower)[theirs]
            shared += np.array(down)[kept[axis]] * self.strides[axis]
        ways, first, way = np.unique(shared, return_index=True, return_inverse=True)
        kept = kept[:, first]
        order = np.lexsort((*-kept[::-1], kept.max(axis=0, initial=0), -kept.sum(axis=0)))
        return rows, np.argsort(order)[way], ways[order]

    def chain(self, context: int) -> list[int]:
        """A context and ever more general ones, ending with the universal context.

        Each step widens the most specific dimension, and the last one among equals.
        """
        digits = self._digits(context)
        paths = [dim.climb(digit) for dim, digit in zip(self.dimensions, digits, strict=True)]
        chain = [int(context)]
        while chain[-1] != UNIVERSAL:
            max(reversed(paths), key=len).pop(0)
            chain.append(sum(p[0] * stride for p, stride in zip(paths, self.strides, strict=True)))
        return chain

    def _digits(self, context: int) -> list[int]:
        return [
            int(context) // stride % (len(dimension.values) + 1)
            for dimension, stride in zip(self.dimensions, self.strides, strict=True)
        ]
