"""Drives the panel from the alarm policy on a thread of its own, so that it tells the truth when inspection hangs."""

import threading
import time
from collections.abc import Callable
from typing import Any

from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.gpio import Panel
from strikeoff_firmware.alarm import Alarm

TICK_S = 0.05
STALE_S = 2.0


class Tower:
    def __init__(self, config: UnitConfig, on_button: Callable[[], None]) -> None:
        stop_after_m = config.alarm.stop_after_m
        self._alarm = Alarm(None if stop_after_m is None else round(1000 * stop_after_m), config.alarm.stop_when_blind)
        self._panel = Panel(config, on_button)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._state, self._length_mm = "starting", 0
        self._reported_s = self._ticked_s = time.monotonic()
        self._thread = threading.Thread(target=self._drive, name="tower", daemon=True)
        self._thread.start()

    def note(self, event: dict[str, Any]) -> None:
        with self._lock:
            self._alarm.note(event)

    def report(self, state: str, length_mm: float) -> None:
        """Must be called at least every `STALE_S`, or the tower takes inspection for dead."""
        with self._lock:
            self._state, self._length_mm, self._reported_s = state, round(length_mm), time.monotonic()
            self._tick()

    def silence(self, duration_s: float) -> None:
        with self._lock:
            self._alarm.silence(round(1000 * duration_s))

    def acknowledge(self, defect_id: int | None) -> list[int]:
        with self._lock:
            return self._alarm.acknowledge(defect_id)

    def summary(self) -> dict[str, Any]:
        with self._lock:
            return self._alarm.summary()

    def check(self) -> None:
        if not self._thread.is_alive():
            raise RuntimeError("the tower is no longer driven")

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._panel.close()

    def _tick(self) -> None:
        now_s = time.monotonic()
        elapsed_ms = int(1000 * (now_s - self._ticked_s))
        self._ticked_s += elapsed_ms / 1000
        self._alarm.tick(elapsed_ms, self._state if now_s - self._reported_s < STALE_S else "hung", self._length_mm)

    def _drive(self) -> None:
        while not self._closing.wait(TICK_S):
            with self._lock:
                self._tick()
                outputs = self._alarm.outputs()
            self._panel.show(outputs)
