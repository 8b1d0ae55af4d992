"""evenhand audit"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Exit, Option

from evenhand.cli.flags import with_flags
from evenhand.cli.options.common import Data, Json, Threads, in_panel
from evenhand.cli.options.fitting import FittingOptions
from evenhand.cli.options.query import SharedFlags
from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.options.targets import check_apart, check_ending, check_report
from evenhand.cli.options.training import TrainingOptions
from evenhand.cli.output import notify, print_json
from evenhand.cli.views.audit import show_audit, show_mitigation
from evenhand.core.errors import InputError

if TYPE_CHECKING:
    from evenhand.auditing import Mitigation
    from evenhand.core.dataset import Dataset

_OUTSIDE = re.compile(r"prediction$|predictions\.")
_judging, _closing = in_panel("What to judge by"), in_panel("Closing a gap")


@dataclass(frozen=True)
class AuditOptions:
    split: Annotated[
        Literal["time", "latest", "random"] | None,
        _judging(
            "time|latest|random", "Hold out 20%: after one cut in time, each user's latest, or any."
        ),
    ] = None
    test: Annotated[Path | None, _judging("FILE", "Held-out feedback, in place of a split.")] = None
    groups: Annotated[
        str | None, _judging("SPEC", "Default: the real groups, else random groups of 4.")
    ] = None
    predictions: Annotated[
        Path | None, _judging("FILE", "Another system's user, item, rating and prediction.")
    ] = None
    shuffles: Annotated[int, _judging("N", "How often labels are shuffled.")] = 1000


@dataclass(frozen=True)
class MitigationOptions:
    mitigate: Annotated[
        str | None, _closing("SPEC", "Try weights, cp, calibrated or fair-mf, and show the cost.")
    ] = None
    rerank: Annotated[
        Path | None, _closing("GROUPS", "Apply it to a table of groups, as for batch.")
    ] = None
    output: Annotated[
        Path | None,
        _closing(
            "OUT", "A .csv or .parquet file for those lists, else for weights.", "-o", "--output"
        ),
    ] = None

    def check(self) -> None:
        from evenhand.auditing.mitigation import MITIGATIONS, MemberWeights

        method = MITIGATIONS.parse(self.mitigate) if self.mitigate else None
        writes = self.rerank or isinstance(method, MemberWeights)
        if (self.rerank or self.output) and not (method and writes and self.output):
            raise InputError("To write lists, give all of --mitigate SPEC --rerank GROUPS -o OUT.")
        check_ending(self.output, "-o", ".csv", ".parquet")

    def check_output(self) -> None:
        from evenhand.batching.job import OUTPUT, WITH_REASONS
        from evenhand.data.writing import refuse_replacing_data

        if self.output and self.rerank:
            refuse_replacing_data(self.output, "lists", [*OUTPUT], [*WITH_REASONS])
        elif self.output:
            refuse_replacing_data(self.output, "weights", ["user", "weight"])


def audit(
    source: Data,
    holding: AuditOptions,
    closing: MitigationOptions,
    shared: SharedFlags,
    training: TrainingOptions,
    reading: ReadingOptions,
    fitting: FittingOptions,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="ATTRIBUTE",
            help="Such as gender, 'age<25', 'gender & age<25', activity or popularity. Repeat it.",
        ),
    ] = None,
    report: Annotated[Path | None, Option(metavar="F.html", help="Write the report.")] = None,
    fail_on_disparity: Annotated[
        bool,
        Option(
            "--fail-on-disparity", help="Exit with 1 if there is one, or too little data to tell."
        ),
    ] = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Find who is served worse, tell that from chance, and try ways to close the gap."""
    from evenhand import auditing
    from evenhand.tables.table import Conventions

    check_report(report)
    closing.check()
    if (shared.at or reading.situation()) and not closing.rerank:
        raise InputError(
            "An audit covers all situations. --at and a context's value need --rerank."
        )
    columns = reading.arguments().get("columns", {})
    of_data = [f"{role}={header}" for role, header in columns.items() if not _OUTSIDE.match(role)]
    reading = replace(cast("Any", reading), column=of_data or None)
    check_apart(closing.output, source, reading, closing.rerank, holding.test, holding.predictions)
    closing.check_output()
    training.check(source, reading, holding.test)
    data = reading.read(source)
    notify(data.notices)
    setup = _setup(data, holding, shared, reading, fitting)
    protocol = {name: setup.get(name) for name in ("test", "split", "seed")}
    if training.export(data, groups="random", **protocol):
        return
    setup |= {"threads": threads, "trained_on": training.trained_on}
    if closing.mitigate and not (by or report or fail_on_disparity or holding.predictions):
        fix = auditing.mitigate(data, closing.mitigate, **setup)
        notify(fix.setup.notices)
        _write(fix, closing, shared, reading)
        if as_json:
            print_json({"mitigation": fix.to_dict()})
        else:
            show_mitigation(fix, bool(closing.rerank))
        return
    result = auditing.audit(
        data,
        by or (),
        predictions=holding.predictions,
        shuffles=holding.shuffles,
        mitigate=closing.mitigate,
        columns=columns,
        conventions=Conventions(encoding=reading.encoding, decimal=reading.decimal),
        **setup,
    )
    notify([*result.reading, *result.notices])
    if result.mitigation:
        _write(result.mitigation, closing, shared, reading)
    if report:
        replace(result, notices=tuple(map(with_flags, result.notices))).to_html(report)
        notify([f"Wrote {report}."])
    if as_json:
        print_json(result.to_dict())
    else:
        show_audit(result, bool(closing.rerank))
    if fail_on_disparity and not result.passed:
        notify(f"Nothing could be judged by {by}, so the audit fails." for by in result.unjudged)
        raise Exit(1)


def _setup(
    data: "Dataset",
    holding: AuditOptions,
    shared: SharedFlags,
    reading: ReadingOptions,
    fitting: FittingOptions,
) -> dict[str, Any]:
    from evenhand.data.held_out import read_held_out

    test = holding.test and read_held_out(holding.test, data, **reading.arguments())
    given = {"split": holding.split, "test": test, "groups": holding.groups, **vars(fitting)}
    query = {name: value for name, value in shared.settings().items() if name != "at"}
    return query | {name: value for name, value in given.items() if value is not None}


def _write(
    fix: "Mitigation", closing: MitigationOptions, shared: SharedFlags, reading: ReadingOptions
) -> None:
    from evenhand.data.writing import write_table

    if closing.rerank and closing.output:
        lists = fix.rerank(
            closing.rerank,
            context=reading.situation(),
            at=shared.at,
            encoding=reading.encoding,
            date_order=reading.date_order,
        )
        write_table(lists, closing.output)
        failed = lists["error"].count()
        notify([f"Wrote {closing.output}." + f" Groups with an error: {failed:,}." * bool(failed)])
    elif closing.output:
        write_table(fix.weight_table(), closing.output)
        notify([f"Wrote {closing.output}. It shows who is in the segment, so keep it private."])
