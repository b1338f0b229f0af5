"""The everyday pipelines as PyTorch functions, which torch.compile can fuse."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch_forms import separable


def agrees(errors: Any, is_float: bool) -> bool:
    """A result may be one step of a byte away. At a near tie a threshold or a hue may fall the
    other way, so one element in a thousand may be further."""
    return bool((errors <= (1.01 / 255 if is_float else 1)).double().mean() >= 0.999)


def to_bytes(x: Any) -> Any:
    return x.round().clamp(0, 255).to(torch.uint8)


def bell(sigma: float, radius: int) -> list[float]:
    weights = [math.exp(-((i / sigma) ** 2) / 2) for i in range(-radius, radius + 1)]
    return [weight / sum(weights) for weight in weights]


BELLS = {radius: bell(sigma, radius) for sigma, radius in ((1.5, 3), (1.5, 5), (3, 9))}


def filtered(plane: Any, down: list[float], across: list[float]) -> Any:
    return separable(plane[None, None], down, across, "reflect")[0, 0]


def sharpen(image: Any) -> Any:
    x = image.permute(2, 0, 1)[None].float()
    sharp = 2.5 * x - 1.5 * separable(x, BELLS[3], BELLS[3], "reflect")
    return to_bytes(sharp)[0].permute(1, 2, 0)


def blur_and_clean(x: Any) -> Any:
    mask = 255.0 * (filtered(x.float(), BELLS[9], BELLS[9]).round() > 127)[None]
    for sign, radius in ((-1, 1), (1, 1), (1, 2), (-1, 2)):
        mask = sign * F.max_pool2d(sign * mask, 2 * radius + 1, 1, radius)
    return mask[0].to(torch.uint8)


def composite(front: Any, back: Any) -> Any:
    alpha = front[..., 3:] / 255
    return to_bytes(front[..., :3] * alpha + back * (1 - alpha))


def mixed(x: Any, matrix: Any) -> Any:
    return x[..., 0:1] * matrix[:, 0] + x[..., 1:2] * matrix[:, 1] + x[..., 2:3] * matrix[:, 2]


def hsv(x: Any) -> Any:
    r, g, b = x.float().unbind(-1)
    v = torch.maximum(r, torch.maximum(g, b))
    d = v - torch.minimum(r, torch.minimum(g, b))
    sector = torch.where(v == r, g - b, torch.where(v == g, b - r + 2 * d, r - g + 4 * d))
    t = 30 * sector / d.clamp(min=1)
    hue = torch.where(t < -0.5, t + 180, t)
    return to_bytes(torch.stack([hue, 255 * d / v.clamp(min=1), v], -1))


TO_XYZ = [(0.43395, 0.37622, 0.18983), (0.21267, 0.71516, 0.07217), (0.01776, 0.10948, 0.87277)]


def lab(image: Any) -> Any:
    c = image / 255
    r, g, b = torch.where(c > 0.04045, ((c + 0.055) / 1.055) ** 2.4, c / 12.92).unbind(-1)
    sums = [i * r + j * g + k * b for i, j, k in TO_XYZ]
    x, y, z = (torch.where(t > 0.008856, t ** (1 / 3), 7.787 * t + 16 / 116) for t in sums)
    channels = [2.55 * (116 * y - 16), 500 * (x - y) + 128, 200 * (y - z) + 128]
    return to_bytes(torch.stack(channels, -1))


def demosaic(raw: Any) -> Any:
    x, own, beside = raw.float(), [0.0, 1, 0], [0.5, 0, 0.5]
    u, v, d = filtered(x, own, beside), filtered(x, beside, own), filtered(x, beside, beside)
    p = (u + v) / 2
    is_top, is_left = torch.arange(len(x))[:, None] % 2 == 0, torch.arange(x.shape[1]) % 2 == 0

    def by_phase(*phases: Any) -> Any:
        top, bottom = torch.where(is_left, *phases[:2]), torch.where(is_left, *phases[2:])
        return torch.where(is_top, top, bottom)

    channels = [by_phase(x, u, v, d), by_phase(p, x, x, p), by_phase(d, v, u, x)]
    return to_bytes(torch.stack(channels, -1))


def ssim_map(a: Any, b: Any) -> Any:
    p, q, aa, bb, ab = (filtered(x, BELLS[5], BELLS[5]) for x in (a, b, a * a, b * b, a * b))
    above = (2 * p * q + 0.0001) * (2 * (ab - p * q) + 0.0009)
    return above / ((p * p + q * q + 0.0001) * (aa + bb - p * p - q * q + 0.0009))


def wide_box(image: Any) -> Any:
    x = F.pad(image.permute(2, 0, 1).float(), (40,) * 4, "reflect")
    mean = F.avg_pool2d(F.avg_pool2d(x, (81, 1), 1), (1, 81), 1)
    return to_bytes(image - mean.round().permute(1, 2, 0) + 128)


def detector_input(bgr: Any) -> Any:
    """The image's sides are as 9 to 16."""
    inner = F.interpolate(bgr.flip(-1).permute(2, 0, 1)[None].float(), (360, 640), mode="bilinear")
    return F.pad(inner[0].round(), (0, 0, 140, 140), value=114) / 255


def image(*shape: int) -> Any:
    return torch.randint(256, shape, dtype=torch.uint8)


def rgb(h: int, w: int) -> list[Any]:
    return [image(h, w, 3)]


# Each has its function, and one that makes its inputs for a height and a width.
PIPELINES: dict[str, tuple[Callable[..., Any], Callable[[int, int], list[Any]]]] = {
    "sharpen": (sharpen, rgb),
    "tone_curve": (lambda x: to_bytes(255 * (x / 255) ** 0.45), rgb),
    "blur_and_clean": (blur_and_clean, lambda h, w: [image(h, w)]),
    "gain": (lambda x: to_bytes(1.2 * x + 5), rgb),
    "colour_matrix": (
        lambda x, matrix: to_bytes(mixed(x, matrix)),
        lambda h, w: [image(h, w, 3), torch.rand(3, 3) / 2],
    ),
    "composite": (composite, lambda h, w: [image(h, w, 4), image(h, w, 3)]),
    "hsv": (hsv, rgb),
    "lab": (lab, rgb),
    "demosaic": (demosaic, lambda h, w: [image(h, w)]),
    "ssim_map": (ssim_map, lambda h, w: [torch.rand(h, w), torch.rand(h, w)]),
    "wide_box": (wide_box, rgb),
    "detector_input": (detector_input, rgb),
}
