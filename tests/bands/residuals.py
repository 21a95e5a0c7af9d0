"""Simulated residuals of a running web against its exemplar."""

import numpy as np


def marks(interval_mm, start_mm, end_mm, change=-0.04, width_mm=3.0, printed=1.0, seed=0):
    rng = np.random.default_rng(seed)
    slots = [at for at in np.arange(start_mm, end_mm, interval_mm) if rng.random() < printed]
    return [(at + rng.normal(0, 0.4), change * rng.uniform(0.75, 1.25), width_mm) for at in slots]


def strays(count, end_mm, change=-0.04, seed=0):
    return [(at, change, 3.0) for at in np.random.default_rng([seed, 1]).uniform(0, end_mm, count)]


def frames(length_mm, on_cloth=(), noise=0.005, advance_mm=174, view_mm=218, lamp=None, steady=False, seed=0):
    """Arguments for `WebBands.feed` at 60 m/min. `lamp(place in frame, time)` is a change that is not on the cloth."""
    rng = np.random.default_rng([seed, 2])
    step_mm = 0.8
    along = np.arange(0, length_mm + view_mm + 1, 0.5)
    cloth = np.convolve(rng.normal(0, 0.8 * noise, len(along)), [0.5, 0.7, 0.5], "same")
    for at, change, width_mm in on_cloth:
        near = slice(max(int(2 * at) - 30, 0), int(2 * at) + 30)
        cloth[near] += change * 0.5 ** ((2 * (along[near] - at) / width_mm) ** 2)
    inside = np.arange(0, view_mm, step_mm)
    start_mm = 0.0
    while start_mm < length_mm:
        near = slice(int(2 * start_mm), int(2 * (start_mm + view_mm)) + 2)
        residual = np.interp(start_mm + inside, along[near], cloth[near]) + rng.normal(0, 0.6 * noise, len(inside))
        residual += rng.normal(0, 0.01) + 0.01 * np.cos(inside / 70 + rng.normal(0, 0.3))
        if lamp:
            residual += lamp(inside, start_mm / 1000)
        weight = np.full(len(inside), 0.6, np.float32)
        yield max(start_mm + rng.normal(0, 0.2), 0), step_mm, residual.astype(np.float32), weight, start_mm / 1000
        start_mm += advance_mm * (1 if steady else rng.uniform(0.93, 1.07))
