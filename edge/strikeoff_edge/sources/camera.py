"""Frames from a Raspberry Pi camera, without a copy, through drops and stalls."""

import logging
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.sources.camera_setup import open_camera
from strikeoff_edge.unit.config import CameraConfig
from strikeoff_edge.unit.gpio import Encoder
from strikeoff_edge.unit.source import Frame, Lost

POLL_S = 0.1
SETTLING_FRAMES = 4  # Controls reach the sensor two or three frames late.
UNTRIGGERED_MM = 1000  # A triggered camera that sends nothing over this much cloth has stalled.

log = logging.getLogger(__name__)


class Camera:
    """A `Source`. A camera that stalls, or is not there, is opened again and again until it gives frames."""

    live = True

    def __init__(self, config: CameraConfig, encoder: Encoder | None = None) -> None:
        self._config, self._encoder = config, encoder
        self._state, self._problem = "waiting", ""
        self._frame_s = 0.0
        self._dropped = self._stalls = 0

    def health(self) -> dict[str, Any]:
        camera = {
            "state": self._state,
            "fps": round(1 / self._frame_s, 1) if self._frame_s and self._state == "ok" else 0.0,
            "dropped": self._dropped,
            "stalls": self._stalls,
            "problem": self._problem or None,
        }
        return {"camera": camera}

    def items(self) -> Generator[Frame | Lost | None, None, None]:
        while True:
            try:
                yield from self._stream()
            except InputError:
                raise
            except (RuntimeError, OSError, IndexError) as error:  # Older picamera2 has IndexError for no camera.
                self._problem = str(error)
            if self._state != "stalled":
                log.warning("camera stalled: %s", self._problem)
                self._state = "stalled"
                self._stalls += 1
                yield Lost("camera_stall")
                continue
            retry_s = time.monotonic() + self._config.stall_s
            while time.monotonic() < retry_s:
                time.sleep(POLL_S)
                yield None

    def _stream(self) -> Generator[Frame | None, None, None]:
        camera = open_camera(self._config)
        from picamera2 import MappedArray

        taken, exposed_s, dropped_before = 0, 0.0, self._dropped
        try:
            while True:
                request = yield from self._next_request(camera)
                try:
                    taken += 1
                    metadata = request.get_metadata()
                    previous_s, exposed_s = exposed_s, metadata["SensorTimestamp"] / 1e9
                    if taken <= SETTLING_FRAMES:
                        continue
                    # Drops are silent. Triggers come at no fixed rate, so there the count of completed frames tells.
                    if self._config.triggered:
                        self._frame_s = exposed_s - previous_s
                        self._dropped = max(self._dropped, dropped_before + camera.frames - taken - 1)
                    else:
                        self._frame_s = metadata["FrameDuration"] / 1e6
                        self._dropped += max(0, round((exposed_s - previous_s) / self._frame_s) - 1)
                    self._state, self._problem = "ok", ""
                    with MappedArray(request, "main", write=False) as mapped:
                        yield Frame(mapped.array, exposed_s, self._travel_mm(exposed_s))
                finally:
                    request.release()
        finally:
            # A capture still queued would hang the stop inside close().
            camera.cancel_all_and_flush()
            camera.close()

    def _next_request(self, camera: Any) -> Generator[None, None, Any]:
        # One job is waited on again and again. A new one after each timeout would lose a buffer to the old one.
        job = camera.capture_request(wait=False)
        since_s = time.monotonic()
        since_mm = self._travel_mm(since_s) or 0.0
        while True:
            with suppress(TimeoutError):
                return camera.wait(job, POLL_S)
            now_s = time.monotonic()
            if self._config.triggered and (self._travel_mm(now_s) or 0.0) - since_mm > UNTRIGGERED_MM:
                raise RuntimeError("the cloth moves but no frame comes; check the trigger wire and the ribbon cable")
            if now_s - since_s > self._config.stall_s:
                if not self._config.triggered:
                    raise RuntimeError(f"no frame for {self._config.stall_s:g} s; check the ribbon cable")
                if self._state == "ok":
                    self._state = "waiting"
            yield None

    def _travel_mm(self, monotonic_s: float) -> float | None:
        return self._encoder.travel_mm(monotonic_s) if self._encoder else None
