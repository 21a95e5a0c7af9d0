"""`strikeoff bands`: bands on scanned flat-tone pages."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strikeoff_host.commands._output import json_option
from strikeoff_host.commands._repeats import (
    Batch,
    direction_option,
    dpi_option,
    machine_option,
    method_option,
    pool_option,
)

if TYPE_CHECKING:
    from strikeoff_edge.bands.report import Analysis

_FILE = click.Path(path_type=Path)
_MOST_LISTED = 40


@click.command("bands")
@click.argument("scans", metavar="PAGE...", nargs=-1, required=True, type=_FILE)
@dpi_option
@direction_option
@machine_option
@method_option
@pool_option
@click.option("--weights", type=_FILE, metavar="FILE", help="Your own visibility weights, from `visibility fit`.")
@click.option("--plot", type=_FILE, metavar="FILE", help="Draw the page and its bands (PNG, JPEG or PDF).")
@click.option("--db", type=_FILE, metavar="FILE", help="Log each page to this host database.")
@click.option("--printer", metavar="NAME", help="The printer to log the pages under.")
@json_option
def command(
    scans: tuple[Path, ...],
    dpi: float | None,
    direction: str,
    machine: Path | None,
    method: str,
    pool: bool,
    weights: Path | None,
    plot: Path | None,
    db: Path | None,
    printer: str | None,
    as_json: bool,
) -> None:
    """Find bands on scanned flat-tone pages, and name the roller.

    The pages of one PDF or TIFF pool their evidence, colour by colour. With several pages, plots are numbered.

    \b
    Example:
      strikeoff bands scan.png --machine printer.toml --plot bands.png
    """
    if (db is None) != (printer is None):
        raise click.UsageError("--db and --printer go together.")
    if plot and plot.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf"):
        raise click.UsageError("--plot must end in .png, .jpg or .pdf.")

    from strikeoff_edge.bands.machine import read_machine
    from strikeoff_edge.bands.page import measure_file
    from strikeoff_edge.bands.report import judge_files, summarise
    from strikeoff_edge.bands.visibility import load_visibility

    batch = Batch(scans, as_json, pool, method)
    rollers, visibility = read_machine(machine) if machine else [], load_visibility(weights)
    pages_done = 0
    for path, analyses in batch.results(
        lambda path: list(measure_file(path, dpi, direction, visibility)),
        lambda files: judge_files(files, method, rollers),
    ):
        lines = []
        for number, analysis in enumerate(analyses, 1):
            pages_done += 1
            page = f", page {number}" if len(analyses) > 1 else ""
            lines += _describe(f"{path}{page}", analysis.report)
            if plot:
                alone = len(scans) == len(analyses) == 1
                _save_plot(analysis, plot if alone else plot.with_stem(f"{plot.stem}-{pages_done}"), scans)
            if db and printer is not None:
                _log(analysis, db, printer, path.name + page)
        batch.show(path, summarise(analyses).report, lines)


def _describe(name: str, report: dict[str, Any]) -> list[str]:
    lines = [f"{name} ({report['colour']}): {report['message']}"]
    for band in report["bands"][:_MOST_LISTED]:
        if band["synthetic"]:
            lines.append(f"  {band['position_mm']:6.1f} mm  missing")
        else:
            lines.append(
                f"  {band['position_mm']:6.1f} mm  {'periodic' if band['periodic'] else 'aperiodic':9}  "
                f"{band['polarity']:5}  delta E {band['delta_e']:4.1f}  {band['width_mm']:3.1f} mm wide  "
                + ", ".join(band["regions"])
            )
    if len(report["bands"]) > _MOST_LISTED:
        lines.append(f"  and {len(report['bands']) - _MOST_LISTED} more; --json lists them all")
    return lines


def _save_plot(analysis: "Analysis", target: Path, scans: tuple[Path, ...]) -> None:
    from strikeoff_edge.bands.plot import draw

    if target.exists() and any(scan.exists() and target.samefile(scan) for scan in scans):
        raise click.ClickException(f"{target}: the plot would overwrite a scan; choose another name")
    draw(analysis).save(target)


def _log(analysis: "Analysis", db: Path, printer: str, label: str) -> None:
    from strikeoff_edge.bands.plot import page_jpeg
    from strikeoff_host.client import submit

    submit(db, "file_page", printer=printer, label=label, result=analysis.report, jpeg=page_jpeg(analysis.page.sheet))
