"""The standard library at 1080p beside its peers, and a filter by index beside `convolve`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from everyday import MakeWorkload, Reusing, beside, grey_photo, photo
from torch_forms import separable
from workload import Workload, rng


def samples(image: np.ndarray, kind: str) -> np.ndarray:
    return image if kind == "u8" else image / np.float32(255)


def of_one_image(module: str, call: str, x: np.ndarray, chain: Callable[..., Any]) -> Workload:
    """The mean error may be 0.6 of a byte's level."""
    kind = "u8" if x.dtype == np.uint8 else "f32"
    shape = ", ".join(["h", "w", *map(str, x.shape[2:])])
    text = f"import {module}\ninput x: {kind}[{shape}]\noutput y = {call}"
    return beside(text, [x], chain, 0.6 if kind == "u8" else 0.6 / 255)


def from_rgb(space: str, kind: str) -> Workload:
    code = getattr(cv2, f"COLOR_RGB2{space}")
    x = samples(photo(), kind)
    workload = of_one_image(
        "colour", f"rgb_to_{space.lower()}(x)", x, lambda cv, x: cv.cvtColor(x, code)
    )
    if space == "Lab":
        # OpenCV interpolates floats in a table that is no finer than bytes.
        workload.mean_error = 0.6
    return workload


def to_rgb(space: str, kind: str) -> Workload:
    x = cv2.cvtColor(samples(photo(), kind), getattr(cv2, f"COLOR_RGB2{space}"))
    code = getattr(cv2, f"COLOR_{space}2RGB")
    return of_one_image(
        "colour", f"{space.lower()}_to_rgb(x)", x, lambda cv, x: cv.cvtColor(x, code)
    )


def colour_matrix() -> Workload:
    text = """import colour
        input x: u8[h, w, 3]
        input m: f32[3, 3]
        output y = colour_matrix(x, m)"""
    matrix = np.array([[1.5, -0.3, -0.2], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]], np.float32)
    return beside(text, [photo(), matrix], lambda cv, x, m: cv.transform(x, m))


def lookup(*shape: int) -> Workload:
    text = f"""import colour
        input x: u8[h, w, 3]
        input table: u8{list(shape)}
        output y = apply_lut(x, table)"""
    table = rng.integers(0, 256, shape, dtype=np.uint8)
    return beside(text, [photo(), table], lambda cv, x, t: cv.LUT(x, t[None]), 0)


def blend() -> Workload:
    text = """import compositing
        input a: u8[h, w, 3]
        input b: u8[h, w, 3]
        input mask: f32[h, w, 1]
        output y = blend(a, b, mask)"""
    mask = samples(grey_photo(), "f32")[..., None]
    rest = 1 - mask
    return beside(text, [photo(), photo(), mask], lambda cv, a, b, m: cv.blendLinear(a, b, m, rest))


def alpha(call: str, code: int) -> Workload:
    x = cv2.cvtColor(photo(channels=4), cv2.COLOR_RGBA2mRGBA)
    return of_one_image("compositing", call, x, lambda cv, x: cv.cvtColor(x, code))


def demosaic() -> Workload:
    return of_one_image(
        "camera", "demosaic(x)", grey_photo(), lambda cv, x: cv.cvtColor(x, cv2.COLOR_BayerRGGB2RGB)
    )


def undistort() -> Workload:
    text = """import camera
        input x: u8[h, w, 3]
        input camera: f32[3, 3]
        input k: f32[5]
        output y = undistort(x, camera, k)"""
    camera = np.array([[1400, 0, 955], [0, 1400, 545], [0, 0, 1]], np.float32)
    k = np.array([-0.25, 0.08, 0.001, -0.002, 0.01], np.float32)
    return beside(text, [photo(), camera, k], lambda cv, *inputs: cv.undistort(*inputs))


def pyr_down(kind: str, channels: int) -> Workload:
    x = samples(photo(channels=channels), kind)
    return of_one_image("pyramids", "pyr_down(x)", x, lambda cv, x: cv.pyrDown(x))


def pyr_up(kind: str, channels: int) -> Workload:
    x = samples(photo(540, 960, channels), kind)
    return of_one_image("pyramids", "pyr_up(x)", x, lambda cv, x: cv.pyrUp(x))


def pyramid_and_back() -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        details = []
        for _ in range(4):
            coarse = cv.pyrDown(x)
            details.append(cv.subtract(x, cv.pyrUp(coarse, dstsize=x.shape[::-1])))
            x = coarse
        for detail in reversed(details):
            x = cv.scaleAdd(detail, 1.5, cv.pyrUp(x, dstsize=detail.shape[::-1]))
        return x

    text = """import pyramids
        input x: f32[h, w]
        levels = laplacian_pyramid(x, 5)
        output y = collapse_pyramid(append([1.5 * levels[i] for i in range(4)], levels[4]))"""
    return beside(text, [samples(grey_photo(), "f32")], chain, 1e-6)


def clahe() -> Workload:
    x = grey_photo()
    opencv, into = cv2.createCLAHE(2), np.empty_like(x)
    return of_one_image("contrast", "clahe(x, 2)", x, lambda _, x: opencv.apply(x, into))


def standardise(kind: str) -> Workload:
    def chain(cv: Reusing, x: np.ndarray) -> Any:
        mean, deviation = cv2.meanStdDev(x)
        matrix = np.hstack([np.diag(1 / deviation[:, 0]), -mean / deviation])
        return cv.transform(x if kind == "f32" else cv.add(x, 0, dtype=cv2.CV_32F), matrix)

    return of_one_image("contrast", "standardise(x)", samples(photo(), kind), chain)


def psnr() -> Workload:
    text = "import losses\ninput a: u8[h, w, 3]\ninput b: u8[h, w, 3]\noutput y = psnr(a, b)"
    return beside(text, [photo(), photo()], lambda _, a, b: cv2.PSNR(a, b), 1e-4)


def filter_by_index(kind: str) -> Workload:
    weights = rng.random((7, 7))
    head = f"input a: {kind}[h, w, 3]\nconst k = {(weights / weights.sum()).round(5).tolist()}\n"
    text = f"""{head}e = extend(a, border=reflect)
        output r[y: h, x: w, c: 3] =
            {kind}(sum(k[j, i] * e[y + j - 3, x + i - 3, c] for j in range(7) for i in range(7)))"""
    built_in = f"{head}output r = convolve(a, kernel=k, flip=false)"
    return Workload(text, [samples(photo(), kind)], {}, {}, levels=kind == "u8", built_in=built_in)


def ssim_and_gradient() -> Workload:
    taps = cv2.getGaussianKernel(11, 1.5, cv2.CV_32F)[:, 0]
    row = torch.tensor(taps).expand(3, 1, 1, 11)

    def convolved(x: torch.Tensor) -> torch.Tensor:
        x = F.conv2d(F.pad(x, (5,) * 4, "reflect"), row, groups=3)
        return F.conv2d(x, row.transpose(2, 3), groups=3)

    sliced = partial(separable, down=taps.tolist(), across=taps.tolist(), mode="reflect")

    def ssim(blur: Callable[..., Any], a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        p, q = blur(a), blur(b)
        spread = blur(a * a + b * b) - p * p - q * q
        above = (2 * p * q + 1e-4) * (2 * (blur(a * b) - p * q) + 9e-4)
        return (above / ((p * p + q * q + 1e-4) * (spread + 9e-4))).mean()

    a = samples(photo(), "f32")
    inputs = [np.ascontiguousarray(x.transpose(2, 0, 1))[None] for x in (a, cv2.blur(a, (3, 3)))]
    tensors = [torch.tensor(x, requires_grad=True) for x in inputs]

    def both_ways(function: Callable[..., Any], blur: Callable[..., Any]) -> Any:
        value = function(blur, *tensors)
        return value.detach(), *torch.autograd.grad(value, tensors)

    peers: dict[str, Callable[[], Any]] = {
        "eager": partial(both_ways, ssim, convolved),
        "compiled": partial(both_ways, torch.compile(ssim), convolved),
        "compiled slices": partial(both_ways, torch.compile(ssim), sliced),
    }
    text = """import losses
        input a: f32[n, c, h, w]
        input b: f32[n, c, h, w]
        output y = ssim(a, b, layout=nchw)"""
    # The gradients of a mean of six million samples are of the order of 1e-6.
    return Workload(text, inputs, {}, peers, levels=1e-8, has_gradient=True)


KINDS = ("u8", "f32")
SPACES = [(space, kind) for space in ("HSV", "Lab", "YCrCb") for kind in KINDS]
LIBRARY: dict[str, MakeWorkload] = {
    **{f"rgb_to_{space.lower()}_{kind}": partial(from_rgb, space, kind) for space, kind in SPACES},
    **{f"{space.lower()}_to_rgb_{kind}": partial(to_rgb, space, kind) for space, kind in SPACES},
    "colour_matrix": colour_matrix,
    "lut": partial(lookup, 256),
    "lut_by_channel": partial(lookup, 256, 3),
    "blend": blend,
    "premultiply": partial(alpha, "premultiply(x)", cv2.COLOR_RGBA2mRGBA),
    "unpremultiply": partial(alpha, "unpremultiply(x)", cv2.COLOR_mRGBA2RGBA),
    "demosaic": demosaic,
    "undistort": undistort,
    **{
        f"{make.__name__}_{kind}_{name}": partial(make, kind, channels)
        for make in (pyr_down, pyr_up)
        for kind in KINDS
        for name, channels in (("grey", 1), ("rgb", 3))
    },
    "pyramid_and_back": pyramid_and_back,
    "clahe": clahe,
    **{f"standardise_{kind}": partial(standardise, kind) for kind in KINDS},
    "psnr": psnr,
    **{f"filter_by_index_{kind}": partial(filter_by_index, kind) for kind in KINDS},
    "ssim_and_gradient": ssim_and_gradient,
}
