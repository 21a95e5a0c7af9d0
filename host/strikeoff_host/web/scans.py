"""Diagnoses an uploaded scan. Import it late: it loads the whole of the band analysis."""

import re
import tempfile
import threading
from pathlib import Path

from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import ServiceUnavailable

from strikeoff_edge.bands.page import measure_file
from strikeoff_edge.bands.plot import page_jpeg
from strikeoff_edge.bands.report import judge_pages
from strikeoff_edge.bands.visibility import load_visibility
from strikeoff_edge.errors import InputError
from strikeoff_host.queries.filters import Row

_WAIT_S = 30
# A PDF or a progressive JPEG takes hundreds of megabytes to decode, so they take turns.
_turn = threading.Lock()


def diagnose(scan: FileStorage, name: str, folder: Path, dpi: float | None, direction: str) -> list[tuple[Row, bytes]]:
    """The result for each page of the scan, with a small JPEG of that page. Errors call the file by `name`."""
    if not _turn.acquire(timeout=_WAIT_S):
        raise ServiceUnavailable("Other pages are being analysed. Try again in a minute.")
    try:
        with tempfile.TemporaryDirectory(dir=folder) as own:
            # Of the name that the browser sent, only a plain suffix ever reaches the disk.
            path = Path(own, "page" + "".join(re.findall(r"\.[A-Za-z]{1,5}\Z", name)))
            scan.save(path)
            try:
                analyses = judge_pages(list(measure_file(path, dpi, direction, load_visibility(None))))
            except InputError as error:
                raise InputError(
                    str(error).replace("with --dpi", "in the dpi field").replace(str(path), name)
                ) from error
        return [(analysis.report, page_jpeg(analysis.page.sheet)) for analysis in analyses]
    finally:
        _turn.release()
