"""Small separations, and writers of files with many channels, for the tests of the readers."""

import struct

import numpy as np
import PIL.Image
import PIL.TiffImagePlugin

from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.files.separations import load_separations

DPI = (254, 254)
NAMES = ["navy", "rosé", "空"]


def openings(rows=640, columns=480):
    """Three screens that do not overlap, True where open, on a 48 x 64 mm repeat at any resolution."""
    x, y = (np.arange(columns) + 0.5) * 48 / columns, (np.arange(rows)[:, None] + 0.5) * 64 / rows
    return [np.hypot(x - 14, y - 15) < 9, (abs(x - 33) < 8) & (abs(y - 26) < 14), abs(x - 17) + abs(y - 50) < 10]


def grey(opening):
    return np.where(opening, 0, 255).astype(np.uint8)


def save_films(folder, save, suffix=".tif", films=None):
    """Saves each screen with `save(image, path)`, and returns the job file's lines for them."""
    lines = ""
    for number, (name, opening) in enumerate(zip(NAMES, films or openings(), strict=True), 1):
        path = folder / f"{number:02} {name}{suffix}"
        save(PIL.Image.fromarray(grey(opening)), path)
        lines += f'[[screen]]\nname = "{name}"\nfile = "{path.name}"\n'
    return lines


def save_plain(image, path):
    image.save(path, dpi=DPI)


def load(folder, screens, top="", mm_per_pixel=0.4, circumference_mm=128):
    text = f"circumference_mm = {circumference_mm}\n{top}\n[camera]\nmm_per_pixel = 0.4\n{screens}"
    (folder / "job.toml").write_text(text, encoding="utf-8")
    return load_separations(read_job_file(folder / "job.toml"), mm_per_pixel)


def _resource(key, data):
    return b"8BIM" + struct.pack(">HHI", key, 0, len(data)) + data + b"\0" * (len(data) % 2)


def _packbits(row):
    return b"".join(bytes([len(row[at : at + 128]) - 1]) + row[at : at + 128] for at in range(0, len(row), 128))


def _resources(extra):
    names = b"".join(struct.pack(">I", len(name) + 1) + f"{name}\0".encode("utf-16-be") for name, _ in extra)
    kinds = struct.pack(">I", 1) + b"".join(struct.pack(">6HB", 0, 0, 0, 0, 0, 100, kind) for _, kind in extra)
    resolution = struct.pack(">IHHIHH", DPI[0] << 16, 1, 1, DPI[1] << 16, 1, 1)
    return _resource(1005, resolution) + _resource(1045, names) + _resource(1077, kinds)


def save_channels_tiff(path, space, planes, extra=(), inks=(), order="<", is_big=False):
    """Uncompressed, with the samples as given. `extra` is as for `save_psd`; `inks` names those of no colour space."""
    photometric, own = {"b-w": (1, 1), "srgb": (2, 3), "cmyk": (5, 4), "inks": (5, len(inks))}[space]
    data = np.dstack(planes).astype(planes[0].dtype.newbyteorder(order)).tobytes()
    prefix = b"II" if order == "<" else b"MM"
    start = prefix + (struct.pack(f"{order}HHHQ", 43, 8, 0, 16) if is_big else struct.pack(f"{order}HI", 42, 8))
    tags = PIL.TiffImagePlugin.ImageFileDirectory_v2(b"II+\0" + start[4:] if is_big else start, prefix)
    rows, columns = planes[0].shape
    tags.update({256: columns, 257: rows, 258: (8 * planes[0].itemsize,) * len(planes), 259: 1, 262: photometric})
    tags.tagtype[273] = 16 if is_big else 4
    tags.update({273: (0,), 277: len(planes), 278: rows, 279: (len(data),), 282: DPI[0], 283: DPI[1]})
    tags.update({338: (0,) * (len(planes) - own)} if len(planes) > own else {})
    tags.update({34377: _resources(extra)} if extra else {})
    tags.update({332: 2, 333: "\0".join(inks).encode()} if inks else {})
    path.write_bytes(start + tags.tobytes(len(start)) + data)


def save_psd(path, mode, planes, extra=(), packed=True, version=1, flattened=True):
    """`extra` is the name and kind (0 alpha, 2 spot) of each channel after those of the colour mode."""
    resources = _resources(extra) + _resource(1057, struct.pack(">I?III", 1, flattened, 0, 0, 1))
    rows = [row.astype(row.dtype.newbyteorder(">")).tobytes() for plane in planes for row in plane]
    if packed:
        rows = [_packbits(row) for row in rows]
        rows.insert(0, np.array([len(row) for row in rows], f">u{2 * version}").tobytes())
    header = struct.pack(">4sH6xHIIHH", b"8BPS", version, len(planes), *planes[0].shape, 8 * planes[0].itemsize, mode)
    layers = bytes(4 * version)
    sections = struct.pack(">II", 0, len(resources)) + resources + layers
    path.write_bytes(header + sections + struct.pack(">H", packed) + b"".join(rows))
