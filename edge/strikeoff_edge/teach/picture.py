"""The picture that shows how well a taught job fits its print."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from strikeoff_edge.job import Job
from strikeoff_edge.mount import node_places
from strikeoff_edge.teach.survey import survey

PANEL, GAP, HEADING, SWATCH_ROW = 600, 16, 34, 34
DIFFERENCE_GAIN = 4
TITLES = ("Camera, light evened out", "Exemplar, in its palette", f"Difference, {DIFFERENCE_GAIN} times")


def draw_fit(job: Job, frames: Sequence[np.ndarray]) -> Image.Image:
    """A good frame beside the exemplar bent to it and their difference, over the screens' swatches."""
    view = survey(job, frames[:8], np.zeros((len(job.covers), 2))).sightings[-1].view
    nodes = node_places(job.mount.shape, job.mm_per_pixel)
    down, across = (
        np.maximum(1 - np.abs(np.linspace(0, count - 1, side)[:, None] - np.arange(count)), 0).astype(np.float32)
        for count, side in zip(nodes.shape, (view.rows, view.columns), strict=False)
    )
    points, gain = (across @ np.tensordot(down, grid, 1) for grid in (nodes + view.field, view.gain))
    x, y = np.moveaxis(np.round(points).astype(np.intc) % np.array(job.period, np.intc), 2, 0)
    seen = cv2.multiply(np.ascontiguousarray(view.frame), gain, dtype=cv2.CV_8U)
    expected = job.grain.palette[job.classifier.exemplar[y, x]]
    size = (PANEL, round(PANEL * view.rows / view.columns))
    seen, expected = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (seen, expected))
    difference = 255 - cv2.convertScaleAbs(cv2.absdiff(seen, expected), alpha=DIFFERENCE_GAIN)

    legend_rows = -(-len(job.swatches) // 6)
    sheet = Image.new("RGB", (3 * PANEL + 4 * GAP, HEADING + size[1] + 2 * GAP + SWATCH_ROW * legend_rows), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    for number, (title, panel) in enumerate(zip(TITLES, (seen, expected, difference), strict=True)):
        left = GAP + number * (PANEL + GAP)
        pen.text((left, 8), title, "black", font)
        sheet.paste(Image.fromarray(panel), (left, HEADING))
    for number, (name, swatch) in enumerate(zip(job.screen_names, job.swatches, strict=True)):
        left, top = GAP + number % 6 * (PANEL + GAP) // 2, HEADING + size[1] + GAP + number // 6 * SWATCH_ROW
        pen.rectangle((left, top, left + 40, top + 24), swatch, "black")
        pen.text((left + 50, top + 2), f"{number + 1} {name}"[:26], "black", font)
    return sheet
