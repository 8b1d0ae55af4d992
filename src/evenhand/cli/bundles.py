"""Let several commands share a set of options by taking one dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args


def unbundled(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and put them together again on a call."""
    parameters: list[inspect.Parameter] = []
    bundles: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            bundles[name] = parameter.annotation
            parameters += inspect.signature(bundles[name]).parameters.values()
        else:
            parameters.append(parameter)

    for parameter in parameters:
        declared = get_args(parameter.annotation)
        # Typer would show a switch as `--json <bool>`, and then refuse the value.
        if declared[:1] in ((bool,), (bool | None,)):
            declared[1].metavar = ""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        built = {
            name: bundle(**{f.name: given.pop(f.name) for f in dataclasses.fields(bundle)})
            for name, bundle in bundles.items()
        }
        command(**given, **built)

    by_keyword = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    run.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
