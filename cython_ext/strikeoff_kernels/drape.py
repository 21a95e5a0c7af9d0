"""How the cloth lies under the camera, carried from frame to frame."""

from strikeoff_kernels._drape import Drape

__all__ = ["Drape"]
