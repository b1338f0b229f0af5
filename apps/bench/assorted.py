"""More ordinary pipelines, of other kinds and at other sizes than those of everyday.py."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from everyday import MakeWorkload, Reusing, beside, grey_photo, photo, square
from workload import Workload

HD, ODD, QHD = (720, 1280), (1001, 1503), (1440, 2560)


def edge_map() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        soft = cv.GaussianBlur(cv.cvtColor(x, cv2.COLOR_RGB2GRAY), (5, 5), 1)
        dx, dy = (cv.convertScaleAbs(cv.Sobel(soft, cv2.CV_16S, i, 1 - i)) for i in (1, 0))
        return cv.addWeighted(dx, 0.5, dy, 0.5, 0, dst=dx)

    text = """input x: u8[h, w, 3]
        soft = x | gray | gaussian_blur(sigma=1, radius=2)
        output y = u8((abs(sobel(soft, output=dx)) + abs(sobel(soft, output=dy))) / 2)"""
    return beside(text, [photo()], chain)


def pyramid_down() -> Workload:
    taps = "[0.0625, 0.25, 0.375, 0.25, 0.0625]"
    text = f"input x: u8[h, w, 3]\noutput y = convolve(x, row={taps}, column={taps})[::2, ::2]"
    return beside(text, [photo(*QHD)], lambda cv, x: cv.pyrDown(x))


def pyramid_up() -> Workload:
    phases = ["[0.125, 0.75, 0.125]", "[0, 0.5, 0.5]"]
    parts = [
        f"convolve(x, row={row}, column={column}, flip=false)[None, ..., None]"
        for column in phases
        for row in phases
    ]
    text = f"""input x: u8[h, w]
        output y = batch_to_space(concat({", ".join(parts)}, axis=0), block=2)[0, ..., 0]"""
    return beside(text, [grey_photo(*HD)], lambda cv, x: cv.pyrUp(x))


def cross_fade() -> Workload:
    text = "input a: u8[h, w, 3]\ninput b: u8[h, w, 3]\noutput y = u8(0.7 * a + 0.3 * b)"
    inputs = [photo(*HD), photo(*HD)]
    return beside(text, inputs, lambda cv, a, b: cv.addWeighted(a, 0.7, b, 0.3, 0))


def motion_mask() -> Workload:
    def chain(cv: Reusing, a: np.ndarray, b: np.ndarray) -> Any:
        change = cv.absdiff(cv.cvtColor(a, cv2.COLOR_RGB2GRAY), cv.cvtColor(b, cv2.COLOR_RGB2GRAY))
        mask = cv.threshold(cv.blur(change, (5, 5)), 25, 255, cv2.THRESH_BINARY, dst=change)
        return cv.dilate(mask, square(5))

    text = """input a: u8[h, w, 3]
        input b: u8[h, w, 3]
        change = u8(abs(gray(a) - gray(b)))
        output y = change | box_blur(radius=2) | threshold(value=25) | dilate(radius=2)"""
    return beside(text, [photo(*HD), photo(*HD)], chain)


def sepia_vignette() -> Workload:
    matrix = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])

    def chain(cv: Reusing, x: np.ndarray, mask: np.ndarray) -> Any:
        shade = cv.cvtColor(mask, cv2.COLOR_GRAY2RGB)
        return cv.multiply(cv.transform(x, matrix), shade, scale=1 / 255, dst=shade)

    mixed = " + ".join(f"x[..., {i}:{i + 1}] * {matrix[:, i].tolist()}" for i in range(3))
    text = f"""input x: u8[h, w, 3]
        input mask: u8[h, w]
        output y = u8(u8({mixed}) * mask[..., None] / 255)"""
    return beside(text, [photo(*ODD), grey_photo(*ODD)], chain)


def ycrcb() -> Workload:
    text = """input x: u8[h, w, 3]
        luma = 0.299 * x[..., 0:1] + 0.587 * x[..., 1:2] + 0.114 * x[..., 2:3]
        cr = (x[..., 0:1] - luma) * 0.713 + 128
        cb = (x[..., 2:3] - luma) * 0.564 + 128
        output y = u8(concat(luma, cr, cb, axis=-1))"""
    return beside(text, [photo()], lambda cv, x: cv.cvtColor(x, cv2.COLOR_RGB2YCrCb))


def blob_response() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        narrow = cv.GaussianBlur(x, (11, 11), 1.6)
        return cv.subtract(narrow, cv.GaussianBlur(x, (21, 21), 3.2), dst=narrow)

    text = """input x: f32[h, w]
        output y = gaussian_blur(x, sigma=1.6, radius=5) - gaussian_blur(x, sigma=3.2, radius=10)"""
    return beside(text, [grey_photo(*ODD).astype(np.float32)], chain, 1e-3)


def top_hat() -> Workload:
    text = "input x: u8[h, w]\noutput y = u8(x - open(x, radius=7))"
    return beside(
        text, [grey_photo(*QHD)], lambda cv, x: cv.morphologyEx(x, cv2.MORPH_TOPHAT, square(15)), 0
    )


def outline() -> Workload:
    text = "input x: u8[h, w, 3]\noutput y = u8(dilate(x) - erode(x))"
    return beside(
        text, [photo(*ODD)], lambda cv, x: cv.morphologyEx(x, cv2.MORPH_GRADIENT, square(3)), 0
    )


def thumbnail() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        small = cv.resize(x, (768, 432), interpolation=cv2.INTER_AREA)
        return cv.addWeighted(small, 1.5, cv.GaussianBlur(small, (5, 5), 0.8), -0.5, 0)

    text = """input x: u8[h, w, 3]
        small = resize(x, size=[432, 768], method=area)
        output y = unsharp(small, sigma=0.8, radius=2, amount=0.5)"""
    return beside(text, [photo(*QHD)], chain)


def chroma_key() -> Workload:
    def chain(cv: Reusing, front: np.ndarray, back: np.ndarray) -> Any:
        keyed = cv.inRange(front, (0, 110, 0), (140, 255, 140))
        return cv.copyTo(back, keyed, dst=cv.copyTo(front, None))

    text = """input front: u8[h, w, 3]
        input back: u8[h, w, 3]
        keyed = (front[..., 1:2] >= 110) * (max(front[..., 0:1], front[..., 2:3]) <= 140)
        output y = select(keyed, back, front)"""
    return beside(text, [photo(), photo()], chain, 0)


def local_contrast() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        detail = cv.subtract(x, cv.blur(x, (9, 9)))
        spread = cv.sqrBoxFilter(detail, -1, (9, 9))
        cv.sqrt(cv.add(spread, 1, dst=spread), dst=spread)
        return cv.divide(detail, spread, dst=detail)

    text = """input x: f32[h, w]
        detail = x - box_blur(x, radius=4)
        output y = detail / sqrt(box_blur(detail * detail, radius=4) + 1)"""
    return beside(text, [grey_photo(*HD).astype(np.float32)], chain, 1e-3)


def graded() -> Workload:
    """A curve for each channel."""
    levels = np.arange(256)[:, None, None] / 255 * [1.1, 1, 0.85]
    curves = np.rint(255 * np.log1p(9 * levels) / np.log(10)).clip(0, 255).astype(np.uint8)
    text = """input x: u8[h, w, 3]
        output y = u8(255 * log(1 + 9 * x / 255 * [1.1, 1, 0.85]) / log(10))"""
    return beside(text, [photo(*ODD)], lambda cv, x: cv.LUT(x, curves))


def classifier_input() -> Workload:
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    out = np.empty((3, 384, 384), np.float32)

    def chain(cv: Reusing, x: np.ndarray) -> Any:
        small = cv.resize(x[:, 280:1000], (384, 384))
        for i in range(3):
            plane = cv.extractChannel(small, i)
            gain, offset = 1 / (255 * std[i]), -mean[i] / std[i]
            cv.addWeighted(plane, gain, plane, 0, offset, dtype=cv2.CV_32F, dst=out[i])
        return out

    text = f"""input x: u8[h, w, 3]
        small = resize(x[:, 280:1000], size=[384, 384], antialias=false)
        scaled = normalize(small, mean={mean.tolist()}, std={std.tolist()})
        output y = transpose(scaled, axes=[2, 0, 1])"""
    return beside(text, [photo(*HD)], chain, 0.01)


def gradients() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        dx, dy = (cv.Sobel(x, cv2.CV_32F, i, 1 - i) for i in (1, 0))
        return dx, dy, cv.magnitude(dx, dy)

    text = """input x: u8[h, w]
        output dx = sobel(x, output=dx)
        output dy = sobel(x, output=dy)
        output length = sqrt(dx * dx + dy * dy)"""
    return beside(text, [grey_photo(*HD)], chain, 1e-3)


def despeckle() -> Workload:
    kernel = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
    text = f"input x: u8[h, w, 3]\noutput y = x | median | convolve(kernel={kernel.tolist()})"
    return beside(text, [photo(*HD)], lambda cv, x: cv.filter2D(cv.medianBlur(x, 3), -1, kernel), 0)


def window_level() -> Workload:
    """A scan of 12 bits, smoothed and shown in 8."""
    text = """input x: u16[h, w]
        output y = u8((gaussian_blur(x, sigma=1, radius=2) - 800) * 0.1)"""

    def chain(cv: Reusing, x: np.ndarray) -> Any:
        soft = cv.GaussianBlur(x, (5, 5), 1)
        return cv.addWeighted(soft, 0.1, soft, 0, -80, dtype=cv2.CV_8U)

    return beside(text, [grey_photo(2048, 2048).astype(np.uint16) * 16], chain)


ASSORTED: list[MakeWorkload] = [
    edge_map,
    pyramid_down,
    pyramid_up,
    cross_fade,
    motion_mask,
    sepia_vignette,
    ycrcb,
    blob_response,
    top_hat,
    outline,
    thumbnail,
    chroma_key,
    local_contrast,
    graded,
    classifier_input,
    gradients,
    despeckle,
    window_level,
]
