"""Fits the print model and the flat field to registered frames."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from scipy.optimize import least_squares

from strikeoff_edge.inspection.examine import across_edges, points_in_view
from strikeoff_edge.inspection.levels import light_of, log_level, raised
from strikeoff_edge.inspection.neighbours import SQUARE
from strikeoff_edge.mount import node_weights, stiffness
from strikeoff_edge.teach.alignment import USUAL_WHITE
from strikeoff_edge.teach.survey import Survey
from strikeoff_kernels.render import SCATTER, PrintModel, mix
from strikeoff_kernels.stencil import covers_at, moved
from strikeoff_kernels.surprise import GAMMA

SPREAD_MM = 0.3
POINTS_FOR_EACH_SCREEN = 500
# Reading between pixels blurs the frame by this much more than the camera did.
READING_BLUR = 1 / 12
# Opacity, spread, blur across and along, and crosstalk: the usual value, its usual doubt, and the limits.
_SHARED = np.array(
    [
        (0.2, 0.3, 0, 1),
        (0.25, 0.4, 0, 1),
        (0.2, 0.15, READING_BLUR, 0.42),
        (0.2, 0.15, READING_BLUR, 0.42),
        (0.08, 0.08, 0, 0.3),
    ]
)
LEAST_BARE_SHARE = 0.004
# The log of the light that the palest paste takes away in its strongest channel.
LEAST_DENSITY = 0.13
_STEP = 0.004


@dataclass(frozen=True)
class Pastes:
    """The print model's unknowns. Colours are logs of linear light, and `curves` bend each screen's tones."""

    cloth: np.ndarray
    dyes: np.ndarray
    curves: np.ndarray
    shared: np.ndarray

    @classmethod
    def from_densities(cls, densities: np.ndarray) -> "Pastes":
        dyes = np.clip(GAMMA * densities[1:], -5, 2)
        return cls(np.log(light_of(np.exp(densities[0]))), dyes, np.zeros(len(dyes)), _SHARED[:, 0])

    @classmethod
    def unpack(cls, vector: np.ndarray) -> "Pastes":
        screens = (len(vector) - 3 - len(_SHARED)) // 4
        cloth, dyes, curves, shared = np.split(vector, np.cumsum([3, 3 * screens, screens]))
        return cls(cloth, dyes.reshape(-1, 3), curves, shared)

    def on_white_cloth(self) -> "Pastes":
        """The same solid colours on bleached cotton, or on the least cloth that is as light as any of them."""
        solids, white = self.cloth + self.dyes, np.log(light_of(np.exp(USUAL_WHITE)))
        cloth = white + max((solids - white).max(), 0)
        printing = np.abs(self.dyes).max(1, keepdims=True) > LEAST_DENSITY
        return replace(self, cloth=cloth, dyes=np.where(printing, solids - cloth, self.dyes))

    def pack(self) -> np.ndarray:
        return np.concatenate([self.cloth, self.dyes.ravel(), self.curves, self.shared])

    def model(self, least_density: float = 0) -> PrintModel:
        """A paste that is paler than `least_density` is taken as not printing at all."""
        opacity, _, blur_x, blur_y, crosstalk = self.shared.tolist()
        camera = np.exp(self.cloth)[:, None] * ((1 - crosstalk) * np.eye(3) + crosstalk / 3)
        blur = (max(blur_x - READING_BLUR, 0), max(blur_y - READING_BLUR, 0))
        printing = np.abs(self.dyes).max(1, keepdims=True) > least_density
        return PrintModel(
            np.exp(self.dyes * printing / SCATTER).astype(np.float32), camera.astype(np.float32), opacity, blur
        )

    def landed(self, covers: np.ndarray, pixel_mm: float) -> np.ndarray:
        """The covers once the paste has spread."""
        spread, result = self.shared[1], np.empty_like(covers)
        for screen, (cover, curve) in enumerate(zip(covers, self.curves, strict=True)):
            tones = np.round(255 * np.linspace(0, 1, 256) ** np.exp(curve)).astype(np.uint8)
            result[screen] = cv2.LUT(cv2.addWeighted(cover, 1 - spread, _spread(cover, pixel_mm), spread, 0), tones)
        return result


def _spread(cover: np.ndarray, pixel_mm: float) -> np.ndarray:
    sigma = max(SPREAD_MM / pixel_mm, 0.8)
    pad = int(3 * sigma) + 1
    return cv2.GaussianBlur(np.pad(cover, pad, "wrap"), (2 * pad + 1,) * 2, sigma)[pad:-pad, pad:-pad]


def _mixed_as_light(frame: np.ndarray, places: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The log of these colours, had they been read between pixels in linear light, as the model blurs.

    Mixing levels instead darkens every edge, which the fit would take for spread and for transparent pastes.
    """
    (x, y), (across, along) = places.astype(int).T, (places % 1).T
    corners = raised(np.array([frame[y + down, x + right] for down in (0, 1) for right in (0, 1)]))
    shares = np.array([a * b for a in (1 - along, along) for b in (1 - across, across)])[..., None]
    return np.log(colours / (shares * corners).sum(0)) + log_level((shares * light_of(corners)).sum(0))


class Evidence:
    """Pixels of the frames, on edges and inside colours, with the covers around each."""

    def __init__(self, found: Survey, covers: np.ndarray) -> None:
        job, parts = found.reference.job, []
        each = POINTS_FOR_EACH_SCREEN * max(len(covers), 8) // len(found.sightings)
        for number, sighting in enumerate(found.sightings):
            edges = across_edges(sighting.view, job.sites.probes, each // 7, np.arange(-2, 2, dtype=np.intc))
            inside = points_in_view(sighting.view, job.sites.samples, each // 4)[0]
            points = np.concatenate([edges, inside, sighting.pixels(each // 3, number)[1]])
            colours, places, seen = sighting.view.read(points.astype(np.float32))
            parts.append(
                (
                    points[seen],
                    _mixed_as_light(sighting.view.frame, places[seen], colours[seen]),
                    places[seen],
                    np.full(seen.sum(), number),
                )
            )
        points, self.levels, self.places, self.frames = map(np.concatenate, zip(*parts, strict=True))
        # The lamp was set against the last model, whose errors it took up: only its changes are to be believed.
        self.levels -= np.mean([np.log(sighting.view.gain).mean((0, 1)) for sighting in found.sightings], 0)
        around = (points[:, None] + SQUARE).reshape(-1, 2)
        self.sharp, self.soft = np.empty((2, len(covers), len(around)), np.float32)
        for screen, (cover, (across, along)) in enumerate(zip(covers, found.offsets.tolist(), strict=True)):
            cover = moved(cover, (across, along)) if np.hypot(across, along) > 0.3 else cover
            self.sharp[screen], self.soft[screen] = covers_at(
                np.array([cover, _spread(cover, job.mm_per_pixel)]), around
            )
        self.on_edge = np.ptp(self.soft.reshape(len(covers), -1, 9), axis=2).max(0) > 0.1
        self.bare_share = float((self.sharp.reshape(len(covers), -1, 9).sum(0).max(1) < 0.3).mean())
        self._landed = lru_cache(2 * len(covers))(self._land)

    def _land(self, screen: int, spread: float, curve: float) -> np.ndarray:
        return (self.sharp[screen] + np.float32(spread) * (self.soft[screen] - self.sharp[screen])).clip(
            0
        ) ** np.float32(np.exp(curve))

    def errors(self, pastes: Pastes) -> np.ndarray:
        """The log levels seen, less the model's."""
        _, spread, blur_x, blur_y, _ = pastes.shared.tolist()
        covers = np.array([self._landed(screen, spread, curve) for screen, curve in enumerate(pastes.curves.tolist())])
        blur = np.outer((blur_y, 1 - 2 * blur_y, blur_y), (blur_x, 1 - 2 * blur_x, blur_x)).ravel().astype(np.float32)
        return self.levels - log_level((mix(pastes.model(), covers).T.reshape(3, -1, 9) @ blur).T)


def fit_pastes(evidence: Evidence, start: Pastes, weave: float, rounds: int) -> Pastes:
    """Where no bare cloth shows, its colour stays as it was guessed: edges alone would lead it astray."""
    screens = len(start.dyes)
    usual = replace(start, curves=np.zeros(screens), shared=_SHARED[:, 0]).pack()
    doubt, low, high = (
        Pastes(np.full(3, cloth), np.full((screens, 3), dye), np.full(screens, curve), _SHARED[:, column]).pack()
        for cloth, dye, curve, column in (
            (0.3 if evidence.bare_share > LEAST_BARE_SHARE else 0.0005, 2.0, 0.3, 1),
            (-9.0, -9.0, -1.2, 2),
            (1.0, 3.0, 1.2, 3),
        )
    )
    lightness = np.full((3, 3), 1 / 3)
    whiten = (lightness / (1.7 * weave) + (np.eye(3) - lightness) / 0.02).astype(np.float32)
    trust = np.where(evidence.on_edge, 0.5, 1)[:, None].astype(np.float32)

    def residuals(vector: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [(evidence.errors(Pastes.unpack(vector)) @ whiten * trust).ravel(), (vector - usual) / doubt]
        )

    def jacobian(vector: np.ndarray) -> np.ndarray:
        # The kernel works in 32-bit floats, which SciPy's own steps are too small for.
        here = residuals(vector)
        return np.array([(residuals(vector + _STEP * unit) - here) / _STEP for unit in np.eye(len(vector))]).T

    first = np.clip(start.pack(), low + 1e-3, high - 1e-3)
    solved = least_squares(
        residuals, first, jacobian, (low, high), loss="soft_l1", f_scale=1.5, max_nfev=rounds, ftol=1e-3, x_scale="jac"
    )
    fitted = Pastes.unpack(solved.x)
    return fitted if evidence.bare_share > LEAST_BARE_SHARE else fitted.on_white_cloth()


def fit_flat(evidence: Evidence, pastes: Pastes, flat: np.ndarray, shape: tuple[int, int], weave: float) -> np.ndarray:
    """A better flat field. The evidence's levels are corrected by the change, and by each frame's lamp."""
    errors, inside = evidence.errors(pastes), ~evidence.on_edge
    spread = node_weights(evidence.places, flat.shape, shape)
    lamps = np.eye(evidence.frames.max() + 1)[evidence.frames]
    terms, nodes = np.hstack([spread, lamps]), spread.shape[1]
    before, change, weights = np.log(flat).reshape(-1, 3), np.zeros((terms.shape[1], 3)), np.where(inside, 1, 0.05)
    # The light's brightness may bend freely; its colour much less, or it would take up what the pastes do.
    for part, bend in ((np.full((3, 3), 1 / 3), 0.012), (np.eye(3) - 1 / 3, 0.004)):
        prior = np.diag(np.full(terms.shape[1], 100.0))
        prior[:nodes, :nodes] = stiffness(flat.shape, 1, 5 * bend, bend)
        solution = np.zeros_like(change)
        for _ in range(3):
            miss = ((errors @ part - terms @ solution) ** 2).mean(1)
            trust = weights / (weave**2 + miss / 4)
            right = terms.T @ (trust[:, None] * errors @ part) + prior[:, :nodes] @ before @ part
            solution = np.linalg.solve(terms.T @ (trust[:, None] * terms) + prior, right)
        change += solution
    change[:nodes] -= change[:nodes].mean(0) - before.mean(0)
    change[nodes:] -= change[nodes:].mean(0)
    evidence.levels = (evidence.levels - terms @ change).astype(np.float32)
    return np.exp(before - change[:nodes]).reshape(flat.shape).astype(np.float32)
