"""evenhand evaluate"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from evenhand.cli.flags import with_flags
from evenhand.cli.options.common import Data, Json, ParallelOptions, in_panel, number
from evenhand.cli.options.query import query_flags
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.options.targets import check_ending, check_report
from evenhand.cli.options.training import TrainingOptions
from evenhand.cli.output import notify, print_json, progress
from evenhand.cli.views.evaluation import show_evaluation
from evenhand.core.errors import InputError, quoted
from evenhand.engine.query import GROUP_FIELDS

if TYPE_CHECKING:
    from evenhand.cli.options.query import SharedFlags
    from evenhand.core.dataset import Dataset
    from evenhand.evaluation.protocol import Test
else:
    SharedFlags = query_flags(*GROUP_FIELDS, "at", "k", "strategy")

_CSV_START = b"strategy,k,metric,"
_testing, _judging = in_panel("What to test on"), in_panel("How to judge")


@dataclass(frozen=True)
class ProtocolOptions:
    test: Annotated[Path | None, _testing("FILE", "Held-out choices, or held-out feedback.")] = None
    groups: Annotated[
        str | None,
        _testing(
            "SPEC", "real, random, similar, divergent, outlier or minority; as in random:size=4."
        ),
    ] = None
    split: Annotated[
        Literal["time", "latest", "random"] | None,
        _testing(
            "time|latest|random", "Hold out 20%: after one cut in time, each user's latest, or any."
        ),
    ] = None
    ephemeral: Annotated[
        bool,
        Option(
            "--ephemeral",
            help="Only groups that never chose together in training.",
            rich_help_panel="What to test on",
        ),
    ] = False

    def held_out(self, data: "Dataset", reading: ReadingOptions) -> "Test | None":
        from evenhand.evaluation.protocol import read_test

        if self.test is None:
            return None
        return read_test(self.test, data, self.groups is not None, **reading.arguments())


@dataclass(frozen=True)
class MeasureOptions:
    max_loss: Annotated[str, _judging("SHARE", "The accuracy to give up: 0.05 or 5%.")] = "5%"
    accuracy: Annotated[
        str | None, _judging("MEASURE", "Default: recall for real choices, else ndcg.")
    ] = None
    fairness: Annotated[
        str | None,
        _judging("MEASURE", "Default: worst-off-ndcg; without likes, min-satisfaction."),
    ] = None
    metric: Annotated[
        list[str] | None, _judging("MEASURE", "Show these too, and skip the rest. Repeat it.")
    ] = None
    rounds: Annotated[
        int | None, _judging("N", "Let each group choose N times with a ledger. Default k: 1.")
    ] = None
    explainer: Annotated[
        list[str] | None, _judging("SPEC", "Also measure this explainer. Repeat it.")
    ] = None
    ask: Annotated[
        list[int] | None,
        _judging("N", "Also replay rooms that ask each member up to N questions. Repeat it."),
    ] = None

    def loss(self) -> float:
        written = self.max_loss.strip()
        return number(written.removesuffix("%"), "--max-loss") / (100 if "%" in written else 1)


def evaluate(
    source: Data,
    testing: ProtocolOptions,
    judging: MeasureOptions,
    shared: SharedFlags,
    training: TrainingOptions,
    reading: ReadingOptions,
    parallel: ParallelOptions,
    strategy: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="Repeat it, or give all. The first is the baseline."),
    ] = None,
    scorer: Annotated[
        list[str] | None,
        Option(
            metavar="SPEC", help="How utilities are learned. Repeat it to compare. Default: auto."
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="Seeds all chance.")] = 0,
    k: Annotated[list[int] | None, Option("-k", metavar="N", help="Repeat it. Default: 5.")] = None,
    report: Annotated[Path | None, Option(metavar="F.html", help="Write the report.")] = None,
    csv: Annotated[Path | None, Option(metavar="F.csv", help="Write every figure.")] = None,
    as_json: Json = False,
) -> None:
    """Compare strategies, or scorers, on held-out data, and say which to use."""
    from evenhand import evaluation

    check_report(report)
    check_ending(csv, "--csv", ".csv")
    if csv and csv.exists() and not _holds_figures(csv):
        raise InputError(
            f"--csv would replace {quoted(csv.name)}, which is not an earlier evaluation. "
            "Name another file."
        )
    training.check(source, reading, testing.test)
    max_loss, data = judging.loss(), reading.read(source)
    protocol = {**vars(testing), "test": testing.held_out(data, reading), "seed": seed}
    if training.export(data, **protocol):
        return
    with progress("Evaluating") as advance:
        result = evaluation.evaluate(
            data,
            strategy or None,
            k=k or None,
            **protocol,
            trained_on=training.trained_on,
            scorer=scorer or "auto",
            max_loss=max_loss,
            accuracy=judging.accuracy,
            fairness=judging.fairness,
            metrics=judging.metric or None,
            rounds=judging.rounds,
            explainers=judging.explainer or (),
            ask=judging.ask or None,
            progress=advance,
            **vars(parallel),
            **shared.settings(),
        )
    notify(result.notices)
    if report:
        with progress("Drawing the report") as advance:
            worded = replace(result, notices=tuple(map(with_flags, result.notices)))
            worded.to_html(
                report, options=_flags(reading, testing.test, training.trained_on), progress=advance
            )
    if csv:
        result.to_csv(csv)
    if as_json:
        print_json(result.to_dict())
    else:
        show_evaluation(result)
    notify(f"Wrote {path}." for path in (report, csv) if path)


def _holds_figures(path: Path) -> bool:
    """Any other table is the user's own, and may be one that the data is read from."""
    with path.open("rb") as table:
        start = table.read(len(_CSV_START))
    return start in (b"", _CSV_START)


def _flags(reading: ReadingOptions, test: Path | None, trained_on: Path | None) -> list[str]:
    """The options that said what to read, with files by name only, since reports travel."""
    words = []
    for name, given in {**vars(reading), "test": test, "trained_on": trained_on}.items():
        flag = name.replace("_", "-")
        if isinstance(given, bool):
            words.append(f"--{flag}" if given else f"--no-{flag}")
            continue
        for value in given if isinstance(given, list | tuple) else [given] * (given is not None):
            words += [f"--{flag}", str(getattr(value, "name", value))]
    return words
