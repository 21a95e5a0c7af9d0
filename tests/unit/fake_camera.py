"""A stand-in for picamera2 and libcamera that has the real library's traps."""

import sys
import time
import types

import numpy as np

CONTROLS = ("ExposureTime", "AnalogueGain", "AwbEnable", "ColourGains", "NoiseReductionMode", "Sharpness")
LAGGING_FRAMES = 3


class Sensor:
    """What is plugged in. `scene(time_s)` gives the RGB picture at that moment of the sensor's clock."""

    def __init__(self, scene, model="imx296", real_time=False):
        self.scene, self.model, self.real_time = scene, model, real_time
        self.size = scene(0.0).shape[1::-1]
        self.controls = CONTROLS
        self.plugged_in = True
        self.time_s = time.monotonic()
        self.skip = 0  # Frames that go by unseen before the next.
        self.hung = False  # No frame comes, and no error either, until the camera is opened again.
        self.cameras = []

    def install(self, monkeypatch):
        picamera2 = types.ModuleType("picamera2")
        picamera2.Picamera2 = type("Picamera2", (Picamera2,), {"sensor": self})
        picamera2.MappedArray = MappedArray
        libcamera = types.ModuleType("libcamera")
        libcamera.ColorSpace = types.SimpleNamespace(Sycc=lambda: "sYCC")
        monkeypatch.setitem(sys.modules, "picamera2", picamera2)
        monkeypatch.setitem(sys.modules, "libcamera", libcamera)
        monkeypatch.setenv("LIBCAMERA_RPI_CONFIG_FILE", "")
        return self


class Picamera2:
    platform = types.SimpleNamespace(name="PISP")

    @staticmethod
    def load_tuning_file(name):
        if name not in ("imx296.json", "imx477.json", "imx708.json"):
            raise RuntimeError("Tuning file not found")
        return {"version": 2, "algorithms": [{"rpi.alsc": {"n_iter": 100}}, {"rpi.contrast": {"ce_enable": 1}}]}

    @staticmethod
    def find_tuning_algo(tuning, name):
        return next(entry for entry in tuning["algorithms"] if name in entry)[name]

    def __init__(self, camera_num=0, tuning=None):
        if not self.sensor.plugged_in:
            raise RuntimeError(f"No camera number {camera_num} found")
        if any(camera.is_open for camera in self.sensor.cameras):
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.sensor.cameras.append(self)
        self.sensor.hung = False
        self.tuning, self.is_open = tuning, True
        self.camera_properties, self.sensor_resolution = {"Model": self.sensor.model}, self.sensor.size
        self.controls, self.jobs, self.frames, self.held = {}, [], 0, 0

    @property
    def camera_controls(self):
        return dict.fromkeys(self.sensor.controls, (0, 1, 0)) | {"FrameDurationLimits": (16_562, 10**7, 33_333)}

    def create_video_configuration(self, main, colour_space=None, buffer_count=6, display="main", encode="main"):
        controls = {"NoiseReductionMode": 1, "FrameDurationLimits": (33_333, 33_333)}
        return {"main": main, "colour_space": colour_space, "buffer_count": buffer_count, "controls": controls}

    def configure(self, config):
        # A size that cannot be had is changed without a word, and controls set earlier are forgotten.
        config["main"] |= {"size": tuple(map(min, config["main"]["size"], self.sensor.size))}
        self.config, self.controls = config, dict(config["controls"])

    def camera_configuration(self):
        return self.config

    def set_controls(self, controls):
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        self.frame_us = self.controls["FrameDurationLimits"][0]

    def capture_request(self, wait=None):
        assert wait is False, "the default wait is for ever"
        self.jobs.append(object())
        return self.jobs[-1]

    def wait(self, job, timeout=None):
        if self.sensor.hung or job is not self.jobs[0] or self.held == self.config["buffer_count"]:
            time.sleep(timeout)
            raise TimeoutError
        self.jobs.pop(0)
        passed, self.sensor.skip = 1 + self.sensor.skip, 0
        self.sensor.time_s += passed * self.frame_us / 1e6
        if self.sensor.real_time:
            time.sleep(self.frame_us / 1e6)
        self.frames += passed
        return Request(self)

    def cancel_all_and_flush(self):
        self.jobs.clear()

    def close(self):
        assert not self.jobs, "stop() hangs behind a queued capture"
        assert not self.held, "a buffer was never given back"
        self.is_open = False


class Request:
    def __init__(self, camera):
        self.camera, self.time_s = camera, camera.sensor.time_s
        camera.held += 1
        (columns, rows), order = camera.config["main"]["size"], {"BGR888": 1, "RGB888": -1}
        self.buffer = np.zeros((rows, (columns * 3 // 64 + 1) * 64), np.uint8)
        self.array = self.buffer[:, : columns * 3].reshape(rows, columns, 3)
        if camera.frames > LAGGING_FRAMES:
            picture = camera.sensor.scene(self.time_s)[:rows, :columns]
            self.array[:] = picture[:, :, :: order[camera.config["main"]["format"]]]

    def get_metadata(self):
        return {"SensorTimestamp": round(self.time_s * 1e9), "FrameDuration": self.camera.frame_us}

    def release(self):
        self.buffer[:] = 0
        self.camera.held -= 1


class MappedArray:
    def __init__(self, request, stream, write=True):
        self.array = request.array.view()
        self.array.flags.writeable = write

    def __enter__(self):
        return self

    def __exit__(self, *_):
        del self.array


def moving(cloth, rows, speed_px_s, light=lambda time_s: 1.0):
    """A scene: a window of so many rows onto an endless loop of cloth."""

    def scene(time_s):
        view = cloth.take(np.arange(rows) + round(time_s * speed_px_s), 0, mode="wrap")
        gain = light(time_s)
        return view if np.all(gain == 1) else np.clip(view * gain, 0, 255).astype(np.uint8)

    return scene
