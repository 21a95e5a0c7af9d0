"""The print model: from the screens' covers to the light that the camera sees."""

from typing import NamedTuple

import numpy as np

from strikeoff_kernels import _render
from strikeoff_kernels.blocks import BLOCK, checked_blocks
from strikeoff_kernels.palette import TABLE_SHAPE

# As in model.pxd. SCATTER is the Yule-Nielsen exponent.
SCATTER, MOST_SCREENS = 4, 32
KEPT = -1


class PrintModel(NamedTuple):
    dyes: np.ndarray  # float32 (screens, 3): the SCATTER-th root of the light that each paste lets back
    camera: np.ndarray  # float32 (3, 3): the bare cloth's colour, mixed by the camera's crosstalk
    opacity: float  # 0 for pastes that only filter what lies beneath, 1 for pastes that hide it
    blur: tuple[float, float]  # the share of its light that a pixel gives each neighbour, across and along
    # float32 rows of two screens and, on the dyes' scale, the share by which their overprint differs from the rule
    overprints: np.ndarray = np.zeros((0, 5), np.float32)

    def terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """As the kernels take them."""
        return self.dyes, self.camera, self.overprints, self.opacity

    def with_opacity(self, opacity: float) -> "PrintModel":
        """Another opacity, for all but the overprints that were seen."""
        if not len(self.overprints):
            return self._replace(opacity=opacity)
        overprints, beneath = self.overprints.copy(), self.dyes[self.overprints[:, :2].min(1).astype(int)]
        before, after = (each + (1 - each) * beneath for each in (self.opacity, opacity))
        overprints[:, 2:] = (1 + overprints[:, 2:]) * before / after - 1
        return self._replace(opacity=opacity, overprints=overprints)


def mix(model: PrintModel, covers: np.ndarray) -> np.ndarray:
    """Linear light (..., 3) for covers (screens, ...) from 0 to 1, before blur."""
    light = mix_variants(model, covers.reshape(len(covers), -1), np.full((1, len(covers)), KEPT, np.float32))
    return light[:, 0].T.reshape(*covers.shape[1:], 3)


def mix_variants(model: PrintModel, covers: np.ndarray, variants: np.ndarray) -> np.ndarray:
    """Light (3, variants, places) for covers (screens, places). A variant has a float32 cover for each screen.

    That cover stands in for the screen's own at every place, unless it is KEPT.
    """
    check_model(model, covers)
    if variants.shape[1] != len(covers):
        raise ValueError("a variant has a cover for each screen")
    light = np.empty((3, len(variants), covers.shape[1]), np.float32)
    _render.mix(np.ascontiguousarray(covers, np.float32), variants, *model.terms(), light)
    return light


def draw(
    model: PrintModel,
    covers: np.ndarray,
    encode: np.ndarray,
    table: np.ndarray,
    leftover: np.ndarray,
    image: np.ndarray,
    blocks: np.ndarray | None = None,
    screens: np.ndarray | None = None,
) -> None:
    """Draws seamless uint8 covers (screens, rows, columns) into these blocks of `image`.

    `encode` gives the level for equal steps of light from 0 to 1. `leftover` (256, 3) is then added, by the palette
    entry that `table` finds. `screens` saves time: a uint32 for each block, with a bit for each screen
    that may print in it.
    """
    check_model(model, covers)
    if image.shape != (*covers.shape[1:], 3) or table.shape != TABLE_SHAPE or leftover.shape != (256, 3):
        raise ValueError("the image, table or leftovers do not fit the covers")
    blocks, whole = checked_blocks(blocks, *image.shape[:2]), np.zeros((256, 4), np.int16)
    whole[:, :3] = np.round(leftover).clip(-255, 255)
    screens = (
        np.full(blocks.shape, 2**32 - 1, np.uint32) if screens is None else checked_blocks(screens, *image.shape[:2])
    )
    _render.draw(covers, *model.terms(), *model.blur, encode, table, whole, blocks, screens, image)


def changed_blocks(before: np.ndarray, after: np.ndarray, least: int = 3) -> np.ndarray:
    """The blocks within two pixels of a place where two seamless uint8 covers differ by at least `least`."""
    if before.shape != after.shape:
        raise ValueError("the covers differ in size")
    changes = np.zeros((-(-before.shape[0] // BLOCK), before.shape[1]), np.uint8)
    _render.find_changes(before, after, changes)
    near = np.maximum.reduce([np.roll(changes, shift, 1) for shift in range(-2, 3)])
    return (np.maximum.reduceat(near, np.arange(0, near.shape[1], BLOCK), 1) >= least).view(np.uint8)


def check_model(model: PrintModel, covers: np.ndarray) -> None:
    if model.dyes.shape != (len(covers), 3) or model.camera.shape != (3, 3):
        raise ValueError("the model does not fit the covers")
    pairs = model.overprints[:, :2].ravel().tolist()
    if len(covers) > MOST_SCREENS or model.overprints.shape[1] != 5 or not all(0 <= s < len(covers) for s in pairs):
        raise ValueError(f"a model has at most {MOST_SCREENS} screens, and overprints of those only")
