"""RAFT's lookup in an all-pairs volume that many lookups share, on a CPU.

All of a pixel's samples at one level share their fractions, so a lookup gathers one window from
each level and blends it along each axis.

Left to itself, autograd would make a dense gradient of the volume for each lookup. Here the lookups
form a chain instead: each takes a token for every level from the one before, and gives new tokens
to the next. A token holds no data, and its gradient is the one dense tensor that they all add to on
the way back.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import sylvite
import torch
from sylvite._native import find_operator
from sylvite.torch._library import no_second_derivative
from torch import Tensor
from torch.autograd import forward_ad
from torch.autograd.function import once_differentiable

# Images are taken about this many pixels at a time, so that what lies between steps stays in cache.
_PIXELS_AT_ONCE = 4096
# A coordinate this large is outside every level, and so is one that is not finite.
_FAR = 2.0**30
# A chain keeps the windows of all its lookups, so a new one starts after this many.
_LONGEST_CHAIN = 32
# Within these limits, a dozen lookups save more than the volume costs.
_FEWEST_CHANNELS = 64
_FEWEST_ELEMENTS = 1 << 15
_MOST_PIXELS_FOR_A_TAP = 18


class _Windows:
    """Where the windows of some images lie in the levels, and the weights of their taps."""

    def __init__(self, coords: Tensor, radius: int, sizes: list[tuple[int, int]]) -> None:
        self._taps = torch.arange(2 * radius + 2, device=coords.device)
        # These are indexed (image, axis, level, tap, pixel).
        shrinkage = coords.new_tensor([0.5**level for level in range(len(sizes))]).view(-1, 1, 1)
        extents = coords.new_tensor(sizes).T.flip(0)[..., None, None]
        centres = coords.flatten(2).nan_to_num(_FAR).clamp(-_FAR, _FAR)[:, :, None, None]
        centres = centres * shrinkage
        whole = centres.floor()
        fractions = centres - whole
        places = whole + (self._taps - radius).to(coords.dtype)[:, None]
        is_inside = torch.minimum(places + 1, extents - places).clamp_(0, 1)
        self._first = is_inside[..., :-1, :] * (1 - fractions)
        self._second = is_inside[..., 1:, :] * fractions
        self._corners = whole.long() - radius

    def _cells(self, level: int, volume: Tensor) -> Tensor:
        """A tap outside its level has no weight, so any cell will do for it."""
        height, width = volume.shape[2:]
        columns, rows = self._corners[:, :, level].unbind(1)
        offsets = (self._taps[:, None] + self._taps * width).flatten()
        return ((rows * width + columns).mT + offsets).clamp_(0, height * width - 1)

    def _weights(self, axis: int) -> tuple[Tensor, Tensor]:
        return self._first[:, axis].unsqueeze(3 - axis), self._second[:, axis].unsqueeze(3 - axis)

    def sample(self, levels: list[Tensor], out: Tensor) -> None:
        """`out` is indexed (image, level, column offset, row offset, pixel)."""
        images, _, side, _, pixels = out.shape
        values = out.new_empty(images, len(levels), side + 1, side + 1, pixels)
        for level, volume in enumerate(levels):
            taps = values[:, level].flatten(1, 2).mT
            torch.gather(volume.flatten(2), 2, self._cells(level, volume), out=taps)
        for axis, target in enumerate((None, out)):
            first, second = self._weights(axis)
            blended = torch.mul(values.narrow(2 + axis, 0, side), first, out=target)
            values = blended.addcmul_(values.narrow(2 + axis, 1, side), second)

    def spread(self, values: Tensor, gradients: list[Tensor]) -> None:
        """The adjoint of `sample`, which adds to `gradients`."""
        side = values.shape[2]
        for axis in (1, 0):
            first, second = self._weights(axis)
            shape = list(values.shape)
            shape[2 + axis] += 1
            wider = values.new_empty(shape)
            torch.mul(values, first, out=wider.narrow(2 + axis, 0, side))
            wider.select(2 + axis, side).zero_()
            wider.narrow(2 + axis, 1, side).addcmul_(values, second)
            values = wider
        for level, gradient in enumerate(gradients):
            taps = values[:, level].flatten(1, 2).mT
            gradient.flatten(2).scatter_add_(2, self._cells(level, gradient), taps)


class _Volume:
    """Copies of the maps, and the levels of their product, indexed (image, pixel, row, column)."""

    def __init__(self, a: Tensor, b: Tensor, radius: int, levels: int) -> None:
        images, channels, height, width = a.shape
        self._radius = radius
        self._sizes = [(height >> level, width >> level) for level in range(levels)]
        self._shapes = [(images, height * width, *size) for size in self._sizes]
        step = max(_PIXELS_AT_ONCE // (height * width), 1)
        self._parts = [slice(first, first + step) for first in range(0, images, step)]
        self._scale = channels**-0.5
        self._a = (a * self._scale).flatten(2)
        self._b = b.flatten(2).clone()
        self._levels: list[Tensor] = []

    def tokens(self) -> tuple[Tensor, ...]:
        return tuple(self._a.new_empty(()).expand(shape) for shape in self._shapes)

    def windows(self, coords: Tensor) -> list[_Windows]:
        return [_Windows(coords[part], self._radius, self._sizes) for part in self._parts]

    def _by_window(self, samples: Tensor) -> Tensor:
        side = 2 * self._radius + 1
        return samples.flatten(2).unflatten(1, (len(self._sizes), side, side))

    def _pyramid(self) -> list[Tensor]:
        with torch.autocast("cpu", enabled=False):
            levels = [(self._a.mT @ self._b).view(self._shapes[0])]
            for _ in self._sizes[1:]:
                levels.append(sylvite.avg_pool(levels[-1], kernel=2, layout="nchw"))
        return levels

    def sample(self, windows: list[_Windows]) -> Tensor:
        levels = self._levels = self._levels or self._pyramid()
        channels = len(levels) * (2 * self._radius + 1) ** 2
        samples = self._a.new_empty(len(self._a), channels, *self._sizes[0])
        for part, some in zip(self._parts, windows, strict=True):
            some.sample([level[part] for level in levels], self._by_window(samples[part]))
        return samples

    def zero_gradients(self) -> tuple[Tensor, ...]:
        """They take the memory of the levels, which a later lookup would compute again."""
        memory, self._levels = self._levels, []
        return tuple(level.zero_() for level in memory or map(self._a.new_empty, self._shapes))

    def spread(self, windows: list[_Windows], dy: Tensor, gradients: tuple[Tensor, ...]) -> None:
        for part, some in zip(self._parts, windows, strict=True):
            some.spread(self._by_window(dy[part]), [gradient[part] for gradient in gradients])

    def for_maps(self, gradients: tuple[Tensor, ...], needed: tuple[bool, ...]) -> list[Any]:
        """Adds the gradient of each level to that of the finer one, and then gives the maps'."""
        for coarse, fine in pairwise(reversed(gradients)):
            height, width = coarse.shape[2:]
            blocks = fine[..., : 2 * height, : 2 * width].unflatten(2, (height, 2))
            for part in self._parts:
                # No other call of PyTorch's repeats each element as quickly.
                doubled = torch.view_as_real(torch.complex(coarse[part], coarse[part]))
                blocks[part].add_(doubled.flatten(3).unsqueeze(3), alpha=0.25)
        total = gradients[0].flatten(2)
        with torch.autocast("cpu", enabled=False):
            da = (self._b @ total.mT).mul_(self._scale) if needed[0] else None
            db = self._a @ total if needed[1] else None
        return [None if dx is None else dx.unflatten(2, self._sizes[0]) for dx in (da, db)]


class _LastDerivative(torch.autograd.Function):
    """Gives `gradient` as a function of the other arguments, which refuses to be differentiated."""

    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *_: Tensor) -> Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> None:
        no_second_derivative()


class _FirstTokens(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, volume: _Volume) -> tuple[Tensor, ...]:
        ctx.maps, ctx.volume = (a, b), volume
        return volume.tokens()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Any, ...]:
        with torch.no_grad():
            found = ctx.volume.for_maps(gradients, ctx.needs_input_grad)
        if torch.is_grad_enabled():
            sources = *ctx.maps, *gradients
            found = [dx if dx is None else _LastDerivative.apply(dx, *sources) for dx in found]
        return *found, None


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, volume: _Volume, coords: Tensor, *_: Tensor) -> tuple[Tensor, ...]:
        # A backward pass frees saved tensors, and a later pass may come through this lookup again.
        ctx.volume, ctx.windows = volume, volume.windows(coords)
        ctx.set_materialize_grads(False)
        return volume.sample(ctx.windows), *volume.tokens()

    @staticmethod
    @once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, dy: Tensor | None, *gradients: Tensor | None) -> tuple[Any, ...]:
        if dy is not None:
            gradients = ctx.volume.zero_gradients() if gradients[0] is None else gradients
            ctx.volume.spread(ctx.windows, dy, gradients)
        return None, None, *gradients


class AllPairs:
    """correlation_lookup, where `trains_maps` and `suits` both hold."""

    def __init__(self, a: Tensor, b: Tensor, radius: int, levels: int) -> None:
        self._maps = a, b
        self._volume = _Volume(a.detach(), b.detach(), radius, levels)
        self._tokens: list[Tensor] = []
        self._lookups = 0

    def __call__(self, coords: Tensor) -> Tensor:
        if self._lookups % _LONGEST_CHAIN == 0:
            self._tokens = _FirstTokens.apply(*self._maps, self._volume)
        samples, *self._tokens = _Lookup.apply(self._volume, coords, *self._tokens)
        self._lookups += 1
        return samples


def is_transformed() -> bool:
    """Tells whether calls are being traced or transformed, so that values must not steer them."""
    return bool(
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack() > 0
        or forward_ad._current_level >= 0
    )


def trains_maps(a: Tensor, b: Tensor, coords: Tensor) -> bool:
    """Tells whether a lookup runs eagerly on a CPU, and only its maps need gradients. The volume
    saves time on the way back, so it is no use to a forward pass alone."""
    return (
        not is_transformed()
        and all(type(t) in (Tensor, torch.nn.Parameter) and t.is_cpu for t in (a, b, coords))
        and torch.is_grad_enabled()
        and (a.requires_grad or b.requires_grad)
        and not coords.requires_grad
        and a.ndim == 4
        and coords.shape == (len(a), 2, *a.shape[2:])
    )


def suits(a: Tensor, b: Tensor, radius: int, levels: int, max_bytes: int) -> bool:
    """Tells whether the volume of these maps is small, finite and worth computing."""
    if a.shape != b.shape or not a.is_floating_point() or a.numel() < _FEWEST_ELEMENTS:
        return False
    # This raises what the operator would for the arguments.
    types = [("float32", [1, channels, 1, 1]) for channels in (1, 1, 2)]
    arguments = {"radius": radius, "levels": levels, "layout": "nchw"}
    find_operator("correlation_lookup").shape_rule(types, arguments)
    images, channels, height, width = a.shape
    pixels, taps = height * width, levels * (2 * radius + 2) ** 2
    cells = [(height >> level) * (width >> level) for level in range(levels)]
    if cells[-1] == 0 or images * pixels * sum(cells) * a.element_size() > max_bytes:
        return False
    if channels < _FEWEST_CHANNELS or pixels > _MOST_PIXELS_FOR_A_TAP * taps:
        return False
    # A weight of zero would not hide a product that is not finite. The norms bound them all.
    return bool((a.detach().norm() * b.detach().norm()).isfinite())
