"""The workloads that take PyTorch more than one call."""

from __future__ import annotations

import torch
import torch.nn.functional as F


def shifted_products(a: torch.Tensor, b: torch.Tensor, d: int, step: int) -> torch.Tensor:
    h, w = a.shape[2:]
    b = F.pad(b, (d, d, d, d))
    offsets = range(0, 2 * d + 1, step)
    return torch.stack(
        [(a * b[:, :, j : j + h, i : i + w]).mean(1) for j in offsets for i in offsets], 1
    )


def banded_matmul(a: torch.Tensor, b: torch.Tensor, d: int, step: int) -> torch.Tensor:
    """Row-by-row matrix products, keeping the band: the fastest way we know in PyTorch."""
    n, c, h, w = a.shape
    rows_a = a.permute(0, 2, 3, 1).contiguous()
    rows_b = F.pad(b, (d, d, d, d)).permute(0, 2, 1, 3).contiguous()
    band = (torch.arange(w)[:, None] + torch.arange(0, 2 * d + 1, step)).expand(n, h, -1, -1)
    parts = [(rows_a @ rows_b[:, j : j + h]).gather(3, band) for j in range(0, 2 * d + 1, step)]
    return torch.cat(parts, 3).permute(0, 3, 1, 2).contiguous() / c


def separable(x: torch.Tensor, down: list[float], across: list[float], mode: str) -> torch.Tensor:
    """As sums of slices, which torch.compile fuses and a convolution it does not."""
    h, w = x.shape[2:]
    x = F.pad(x, (len(down) // 2,) * 4, mode)
    x = sum(weight * x[:, :, i : i + h] for i, weight in enumerate(down) if weight)
    return sum(weight * x[:, :, :, i : i + w] for i, weight in enumerate(across) if weight)


BELL = torch.softmax(-((torch.arange(-3, 4) / 1.5) ** 2) / 2, 0).tolist()


def unsharp(image: torch.Tensor) -> torch.Tensor:
    x = image.permute(0, 3, 1, 2).float()
    sharp = 2.5 * x - 1.5 * separable(x, BELL, BELL, "replicate")
    return sharp.round().clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1)


def harris(image: torch.Tensor) -> torch.Tensor:
    x = image.permute(0, 3, 1, 2).float() / (4 * 3 * 255)
    dx = separable(x, [1, 2, 1], [-1, 0, 1], "reflect")
    dy = separable(x, [-1, 0, 1], [1, 2, 1], "reflect")
    xx, xy, yy = (separable(p, [1] * 3, [1] * 3, "reflect") for p in (dx * dx, dx * dy, dy * dy))
    return (xx * yy - xy * xy - 0.04 * (xx + yy) ** 2).permute(0, 2, 3, 1)
