"""Ordinary pipelines on the default schedule, each beside the best chain of OpenCV calls for it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from workload import Workload, rng

MakeWorkload = Callable[[], Workload]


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

    text = """input x: u8[h, w]
        mask = x | gaussian_blur(sigma=3, radius=9) | threshold(value=127)
        output y = mask | open | close(radius=2)"""
    return beside(text, [grey_photo()], chain)


def sharpen() -> Workload:
    text = """input image: u8[h, w, 3]
        x = f32(image)
        output y = u8(2.5 * x - 1.5 * gaussian_blur(x, sigma=1.5, radius=3))"""
    return beside(
        text,
        [photo()],
        lambda cv, x: cv.addWeighted(x, 2.5, cv.GaussianBlur(x, (7, 7), 1.5), -1.5, 0),
    )


def wide_box() -> Workload:
    text = "input x: u8[h, w, 3]\noutput y = u8(x - box_blur(x, radius=40) + 128)"
    return beside(
        text, [photo()], lambda cv, x: cv.addWeighted(x, 1, cv.blur(x, (81, 81)), -1, 128)
    )


def colour_matrix() -> Workload:
    text = """input x: u8[h, w, 3]
        input m: f32[3, 3]
        output y = u8(x[..., 0:1] * m[:, 0] + x[..., 1:2] * m[:, 1] + x[..., 2:3] * m[:, 2])"""
    matrix = np.array([[1.5, -0.3, -0.2], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]], np.float32)
    return beside(text, [photo(), matrix], lambda cv, x, m: cv.transform(x, m))


def tone_curve() -> Workload:
    curve = np.rint(255 * (np.arange(256) / 255) ** 0.45).astype(np.uint8)
    text = "input x: u8[h, w, 3]\noutput y = u8(255 * (x / 255) ** 0.45)"
    return beside(text, [photo()], lambda cv, x: cv.LUT(x, curve))


def tone_of_bgrx_view() -> Workload:
    bgrx = photo(channels=4)
    return beside(
        "input x: u8[h, w, 3]\noutput y = u8(1.2 * x + 5)",
        [bgrx[..., :3]],
        lambda cv, _: cv.convertScaleAbs(cv.cvtColor(bgrx, cv2.COLOR_BGRA2BGR), alpha=1.2, beta=5),
    )


def hsv() -> Workload:
    text = """input x: u8[h, w, 3]
        r = f32(x[..., 0:1])
        g = f32(x[..., 1:2])
        b = f32(x[..., 2:3])
        v = max(r, max(g, b))
        d = v - min(r, min(g, b))
        t = 30 * select(v == r, g - b, select(v == g, b - r + 2 * d, r - g + 4 * d)) / max(d, 1)
        output y = u8(concat(select(t < -0.5, t + 180, t), 255 * d / max(v, 1), v, axis=-1))"""
    return beside(text, [photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_RGB2HSV))


def lab() -> Workload:
    text = """input x: u8[h, w, 3]
        c = srgb_to_linear(x)
        t = c[..., 0:1] * [0.43395, 0.21267, 0.01776] + c[..., 1:2] * [0.37622, 0.71516, 0.10948] +
            c[..., 2:3] * [0.18983, 0.07217, 0.87277]
        f = select(t > 0.008856, t ** (1 / 3), 7.787 * t + 16 / 116)
        output y = u8(concat(2.55 * (116 * f[..., 1:2] - 16),
                             500 * (f[..., 0:1] - f[..., 1:2]) + 128,
                             200 * (f[..., 1:2] - f[..., 2:3]) + 128, axis=-1))"""
    return beside(text, [photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_RGB2Lab))


def composite() -> Workload:
    def chain(cv: Reusing, fg: np.ndarray, bg: np.ndarray) -> Any:
        alpha = cv.cvtColor(cv.extractChannel(fg, 3), cv2.COLOR_GRAY2RGB)
        front = cv.multiply(cv.cvtColor(fg, cv2.COLOR_RGBA2RGB), alpha, scale=1 / 255)
        return cv.add(front, cv.multiply(bg, cv.bitwise_not(alpha), scale=1 / 255))

    text = """input fg: u8[h, w, 4]
        input bg: u8[h, w, 3]
        a = fg[..., 3:] / 255
        output y = u8(fg[..., :3] * a + bg * (1 - a))"""
    return beside(text, [photo(channels=4), photo()], chain)


def demosaic() -> Workload:
    text = """input raw: u8[h, w]
        x = f32(raw)
        u = convolve(x, row=[0.5, 0, 0.5], column=[1])
        v = convolve(x, row=[1], column=[0.5, 0, 0.5])
        d = convolve(x, row=[0.5, 0, 0.5], column=[0.5, 0, 0.5])
        p = (u + v) / 2\n"""
    for i, names in enumerate(["xpd", "uxv", "vxu", "dpx"]):
        phases = [f"{name}[None, {i // 2}::2, {i % 2}::2, None]" for name in names]
        text += f"s{i} = concat({', '.join(phases)}, axis=-1)\n"
    text += "output y = u8(batch_to_space(concat(s0, s1, s2, s3, axis=0), block=2)[0])"
    return beside(text, [grey_photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_BayerRGGB2RGB))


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

    text = "input a: f32[h, w]\ninput b: f32[h, w]\n"
    for name, value in dict(p="a", q="b", aa="a * a", bb="b * b", ab="a * b").items():
        text += f"{name} = gaussian_blur({value}, sigma=1.5, radius=5)\n"
    text += """output y = (2 * p * q + 0.0001) * (2 * (ab - p * q) + 0.0009) /
        ((p * p + q * q + 0.0001) * (aa + bb - p * p - q * q + 0.0009))"""
    a = grey_photo().astype(np.float32) / 255
    return beside(text, [a, cv2.blur(a, (3, 3))], chain, 1e-3)


def detector_input() -> Workload:
    def chain(cv: Reusing, bgr: np.ndarray) -> Any:
        inner = cv.resize(bgr, (640, 360))
        boxed = cv.copyMakeBorder(inner, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
        return cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True)

    text = """input bgr: u8[h, w, 3]
        x = bgr[..., ::-1] | letterbox(size=[640, 640], value=114, antialias=false) | normalize
        output y = transpose(x, axes=[2, 0, 1])"""
    return beside(text, [photo()], chain, 3e-3)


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
