"""The options for judging another model's scores on held-out data."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evenhand.cli.options.reading import ReadingOptions
from evenhand.cli.options.targets import check_apart, check_ending
from evenhand.cli.output import notify

if TYPE_CHECKING:
    from evenhand.core.dataset import Dataset


def _training(summary: str) -> Any:
    return Option(metavar="FILE", help=summary, rich_help_panel="Another model's scores")


@dataclass(frozen=True)
class TrainingOptions:
    export_training: Annotated[
        Path | None, _training("Only write the rows to train it on, as .csv or .parquet.")
    ] = None
    trained_on: Annotated[Path | None, _training("The rows that it was trained on.")] = None

    def check(self, source: str, reading: ReadingOptions, test: Path | None) -> None:
        check_ending(self.export_training, "--export-training", ".csv", ".parquet")
        check_apart(self.export_training, source, reading, test)

    def export(self, data: "Dataset", **protocol: Any) -> bool:
        """Write the training rows if they were asked for, and say whether they were."""
        from evenhand.data.writing import write_new_table
        from evenhand.evaluation import training_rows

        if self.export_training is None:
            return False
        rows = training_rows(data, **protocol)
        write_new_table(rows, self.export_training)
        notify(
            [
                f"Wrote {len(rows):,} of {len(data.feedback):,} rows to {self.export_training}. "
                "Train on them alone, then repeat this command with --scores FILE "
                f"--trained-on {self.export_training} in place of --export-training."
            ]
        )
        return True
