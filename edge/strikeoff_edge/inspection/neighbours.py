"""Steps (x, y) from a pixel to itself and its neighbours."""

import numpy as np

# Itself, right, left, down and up.
CROSS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)], np.intc)
# Row by row.
SQUARE = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], np.intc)
