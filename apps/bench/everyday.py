"""Ordinary pipelines on the default schedule, each beside the best chain of OpenCV calls for it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from workload import Workload, rng

MakeWorkload = Callable[[], Workload]


def text_of(name: str) -> str:
    return (Path(__file__).parent / f"pipelines/{name}.syl").read_text()


def photo(height: int = 1080, width: int = 1920, channels: int = 3) -> np.ndarray:
    """Noise that is as smooth as a photograph, and whose channels are as alike."""
    total = np.zeros((height, width, channels), np.float32)
    for step in (1, 4, 16, 64, 256):
        shape = (height // step + 2, width // step + 2)
        layer = rng.standard_normal((*shape, 1)) + 0.5 * rng.standard_normal((*shape, channels))
        total += 2.5 * step**0.5 * cv2.resize(layer, (width, height)).reshape(total.shape)
    return np.rint(128 + total).clip(0, 255).astype(np.uint8).squeeze()


def grey_photo(height: int = 1080, width: int = 1920) -> np.ndarray:
    return photo(height, width, 1)


def square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


class Reusing:
    """OpenCV's functions, each of which writes into the array that it gave in the last round."""

    def __init__(self) -> None:
        self._arrays: dict[int, np.ndarray] = {}
        self._step = 0

    def restart(self) -> Reusing:
        self._step = 0
        return self

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(cv2, name)
        keyword = "magnitude" if name == "magnitude" else "dst"

        def call(*arguments: Any, **options: Any) -> Any:
            self._step += 1
            result = function(*arguments, **{keyword: self._arrays.get(self._step), **options})
            self._arrays[self._step] = result[1] if name == "threshold" else result
            return self._arrays[self._step]

        return call


def beside(
    text: str, inputs: list[np.ndarray], chain: Callable[..., Any], mean_error: float = 0.6
) -> Workload:
    """`chain` takes OpenCV, and then the inputs."""
    opencv = Reusing()
    peers = {"opencv": lambda: chain(opencv.restart(), *inputs)}
    return Workload(text, inputs, {}, peers, mean_error=mean_error)


def blur_and_clean() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        blurred = cv.GaussianBlur(x, (19, 19), 3)
        mask = cv.threshold(blurred, 127, 255, cv2.THRESH_BINARY, dst=blurred)
        opened = cv.morphologyEx(mask, cv2.MORPH_OPEN, square(3))
        return cv.morphologyEx(opened, cv2.MORPH_CLOSE, square(5))

    return beside(text_of("blur_and_clean"), [grey_photo()], chain)


def sharpen() -> Workload:
    return beside(
        text_of("sharpen"),
        [photo()],
        lambda cv, x: cv.addWeighted(x, 2.5, cv.GaussianBlur(x, (7, 7), 1.5), -1.5, 0),
    )


def wide_box() -> Workload:
    return beside(
        text_of("wide_box"),
        [photo()],
        lambda cv, x: cv.addWeighted(x, 1, cv.blur(x, (81, 81)), -1, 128),
    )


def colour_matrix() -> Workload:
    matrix = np.array([[1.5, -0.3, -0.2], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]], np.float32)
    return beside(text_of("colour_matrix"), [photo(), matrix], lambda cv, x, m: cv.transform(x, m))


def tone_curve() -> Workload:
    curve = np.rint(255 * (np.arange(256) / 255) ** 0.45).astype(np.uint8)
    return beside(text_of("tone_curve"), [photo()], lambda cv, x: cv.LUT(x, curve))


def tone_of_bgrx_view() -> Workload:
    bgrx = photo(channels=4)
    return beside(
        text_of("gain"),
        [bgrx[..., :3]],
        lambda cv, _: cv.convertScaleAbs(cv.cvtColor(bgrx, cv2.COLOR_BGRA2BGR), alpha=1.2, beta=5),
    )


def hsv() -> Workload:
    return beside(text_of("hsv"), [photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_RGB2HSV))


def lab() -> Workload:
    return beside(text_of("lab"), [photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_RGB2Lab))


def composite() -> Workload:
    def chain(cv: Reusing, fg: np.ndarray, bg: np.ndarray) -> Any:
        alpha = cv.cvtColor(cv.extractChannel(fg, 3), cv2.COLOR_GRAY2RGB)
        front = cv.multiply(cv.cvtColor(fg, cv2.COLOR_RGBA2RGB), alpha, scale=1 / 255)
        return cv.add(front, cv.multiply(bg, cv.bitwise_not(alpha), scale=1 / 255))

    return beside(text_of("composite"), [photo(channels=4), photo()], chain)


def demosaic() -> Workload:
    return beside(
        text_of("demosaic"), [grey_photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_BayerRGGB2RGB)
    )


def ssim_map() -> Workload:
    def chain(cv: Reusing, a: np.ndarray, b: np.ndarray) -> Any:
        def blur(x: np.ndarray) -> Any:
            return cv.GaussianBlur(x, (11, 11), 1.5)

        p, q = blur(a), blur(b)
        both = cv.multiply(p, q)
        means = cv.addWeighted(
            cv.multiply(p, p, dst=p), 1, cv.multiply(q, q, dst=q), 1, 1e-4, dst=p
        )
        squares = blur(cv.multiply(a, a, dst=q))
        cv.add(squares, blur(cv.multiply(b, b, dst=q)), dst=squares)
        spread = cv.addWeighted(squares, 1, means, -1, 1e-3, dst=squares)
        shared = cv.addWeighted(blur(cv.multiply(a, b, dst=q)), 2, both, -2, 9e-4, dst=q)
        above = cv.multiply(cv.addWeighted(both, 1, both, 1, 1e-4, dst=both), shared, dst=both)
        return cv.divide(above, cv.multiply(means, spread, dst=means), dst=above)

    a = grey_photo().astype(np.float32) / 255
    return beside(text_of("ssim_map"), [a, cv2.blur(a, (3, 3))], chain, 1e-3)


def detector_input() -> Workload:
    def chain(cv: Reusing, bgr: np.ndarray) -> Any:
        inner = cv.resize(bgr, (640, 360))
        boxed = cv.copyMakeBorder(inner, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
        return cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)

    return beside(text_of("detector_input"), [photo()], chain, 3e-3)


EVERYDAY: list[MakeWorkload] = [
    blur_and_clean,
    sharpen,
    wide_box,
    colour_matrix,
    tone_curve,
    tone_of_bgrx_view,
    hsv,
    lab,
    composite,
    demosaic,
    ssim_map,
    detector_input,
]
