"""Each operator that has a window, at ten times its usual one, beside OpenCV."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import picture_workloads as calls
from workload import Workload, rng, u8

HEIGHT, WIDTH = 540, 960
# Grey and RGB, of bytes and of floats from 0 to 1.
KINDS = {"u8_grey": (1, 255), "u8_rgb": (3, 255), "f32_grey": (1, 1), "f32_rgb": (3, 1)}
OnPicture = Callable[[np.ndarray], Workload]


def picture(kind: str) -> np.ndarray:
    channels, white = KINDS[kind]
    x = u8(HEIGHT, WIDTH, channels) if channels > 1 else u8(HEIGHT, WIDTH)
    return x if white == 255 else x / np.float32(255)


def white_of(x: np.ndarray) -> int:
    return 255 if x.dtype == np.uint8 else 1


def sauvola(radius: int, x: np.ndarray) -> Workload:
    """OpenCV has the boxes, and the rest is its arithmetic on arrays that it reuses."""
    window, k = (2 * radius + 1,) * 2, 0.2
    mean, spread, real = (np.empty(x.shape, np.float32) for _ in range(3))
    out = np.empty(x.shape, np.uint8)

    def peer() -> Any:
        cv2.boxFilter(x, cv2.CV_32F, window, mean)
        cv2.multiply(x, x, real, dtype=cv2.CV_32F)
        cv2.blur(real, window, spread)
        cv2.sqrt(cv2.subtract(spread, cv2.multiply(mean, mean, real), spread), spread)
        cv2.multiply(spread, mean, spread)
        cv2.addWeighted(spread, 2 * k / white_of(x), mean, 1 - k, 0, spread)
        np.copyto(real, x)
        return cv2.compare(real, spread, cv2.CMP_GT, out)

    # A sample that ties with its threshold may go either way.
    return Workload(
        "adaptive_threshold", [x], dict(radius=radius), {"opencv": peer}, mean_error=0.01
    )


def guided(radius: int, x: np.ndarray) -> Workload:
    """The same goes for the guided filter."""
    window, epsilon = (2 * radius + 1,) * 2, 0.01 * white_of(x) ** 2
    mean, slope, offset, real = (np.empty(x.shape, np.float32) for _ in range(4))
    out = np.empty_like(x)

    def peer() -> Any:
        cv2.boxFilter(x, cv2.CV_32F, window, mean)
        cv2.blur(cv2.multiply(x, x, real, dtype=cv2.CV_32F), window, slope)
        cv2.subtract(slope, cv2.multiply(mean, mean, real), slope)
        cv2.divide(slope, np.add(slope, epsilon, real), slope)
        cv2.subtract(mean, cv2.multiply(slope, mean, real), real)
        cv2.blur(real, window, offset)
        cv2.multiply(cv2.blur(slope, window, mean), x, real, dtype=cv2.CV_32F)
        return cv2.add(real, offset, out, dtype=cv2.CV_8U if x.dtype == np.uint8 else cv2.CV_32F)

    levels = x.dtype == np.uint8
    return Workload("guided_filter", [x], dict(radius=radius), {"opencv": peer}, levels=levels)


def weights(*shape: int) -> np.ndarray:
    drawn = rng.random(shape, dtype=np.float32)
    return np.asarray(drawn / drawn.sum())


def separable(side: int, x: np.ndarray) -> Workload:
    line = weights(side)
    return calls.beside(
        "convolve",
        lambda x, out: cv2.sepFilter2D(x, -1, line, line, out),
        levels=1,
        row=line.tolist(),
        column=line.tolist(),
        flip="false",
    ).on(x)


def bilateral(radius: int, x: np.ndarray) -> Workload:
    """Its time grows with its window's area on both sides, so it takes a corner of the picture."""
    call = calls.bilateral(radius, radius / 1.5, white_of(x) / 10)
    workload = call.on(x[: HEIGHT // 5, : WIDTH // 3].copy())
    # OpenCV interpolates the weights of floats in a table.
    return replace(workload, levels=max(workload.levels, 1e-4))


def match_template(side: int, x: np.ndarray) -> Workload:
    return calls.matching(x, x[100 : 100 + side, 200 : 200 + side].copy())


# OpenCV has Harris's response only of grey pictures, and large medians only of bytes.
GREY, BYTES = ("u8_grey", "f32_grey"), ("u8_grey", "u8_rgb")
# A number is a radius, a sigma or a side, as in the names of the image_ rows.
CALLS: dict[str, OnPicture] = {
    **{f"box_blur_{radius}": calls.box(radius).on for radius in (20, 200)},
    **{f"gaussian_blur_{sigma}": calls.gaussian(sigma).on for sigma in (10, 30)},
    "unsharp_10": calls.unsharp(10).on,
    "convolve_31": lambda x: calls.convolve(weights(31, 31), levels=1).on(x),
    "convolve_separable_31": partial(separable, 31),
    "adaptive_threshold_120": partial(sauvola, 120),
    "harris_31": calls.harris(31).on,
    "guided_filter_40": partial(guided, 40),
    "bilateral_40": partial(bilateral, 40),
    "erode_15": calls.morphology("erode", 15).on,
    "close_20": calls.morphology("close", 20).on,
    **{f"median_{radius}": calls.median(radius).on for radius in (10, 50)},
    "match_template_160": partial(match_template, 160),
}


def on_kind(call: OnPicture, kind: str) -> Workload:
    return call(picture(kind))


GROWTH: dict[str, Callable[[], Workload]] = {
    f"{name}_{kind}": partial(on_kind, call, kind)
    for name, call in CALLS.items()
    for kind in (GREY if "harris" in name else BYTES if "median" in name else KINDS)
}
