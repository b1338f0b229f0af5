"""PyTorch's two orders in memory for an NCHW tensor: contiguous, and channels_last."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def is_channels_last(tensor: Tensor) -> bool:
    """Tells whether the channels of each pixel are neighbours, as they still are in a slice of a
    channels_last tensor. A tensor that is in both formats counts as contiguous.

    The stride of an axis of one element is never read. torch.compile does not keep those, and a
    fake tensor must get the same answer as the real one."""
    if tensor.ndim != 4:
        return False
    step = tensor.stride()[1]
    # A stride of 1 is never a symbol, so testing a symbol would only add a guard.
    if not isinstance(step, int) or step != 1:
        return False
    _, channels, height, width = tensor.shape
    return bool(channels > 1 and height * width > 1)


def in_format(tensor: Tensor, channels_last: bool) -> Tensor:
    """Copies the tensor, if it is in the other format."""
    if tensor.ndim != 4 or is_channels_last(tensor) == channels_last:
        return tensor
    if not channels_last:
        return tensor.contiguous()
    # Under vmap, `contiguous` takes no memory format.
    return tensor.permute(0, 2, 3, 1).contiguous().permute(0, 3, 1, 2)


def empty(shape: Sequence[Any], dtype: torch.dtype, beside: Tensor, channels_last: bool) -> Tensor:
    """Allocates on the device of `beside`. Only a tensor of four axes has a choice of format."""
    if channels_last and len(shape) == 4:
        form = torch.channels_last
        return torch.empty(shape, dtype=dtype, device=beside.device, memory_format=form)
    return beside.new_empty(shape, dtype=dtype)
