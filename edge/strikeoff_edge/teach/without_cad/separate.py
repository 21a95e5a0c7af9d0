"""Stand-ins for the separations and pastes, from the picture of one repeat."""

from dataclasses import dataclass

import numpy as np

from strikeoff_edge.colour import to_lab
from strikeoff_edge.inspection.levels import light_of, raised
from strikeoff_edge.teach.alignment import USUAL_WHITE
from strikeoff_edge.teach.colour_names import colour_names
from strikeoff_edge.teach.layers import derive_layers
from strikeoff_kernels.render import SCATTER, PrintModel

# The lightest colour is the bare cloth if it is no more coloured than greige, and no darker than a dim picture of white.
CLOTH_CHROMA, CLOTH_LIGHTNESS = 16, 55
OPACITY = 0.2
_WRAP = 8


@dataclass(frozen=True)
class Colours:
    names: list[str]
    covers: np.ndarray
    model: PrintModel


def separate(picture: np.ndarray, seen: slice) -> Colours:
    valid = np.zeros((len(picture) + 2 * _WRAP, picture.shape[1]), bool)
    valid[:, seen] = True
    layers = derive_layers(np.pad(picture, ((_WRAP, _WRAP), (0, 0), (0, 0)), "wrap"), valid)
    lab = to_lab(layers.colours)
    order = np.argsort(-lab[:, 0])
    lightness, *chroma = lab[order[0]]
    if np.hypot(*chroma) < CLOTH_CHROMA and lightness > CLOTH_LIGHTNESS:
        cloth, order = layers.colours[order[0]], order[1:]
    else:
        cloth = np.full(3, min(max(1.04 * layers.colours.max(), USUAL_WHITE), 255))
    ground = light_of(raised(cloth)).astype(np.float32)
    dyes = (light_of(raised(layers.colours[order])) / ground) ** (1 / SCATTER)
    model = PrintModel(dyes.astype(np.float32), np.diag(ground), OPACITY, (0.0, 0.0))
    covers = layers.covers[order, _WRAP:-_WRAP, seen]
    covers = np.pad(covers, ((0, 0), (0, 0), (seen.start, picture.shape[1] - seen.stop)), "edge")
    return Colours(colour_names(layers.colours[order]), covers, model)
