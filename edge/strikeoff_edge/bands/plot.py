"""Draws a page with the profile of each region, and its periodic, aperiodic and synthetic bands."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from strikeoff_edge.bands.peaks import threshold
from strikeoff_edge.bands.profile import REGIONS, Profile
from strikeoff_edge.bands.report import Analysis
from strikeoff_edge.bands.sheet import Sheet
from strikeoff_edge.colour import to_srgb
from strikeoff_edge.encoding import encode

_HEIGHT_PX, _PANEL_PX, _GAP_PX, _LEFT_PX, _TOP_PX = 1000, 190, 16, 56, 40
_MOST_PAGE_PX, _KEPT_PX = 1400, 700
_INK, _FAINT, _MASK = "#1c2430", "#c5cad3", (250, 215, 110)
_KINDS = {"periodic": "#d0312d", "aperiodic": "#1a8f4c", "synthetic": "#1f66d1"}
_FONT = ImageFont.load_default(15)


def draw(analysis: Analysis) -> Image.Image:
    page, report = analysis.page, analysis.report
    px_per_mm = _HEIGHT_PX / report["length_mm"]
    picture = _picture(page.sheet, px_per_mm)
    panels_px = _LEFT_PX + picture.width + 3 * _GAP_PX
    width = panels_px + len(REGIONS) * (_PANEL_PX + _GAP_PX)
    caption = textwrap.wrap(f"{report['colour'].capitalize()} page. {report['message']}", (width - _LEFT_PX) // 8)
    canvas = Image.new("RGB", (width, _TOP_PX + _HEIGHT_PX + 60 + 20 * len(caption)), "white")
    canvas.paste(picture, (_LEFT_PX, _TOP_PX))
    pen = ImageDraw.Draw(canvas)
    pen.rectangle((_LEFT_PX, _TOP_PX, _LEFT_PX + picture.width, _TOP_PX + _HEIGHT_PX), outline=_FAINT)
    pen.text((_LEFT_PX - 8, _TOP_PX - 22), "mm", _INK, _FONT, "rm")
    for at_mm in range(0, int(report["length_mm"]), 20 if report["length_mm"] < 500 else 100):
        pen.text((_LEFT_PX - 8, _TOP_PX + at_mm * px_per_mm), str(at_mm), _INK, _FONT, "rm")
    reach = float(np.ceil(max(np.abs(profile.delta_e).max() for profile in page.profiles.values()) + 0.1))
    for number, region in enumerate(REGIONS):
        left = panels_px + number * (_PANEL_PX + _GAP_PX)
        for band in report["bands"]:
            if region in band.get("regions", REGIONS):
                _bar(pen, band, left, left + _PANEL_PX, px_per_mm, 1)
        _panel(pen, page.profiles[region], region, left, reach, px_per_mm)
    for band in report["bands"]:
        _bar(pen, band, panels_px - 3 * _GAP_PX + 2, panels_px - 6, px_per_mm, 4)
    _legend(pen, _TOP_PX + _HEIGHT_PX + 22)
    pen.multiline_text((_LEFT_PX, _TOP_PX + _HEIGHT_PX + 44), "\n".join(caption), _INK, _FONT)
    return canvas


def page_jpeg(sheet: Sheet) -> bytes:
    """The page alone, as the database keeps it."""
    longer_mm = max(len(sheet.light) * sheet.line_mm, sheet.light.shape[1] * sheet.strip_mm)
    return encode(np.asarray(_picture(sheet, _KEPT_PX / longer_mm)), ".jpg", 88)


def _picture(sheet: Sheet, px_per_mm: float) -> Image.Image:
    """The page as analysed: descreened and straight, with what was masked in yellow."""
    pixels = to_srgb(sheet.light)
    area = pixels[sheet.area]
    area[sheet.marked] = 0.5 * area[sheet.marked] + 0.5 * np.array(_MASK)
    width = min(round(sheet.light.shape[1] * sheet.strip_mm * px_per_mm), _MOST_PAGE_PX)
    height = round(len(sheet.light) * sheet.line_mm * px_per_mm)
    return Image.fromarray(pixels.round().astype(np.uint8)).resize((width, height), Image.Resampling.BILINEAR)


def _bar(pen: ImageDraw.ImageDraw, band: dict, left: int, right: int, px_per_mm: float, thickness: int) -> None:
    y = _TOP_PX + band["position_mm"] * px_per_mm
    kind = "synthetic" if band["synthetic"] else "periodic" if band["periodic"] else "aperiodic"
    _stroke(pen, kind, left, right, y, thickness)


def _stroke(pen: ImageDraw.ImageDraw, kind: str, left: int, right: int, y: float, thickness: int) -> None:
    """Solid, dotted or dashed, so that the kinds differ without their colours."""
    on, period = {"periodic": (right - left, right - left), "aperiodic": (2, 6), "synthetic": (9, 15)}[kind]
    for x in range(left, right, period):
        pen.line((x, y, min(x + on, right), y), _KINDS[kind], thickness)


def _panel(pen: ImageDraw.ImageDraw, profile: Profile, name: str, left: int, reach: float, px_per_mm: float) -> None:
    middle, scale, bottom = left + _PANEL_PX / 2, _PANEL_PX / 2 / reach, _TOP_PX + _HEIGHT_PX
    pen.rectangle((left, _TOP_PX, left + _PANEL_PX, bottom), outline=_FAINT)
    pen.text((middle, _TOP_PX - 28), f"{name}, delta E", _INK, _FONT, "mm")
    pen.text((left, _TOP_PX - 10), f"dark {reach:g}", _INK, _FONT, "lm")
    pen.text((left + _PANEL_PX, _TOP_PX - 10), f"{reach:g} light", _INK, _FONT, "rm")
    for side in (-1, 1):
        x = middle + side * min(threshold(profile), reach) * scale
        pen.line((x, _TOP_PX, x, bottom), _FAINT)
    points = np.column_stack([middle + profile.delta_e * scale, _TOP_PX + profile.positions_mm * px_per_mm])
    pen.line(points.ravel().tolist(), _INK)


def _legend(pen: ImageDraw.ImageDraw, y: int) -> None:
    for number, kind in enumerate(_KINDS):
        x = _LEFT_PX + 140 * number
        _stroke(pen, kind, x, x + 40, y, 4)
        pen.text((x + 48, y), kind, _INK, _FONT, "lm")
    x = _LEFT_PX + 140 * len(_KINDS)
    pen.rectangle((x, y - 6, x + 40, y + 6), _MASK)
    pen.text((x + 48, y), "masked", _INK, _FONT, "lm")
