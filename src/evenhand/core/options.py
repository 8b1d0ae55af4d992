"""Named, configurable parts, written as `name` or `name:key=value,key=value`.

A value with options of its own goes in brackets: `skyline:rank=(fargo:prior=1,tolerance=2)`.
"""

import dataclasses
import inspect
import math
import numbers
import typing
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

from evenhand.core.errors import InputError, did_you_mean, quoted

Value = TypeVar("Value")

LONGEST_SPEC = 500
_LARGEST_NUMBER = 1e12
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def option(
    default: Value, summary: str, low: float = -_LARGEST_NUMBER, high: float = _LARGEST_NUMBER
) -> Value:
    """Declare a dataclass field as an option. Its type is int, float, bool, str or a Literal.

    Args:
        default: Its value unless one is given.
        summary: What it means, for help and for the reference.
        low: The least that a number may be.
        high: The most that a number may be.

    Returns:
        The field, to assign in the class's body.
    """
    return dataclasses.field(default=default, metadata={"summary": summary, "range": (low, high)})


@dataclasses.dataclass(frozen=True)
class Configured:
    """Base of frozen dataclasses whose fields are options. Values are checked on construction."""

    name: ClassVar[str]

    def __post_init__(self) -> None:
        for field in self.options():
            value = getattr(self, field.name)
            object.__setattr__(self, field.name, _checked(type(self), field, value))

    @classmethod
    @cache
    def options(cls) -> tuple[dataclasses.Field[Any], ...]:
        """The fields that are options."""
        if any(isinstance(value, dataclasses.Field) for value in vars(cls).values()):
            raise InputError(f"{cls.__name__} has options. Put @dataclass(frozen=True) above it.")
        return tuple(field for field in dataclasses.fields(cls) if field.init)

    @classmethod
    @cache
    def choices(cls, key: str) -> tuple[str, ...]:
        """List the values that an option allows.

        Args:
            key: The option's name.

        Returns:
            The values, or nothing where they are not a fixed set.
        """
        kind = _types(cast("type", cls))[key]
        return typing.get_args(kind) if typing.get_origin(kind) is Literal else ()

    @classmethod
    def summary(cls) -> str:
        """The first line of the docstring."""
        return (cls.__doc__ or "").strip().partition("\n")[0]

    def settings(self) -> dict[str, Any]:
        """Each option's value by its name."""
        return {field.name: getattr(self, field.name) for field in self.options()}

    @property
    def spec(self) -> str:
        """The shortest text that parses back to this object."""
        changed = [
            f"{written_key(field.name)}={_written(getattr(self, field.name))}"
            for field in self.options()
            if getattr(self, field.name) != field.default
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name


Part = TypeVar("Part", bound=Configured)
Registered = TypeVar("Registered", bound=type[Configured])


class Registry(Generic[Part]):
    """The parts of one kind by name. It feeds the command line, HTTP, the docs and the tests."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._parts: dict[str, type[Part]] = {}

    def register(self, part: Registered) -> Registered:
        """Make a class usable by its name, as a decorator. Its options join its docstring.

        Args:
            part: A frozen dataclass of options.

        Returns:
            The same class.
        """
        options = [f for f in dataclasses.fields(part) if "summary" in f.metadata]
        if options and "Args:" not in (written := inspect.cleandoc(part.__doc__ or "")):
            lines = (f"\n    {f.name}: {f.metadata['summary']}." for f in options)
            part.__doc__ = f"{written}\n\nArgs:{''.join(lines)}"
        self._parts[part.name.lower()] = cast("type[Part]", part)
        return part

    def __iter__(self) -> Iterator[type[Part]]:
        return iter(self._parts.values())

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def parse(self, spec: str | Part) -> Part:
        """Read a part as users write it.

        Args:
            spec: `name`, `name:key=value,key=value`, or an instance, which is returned as it is.

        Returns:
            The part with those options.

        Raises:
            InputError: The name, an option or a value is wrong.
        """
        if isinstance(spec, Configured):
            return spec
        if isinstance(spec, type):
            raise InputError(f"Give an instance, as in {spec.__name__}(), not the class.")
        if not isinstance(spec, str) or len(spec) > LONGEST_SPEC:
            raise InputError(
                f"{quoted(spec)} is not a {self.kind}. Give an instance, or a name with options "
                f"in at most {LONGEST_SPEC} characters."
            )
        name, _, written = spec.partition(":")
        return self.build(name.strip().lower(), _settings(written, spec))

    def build(self, name: str, settings: Mapping[str, object]) -> Part:
        """Make a part from its name and options.

        Args:
            name: The registered name.
            settings: Values by option, as text or in their own types.

        Returns:
            The part with those options.

        Raises:
            InputError: The name, an option or a value is wrong.
        """
        if name not in self._parts:
            raise InputError(
                f"There is no {self.kind} {quoted(name)}.{did_you_mean(name, self._parts)} "
                f"Choose from: {', '.join(sorted(self._parts))}."
            )
        keys = {written_key(field.name): field.name for field in self._parts[name].options()}
        for key in settings:
            if written_key(key) not in keys:
                valid = f"Its options are: {', '.join(keys)}." if keys else "It has no options."
                raise InputError(f"The {self.kind} {name} has no option {quoted(key)}. {valid}")
        return self._parts[name](**{keys[written_key(key)]: settings[key] for key in settings})


def written_key(field_name: str) -> str:
    """An option named like a Python keyword, such as `with`, has a field that ends in `_`."""
    return field_name.removesuffix("_")


def _settings(written: str, spec: str) -> dict[str, str]:
    pieces, depth = [""], 0
    for character in written:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    if depth:
        raise InputError(f"The brackets in {quoted(spec)} do not match.")
    settings: dict[str, str] = {}
    for piece in filter(str.strip, pieces):
        key, equals, value = (part.strip() for part in piece.partition("="))
        key = key.lower().replace("-", "_")
        if not equals or key in settings:
            raise InputError(f"In {quoted(spec)}, write each option once, as key=value.")
        settings[key] = value[1:-1] if value.startswith("(") and value.endswith(")") else value
    return settings


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return f"({value})" if "," in str(value) else str(value)


@cache
def _types(part: type) -> dict[str, Any]:
    # A class from a plugin file has no module in which to look up postponed annotations.
    return typing.get_type_hints(part, localns=vars(typing))


def _checked(part: type[Configured], field: dataclasses.Field[Any], value: object) -> object:
    kind = _types(cast("type", part))[field.name]
    text = str(value).strip().lower()
    if choices := part.choices(field.name):
        if text in choices:
            return text
        wanted = f"one of: {', '.join(choices)}"
    elif kind is bool:
        if text in _FLAGS:
            return _FLAGS[text]
        wanted = "true or false"
    elif kind in (int, float):
        low, high = field.metadata.get("range", (-math.inf, math.inf))
        number = _number(value)
        if low <= number <= high and (kind is float or number.is_integer()):
            return kind(number)
        wanted = "a whole number" if kind is int else "a number"
        if low > -_LARGEST_NUMBER:
            top = f"to {high:,.10g}" if high < _LARGEST_NUMBER else "up"
            wanted += f" from {low:,.10g} {top}"
    else:
        return value.spec if kind is str and isinstance(value, Configured) else value
    raise InputError(
        f"The option {written_key(field.name)} of {part.name} is {wanted}, not {quoted(value)}."
    )


def _number(value: object) -> float:
    try:
        return float(value) if isinstance(value, str | numbers.Real) else math.nan
    except (ValueError, OverflowError):
        return math.nan
