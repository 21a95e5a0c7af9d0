"""An area camera over the web: its mount, lens, lamp and sensor."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_edge.sources.simulator.cloth import NEUTRAL, Movement, Swing, bow
from strikeoff_edge.sources.simulator.press import Press
from strikeoff_edge.sources.simulator.surface import FULL_SCALE, GAMMA, Surface

# The cloth's movement is smooth, so it is worked out on a grid of this many pixels.
_GRID = 16
# A crooked or bowed print comes and goes over this much web.
_RAMP_MM = 300
_FLICKER_HZ = 100.37
_NOISE_OFFSETS = 1 << 16


@dataclass(frozen=True)
class Mount:
    # The frame as the camera delivers it.
    columns: int = 728
    rows: int = 544
    # What the tape said. The truth is `scale` times this.
    mm_per_pixel: float = 0.4
    scale: float = 1.01
    tilt_deg: float = 0.3
    # The upright view is mirrored left to right, then turned anticlockwise.
    quarter_turns: int = 0
    mirror: bool = False
    # Where the left edge of the upright view lies on the web.
    across_mm: float = 0
    blur_pixels: float = 0.55
    # Shares of the light: lost in the corners, and by which the lamp drifts.
    vignetting: float = 0.18
    lamp_drift: float = 0.04
    noise_levels: float = 1.5

    @property
    def upright_shape(self) -> tuple[int, int]:
        return (self.columns, self.rows) if self.quarter_turns % 2 else (self.rows, self.columns)

    @property
    def view_mm(self) -> tuple[float, float]:
        """Across and along the web."""
        rows, columns = self.upright_shape
        return columns * self.mm_per_pixel * self.scale, rows * self.mm_per_pixel * self.scale


class Camera:
    def __init__(self, press: Press, movement: Movement, mount: Mount, seed: int, number: int) -> None:
        self.mount, self._press, self._movement = mount, press, movement
        self._rng = rng = np.random.default_rng([seed, number, 2])
        rows, columns = mount.upright_shape
        width_mm, length_mm = mount.view_mm
        self._pixel_mm = mount.mm_per_pixel * mount.scale
        across, along = ((np.arange(-1, size // _GRID + 2) + 0.5) * _GRID - size / 2 for size in (columns, rows))
        grid_mm = (across + 1j * along[:, None]) * self._pixel_mm * np.exp(1j * np.radians(mount.tilt_deg))
        self._grid_mm = grid_mm + complex(mount.across_mm + width_mm / 2, length_mm / 2)
        reach_mm = np.abs(self._grid_mm.real).max()
        slack_mm = press.cloth.wander_mm + press.cloth.stretch * reach_mm + 1
        span_mm = self._grid_mm.real.min() - slack_mm, self._grid_mm.real.max() + slack_mm
        longest_mm = np.ptp(self._grid_mm.imag) + 0.2 * width_mm + 20
        self._surface = Surface(press, span_mm, longest_mm, mount.blur_pixels * self._pixel_mm, seed)

        self._x, self._y = np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32)[:, None]
        centre_x, centre_y = rng.uniform(0.45, 0.55, 2) * (columns, rows)
        falloff = ((self._x - centre_x) ** 2 + (self._y - centre_y) ** 2) / ((columns**2 + rows**2) / 4)
        self._lighting = ((1 - mount.vignetting * falloff) ** (1 / GAMMA) / NEUTRAL).astype(np.float32)
        self._brightness, self._warmth = Swing(rng, 7000), Swing(rng, 11000)
        self._noise = rng.standard_normal(rows * columns * 3 + _NOISE_OFFSETS, np.float32)

    def shoot(self, position_mm: float, time_s: float, blur_mm: float = 0, light: float = 1) -> np.ndarray:
        """The frame whose upright top lies at this distance along the web."""
        rows, columns = self.mount.upright_shape
        grid = self._surface.prepare(*self._locate(position_mm))
        places = cv2.resize(grid, None, fx=_GRID, fy=_GRID)[_GRID : _GRID + rows, _GRID : _GRID + columns]
        colour, weave = self._surface.sample(places)
        shading = weave * self._lighting
        self._obscure(shading, position_mm, time_s)
        drift = self._brightness(position_mm) + 0.15 * self._warmth(position_mm) * np.array([1, 0, -1])
        gains = (light * (1 + self.mount.lamp_drift * drift)) ** (1 / GAMMA)
        picture = cv2.multiply(colour, cv2.merge([shading * gain for gain in gains.tolist()]), dtype=cv2.CV_32F)
        if blur_mm >= 1.5 * self._pixel_mm:
            picture = cv2.blur(picture, (1, round(blur_mm / self._pixel_mm)))
        noise = self._noise[self._rng.integers(_NOISE_OFFSETS) :][: picture.size].reshape(picture.shape)
        # What remains of the sRGB curve, after the power that the surface has applied.
        frame = cv2.addWeighted(
            picture, 1.055 * 255 / FULL_SCALE, noise, self.mount.noise_levels, -0.055 * 255, dtype=cv2.CV_8U
        )
        return np.ascontiguousarray(np.rot90(frame[:, ::-1] if self.mount.mirror else frame, self.mount.quarter_turns))

    def _locate(self, position_mm: float) -> tuple[np.ndarray, np.ndarray]:
        across_mm, along_mm = self._movement.locate(self._grid_mm.real, self._grid_mm.imag + position_mm)
        from_middle_mm = across_mm - sum(self._press.view_mm) / 2
        for fault in self._press.faults:
            if fault.kind in ("crooked", "bowed"):
                start_mm, end_mm = fault.span_mm
                share = np.clip(np.minimum(along_mm - start_mm, end_mm - along_mm) / _RAMP_MM, 0, 1)
                lag_mm = math.tan(math.radians(fault.angle_deg)) * from_middle_mm + fault.size_mm * bow(across_mm)
                along_mm = along_mm - share * lag_mm
        return across_mm, along_mm

    def _obscure(self, shading: np.ndarray, position_mm: float, time_s: float) -> None:
        """Faults that stay with the camera while the cloth moves on."""
        for fault in self._press.faults:
            if fault.kind == "flicker" and fault.acts_at(position_mm):
                # A rolling shutter reads each row at another moment of the mains cycle.
                cycles = _FLICKER_HZ * time_s % 1 + self._y * self._pixel_mm / fault.interval_mm
                shading *= (1 + fault.strength * np.sin(2 * np.pi * cycles)) ** (1 / GAMMA)
            elif fault.kind == "lens_lint" and fault.x_mm is not None and fault.acts_at(position_mm):
                x, y = (fault.x_mm - self.mount.across_mm) / self._pixel_mm, 0.4 * len(self._y)
                radius = fault.size_mm / 2 / self._pixel_mm
                depth = np.clip(2 - 1.5 * np.hypot(self._x - x, self._y - y) / radius, 0, 1)
                shading *= 1 - (1 - (1 - fault.strength) ** (1 / GAMMA)) * depth
