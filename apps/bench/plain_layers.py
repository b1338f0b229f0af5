"""The layers of sylvite.torch as their models write them where nothing is compiled."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F


def pixel_grid(size: tuple[int, ...]) -> Any:
    return torch.stack(torch.meshgrid(*map(torch.arange, size[::-1]), indexing="xy"))


class AllPairs:
    """RAFT's lookup in a pyramid of the whole volume."""

    def __init__(self, a: Any, b: Any) -> None:
        n, c, h, w = a.shape
        self.levels = [((a / c**0.5).flatten(2).mT @ b.flatten(2)).view(n * h * w, 1, h, w)]
        for _ in range(3):
            self.levels.append(F.avg_pool2d(self.levels[-1], 2))
        self.offsets = torch.cartesian_prod(*[torch.arange(-4.0, 5)] * 2)

    def __call__(self, coords: Any) -> Any:
        centres = coords.permute(0, 2, 3, 1)
        samples = []
        for octave, level in enumerate(self.levels):
            places = centres.reshape(-1, 1, 1, 2) / 2**octave + self.offsets
            grid = (2 * places + 1) / torch.tensor(level.shape[:1:-1]) - 1
            samples.append(
                F.grid_sample(level, grid, align_corners=False).view(*centres.shape[:3], -1)
            )
        return torch.cat(samples, 3).permute(0, 3, 1, 2).contiguous()


class RowPairs:
    """RAFT-Stereo's lookup: grid_sample in a stored pyramid of each row's products."""

    def __init__(self, a: Any, b: Any) -> None:
        products = torch.einsum("nchw,nchv->nhwv", a, b) / a.shape[1] ** 0.5
        self.levels = [products.reshape(-1, 1, 1, b.shape[3])]
        for _ in range(3):
            self.levels.append(F.avg_pool2d(self.levels[-1], (1, 2)))
        self.offsets = torch.arange(-4.0, 5)

    def __call__(self, coords: Any) -> Any:
        centres = coords[:, 0]
        samples = []
        for octave, level in enumerate(self.levels):
            places = centres.reshape(-1, 1, 1) / 2**octave + self.offsets
            across = places * (2 / (level.shape[3] - 1)) - 1
            grid = torch.stack([across, torch.zeros_like(across)], 3)
            samples.append(F.grid_sample(level, grid, align_corners=True).view(*centres.shape, -1))
        return torch.cat(samples, 3).permute(0, 3, 1, 2).contiguous()


def groupwise_volume(a: Any, b: Any, disparities: int, groups: int) -> Any:
    width = a.shape[3]
    means = (
        (a[..., d:] * b[..., : width - d]).unflatten(1, (groups, -1)).mean(2)
        for d in range(disparities)
    )
    return torch.stack([F.pad(mean, (d, 0)) for d, mean in enumerate(means)], 2)


def resampled(x: Any, flow: Any) -> Any:
    steps = 2 / (torch.tensor(x.shape[:1:-1]) - 1)
    grid = (pixel_grid(x.shape[2:]) + flow).permute(0, 2, 3, 1) * steps - 1
    return F.grid_sample(x, grid, padding_mode="border", align_corners=True)
