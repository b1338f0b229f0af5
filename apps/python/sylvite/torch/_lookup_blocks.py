"""The forms that RAFT's CorrBlock takes in the models that descend from it."""

from __future__ import annotations

from typing import Any, Protocol

import torch
from sylvite.torch._all_pairs import is_transformed
from sylvite.torch._drop_ins import CorrBlock, mark_non_finite
from sylvite.torch._formats import in_format, is_channels_last
from sylvite.torch._functions import stereo_lookup
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample


class CorrBlock1D:
    """RAFT-Stereo's CorrBlock1D, CorrBlockFast1D and PytorchAlternateCorrBlock1D. The maps may
    differ in width.

    A call takes coordinates, as [N, 1 or 2, H, W], of which it reads x. It gives
    [N, num_levels * (2 * radius + 1), H, W] in float32, or in float64 for such maps. A pixel whose
    x is not finite gives NaN."""

    def __init__(self, fmap1: Tensor, fmap2: Tensor, num_levels: int = 4, radius: int = 4) -> None:
        if fmap1.ndim != 4 or fmap2.ndim != 4 or fmap1.shape[:3] != fmap2.shape[:3]:
            raise ValueError(
                f"fmap1 is {list(fmap1.shape)} and fmap2 is {list(fmap2.shape)}, but both must be "
                "[N, C, H, W] and differ at most in W"
            )
        self.num_levels = num_levels
        self.radius = radius
        self._is_channels_last = is_channels_last(fmap1)
        dtype = torch.promote_types(fmap1.dtype, torch.float32)
        products = fmap1.to(dtype).permute(0, 2, 3, 1) @ fmap2.to(dtype).permute(0, 2, 1, 3)
        # This is indexed (image, row, column of fmap1, column of fmap2).
        self._volume = products.to(dtype).mul_(fmap1.shape[1] ** -0.5)

    def __call__(self, coords: Tensor) -> Tensor:
        images, height, width, _ = self._volume.shape
        if coords.shape not in ((images, 1, height, width), (images, 2, height, width)):
            raise ValueError(
                f"coords is {list(coords.shape)}, but must be [{images}, 1 or 2, {height}, {width}]"
            )
        columns = coords[:, 0, :, :, None].to(self._volume.dtype)
        samples = stereo_lookup(
            self._volume, columns, radius=self.radius, levels=self.num_levels, layout="nhwc"
        )
        return in_format(samples.permute(0, 3, 1, 2), self._is_channels_last)


class TorchvisionCorrBlock(torch.nn.Module):
    """The `corr_block` of torchvision's RAFT, as in `raft_large(corr_block=...)`. raft_small needs
    a radius of 3."""

    def __init__(self, *, num_levels: int = 4, radius: int = 4) -> None:
        super().__init__()
        self.num_levels = num_levels
        self.radius = radius
        self.out_channels = num_levels * (2 * radius + 1) ** 2
        self._block: CorrBlock | None = None

    def build_pyramid(self, fmap1: Tensor, fmap2: Tensor) -> None:
        self._block = CorrBlock(fmap1, fmap2, self.num_levels, self.radius)

    def index_pyramid(self, centroids_coords: Tensor) -> Tensor:
        if self._block is None:
            raise RuntimeError("index_pyramid needs feature maps: call build_pyramid first")
        return self._block(centroids_coords)

    def __getstate__(self) -> dict[str, Any]:
        """The maps of the last forward pass are no part of a saved or copied model."""
        return self.__dict__ | {"_block": None}


class SeaRaftArguments(Protocol):
    """What SeaRaftCorrBlock reads of the model's arguments."""

    corr_levels: int
    corr_radius: int


class SeaRaftCorrBlock(CorrBlock):
    """SEA-RAFT's CorrBlock. Its bilinear halving of fmap2 gives the means of 2 x 2 blocks, so its
    pyramid is RAFT's.

    `dilation`, as [N, 1, H, W], is the step between each pixel's samples. Where it is left out or
    is all ones, as in SEA-RAFT, this is CorrBlock. Other steps are sampled from an all-pairs
    pyramid, and so is any `dilation` under torch.compile, torch.export or torch.func."""

    def __init__(self, fmap1: Tensor, fmap2: Tensor, args: SeaRaftArguments) -> None:
        super().__init__(fmap1, fmap2, args.corr_levels, args.corr_radius)
        self.args = args
        self._levels: list[Tensor] = []

    def __call__(self, coords: Tensor, dilation: Tensor | None = None) -> Tensor:
        if dilation is None:
            return super().__call__(coords)
        images, _, height, width = coords.shape
        if dilation.numel() != images * height * width:
            raise ValueError(
                f"dilation is {list(dilation.shape)}, but must be {[images, 1, height, width]}"
            )
        if not (is_transformed() or dilation.requires_grad) and bool((dilation == 1).all()):
            return super().__call__(coords)
        with torch.autocast(coords.device.type, enabled=False):
            return self._dilated(coords.to(self.fmap1.dtype), dilation.to(self.fmap1.dtype))

    def _pyramid(self) -> list[Tensor]:
        """Each level is indexed (pixel of the batch, 1, row, column)."""
        pixels = self.fmap1.flatten(2).mT * self.fmap1.shape[1] ** -0.5
        maps = [self.fmap2]
        for _ in range(1, self.num_levels):
            maps.append(avg_pool2d(maps[-1], 2))
        return [(pixels @ one.flatten(2)).reshape(-1, 1, *one.shape[2:]) for one in maps]

    def _dilated(self, coords: Tensor, dilation: Tensor) -> Tensor:
        self._levels = self._levels or self._pyramid()
        images, _, height, width = coords.shape
        steps = torch.arange(-self.radius, self.radius + 1, device=coords.device)
        offsets = dilation.reshape(-1, 1) * steps
        samples = []
        for level, volume in enumerate(self._levels):
            # grid_sample has the edges of the image at -1 and 1.
            columns, rows = (
                (2 * (coords[:, axis].reshape(-1, 1) / 2**level + offsets) + 1) / size - 1
                for axis, size in enumerate((volume.shape[3], volume.shape[2]))
            )
            grid = torch.stack(torch.broadcast_tensors(columns[:, :, None], rows[:, None]), -1)
            samples.append(grid_sample(volume, grid, align_corners=False).flatten(1))
        pixels = torch.cat(samples, 1).unflatten(0, (images, height, width))
        planes = in_format(pixels.permute(0, 3, 1, 2), is_channels_last(self.fmap1))
        return mark_non_finite(planes, coords)
