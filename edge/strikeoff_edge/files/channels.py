"""Which channels of a Photoshop file or TIFF are screens."""

import io
from dataclasses import replace

from psd_tools.constants import AlphaChannelMode, Resource
from psd_tools.psd.image_resources import ImageResources

from strikeoff_edge.files.raster import Raster, reading
from strikeoff_edge.files.tiff import Page


def name_extras(extras: list[Raster], resources: ImageResources) -> tuple[list[Raster], list[Raster]]:
    """The channels after those of the colour mode, under Photoshop's names; and those of them that are screens."""
    typed = resources.get_data(Resource.ALPHA_NAMES_UNICODE) or resources.get_data(Resource.ALPHA_NAMES_PASCAL)
    names = _last([name.strip("\0 ") for name in typed or ()], len(extras), "")
    extras = [replace(channel, name=name) for channel, name in zip(extras, names, strict=True)]
    display = resources.get_data(Resource.DISPLAY_INFO)
    modes = _last([channel.mode for channel in getattr(display, "alpha_channels", ())], len(extras), None)
    spots = [channel for channel, mode in zip(extras, modes, strict=True) if mode == AlphaChannelMode.SPOT]
    saved = [channel for channel in extras if not is_transparency(channel)]
    # One lone alpha channel is a saved selection. Several are how many studios keep separations.
    return extras, spots or (saved if len(saved) > 1 else [])


def is_transparency(extra: Raster) -> bool:
    return extra.name in ("", "Transparency")


def tiff_channels(page: Page) -> tuple[list[Raster], list[Raster]]:
    """The channels that are screens, none if the page is one picture; and all that a job may name."""
    colours, extras = page.channels()
    if (block := page.photoshop_resources) and extras:
        with reading(page.path, AssertionError):
            extras, spots = name_extras(extras, ImageResources.read(io.BytesIO(len(block).to_bytes(4) + block)))
    else:
        spots = [channel for channel, is_spot in zip(extras, page.extras, strict=False) if is_spot]
        # Beside grey or RGB, one lone channel with no name is transparency.
        spots = spots if len(spots) > 1 or len(colours) not in (1, 3) else []
    # Photoshop's colour channels show a preview of its spots. Other programs keep more screens there.
    are_screens = page.has_own_inks or (spots and not block and len(colours) != 3)
    return [colour for colour in colours if are_screens and not colour.is_blank()] + spots, colours + extras


def _last(values: list, count: int, filler: object) -> list:
    """These lists describe the last channels, and may leave out the transparency before them."""
    return ([filler] * count + values)[len(values) :]
