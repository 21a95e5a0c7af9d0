"""`strikeoff testpage`: the flat pages to print and scan."""

from pathlib import Path

import click

_TONERS = ("cyan", "magenta", "yellow", "black")


@click.command("testpage")
@click.argument("pdf", required=False, default="testpage.pdf", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--colour",
    "toners",
    type=click.Choice(_TONERS, case_sensitive=False),
    multiple=True,
    default=_TONERS,
    help="A page of this toner; may repeat.  [default: all four]",
)
@click.option(
    "--paper", type=click.Choice(["a4", "a3", "letter", "legal"], case_sensitive=False), default="a4", show_default=True
)
@click.option("--tone", type=click.IntRange(20, 90), default=50, show_default=True, help="Per cent of full coverage.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(pdf: Path, toners: tuple[str, ...], paper: str, tone: int, force: bool) -> None:
    """Write flat cyan, magenta, yellow and black pages to print.

    \b
    Example:
      strikeoff testpage pages.pdf --paper letter
    """
    from strikeoff_edge.bands.testpage import write_test_pages

    if pdf.suffix.lower() != ".pdf":
        raise click.UsageError("The file's name must end in .pdf.")
    if pdf.exists() and not force:
        raise click.ClickException(f"{pdf}: the file exists; choose another name, or add --force")
    write_test_pages(pdf, toners, paper, tone)
    click.echo(f"Wrote {pdf}: {', '.join(toners)}. Print it at actual size, scan the pages, and run `strikeoff bands`.")
