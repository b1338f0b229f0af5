"""What the operators' translations share: images as NCHW, borders and sliding windows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from sylvite.torch._onnx.types import real
from sylvite.torch._onnx.values import Size, Value, arange, as_value, concat, most, where

N, C, H, W = range(4)
# A longer window is made of runs that double in length.
_MOST_LISTED_TAPS = 8


class NotExpressible(ValueError):
    """Standard operators would not give the same numbers."""


@dataclass(frozen=True)
class Tensor:
    """`dtype` is its own type, which `value` may hold in a wider one."""

    value: Value
    dtype: str
    shape: Sequence[Size]

    def holding(self, value: Value) -> Tensor:
        return replace(self, value=value)

    def as_reals(self) -> Tensor:
        return self.holding(self.value.to(real(self.dtype)))


@dataclass(frozen=True)
class Call:
    """One call of an operator. `images` are its `tensors` as NCHW, which `shape` is too."""

    tensors: list[Tensor]
    images: list[Tensor]
    arguments: dict[str, Any]
    derived: dict[str, Size]  # Only a pipeline gives the derived parameters.
    dtype: str
    shape: Sequence[Size]

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def get(self, name: str, fallback: Any) -> Any:
        return fallback if self[name] is None else self[name]


# It gives NCHW. Floats are then rounded to the call's type.
Translation = Callable[[Call], Value]


def along(axis: int, values: Value) -> Value:
    """Turns a vector so that it broadcasts along one axis of an image."""
    return values.unsqueeze(*range(1, 4 - axis))


def only(axis: int, size: Size, rank: int = 4) -> list[Size]:
    return [size if own == axis else 0 for own in range(rank)]


def is_within(index: Value, size: Size) -> Value:
    return (index >= 0) & (index < size)


def source_of(index: Value, size: Size, border: str) -> Value:
    """The element that stands for an index. For a constant border, that is one past the last."""
    if border == "constant":
        return where(is_within(index, size), index, size)
    if border == "replicate":
        return index.clip(0, size - 1)
    if border == "wrap":
        return index % size
    period = most(2 * size - 2, 1)
    folded = index % period
    return folded.apply("Min", period - folded)


def bordered(image: Tensor, pads: Sequence[int], border: str, value: float = 0) -> Value:
    """`pads` are [top, bottom, left, right], and may be wider than the image."""
    x = image.value
    if border == "constant":
        return x.pad([0, 0, *pads[::2]], [0, 0, *pads[1::2]], value)
    for axis, before, after in ((H, *pads[:2]), (W, *pads[2:])):
        size = image.shape[axis]
        head, tail = (
            [x.take(axis, source_of(arange(count) + first, size, border))] if count else []
            for first, count in ((-before, before), (size, after))
        )
        x = concat(axis, [*head, x, *tail])
    return x


def windows(
    op: str, x: Value, axis: int, count: Size, taps: int, stride: int = 1, dilation: int = 1
) -> Value:
    """Joins the taps of each of `count` windows along an axis by Add, Min or Max."""
    if taps <= _MOST_LISTED_TAPS:
        parts = [x.run(axis, tap * dilation, count, stride) for tap in range(taps)]
    else:
        parts, done = [], 0
        for bit in range(taps.bit_length()):
            if bit > 0:
                half = dilation << (bit - 1)
                x = x.slice(axis, 0, -half).apply(op, x.slice(axis, half))
            if taps >> bit & 1:
                parts.append(x.run(axis, done * dilation, count, stride))
                done += 1 << bit
    return reduce(lambda a, b: a.apply(op, b), parts)


def but_alpha(call: Call, colour: Value, alpha: Value) -> Value:
    """With alpha=true, the last channel is taken from `alpha`."""
    if not call["alpha"]:
        return colour
    return concat(C, [colour.slice(C, 0, -1), alpha.slice(C, -1).to(colour.dtype)])


def weighted_by_alpha(call: Call, linear: Callable[[Tensor], Value]) -> Value:
    """Applies a linear filter to the first image, with colour premultiplied if alpha=true."""
    image = call.images[0].as_reals()
    if not call["alpha"]:
        return linear(image)
    alpha = image.value.slice(C, -1)
    colour = where(alpha.equals(0), 0, image.value.slice(C, 0, -1) * alpha)
    filtered = linear(image.holding(concat(C, [colour, alpha])))
    alpha = filtered.slice(C, -1)
    return concat(C, [where(alpha > 0, filtered.slice(C, 0, -1) / alpha, 0), alpha])


def as_real(size: Size, dtype: str) -> Value:
    return as_value(size).to(dtype)
