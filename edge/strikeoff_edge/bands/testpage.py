"""The flat cyan, magenta, yellow and black pages to print."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

PAPER_MM = {"a4": (210, 297), "a3": (297, 420), "letter": (215.9, 279.4), "legal": (215.9, 355.6)}
TONERS = ("cyan", "magenta", "yellow", "black")
_DPI = 200
_MARGIN_MM, _HEADING_MM = 6, 12


def draw_test_page(toner: str, paper: str, tone_percent: int) -> Image.Image:
    """A CMYK page that uses one toner alone, so that its bands can come from that colour's parts only."""
    px_per_mm = _DPI / 25.4
    width, height = (round(side * px_per_mm) for side in PAPER_MM[paper])
    margin, heading = round(_MARGIN_MM * px_per_mm), round(_HEADING_MM * px_per_mm)
    plate = Image.new("L", (width, height))
    pen = ImageDraw.Draw(plate)
    pen.rectangle((margin, heading, width - margin, height - margin), round(2.55 * tone_percent))
    label = f"Strikeoff test page: {toner} {tone_percent} %. Print at actual size, and scan with this edge at the top."
    pen.text((margin, heading - px_per_mm * 2), label, 255, ImageFont.load_default(3 * px_per_mm), "ls")
    return Image.merge("CMYK", [plate if name == toner else Image.new("L", plate.size) for name in TONERS])


def write_test_pages(path: Path, toners: tuple[str, ...], paper: str, tone_percent: int) -> None:
    first, *rest = (draw_test_page(toner, paper, tone_percent) for toner in toners)
    first.save(
        path, "PDF", save_all=True, append_images=rest, resolution=_DPI, quality=95, title="Strikeoff test pages"
    )
