"""The two layers that flownet2-pytorch compiles besides its correlation."""

from __future__ import annotations

import torch
from sylvite.torch._drop_ins import mark_non_finite
from sylvite.torch._functions import warp
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad


class Resample2d(torch.nn.Module):
    """Samples `input1` at each pixel moved by the flow `input2`, with the edge replicated. A flow
    that is not finite gives NaN.

    Without `bilinear` it takes the nearest pixel, and the flow's gradient is zero. A `kernel_size`
    above 1 sums that many rows and columns, from each tap down and to the right."""

    def __init__(self, kernel_size: int = 1, bilinear: bool = True) -> None:
        super().__init__()
        if kernel_size < 1:
            raise ValueError(f"kernel_size is {kernel_size}, but must be at least 1")
        self.kernel_size = kernel_size
        self.bilinear = bilinear

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        if not self.bilinear:
            # The original's nearest sample ignores kernel_size.
            input2 = (input2 + 0.5).floor()
        elif (side := self.kernel_size) > 1:
            padded = pad(input1, (0, side - 1, 0, side - 1), mode="replicate")
            input1 = avg_pool2d(padded, side, stride=1) * side**2
        return mark_non_finite(warp(input1, input2, border="replicate"), input2)


class ChannelNorm(torch.nn.Module):
    """The Euclidean length of each pixel, as [N, 1, H, W]. Its gradient at zero is zero."""

    def __init__(self, norm_deg: int = 2) -> None:
        super().__init__()
        if norm_deg != 2:
            raise ValueError(
                f"norm_deg is {norm_deg}, but must be 2: the original always uses that"
            )
        self.norm_deg = norm_deg

    def forward(self, input1: Tensor) -> Tensor:
        lengths: Tensor = torch.linalg.vector_norm(input1, dim=1, keepdim=True)
        return lengths
