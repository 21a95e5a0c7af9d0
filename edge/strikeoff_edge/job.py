"""The taught job, and its file: a zip of arrays and one JSON document."""

import json
import zipfile
import zlib
from dataclasses import dataclass, fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.inspection.grain import Grain
from strikeoff_edge.mount import Mount, Orientation
from strikeoff_edge.settings import Settings
from strikeoff_edge.whole import written_whole
from strikeoff_kernels.render import PrintModel

FORMAT_VERSION = 1
MOST_BYTES = 2 << 30


@dataclass(frozen=True)
class Sites:
    """Where the exemplar is measured: int32 rows that begin x, y, sorted by y."""

    probes: np.ndarray  # then the screen, and 1 if the profile runs along the web
    samples: np.ndarray  # then the owner: a screen, or the count of screens for bare cloth
    aliases: np.ndarray  # not sites, but the shifts (x, y) under which most edges match again


@dataclass(frozen=True)
class Norms:
    """What the good frames showed."""

    strain: np.ndarray  # for each screen, the share of its probes that did not match
    error: np.ndarray  # for each owner of samples, their mean colour error
    ink_sigma: np.ndarray  # and their scatter, as a share of the screen's cover
    shade_play: np.ndarray  # and how far their mean colour strays from frame to frame, in CIE 1976 delta E
    specks: np.ndarray  # the bars that a faint and a strong mark must pass
    sigmas: tuple[float, float]  # how far the cloth strays darker and lighter, in multiples of its scatter
    sharpness: float
    blobs: float  # how many a frame usually has outside the envelope
    colour_sharpness: float = 0  # of chroma over that of luma, at the print's edges


@dataclass(frozen=True)
class Classifier:
    """Eichel's model: sections 3.1 and 3.2."""

    exemplar: np.ndarray  # a palette index for each pixel of the repeat
    transitions: np.ndarray  # P(colour | screen), (screens, 256)
    priors: np.ndarray


@dataclass(frozen=True)
class Job:
    name: str
    circumference_mm: float
    screen_names: tuple[str, ...]
    swatches: tuple[str, ...]
    from_cad: bool  # otherwise the screens are colours found in the frames
    settings: Settings
    warnings: tuple[str, ...]
    pixel_mm: tuple[float, float]  # of the exemplar, across and along; the camera's are nearly the same
    # The separations' own x is design_origin_mm[0] + design_sign[0] * the exemplar's; the same along the web.
    design_origin_mm: tuple[float, float]
    design_sign: tuple[int, int]
    design_mm: tuple[float, float]
    covers: np.ndarray  # uint8 (screens, rows, columns): one repeat as the paste lands, the way up the camera sees it
    model: PrintModel
    grain: Grain
    classifier: Classifier
    mount: Mount
    sites: Sites
    norms: Norms
    correction: np.ndarray | None = None  # without CAD: int16 levels to add to the covers' drawing
    unsure: np.ndarray | None = None  # without CAD: true where a pixel may have been given to the wrong colour

    @property
    def frame_shape(self) -> tuple[int, int]:
        return self.mount.frame_shape

    @property
    def mm_per_pixel(self) -> float:
        return self.pixel_mm[1]

    @property
    def shows_travel(self) -> bool:
        """False for stripes along the web, whose pattern says nothing of how far it has moved."""
        return bool(self.sites.probes[:, 3].sum() > 0.01 * len(self.sites.probes))

    @property
    def shows_wander(self) -> bool:
        """False for stripes across the web, whose pattern says nothing of how far it has moved sideways."""
        return bool(self.sites.probes[:, 3].sum() < 0.99 * len(self.sites.probes))

    @property
    def untaught_screens(self) -> list[int]:
        """Those, from 0, that printed nothing in the good frames."""
        return np.flatnonzero((self.model.dyes == 1).all(1)).tolist()

    @property
    def period(self) -> tuple[int, int]:
        return self.covers.shape[2], self.covers.shape[1]


_PARTS = {
    part.__name__: part for part in (Job, Sites, Norms, Classifier, Mount, Orientation, Grain, PrintModel, Settings)
}


def save_job(job: Job, path: str | PathLike[str]) -> None:
    """Writes the job whole or not at all."""
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {"array": f"{len(arrays)}.npy"}
        if is_dataclass(value) or isinstance(value, PrintModel):
            names = PrintModel._fields if isinstance(value, PrintModel) else [field.name for field in fields(value)]
            return {"part": type(value).__name__, "fields": {name: encode(getattr(value, name)) for name in names}}
        return value

    document = json.dumps({"version": FORMAT_VERSION, "job": encode(job)}, indent=1)
    with (
        written_whole(Path(path)) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("job.json", document)
        for number, array in enumerate(arrays, 1):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_job(path: str | PathLike[str]) -> Job:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise InputError(f"{path}: a taught job holds at most {MOST_BYTES >> 30} GB")
            document = json.loads(archive.read("job.json"))
            if document["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: taught by a newer Strikeoff (format {document['version']}); upgrade this one"
                )
            job: Job = _decode(document["job"], archive)
            return job
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{path}: not a taught job, or a damaged one; make it with `strikeoff teach`") from error


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        with archive.open(value["array"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    return _PARTS[value["part"]](**{name: _decode(item, archive) for name, item in value["fields"].items()})
