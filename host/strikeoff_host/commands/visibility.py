"""`strikeoff visibility`: label bands and refit the classifier that decides which can be seen."""

import csv
import sys
from pathlib import Path
from typing import Any

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import json_option, print_json, progress
from strikeoff_host.commands._repeats import direction_option, dpi_option

_COUNTS = ("fold", "fn", "fp", "tn", "tp", "total")


@click.group("visibility")
def command() -> None:
    """Teach the band classifier what you can see.

    \b
    Example:
      strikeoff visibility list scan1.png scan2.png > labels.csv
      strikeoff visibility fit labels.csv --output weights.toml
    """


@command.command("list")
@click.argument("scans", metavar="PAGE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@dpi_option
@direction_option
def list_peaks(scans: tuple[Path, ...], dpi: float | None, direction: str) -> None:
    """Print every peak, faint ones too, as CSV. Fill in `visible` with yes or no.

    \b
    Example:
      strikeoff visibility list scan.png > labels.csv
    """
    from strikeoff_edge.bands.page import measure_file
    from strikeoff_edge.bands.report import describe_band
    from strikeoff_edge.bands.visibility import FEATURES, load_visibility

    columns = ("position_mm", "polarity", *FEATURES)
    rows: list[list[Any]] = [["file", "page", *columns, "visible"]]
    for path in progress(scans, "Measuring"):
        # Led by ./, no name can be taken for a spreadsheet formula.
        name = path if path.is_absolute() else f"./{path}"
        for number, page in enumerate(measure_file(path, dpi, direction, load_visibility()), 1):
            for band in map(describe_band, sorted(page.bands + page.faint, key=lambda band: band.position_mm)):
                rows.append([name, number, *(band[column] for column in columns), ""])
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)


@command.command("fit")
@click.argument("labels", required=False, type=click.Path(path_type=Path))
@click.option("--model", is_flag=True, help="Fit to the model observer, as the shipped weights are, instead of LABELS.")
@click.option(
    "--output", type=click.Path(path_type=Path), metavar="FILE", help="Save the weights for `bands --weights`."
)
@click.option("--folds", type=click.IntRange(2, 100), default=9, show_default=True)
@click.option("--shuffles", type=click.IntRange(1, 1000), default=100, show_default=True, help="Times to reshuffle.")
@json_option
def fit(labels: Path | None, model: bool, output: Path | None, folds: int, shuffles: int, as_json: bool) -> None:
    """Fit the classifier and print its k-fold table.

    \b
    Example:
      strikeoff visibility fit labels.csv --output weights.toml
    """
    from strikeoff_edge.bands import training, vision

    if model == (labels is not None):
        raise click.UsageError("Give either a file of labels or --model.")
    if output and output.exists():
        _refuse_unless_weights(output)
    features, visible = training.read_labels(labels) if labels else vision.model_labels()
    source = f"{len(visible)} labels from {labels.name}" if labels else vision.DESCRIPTION
    tables = [
        training.cross_validate(features, visible, folds, seed) for seed in progress(range(shuffles), "Validating")
    ]
    accuracies = [training.average(table)["accuracy"] or 0.0 for table in tables]
    reshuffled = {"mean": sum(accuracies) / shuffles, "least": min(accuracies), "most": max(accuracies)}
    if output:
        output.write_text(training.fit_visibility(features, visible, source).to_toml(), encoding="utf-8")
    mean = training.average(tables[0])
    if as_json:
        print_json({"labels": source, "folds": tables[0], "average": mean, "reshuffled_accuracy": reshuffled})
        return
    click.echo(source)
    click.echo("".join(f"{name:>8}" for name in _COUNTS) + "".join(f"{name:>13}" for name in training.MEASURES))
    for row in [*tables[0], {"fold": "average", **mean}]:
        shares = ("-" if row[name] is None else f"{row[name]:.4f}" for name in training.MEASURES)
        click.echo("".join(f"{row.get(name, ''):>8}" for name in _COUNTS) + "".join(f"{share:>13}" for share in shares))
    click.echo("Accuracy over {} shuffles: {mean:.4f}, from {least:.4f} to {most:.4f}".format(shuffles, **reshuffled))


def _refuse_unless_weights(output: Path) -> None:
    from strikeoff_edge.bands.visibility import load_visibility

    try:
        load_visibility(output)
    except InputError:
        raise InputError(f"{output}: exists, and holds no weights; name another file") from None
