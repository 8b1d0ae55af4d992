"""`mitigate`: what a method gains and costs on held-out data, and the means to put it to use."""

import json
import math
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.auditing.mitigation.base import MITIGATIONS, Change, Method, MitigationTrial
from evenhand.auditing.mitigation.tilt import marked
from evenhand.auditing.mitigation.weights import MemberWeights
from evenhand.auditing.setup import AuditSetup
from evenhand.core.arrays import Floats
from evenhand.core.calendar import Moment
from evenhand.core.dataset import Dataset
from evenhand.core.errors import InputError, setting
from evenhand.core.lazy import cached_property
from evenhand.core.segments import divisions_of
from evenhand.data.held_out import HeldOut
from evenhand.engine.query import Guests, Id, Query, takes_query
from evenhand.engine.resolve import resolve, resolve_rules
from evenhand.evaluation.intervals import json_number
from evenhand.evaluation.protocol import SET_BY_CASES
from evenhand.recommender.model import Model, fit
from evenhand.report import Cell, TableBlock
from evenhand.scorers.base import Scorer
from evenhand.splitting.sampling import Sampler
from evenhand.splitting.splits import SplitKind
from evenhand.tables.source import TableLike

if TYPE_CHECKING:
    import polars as pl

_TOO_SMALL = 0.005
"""A change from less than this is not given as a percentage."""


@dataclass(frozen=True, eq=False, repr=False)
class Mitigation:
    """What `mitigate` returns: the gain and the cost on held-out data, and the means to use it."""

    method: Method
    trial: MitigationTrial
    setup: AuditSetup

    @property
    def changes(self) -> dict[str, Change]:
        """Before and after on held-out data, by measure: first the aim, then the costs."""
        return {change.measure: change for change in self.trial.changes}

    @property
    def helped(self) -> bool:
        """Whether its aim moved the right way on held-out data."""
        return bool(self.trial.changes) and self.trial.changes[0].helped

    @property
    def description(self) -> str:
        """What was done, and a warning if it did not work."""
        if self.helped:
            return self.trial.description
        return f"{self.trial.description} On held-out data this does not help."

    @property
    def usage(self) -> str:
        """How to carry it into recommendations from the command line."""
        if self.trial.scorer is not None:
            spec = shlex.quote(self.trial.scorer.spec)
            return f"To use it, give --scorer {spec} to fit, recommend, batch or serve."
        lists = "To use it on a table of groups, add --rerank GROUPS -o OUT."
        if isinstance(self.method, MemberWeights) and self._weighs_equally:
            return f"{lists} With -o OUT alone, you get each person's --weight for recommend."
        return lists

    @cached_property
    def model(self) -> Model:
        """The audited scorer, or the mitigation's own, fitted on all the data."""
        setup = self.setup
        return fit(setup.data, self.trial.scorer or setup.scorer, setup.seed)

    def weights(
        self,
        members: Iterable[Id],
        *,
        context: Mapping[str, str] | None = None,
        at: Moment | None = None,
        guests: Guests | None = None,
    ) -> dict[str, float]:
        """One group's weights after the mitigation "weights".

        Args:
            members: The members' ids.
            context: As for `Model.recommend`. It matters to strategies that weigh by influence.
            at: As for `Model.recommend`.
            guests: As for `Model.recommend`. A guest's weight does not change.

        Returns:
            For `Model.recommend`'s `weights`: the strategy's own weights, times the fitted one.

        Raises:
            InputError: The mitigation is another, or a member is unknown.
        """
        factors, users = self._factors, self.model.data.users
        query = Query(members, context=context, at=at, guests=guests, **self.setup.query)
        case, _ = resolve(self.model.preferences, query)
        return {
            name: float(weight * (factors[users.find(name)] if name in users else 1.0))
            for name, weight in zip(case.names, case.panel.weights, strict=True)
        }

    def weight_table(self) -> "pl.DataFrame":
        """Everyone's weight, to give to `recommend` or the service.

        Returns:
            A frame of `user` and `weight`. It shows who is in the segment, so keep it private.

        Raises:
            InputError: The mitigation is not "weights", or the strategy sets weights itself.
        """
        import polars as pl

        if not self._weighs_equally:
            raise InputError(
                f"{self.setup.rules.strategy.ranker.name} sets members' weights itself, and a "
                f"table would replace them. Use {setting('rerank')}, or the strategy balanced."
            )
        return pl.DataFrame({"user": self.model.data.users.ids, "weight": self._factors})

    @cached_property
    def _factors(self) -> Floats:
        if not isinstance(self.method, MemberWeights):
            raise InputError(f"The mitigation {self.method.name} fits no lasting member weights.")
        inside = marked(self.trial.targets["users"], self.model.preferences)[0]
        return np.where(inside, self.trial.fitted["weight"], 1.0)

    @property
    def _weighs_equally(self) -> bool:
        return self.setup.rules.strategy.ranker.default_weights in ("equal", "none")

    def rerank(
        self,
        groups: TableLike,
        *,
        context: Mapping[str, str] | None = None,
        at: Moment | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
    ) -> "pl.DataFrame":
        """Lists for a table of groups, with the mitigation applied.

        Args:
            groups: A file or frame of groups, as for `evenhand.batch`.
            context: The context of groups that state none.
            at: The time of groups that state none.
            encoding: The file's text encoding.
            date_order: How the file writes dates: "dmy" or "mdy".

        Returns:
            The frame that `evenhand.batch` gives.

        Raises:
            InputError: The table cannot be read.
        """
        import polars as pl

        from evenhand.batching import batch
        from evenhand.batching.coding import Occasion, coded
        from evenhand.data.batch_groups import read_requests

        data, setup = self.model.data, self.setup
        requests = read_requests(groups, data.contexts, encoding=encoding, date_order=date_order)
        asked, _ = coded(requests, data, pl.Enum(data.users.ids), Occasion.of(data, context, at))
        preferences, rules, _ = resolve_rules(self.model.preferences, Query(**setup.query))
        strategy = rules.strategy
        if len(asked):
            listed, threads = asked.groups, setup.threads
            strategy = self.method.strategy(self.trial, preferences, rules, listed, threads)
        settings = {**setup.query, "strategy": strategy}
        return batch(
            self.model, requests, context=context, at=at, threads=setup.threads, **settings
        )

    def table(self) -> TableBlock:
        """The changes as a table for the report and the terminal."""

        def row(change: Change) -> list[str | Cell]:
            before, after = change.before, change.after
            if math.isnan(after - before):
                return [change.measure, "too little data", "", "", ""]
            share = ""
            if abs(before) > _TOO_SMALL:
                times = abs(after / before)
                share = f"{times - 1:+z.1%}" if times < 2 else f"{times:.1f} times"
            interval = f"{change.low:+z.3f} to {change.high:+z.3f}" * (change.low <= change.high)
            moved = Cell(f"{after - before:+z.3f}", interval)
            return [change.measure, f"{before:.3f}", f"{after:.3f}", moved, share]

        headers = ["Measure", "Before", "After", "Change", "Change in size"]
        return TableBlock(headers, [row(change) for change in self.trial.changes])

    def to_dict(self) -> dict[str, Any]:
        """The method, what was fitted, and each change."""
        return {
            "method": self.method.spec,
            "description": self.description,
            "helped": self.helped,
            "usage": self.usage,
            "segments": {side: target.segment for side, target in self.trial.targets.items()},
            "fitted": {name: json_number(value) for name, value in self.trial.fitted.items()},
            "changes": [change.to_dict() for change in self.trial.changes],
        }

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self) -> "pl.DataFrame":
        """A Polars data frame of each measure before and after, with the change's interval."""
        import polars as pl

        schema = {"measure": str} | dict.fromkeys(("before", "after", "low", "high"), float)
        return pl.DataFrame(self.to_dict()["changes"], schema)

    def __repr__(self) -> str:
        lines = (f"{c.measure}: {c.before:.3f} -> {c.after:.3f}" for c in self.trial.changes)
        return "\n".join([self.description, *lines])


@takes_query(*SET_BY_CASES)
def mitigate(
    data: Dataset,
    method: str | Method,
    by: str | Iterable[str] = (),
    *,
    scorer: str | Scorer = "auto",
    split: SplitKind | None = None,
    test: TableLike | HeldOut | None = None,
    groups: str | Sampler | None = None,
    seed: int = 0,
    threads: int | None = None,
    trained_on: TableLike | None = None,
    **query: Any,
) -> Mitigation:
    """Try a way to close a gap, and measure its gain and its cost on held-out data.

    Args:
        data: What `read` gave.
        method: "weights", "cp", "calibrated" or "fair-mf", with options as in "cp:share=0.1".
        by: The segments to help, as for `audit`.
        scorer: How utilities are learned, as for `fit`.
        split: How to hold out a fifth of the feedback, as for `evaluate`.
        test: A table of held-out feedback, in place of a split.
        groups: How to sample groups, as for `evaluate`. By default the data's own, else random.
        seed: Seeds all chance.
        threads: How many threads to use. By default, one for each core.
        trained_on: The rows that another model's scores came from, as for `evaluate`.
        {query}

    Returns:
        The changes, with a model and the means to apply the method to it.

    Raises:
        InputError: A setting is wrong, or the data lacks what the method needs.

    Examples:
        >>> import evenhand as eh
        >>> fix = eh.mitigate(eh.sample(), "cp:share=0.15", by="provider")
        >>> fix.changes["exposure"].after >= 0.15
        True
    """
    if not isinstance(data, Dataset):
        raise InputError("mitigate takes a data set. Read the file or frame first, with read(...).")
    method, asked = MITIGATIONS.parse(method), list(divisions_of(data, by))
    return tried(
        method,
        AuditSetup.of(data, scorer, split, test, groups, seed, threads, trained_on, **query),
        asked,
    )


def tried(method: Method, setup: AuditSetup, by: Iterable[str]) -> Mitigation:
    return Mitigation(method, method.trial(setup, divisions_of(setup.train, by)), setup)
