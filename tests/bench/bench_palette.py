"""Nearest of 256 palette colours for a whole frame, beside Pillow's `quantize` and an exact search."""

import time
from functools import partial

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from strikeoff_edge.sources.simulator import Mount, Range, make_design
from strikeoff_kernels.palette import nearest_table, palettize

SIZES = ((728, 544, 0.4), (1456, 1088, 0.3), (4056, 3040, 0.15))
RUNS = 15


def time_ms(work, *arguments):
    start_s = time.thread_time()
    work(*arguments)
    return 1e3 * (time.thread_time() - start_s)


def look_up_afresh(frame, colours):
    return palettize(frame, nearest_table(colours))


def describe_error(pixels, colours, indices):
    extra = np.linalg.norm(pixels.astype(float) - colours[indices], axis=1) - KDTree(colours).query(pixels)[0]
    return f"{(extra < 1e-9).mean():.0%} exact, {extra.mean():.2f} levels further on average, {extra.max():.1f} at most"


def main():
    for seed, (columns, rows, mm_per_pixel) in enumerate(SIZES, 1):
        frame = Range(make_design("scatter", seed, 8), Mount(columns, rows, mm_per_pixel), seed=seed).frame()
        image, pixels = Image.fromarray(frame), frame.reshape(-1, 3)[::31]
        palette = Image.fromarray(pixels[None]).quantize(256)
        colours = np.uint8(palette.getpalette()).reshape(-1, 3)
        quantize = partial(image.quantize, palette=palette, dither=Image.Dither.NONE)
        # Both keep a table for each palette, so a first call is held against a first call.
        pillow_first_ms, first_ms = time_ms(quantize), time_ms(look_up_afresh, frame, colours)
        table = nearest_table(colours)
        pillow_later_ms = np.median([time_ms(quantize) for _ in range(RUNS)])
        later_ms = np.median([time_ms(palettize, frame, table) for _ in range(RUNS)])
        print(f"{columns} x {rows}, {len(colours)} colours")
        for label, ours_ms, theirs_ms in (("first", first_ms, pillow_first_ms), ("later", later_ms, pillow_later_ms)):
            print(f"  {label} frame: {ours_ms:.2f} ms, {theirs_ms / ours_ms:.1f} times as fast as Pillow")
        print(f"  ours: {describe_error(pixels, colours, palettize(pixels, table))}")
        print(f"  Pillow: {describe_error(pixels, colours, np.asarray(quantize()).ravel()[::31])}")


if __name__ == "__main__":
    main()
