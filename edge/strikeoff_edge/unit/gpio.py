"""The unit's pins: tower, horn, stop relay, button and encoder."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_firmware.alarm import OUTPUTS

BUTTON_BOUNCE_S = 0.05


def _open_pin(device: str, role: str, pin: int, **options: Any) -> Any:
    # Imported here, so that a unit with no pins runs on any computer.
    import gpiozero

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", gpiozero.PinFactoryFallback)
            return getattr(gpiozero, device)(pin, **options)
    except Exception as error:  # Each of gpiozero's back ends raises its own type.
        raise InputError(
            f"GPIO {pin} ({role}) cannot be used: {error}; stop what else uses it, or take it out of [pins]"
        ) from error


class Panel:
    """Whichever lamps, relays and button the config gives pins for. Every output starts and ends off."""

    def __init__(self, config: UnitConfig, on_button: Callable[[], None] | None = None) -> None:
        self._outputs = {}
        with ExitStack() as opened:
            for role in OUTPUTS:
                if role in config.pins:
                    output = _open_pin("OutputDevice", role, config.pins[role], active_high=not config.active_low)
                    self._outputs[role] = opened.enter_context(output)
                    opened.callback(output.off)
            if "button" in config.pins:
                button = _open_pin("Button", "button", config.pins["button"], bounce_time=BUTTON_BOUNCE_S)
                opened.enter_context(button).when_pressed = on_button
            self.close = opened.pop_all().close

    def show(self, outputs: Mapping[str, bool]) -> None:
        for role, output in self._outputs.items():
            output.value = outputs[role]


class Encoder:
    """A measuring wheel on the blanket, one channel: a range never runs backwards."""

    def __init__(self, pin: int, mm_per_pulse: float) -> None:
        self._mm_per_pulse = mm_per_pulse
        self._pulses: deque[tuple[float, int]] = deque([(0.0, 0)], maxlen=512)
        self._input = _open_pin("DigitalInputDevice", "encoder", pin, pull_up=True)
        self._input.when_activated = self._count

    def _count(self) -> None:
        self._pulses.append((time.monotonic(), self._pulses[-1][1] + 1))

    def travel_mm(self, monotonic_s: float) -> float:
        """The reading a moment ago: a frame is exposed some time before it is read."""
        pulses = self._pulses.copy()
        count = next((count for time_s, count in reversed(pulses) if time_s <= monotonic_s), pulses[0][1])
        return count * self._mm_per_pulse

    def close(self) -> None:
        self._input.close()
