import io

import numpy as np
import pytest
from PIL import Image

from strikeoff_edge.job import load_job
from strikeoff_edge.sources.simulator import small_range, write_frames, write_job
from strikeoff_edge.unit.shelf import name_for
from strikeoff_host.jobs.run_worker import run_worker
from strikeoff_host.state import StateFolder


def film(name, left, dpi=(127, 127), rows=1600):
    """A bar on a repeat of 320 mm."""
    pixels, file = np.full((rows, 400), 255, np.uint8), io.BytesIO()
    pixels[100:900, left : left + 60] = 0
    Image.fromarray(pixels).save(file, "PNG", **({"dpi": dpi} if dpi else {}))
    file.seek(0)
    return file, name


def kept(records):
    return sorted(path.name for path in StateFolder(records.path).path.glob("designs/*/*.png"))


def test_an_upload_becomes_a_design_in_the_order_of_its_names(records, visitor):
    files = [film("cad/10 Rosé.png", 200), film("../2 navy.png", 40), (io.BytesIO(b"junk"), "._2 navy.png")]
    address = visitor.post("/jobs", name="Bars <b x>", separations=files).json["url"]
    page = visitor.get(address).text
    assert page.index("navy") < page.index("Rosé") and "640 mm screens" in " ".join(page.split()) and "<b x" not in page
    assert kept(records) == ["10 Rosé.png", "2 navy.png"]
    assert visitor.get(f"{address}/films/2.png").mimetype == "image/png"

    assert visitor.post(f"{address}/screens", name=["ink", "blush"], negative="2").status_code == 200
    assert 'value="2" checked' in visitor.get(address).text
    assert "tick Replace" in visitor.post("/jobs", name="bars <B x>", circumference_mm="640").json["error"]
    assert visitor.post("/jobs", name="bars <B x>", circumference_mm="640", replace="on").json["url"] == address


@pytest.mark.parametrize(
    ("files", "fields", "cause"),
    [
        (lambda: [film("a.png", 40, dpi=None)], {}, "a.png: the file gives no dpi (72 and 96 count as none); type it"),
        (lambda: [film("a.png", 40, rows=1000)], {}, "fits no standard screen; type the screens' circumference"),
        (lambda: [(io.BytesIO(b"not a picture"), "a.tif")], {}, "a.tif"),
        (lambda: [film("a.png", 40), film("a.png", 200)], {}, "Two files are called a.png"),
        (lambda: [film("a.png", 40)], {"circumference_mm": "6"}, "not between 20 and 5,000"),
        (list, {}, "Choose the separations"),
    ],
)
def test_a_bad_upload_says_why_and_leaves_nothing(records, visitor, files, fields, cause):
    error = visitor.post("/jobs", name="Bars", separations=files(), **fields).json["error"]
    assert cause in error and str(records.path.parent) not in error
    assert kept(records) == [] == records.column("SELECT id FROM designs")


@pytest.mark.parametrize("cad", [True, False])
def test_the_worker_teaches_with_separations_and_without(tmp_path, cad):
    line = small_range()
    design, frames = write_job(line, tmp_path / "design").parent, write_frames(line.frames(8), tmp_path / "frames")
    options = {"name": "Small", "circumference_mm": line.design.circumference_mm}
    plan = (
        run_worker("describe", {"folder": str(design), "options": options}, [])
        if cad
        else {"job": options, "screens": []}
    )
    request = {"plan": plan, "design": str(design), "frames": str(frames), "folder": str(tmp_path), "mode": "run"}
    camera = {"mm_per_pixel": line.mount.mm_per_pixel, "frame_advance_mm": line.advance_mm}
    taught = run_worker("teach", request | {"camera": camera}, [])
    job = load_job(tmp_path / "taught.job")
    assert (job.from_cad, list(job.swatches)) == (cad, taught["swatches"])
    assert taught["name"] == name_for(tmp_path / "taught.job") and (tmp_path / "fit.jpg").stat().st_size
