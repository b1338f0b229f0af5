"""Pipelines on the default schedule, beside chains of OpenCV calls."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from workload import Images, Workload, f32, u8


def declared(images: Images) -> str:
    sizes = f"n, {images.c}, h, w" if images.layout == "nchw" else f"n, h, w, {images.c}"
    return f"input image: u8[{sizes}]\n"


def pictures(images: Images, array: np.ndarray) -> np.ndarray:
    """What OpenCV takes in one call."""
    is_planar = images.layout == "nchw" or images.c == 1
    return array.reshape(-1, images.h, images.w) if is_planar else array


def unsharp(images: Images, radius: int = 3) -> Workload:
    x = u8(*images.shape)
    out = np.empty_like(x)
    blurred = np.empty_like(pictures(images, x)[0])
    side, sigma = (2 * radius + 1,) * 2, radius / 2

    def opencv() -> np.ndarray:
        for picture, target in zip(pictures(images, x), pictures(images, out), strict=True):
            cv2.GaussianBlur(picture, side, sigma, blurred, borderType=cv2.BORDER_REPLICATE)
            cv2.addWeighted(picture, 2.5, blurred, -1.5, 0, target)
        return out

    def in_floats() -> np.ndarray:
        """On u8, OpenCV blurs with 8-bit weights and is levels out."""
        real = pictures(images, x).astype(np.float32)
        soft = [cv2.GaussianBlur(p, side, sigma, borderType=cv2.BORDER_REPLICATE) for p in real]
        return np.asarray(np.rint(2.5 * real - 1.5 * np.stack(soft)).clip(0, 255))

    blur = f"gaussian_blur(x, {sigma=}, {radius=}, border=replicate, layout={images.layout})"
    text = f"{declared(images)}x = f32(image)\noutput y = u8(2.5 * x - 1.5 * {blur})"
    flops = x.size * (4 * side[0] + 3)
    return Workload(text, [x], {}, {"opencv": opencv}, flops, levels=1, reference=in_floats)


def harris(images: Images, window: int = 3) -> Workload:
    """OpenCV takes only planes."""
    x = u8(*images.shape)
    out = np.empty(x.shape, np.float32)

    def opencv() -> np.ndarray:
        for picture, target in zip(pictures(images, x), pictures(images, out), strict=True):
            if picture.ndim == 2:
                cv2.cornerHarris(picture, window, 3, 0.04, target)
            else:
                cv2.merge(
                    [cv2.cornerHarris(p, window, 3, 0.04) for p in cv2.split(picture)], target
                )
        return out

    text = f"{declared(images)}output y = harris(image, {window=}, k=0.04, layout={images.layout})"
    return Workload(text, [x], {}, {"opencv": opencv})


def frame_to_tensor(images: Images) -> Workload:
    """Of one 16:9 frame."""
    h, w = images.h, images.w
    frame = u8(h * 3 // 2, w)
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    rgb, inner, boxed = u8(h, w, 3), u8(360, 640, 3), u8(640, 640, 3)
    planes, out = u8(3, 640, 640), f32(1, 3, 640, 640)
    gains, offsets = 1 / (255 * std), -mean / std

    def opencv() -> np.ndarray:
        cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, rgb)
        cv2.resize(rgb, (640, 360), inner)
        cv2.copyMakeBorder(inner, 140, 140, 0, 0, cv2.BORDER_CONSTANT, boxed, (114, 114, 114))
        cv2.split(boxed, list(planes))
        for plane, target, gain, offset in zip(planes, out[0], gains, offsets, strict=True):
            cv2.addWeighted(plane, gain, plane, 0, offset, target, cv2.CV_32F)
        return out

    text = (Path(__file__).parents[1] / "examples/frame_to_tensor.syl").read_text()
    inputs = [frame[:h], frame[h:].reshape(h // 2, w // 2, 2)]
    return Workload(text, inputs, {}, {"opencv": opencv}, levels=gains.max())
