"""Classes of users or of items: by an attribute, a cut, behaviour, or an intersection of them."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, pairwise
from typing import Literal, TypeAlias

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, offsets_of, owners_of
from evenhand.core.contexts import folded
from evenhand.core.cuts import OPPOSITES, Cut, number_in, parse_cut, parse_cuts
from evenhand.core.dataset import Attribute, Dataset
from evenhand.core.errors import InputError, did_you_mean, quoted, setting
from evenhand.core.lazy import cached_property
from evenhand.core.words import some

Side: TypeAlias = Literal["users", "items"]
Classes: TypeAlias = dict[str, Bools]

UNKNOWN, POOLED = "unknown", "(smaller ones)"
BEHAVIOURS: dict[str, Side] = {"activity": "users", "mainstream": "users", "popularity": "items"}
MOST_SEGMENTS = 50
MOST_DIVISIONS = 20
BANDS = 5
_MOST_CODES = 25
"""Up to this many distinct numbers may be codes, like those of MovieLens's 21 occupations."""
_FEWEST_PER_CODE = 10
_MOSTLY = 0.8
_OLDEST = 120
_BAND = re.compile(r"(under|<|over|>)? ?(\d+)(?: ?(?:-|\u2013|to) ?(\d+)|(\+))?", re.IGNORECASE)
_COMPARE = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


@dataclass(frozen=True, eq=False)
class Segments:
    attribute: str
    side: Side
    classes: Mapping[str, Bools]
    """Who is in each segment. Whoever has several values is in several; none is empty."""
    size: int
    notices: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()
    """Notices that quote people's values, and so stay out of a report."""
    outsiders: Bools | None = None
    """The people of a community, who are learned from but are in no segment and are not counted."""

    @cached_property
    def known(self) -> Bools:
        return reduce(np.logical_or, self.classes.values(), np.zeros(self.size, dtype=np.bool_))

    @property
    def unknown(self) -> Bools:
        return ~self.known if self.outsiders is None else ~(self.known | self.outsiders)

    @property
    def smallest(self) -> str:
        return min(self.classes, key=self.counts().__getitem__)

    def counts(self) -> dict[str, int]:
        """Each segment's size, and last the number whose value is missing, if any."""
        every = {**self.classes, UNKNOWN: self.unknown}
        return {name: int(inside.sum()) for name, inside in every.items() if inside.any()}

    def find(self, name: str) -> str:
        """A segment's name as it is spelled here."""
        for known in self.classes:
            if folded(known).replace(" ", "") == folded(name).replace(" ", ""):
                return known
        raise InputError(
            f"{quoted(self.attribute)} has no segment {quoted(name)}. "
            f"Its segments are: {', '.join(map(quoted, self.classes)) or 'none'}."
        )

    def take(self, rows: Ints) -> "Segments":
        """The segments of other units, each of which is the given row here, or -1 if absent."""
        taken = {name: np.append(inside, False)[rows] for name, inside in self.classes.items()}
        outsiders = None if self.outsiders is None else np.append(self.outsiders, False)[rows]
        return replace(self, classes=_largest(taken), size=len(rows), outsiders=outsiders)


def segments(data: Dataset, by: str, whole: Dataset | None = None) -> Segments:
    """Divide users or items as `by` says. Behaviour is read from `data`: give the training part.

    After a random split, give the `whole` data too. Activity is counted there, or else the least
    active would be those who happened to have the most rows held out.
    """
    parts = [
        _divided(whole if whole and cut.attribute == "activity" else data, cut)
        for cut in _cuts(data, by)
    ]
    if len({part.side for part in parts}) > 1:
        raise InputError(f"{quoted(by)} mixes users and items. Give {setting('by')} each apart.")
    divided = reduce(_intersected, parts)
    return replace(divided, outsiders=~data.is_member) if divided.side == "users" else divided


def divisions_of(
    data: Dataset, by: str | Iterable[str], whole: Dataset | None = None
) -> dict[str, Segments]:
    """The segments of each entry, by the entry. Two spellings of one count once."""
    several = isinstance(by, Iterable) and not isinstance(by, str)
    entries = list(islice(by if several else [by], MOST_DIVISIONS + 1))
    if len(entries) > MOST_DIVISIONS:
        raise InputError(f"Give at most {MOST_DIVISIONS} attributes or cuts at once.")
    found = ((str(entry), segments(data, entry, whole)) for entry in entries)  # type: ignore[arg-type]
    return dict({divided.attribute: (entry, divided) for entry, divided in found}.values())


def long_tail(data: Dataset) -> Bools:
    """The items outside the most popular fifth."""
    return _extremes(_behaviour(data, "popularity"), "popularity")["long-tail"]


def _cuts(data: Dataset, by: str) -> tuple[Cut, ...]:
    """Names and values of the data's own may hold signs, as in `R&D` or `genre=R&B`."""
    names = {*data.user_attributes, *data.item_attributes}
    if isinstance(by, str) and folded(by) in names:
        return (Cut(folded(by)),)
    cuts = parse_cuts(by)
    if len(cuts) > 1 and cuts[0].sign in ("=", "!=") and cuts[0].attribute in names:
        whole = parse_cut(by, by)
        attribute = _located(data, whole.attribute)[2]
        if attribute is not None and folded(whole.value) in map(folded, attribute.labels):
            return (whole,)
    return cuts


def _divided(data: Dataset, cut: Cut) -> Segments:
    side, name, attribute = _located(data, cut.attribute)
    size, notices = len(data.users if side == "users" else data.items), []
    reading: list[str] = []
    if attribute is not None and (side, name) == ("users", "age"):
        attribute = _without_impossible_ages(attribute, reading)
    if attribute is None:
        values = _behaviour(data, name)
        classes = _by_number(values, cut) if cut.sign else _extremes(values, name)
    elif cut.sign in ("=", "!=") or not (cut.sign or _needs_bands(attribute)):
        classes = _by_label(attribute, cut)
    else:
        classes, words = _by_range(attribute, name, cut)
        if words:
            notices.append(f"{words:,} values of {name} are not numbers and count as unknown.")
    if POOLED in (classes := _largest(classes)):
        notices.append(f"{name} has over {MOST_SEGMENTS} values, so the rarest are pooled.")
    return Segments(str(cut), side, classes, size, tuple(notices), tuple(reading))


def _located(data: Dataset, written: str) -> tuple[Side, str, Attribute | None]:
    """An attribute goes before a behaviour, and a user's before an item's unless `items.` leads."""
    tables: dict[Side, Mapping[str, Attribute]] = {
        "users": data.user_attributes,
        "items": data.item_attributes,
    }
    for side, attributes in tables.items():
        for name in (written, written.removeprefix(f"{side}.")):
            if name in attributes:
                return side, name, attributes[name]
    if written in BEHAVIOURS:
        return BEHAVIOURS[written], written, None
    names = [*data.user_attributes, *data.item_attributes, *BEHAVIOURS]
    table = "" if data.user_attributes else f" Users' attributes are read with {setting('users')}."
    raise InputError(
        f"{data.name} has no attribute {quoted(written)}.{did_you_mean(written, names)} "
        f"Choose from: {', '.join(names)}.{table}"
    )


def _by_label(attribute: Attribute, cut: Cut) -> Classes:
    """Labels that differ only in case are one, and the label "unknown" is a missing value."""
    keys = [folded(label) for label in attribute.labels]
    distinct, first, merged = np.unique(np.array(keys, dtype=np.str_), True, True)
    stated = distinct[merged[attribute.codes]] != UNKNOWN
    owners, codes = owners_of(attribute.offsets)[stated], merged[attribute.codes[stated]]

    def holders(chosen: Bools) -> Bools:
        return np.bincount(owners[chosen], minlength=len(attribute.offsets) - 1) > 0

    if cut.sign:
        if folded(cut.value) not in keys:
            near = did_you_mean(cut.value, attribute.labels)
            raise InputError(f"No {cut.attribute} is {quoted(cut.value)}.{near}")
        equal = holders(codes == merged[keys.index(folded(cut.value))])
        halves = {"=": equal, "!=": holders(codes >= 0) & ~equal}
        return {str(replace(cut, sign=s)): halves[s] for s in (cut.sign, OPPOSITES[cut.sign])}
    commonest = np.argsort(-np.bincount(codes, minlength=len(distinct)), kind="stable")
    kept = np.sort(commonest[:MOST_SEGMENTS])
    classes = {attribute.labels[first[code]]: holders(codes == code) for code in kept}
    return classes | {POOLED: holders(~np.isin(codes, kept))}


def _label_numbers(attribute: Attribute) -> Floats:
    return np.array([number_in(label) for label in attribute.labels], dtype=np.float64)


def _needs_bands(attribute: Attribute) -> bool:
    distinct, held = len(attribute.labels), len(attribute.codes)
    if distinct <= BANDS or (distinct <= _MOST_CODES and held >= _FEWEST_PER_CODE * distinct):
        return False
    single = np.diff(attribute.offsets).max() <= 1
    return bool(single and np.isfinite(_label_numbers(attribute))[attribute.codes].mean() > _MOSTLY)


def _without_impossible_ages(attribute: Attribute, notices: list[str]) -> Attribute:
    """Forms write 0, -1 or 999 where no age was given."""
    ages = _label_numbers(attribute)
    impossible = (ages <= 0) | (ages > _OLDEST)
    if not (dropped := impossible[attribute.codes]).any():
        return attribute
    codes = [attribute.labels[code] for code in np.unique(attribute.codes[dropped])]
    notices.append(
        f"Nobody's age is {some(codes)}, so {dropped.sum():,} such ages count as unknown. "
        f"Declare codes for no answer with {setting('missing', [f'age={c}' for c in codes[:3]])}."
    )
    sizes = np.bincount(
        owners_of(attribute.offsets)[~dropped], minlength=len(attribute.offsets) - 1
    )
    return Attribute(attribute.labels, offsets_of(sizes), attribute.codes[~dropped])


def _range_of(label: str) -> tuple[float, float]:
    """The lowest and highest value of a number, or of a band such as 18-24, 56+ or under 18."""
    if not math.isnan(number := number_in(label)) or not (band := _BAND.fullmatch(label.strip())):
        return number, number
    side, edge = (band[1] or "").lower(), float(band[2])
    if side:
        return (-math.inf, edge - 1) if side in ("under", "<") else (edge + 1, math.inf)
    top = math.inf if band[4] else float(band[3])
    return (edge, top) if edge <= top else (math.nan, math.nan)


def _by_range(attribute: Attribute, name: str, cut: Cut) -> tuple[Classes, int]:
    """The classes of a cut on numbers or bands, and how many units hold something else."""
    ranges = np.array([*map(_range_of, attribute.labels), (np.nan, np.nan)])
    words, sizes = np.isnan(ranges[attribute.codes, 0]), np.diff(attribute.offsets)
    if words.sum() > len(words) / 2:
        example = attribute.labels[attribute.codes[words][0]]
        raise InputError(
            f"{name} holds values such as {quoted(example)}, which are not numbers. "
            f"Use {name} alone, or {name}=VALUE."
        )
    code = np.full(len(sizes), -1)
    code[sizes == 1] = attribute.codes[attribute.offsets[:-1][sizes == 1]]
    lowest, highest = ranges[code].T
    classes = _by_number(lowest, cut)
    if cut.sign:
        at_the_top = _by_number(highest, cut)
        for straddling in (classes[each] != at_the_top[each] for each in classes):
            if straddling.any():
                band = attribute.labels[code[straddling][0]]
                raise InputError(
                    f"{name} is known in bands, and {quoted(cut)} falls inside {quoted(band)}. "
                    f"Cut between two bands, or use {name} alone.",
                    "by",
                )
    return classes, int((np.isnan(lowest) & (sizes > 0)).sum())


def _by_number(values: Floats, cut: Cut) -> Classes:
    if cut.sign in ("=", "!="):
        raise InputError(f"Cut {cut.attribute} with <, <=, > or >=, or name it alone.")
    if cut.sign in _COMPARE:
        signs, edge = (cut.sign, OPPOSITES[cut.sign]), cut.edges[0]
        return {str(replace(cut, sign=sign)): _COMPARE[sign](values, edge) for sign in signs}
    edges = cut.edges if cut.sign else _quantiles(values, np.arange(1, BANDS) / BANDS)
    name, last = cut.attribute, edges[-1]
    bands = {f"{name}<{edges[0]:.12g}": values < edges[0]}
    for low, high in pairwise(edges):
        bands[f"{low:.12g}<={name}<{high:.12g}"] = (low <= values) & (values < high)
    return bands | {f"{name}>={last:.12g}": values >= last}


def _quantiles(values: Floats, shares: Floats) -> list[float]:
    return sorted(set(np.nanquantile(values, shares, method="higher").tolist()))


def _behaviour(data: Dataset, name: str) -> Floats:
    """Rows of feedback; the mean popularity of a person's items; people per item."""
    rows = data.feedback
    lengths = np.diff(data.user_offsets).astype(np.float64)
    lengths[(lengths == 0) | ~data.is_member] = np.nan
    if name == "activity":
        return lengths
    opens = np.ones(len(rows), dtype=np.bool_)
    opens[1:] = (np.diff(rows.user) != 0) | (np.diff(rows.item) != 0)
    popularity = np.bincount(rows.item[opens], minlength=len(data.items)).astype(np.float64)
    if name == "popularity":
        return popularity
    return np.bincount(rows.user, popularity[rows.item], len(lengths)) / lengths


def _extremes(values: Floats, name: str) -> Classes:
    """The lowest and the highest fifth. Equal values stay together."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return {}
    fifth = max(len(ordered) // BANDS, 1)
    if name == "popularity":
        popular = values >= max(ordered[-fifth], 1)
        return {"long-tail": ~popular, "popular": popular}
    low = values <= ordered[fifth - 1]
    high = (values >= ordered[-fifth]) & ~low
    names = ("least-active", "most-active") if name == "activity" else ("niche", "mainstream")
    return {names[0]: low, "middle": ~(low | high | np.isnan(values)), names[1]: high}


def _intersected(one: Segments, other: Segments) -> Segments:
    both = {
        f"{first} & {second}": inside & within
        for first, inside in one.classes.items()
        for second, within in other.classes.items()
    }
    attribute, notices = f"{one.attribute} & {other.attribute}", one.notices + other.notices
    return Segments(
        attribute, one.side, _largest(both), one.size, notices, one.reading + other.reading
    )


def _largest(classes: Classes) -> Classes:
    """Without empty segments, and with the smallest pooled where there are too many."""
    kept = {name: inside for name, inside in classes.items() if inside.any()}
    rest = sorted(kept, key=lambda name: (name == POOLED, -kept[name].sum()))[MOST_SEGMENTS:]
    if rest:
        kept[POOLED] = reduce(np.logical_or, [kept.pop(name) for name in rest])
    return kept
