"""The options that say how a model is fitted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.output import notify
from evenhand.core.errors import InputError, setting

if TYPE_CHECKING:
    from evenhand.recommender.model import Model


@dataclass(frozen=True)
class FittingOptions:
    scorer: Annotated[
        str | None, Option(metavar="SPEC", help="How utilities are learned. Default: auto.")
    ] = None
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="Seeds all chance.")] = 0

    def open(self, source: str, reading: ReadingOptions) -> "Model":
        """Load a saved model, or read data and fit one."""
        from evenhand.recommender import model, storage

        if not storage.is_model(source):
            fitted = model.fit(reading.read(source), self.scorer or "auto", self.seed)
            notify(fitted.notices)
            return fitted
        fixed = {"scorer": self.scorer, **vars(reading)}
        # These also describe the question, or a table of groups.
        fixed |= dict.fromkeys(["context", "encoding", "date_order"])
        if given := [name for name, value in fixed.items() if value is not None]:
            raise InputError(
                f"{source} is a fitted model, so {setting(given[0])} cannot apply. "
                "Give that option to evenhand fit, with the data."
            )
        return model.load(source)
