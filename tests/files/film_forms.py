"""Writers of separations in each form. One takes a folder and open screens, and returns the job file's lines."""

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pyvips

from films import DPI, NAMES, grey, save_channels_tiff, save_films, save_plain, save_psd

INKS = [(20, 30, 90), (230, 120, 150), (40, 60, 150)]
SPOTS = [(name, 2) for name in NAMES]


def transparent(image, mode="RGBA", colour=(0, 0, 0)):
    ink = PIL.Image.new("RGBA", image.size, colour)
    ink.putalpha(PIL.ImageOps.invert(image))
    return ink.convert(mode)


def two_colour_palette(image):
    indexed = PIL.Image.fromarray((np.asarray(image) == 0).astype(np.uint8))
    indexed.putpalette([255, 255, 255, 0, 0, 0])
    return indexed


def black_plate(image):
    blank = PIL.Image.new("L", image.size)
    return PIL.Image.merge("CMYK", [blank, blank, blank, PIL.ImageOps.invert(image)])


BY_PILLOW = {
    "group 4": (".tif", lambda image: image.convert("1"), {"compression": "group4"}),
    "group 4, white is zero": (
        ".tif",
        lambda image: image.convert("1"),
        {"compression": "group4", "tiffinfo": {262: 0}},
    ),
    "group 4, one strip": (".TIF", lambda image: image.convert("1"), {"compression": "group4", "strip_size": 2**30}),
    "grey, white is zero": (".tiff", lambda image: image, {"tiffinfo": {262: 0}}),
    "lzw": (".tif", lambda image: image, {"compression": "tiff_lzw"}),
    "1-bit png": (".png", lambda image: image.convert("1"), {}),
    "1-bit bmp": (".bmp", lambda image: image.convert("1"), {}),
    "1-bit bmp, palette reversed": (".bmp", two_colour_palette, {}),
    "grey bmp": (".BMP", lambda image: image, {}),
    "rgb bmp": (".bmp", lambda image: image.convert("RGB"), {}),
    "palette png": (".png", two_colour_palette, {}),
    "palette tiff": (".tif", two_colour_palette, {}),
    "16-bit png": (".png", lambda image: PIL.Image.fromarray(np.asarray(image) * np.uint16(257)), {}),
    "16-bit tiff": (".tif", lambda image: PIL.Image.fromarray(np.asarray(image) * np.uint16(257)), {}),
    "transparent png": (".png", transparent, {}),
    "transparent grey png": (".png", lambda image: transparent(image, "LA"), {}),
    "transparent tiff": (".tif", transparent, {}),
    "transparent palette": (".png", lambda image: two_colour_palette(image), {"transparency": 0}),
    "in its own ink": (".png", lambda image: PIL.ImageOps.colorize(image, (220, 90, 60), "white"), {}),
    "in its own ink on clear": (".png", lambda image: transparent(image, colour=(90, 160, 220)), {}),
    "black plate of cmyk": (".tif", black_plate, {}),
    "wrong suffix": (".tif", lambda image: image, {"format": "PNG"}),
}


def by_pillow(suffix, convert, options):
    def save(image, path):
        convert(image).save(path, dpi=DPI, **options)

    return lambda folder, films: save_films(folder, save, suffix, films)


def by_libvips(convert=lambda image: image, **options):
    def save(image, path):
        convert(pyvips.Image.new_from_array(np.asarray(image))).tiffsave(path, xres=10, yres=10, **options)

    return lambda folder, films: save_films(folder, save, films=films)


def deep_and_clear(image):
    return (image * 0).bandjoin((255 - image) * 257).cast("ushort").copy(interpretation="grey16")


def big_endian_bigtiff(folder, films):
    def save(image, path):
        save_channels_tiff(path, "b-w", [np.asarray(image) * np.uint16(257)], order=">", is_big=True)

    return save_films(folder, save, films=films)


def unequal_dpi(folder, films):
    def save(image, path):
        image.resize((2 * image.width, image.height), 0).convert("1").save(path, dpi=(508, 254))

    return save_films(folder, save, films=films)


def no_dpi(folder, films):
    return save_films(folder, PIL.Image.Image.save, ".png", films).replace("file =", "dpi = 254\nfile =")


def negative(folder, films):
    return save_films(folder, save_plain, films=[~film for film in films]).replace("file =", "negative = true\nfile =")


def half_drop(folder, films):
    return save_films(folder, save_plain, films=[film[:, : film.shape[1] // 2] for film in films])


def in_one_file(name, save):
    def write(folder, films):
        save(folder / name, [grey(film) for film in films])
        return "".join(f'[[screen]]\nname = "{screen}"\nfile = "{name}"\n' for screen in NAMES)

    return write


def save_pages(path, planes):
    first, *others = (PIL.Image.fromarray(plane > 0) for plane in planes)
    first.save(path, save_all=True, append_images=others, dpi=DPI, compression="group4")


def save_indexed(path, planes):
    image = PIL.Image.fromarray(sum(number * (plane == 0) for number, plane in enumerate(planes, 1)).astype(np.uint8))
    image.putpalette([255, 255, 255, *np.ravel(INKS).tolist()])
    image.save(path, dpi=DPI)


def after_blanks(planes, count, level):
    return [np.full_like(planes[0], level)] * count + planes


# These lose nothing of the drawing.
EXACT = {name: by_pillow(*recipe) for name, recipe in BY_PILLOW.items() if "ink" not in name} | {
    "tiled bigtiff": by_libvips(tile=True, bigtiff=True, compression="deflate"),
    "group 4 pyramid": by_libvips(tile=True, pyramid=True, bitdepth=1, miniswhite=True, compression="ccittfax4"),
    "16-bit transparent tiff": by_libvips(deep_and_clear, resunit="cm"),
    "big-endian bigtiff": big_endian_bigtiff,
    "unequal dpi": unequal_dpi,
    "dpi from the job file": no_dpi,
    "declared negative": negative,
    "half-drop": half_drop,
    "multi-page tiff": in_one_file("all.tif", save_pages),
    "indexed png": in_one_file("all.png", save_indexed),
    "indexed tiff": in_one_file("all.tif", save_indexed),
    "multichannel psd": in_one_file("all.psd", lambda path, planes: save_psd(path, 7, planes, SPOTS)),
    "cmyk psd with spots": in_one_file(
        "all.psd", lambda path, planes: save_psd(path, 4, after_blanks(planes, 4, 255), SPOTS)
    ),
    "cmyk tiff with spots": in_one_file(
        "all.tif", lambda path, planes: save_channels_tiff(path, "cmyk", after_blanks(planes, 4, 0), SPOTS)
    ),
    "tiff of named inks": in_one_file(
        "all.tif", lambda path, planes: save_channels_tiff(path, "inks", [~plane for plane in planes], inks=NAMES)
    ),
    "tiff of unnamed channels": in_one_file("all.tif", lambda path, planes: save_channels_tiff(path, "b-w", planes)),
}


def redrawn(dpi, suffix=".tif", **options):
    """At another resolution, at which the repeat is no whole number of pixels."""

    def save(image, path):
        size = round(image.width * dpi[0] / DPI[0]), round(image.height * dpi[1] / DPI[1])
        PIL.Image.fromarray(cv2.resize(np.asarray(image), size) > 127).save(path, dpi=dpi, **options)

    return lambda folder, films: save_films(folder, save, suffix, films)


NEAR = {name: by_pillow(*recipe) for name, recipe in BY_PILLOW.items() if "ink" in name} | {
    "300 dpi": redrawn((300, 300), compression="group4"),
    "360 by 720 dpi": redrawn((360, 720), ".bmp"),
    "jpeg": by_pillow(".jpg", lambda image: image, {"quality": 92}),
}
