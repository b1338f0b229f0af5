"""The differentiable operators. sylvite.NAME documents each one's arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sylvite.torch._gradients  # noqa: F401
from sylvite.torch._library import ops
from torch import Tensor

Sizes = int | Sequence[int]


def _listed(value: Sizes | None, length: int = 2) -> tuple[int, ...] | None:
    if value is None:
        return None
    # Telling a Sequence is slow, so the usual case comes first.
    if isinstance(value, int) or not isinstance(value, Sequence):
        return (value,) * length
    return tuple(value)


def _word_or_list(padding: str | Sizes) -> tuple[Any, Any]:
    return (padding, None) if isinstance(padding, str) else (None, _listed(padding, 4))


def correlation(
    a: Tensor,
    b: Tensor,
    *,
    kernel_size: int = 1,
    max_displacement: int,
    stride_1: int = 1,
    stride_2: int = 1,
    pad: int = 0,
    compat: str = "none",
    layout: str = "nchw",
) -> Tensor:
    """FlowNet's cost volume."""
    return ops.correlation(
        a, b, kernel_size, max_displacement, stride_1, stride_2, pad, compat, layout
    )


def spatial_correlation(
    a: Tensor,
    b: Tensor,
    *,
    kernel_size: Sizes = 1,
    patch_size: Sizes = 1,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    dilation_patch: Sizes = 1,
    layout: str = "nchw",
) -> Tensor:
    """The sampler's cost volume, with its two axes of displacements as one."""
    pairs = (kernel_size, patch_size, stride, padding, dilation, dilation_patch)
    return ops.spatial_correlation(a, b, *[_listed(pair) for pair in pairs], layout)


def stereo_volume(
    a: Tensor, b: Tensor, *, disparities: int, groups: int = 1, layout: str = "nchw"
) -> Tensor:
    """The group-wise stereo volume, with groups and disparities as one axis."""
    return ops.stereo_volume(a, b, disparities, groups, layout)


def correlation_lookup(
    a: Tensor, b: Tensor, coords: Tensor, *, radius: int = 4, levels: int = 4, layout: str = "nchw"
) -> Tensor:
    """RAFT's samples of the all-pairs volume. A gradient for coords costs four more lookups."""
    return ops.correlation_lookup(a, b, coords, radius, levels, layout)


def stereo_lookup(
    volume: Tensor, coords: Tensor, *, radius: int = 4, levels: int = 4, layout: str = "nchw"
) -> Tensor:
    """RAFT-Stereo's samples of each pixel's costs. A gradient for coords costs two more lookups."""
    return ops.stereo_lookup(volume, coords, radius, levels, layout)


def integral_image(
    x: Tensor, *, type: str = "auto", squared: bool = False, layout: str = "nchw"
) -> Tensor:
    """The sum above and to the left of each corner. Half floats give float32."""
    return ops.integral_image(x, type, squared, layout)


def scale_sub_region(x: Tensor, regions: Tensor, *, value: float, layout: str = "nchw") -> Tensor:
    """Multiplies one box in each image."""
    return ops.scale_sub_region(x, regions, value, layout)


def batch_to_space(
    x: Tensor, *, block: Sizes, crops: Sizes | None = None, layout: str = "nchw"
) -> Tensor:
    """Interleaves images into larger ones."""
    return ops.batch_to_space(x, _listed(block), _listed(crops, 4), layout)


def space_to_batch(
    x: Tensor, *, block: Sizes, pads: Sizes | None = None, layout: str = "nchw"
) -> Tensor:
    """Undoes batch_to_space."""
    return ops.space_to_batch(x, _listed(block), _listed(pads, 4), layout)


def pad_same(x: Tensor, *, kernel: Sizes, value: float = 0, layout: str = "nchw") -> Tensor:
    """Pads so that a window of stride 1 keeps the size."""
    return ops.pad_same(x, _listed(kernel), value, layout)


def max_pool(
    x: Tensor,
    *,
    kernel: Sizes,
    stride: Sizes | None = None,
    padding: str | Sizes = "valid",
    ceil_mode: bool = False,
    dilation: Sizes = 1,
    layout: str = "nchw",
) -> Tensor:
    """The maximum of each window."""
    window = (_listed(kernel), _listed(stride), *_word_or_list(padding), ceil_mode)
    return ops.max_pool(x, *window, _listed(dilation), layout)


def avg_pool(
    x: Tensor,
    *,
    kernel: Sizes,
    stride: Sizes | None = None,
    padding: str | Sizes = "valid",
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    layout: str = "nchw",
) -> Tensor:
    """The mean of each window."""
    window = (_listed(kernel), _listed(stride), *_word_or_list(padding), ceil_mode)
    return ops.avg_pool(x, *window, count_include_pad, layout)


def warp(x: Tensor, flow: Tensor, *, border: str | None = None, layout: str = "nchw") -> Tensor:
    """Bilinear samples of x, each moved by the flow. The default border is sylvite.warp's."""
    return ops.warp(x, flow, border, layout)
