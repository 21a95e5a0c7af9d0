"""`strikeoff compare`: one photo against another."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING

import click

from strikeoff_edge.errors import InputError
from strikeoff_host.commands._output import json_option, print_json

if TYPE_CHECKING:
    from strikeoff_edge.compare.defects import Comparison, Defect

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


@click.command()
@click.argument("good", type=click.Path(path_type=Path))
@click.argument("suspect", type=click.Path(path_type=Path))
@click.option(
    "--picture", type=click.Path(path_type=Path), help="Write both photos with the defects marked (PNG or JPEG)."
)
@json_option
def command(good: Path, suspect: Path, picture: Path | None, as_json: bool) -> None:
    """Inspect a photo of print against a photo of good print.

    Needs no separations and no teaching. The web runs down the picture.

    \b
    Example:
      strikeoff compare good.jpg suspect.jpg --picture marked.png
    """
    if picture and picture.suffix.lower() not in _PICTURE_SUFFIXES:
        raise InputError(f"{picture}: the picture's name must end in .png or .jpg")
    if picture and picture.exists() and (picture.samefile(good) or picture.samefile(suspect)):
        raise InputError(f"{picture}: the picture would overwrite one of the photos; choose another name")
    # Loading is most of this command's time. It makes no garbage, so spare the collector now and at exit.
    gc.disable()
    try:
        comparison = _compare(good, suspect, picture)
    finally:
        gc.freeze()
        gc.enable()
    if as_json:
        print_json(comparison.report())
    else:
        click.echo(_summary(comparison))


def _compare(good: Path, suspect: Path, picture: Path | None) -> "Comparison":
    from strikeoff_edge.compare.photos import check_photo, compare_photos
    from strikeoff_edge.files.images import read_image

    photos = []
    for path in (good, suspect):
        photos.append(read_image(path).pixels)
        check_photo(photos[-1], str(path))
    comparison = compare_photos(*photos)
    if picture:
        import PIL.Image

        from strikeoff_edge.compare.picture import marked_picture

        PIL.Image.fromarray(marked_picture(photos[0], photos[1], comparison)).save(picture, quality=92)
    return comparison


def _summary(comparison: "Comparison") -> str:
    count = len(comparison.defects)
    found = "No defects" if count == 0 else "1 defect" if count == 1 else f"{count} defects"
    if not comparison.matched:
        lines = [
            "Not compared: the photos do not show the same part of the design. Take them again of the same motifs."
        ]
        lines += [f"{found} stood out even so."] if count else []
    else:
        lines = [f"{found}; {comparison.inspected_share:.0%} of the suspect photo could be compared."]
    return "\n".join(lines + [f"{number:3}  {_line(defect)}" for number, defect in enumerate(comparison.defects, 1)])


def _line(defect: "Defect") -> str:
    left, top, right, bottom = defect.box
    what = defect.kind.replace("_", "-" if defect.kind in ("stick_in", "off_shade") else " ")
    if defect.colour:
        what += f", {defect.colour} ({defect.swatch})"
    if defect.offset_px:
        across, along = defect.offset_px
        where = f"prints {abs(across):.1f} px {'right' if across > 0 else 'left'}"
        where += f" and {abs(along):.1f} px {'down' if along > 0 else 'up'}"
    else:
        where = f"{right - left} x {bottom - top} px at x {(left + right) // 2}, y {(top + bottom) // 2}"
    return f"{what}: {where}; confidence {defect.confidence:.2f}"
