"""Replacements for other projects' correlation layers, with their arguments and output shapes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import torch
from sylvite.torch._all_pairs import AllPairs, suits, trains_maps
from sylvite.torch._formats import in_format, is_channels_last
from sylvite.torch._functions import (
    Sizes,
    correlation,
    correlation_lookup,
    spatial_correlation,
    stereo_volume,
)
from torch import Tensor


class Correlation(torch.nn.Module):
    """flownet2-pytorch's layer. Gives [N, D * D, H', W'].

    At a `kernel_size` above 1, weights that were trained on that project's CUDA kernel need
    `compat="flownet2"`, as it moves every patch up and to the left."""

    compat = "none"

    def __init__(
        self,
        pad_size: int = 0,
        kernel_size: int = 1,
        max_displacement: int = 0,
        stride1: int = 1,
        stride2: int = 2,
        corr_multiply: int = 1,
        *,
        compat: str = "none",
    ) -> None:
        super().__init__()
        if corr_multiply != 1:
            raise ValueError(f"corr_multiply is {corr_multiply}, but must be 1")
        self.pad_size = pad_size
        self.kernel_size = kernel_size
        self.max_displacement = max_displacement
        self.stride1 = stride1
        self.stride2 = stride2
        self.corr_multiply = corr_multiply
        self.compat = compat

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return correlation(
            input1,
            input2,
            kernel_size=self.kernel_size,
            max_displacement=self.max_displacement,
            stride_1=self.stride1,
            stride_2=self.stride2,
            pad=self.pad_size,
            compat=self.compat,
        )


def spatial_correlation_sample(
    input1: Tensor,
    input2: Tensor,
    kernel_size: Sizes = 1,
    patch_size: Sizes = 1,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    dilation_patch: Sizes = 1,
) -> Tensor:
    """spatial-correlation-sampler's function. Gives [N, Ph, Pw, H', W']."""
    volume = spatial_correlation(
        input1,
        input2,
        kernel_size=kernel_size,
        patch_size=patch_size,
        stride=stride,
        padding=padding,
        dilation=dilation,
        dilation_patch=dilation_patch,
    )
    return volume.unflatten(1, patch_size if isinstance(patch_size, Sequence) else [patch_size] * 2)


class SpatialCorrelationSampler(torch.nn.Module):
    """spatial-correlation-sampler's layer. Gives [N, Ph, Pw, H', W']."""

    def __init__(
        self,
        kernel_size: Sizes = 1,
        patch_size: Sizes = 1,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        dilation_patch: Sizes = 1,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.patch_size = patch_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.dilation_patch = dilation_patch

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        steps = (self.stride, self.padding, self.dilation, self.dilation_patch)
        return spatial_correlation_sample(input1, input2, self.kernel_size, self.patch_size, *steps)


class MMCVCorrelation(SpatialCorrelationSampler):
    """mmcv.ops.Correlation. Gives [N, 2d + 1, 2d + 1, H', W'], in steps of dilation_patch."""

    def __init__(
        self,
        kernel_size: Sizes = 1,
        max_displacement: int = 1,
        stride: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        dilation_patch: Sizes = 1,
    ) -> None:
        patch_size = 2 * max_displacement + 1
        super().__init__(kernel_size, patch_size, stride, padding, dilation, dilation_patch)
        self.max_displacement = max_displacement


def build_gwc_volume(
    refimg_fea: Tensor, targetimg_fea: Tensor, maxdisp: int, num_groups: int
) -> Tensor:
    """GwcNet's function. Gives [N, num_groups, maxdisp, H, W]."""
    volume = stereo_volume(refimg_fea, targetimg_fea, disparities=maxdisp, groups=num_groups)
    return volume.unflatten(1, (num_groups, maxdisp))


class GroupwiseCorrelation(torch.nn.Module):
    """build_gwc_volume as a layer."""

    def __init__(self, maxdisp: int, num_groups: int) -> None:
        super().__init__()
        self.maxdisp = maxdisp
        self.num_groups = num_groups

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        return build_gwc_volume(left, right, self.maxdisp, self.num_groups)


def mark_non_finite(samples: Tensor, positions: Tensor) -> Tensor:
    """Puts NaN, in place, in each pixel whose position is not finite. The operators take such a
    position to be outside the image, which would hide a model's divergence."""
    positions = positions.detach()
    return samples.add_((positions - positions).sum(1, keepdim=True))


class CorrBlock:
    """RAFT's CorrBlock and AlternateCorrBlock. A call takes coordinates, as [N, 2, H, W], and gives
    [N, num_levels * (2 * radius + 1)^2, H, W] in float32, or in float64 for such maps. A pixel
    whose coordinates are not finite gives NaN.

    In training on a CPU, the first call builds an all-pairs pyramid that all calls share, if that
    is faster and takes at most `max_volume_bytes`."""

    def __init__(
        self,
        fmap1: Tensor,
        fmap2: Tensor,
        num_levels: int = 4,
        radius: int = 4,
        *,
        max_volume_bytes: int = 512 << 20,
    ) -> None:
        dtype = torch.promote_types(fmap1.dtype, torch.float32)
        self.fmap1 = fmap1.to(dtype)
        self.fmap2 = fmap2.to(dtype)
        self.num_levels = num_levels
        self.radius = radius
        self.max_volume_bytes = max_volume_bytes

    @cached_property
    def _all_pairs(self) -> AllPairs | None:
        given = self.fmap1, self.fmap2, self.radius, self.num_levels
        return AllPairs(*given) if suits(*given, self.max_volume_bytes) else None

    def __call__(self, coords: Tensor) -> Tensor:
        coords = coords.to(self.fmap1.dtype)
        if trains_maps(self.fmap1, self.fmap2, coords) and self._all_pairs is not None:
            samples = in_format(self._all_pairs(coords), is_channels_last(self.fmap1))
        else:
            samples = correlation_lookup(
                self.fmap1, self.fmap2, coords, radius=self.radius, levels=self.num_levels
            )
        return mark_non_finite(samples, coords)
