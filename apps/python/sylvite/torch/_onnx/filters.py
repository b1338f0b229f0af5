"""The filters, which work on a window around each pixel, and the integral image."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import numpy as np
from sylvite.torch._onnx.images import (
    C,
    Call,
    H,
    NotExpressible,
    Tensor,
    W,
    bordered,
    but_alpha,
    weighted_by_alpha,
    windows,
)
from sylvite.torch._onnx.types import limits, white
from sylvite.torch._onnx.values import (
    Value,
    arange,
    concat,
    constant,
    loop,
    vector,
    where,
)

# A median holds a copy of the image for each tap.
_WIDEST_MEDIAN = 7
# A bilateral weight is never below 2 ^ -60, even for NaN, which so stays in its own channel.
_LEAST_POWER = -60 * math.log(2)


def integral_image(call: Call) -> Value:
    x = call.images[0].value.to("float64" if "float" in call.dtype else call.dtype)
    x = (x * x if call["squared"] else x).pad([0, 0, 1, 1], [0] * 4)
    return x.apply("CumSum", constant(H, "int64")).apply("CumSum", constant(W, "int64"))


def _extremes(call: Call, *ops: str) -> Value:
    image = call.images[0]
    down, across = call["radius"]
    for op in ops:
        x = bordered(
            image, [down, down, across, across], "constant", limits(call.dtype)[op == "Min"]
        )
        x = windows(op, x, H, call.shape[H], 2 * down + 1)
        image = image.holding(windows(op, x, W, call.shape[W], 2 * across + 1))
    return image.value


def erode(call: Call) -> Value:
    return _extremes(call, "Min")


def dilate(call: Call) -> Value:
    return _extremes(call, "Max")


def opening(call: Call) -> Value:
    return _extremes(call, "Min", "Max")


def closing(call: Call) -> Value:
    return _extremes(call, "Max", "Min")


def _filtered(image: Tensor, weights: Any, border: str, flips: bool = False) -> Tensor:
    """Applies a matrix of weights, whose centre is entry floor(k / 2), to an image of floats."""
    kernel = np.array(weights, float)
    pads = [side for k in kernel.shape for side in (k // 2, (k - 1) // 2)[:: -1 if flips else 1]]
    kernel = kernel[::-1, ::-1] if flips else kernel
    x = bordered(image, pads, border)
    batch, channels, height, width = image.shape
    # ONNX Runtime has no Conv of f64, and Conv would not leave out NaN that has no weight.
    if x.dtype == "float32" and (kernel.astype("float32").all() or "int" in image.dtype):
        planes = x.reshape(batch * channels, 1, height + sum(pads[:2]), width + sum(pads[2:]))
        filtered = planes.apply("Conv", constant(kernel[None, None], x.dtype))
        return image.holding(filtered.reshape(*image.shape))
    terms = [
        x.run(H, row, height).run(W, column, width) * float(kernel[row, column])
        for row, column in np.argwhere(kernel.astype(x.dtype)).tolist()
    ]
    return image.holding(reduce(Value.__add__, terms or [x.like(0).expand(*image.shape)]))


def _separable(image: Tensor, column: Any, row: Any, border: str, flips: bool = False) -> Value:
    down = _filtered(image, np.reshape(column, (-1, 1)), border, flips)
    return _filtered(down, np.reshape(row, (1, -1)), border, flips).value


def convolve(call: Call) -> Value:
    image = call.images[0].as_reals()
    if call["kernel"] is not None:
        return _filtered(image, call["kernel"], call["border"], call["flip"]).value
    return _separable(
        image, call.get("column", 1), call.get("row", 1), call["border"], call["flip"]
    )


def _gaussian(call: Call, image: Tensor) -> Value:
    radius, sigma = call.derived["radius"], max(call["sigma"], 1e-9)
    assert isinstance(radius, int)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return _separable(image, bell / bell.sum(), bell / bell.sum(), call["border"])


def gaussian_blur(call: Call) -> Value:
    return weighted_by_alpha(call, lambda image: _gaussian(call, image))


def unsharp(call: Call) -> Value:
    image = call.images[0].as_reals()
    x = image.value
    return but_alpha(call, x + (x - _gaussian(call, image)) * call["amount"], x)


def _box_sums(image: Tensor, side: int, border: str = "reflect") -> Value:
    x = bordered(image, [side // 2, (side - 1) // 2] * 2, border)
    return windows("Add", windows("Add", x, H, image.shape[H], side), W, image.shape[W], side)


def box_blur(call: Call) -> Value:
    side: int = 2 * call["radius"] + 1

    def means(image: Tensor) -> Value:
        # Past this, f32 could round a mean of integers the wrong way.
        is_large = "int" in image.dtype and white(image.dtype) * side**2 > 2**22
        wide = image.holding(image.value.to("float64")) if is_large else image
        return _box_sums(wide, side, call["border"]) / side**2

    return weighted_by_alpha(call, means)


def _slopes(image: Tensor, border: str) -> tuple[Value, Value]:
    smooth, slope = [1, 2, 1], [-1, 0, 1]
    return _separable(image, smooth, slope, border), _separable(image, slope, smooth, border)


def sobel(call: Call) -> Value:
    dx, dy = _slopes(call.images[0].as_reals(), call["border"])
    return {"dx": dx, "dy": dy, "magnitude": (dx * dx + dy * dy).apply("Sqrt")}[call["output"]]


def laplacian(call: Call) -> Value:
    kernel = [[0, 1, 0], [1, -4, 1], [0, 1, 0]]
    return _filtered(call.images[0].as_reals(), kernel, call["border"]).value


def harris(call: Call) -> Value:
    image, side = call.images[0].as_reals(), call["window"]
    dx, dy = (slope / (4 * side * white(image.dtype)) for slope in _slopes(image, "reflect"))
    xx, xy, yy = (_box_sums(image.holding(one), side) for one in (dx * dx, dx * dy, dy * dy))
    trace = xx + yy
    return xx * yy - xy * xy - trace * trace * float(call["k"])


def _means(image: Tensor, values: Value, radius: int) -> Value:
    return _box_sums(image.holding(values), 2 * radius + 1) / (2 * radius + 1) ** 2


def adaptive_threshold(call: Call) -> Value:
    image = call.images[0]
    x = image.value.to("float64")
    mean, square = (_means(image, one, call["radius"]) for one in (x, x * x))
    deviation = (square - mean * mean).apply("Max", 0).apply("Sqrt")
    level = mean * ((deviation / (white(image.dtype) / 2) - 1) * float(call["k"]) + 1)
    return (level < x).to("int32") * 255


def guided_filter(call: Call) -> Value:
    image = call.images[0]
    # A variance is the small difference of two large means.
    x, guide = (one.value.to("float64") / white(one.dtype) for one in (image, call.images[-1]))

    def mean(values: Value) -> Value:
        return _means(image, values, call["radius"])

    x_mean, guide_mean = mean(x), mean(guide)
    variance = (mean(guide * guide) - guide_mean * guide_mean).apply("Max", 0)
    slope = (mean(guide * x) - guide_mean * x_mean) / (variance + call["epsilon"])
    return (mean(slope) * guide + mean(x_mean - slope * guide_mean)) * white(image.dtype)


def median(call: Call) -> Value:
    image, radius = call.images[0], call["radius"]
    if radius > _WIDEST_MEDIAN:
        raise NotExpressible(f"median has a radius of {radius}, and the limit is {_WIDEST_MEDIAN}")
    side = 2 * radius + 1
    x = bordered(image, [radius] * 4, call["border"])
    ranked = where(x.is_nan(), math.inf, x) if x.is_float else x
    for axis in (W, H):
        ranked = ranked.take(axis, arange(call.shape[axis]).unsqueeze(1) + arange(side))
    taps = ranked.transpose(0, 1, 2, 4, 3, 5).reshape(*call.shape, side**2)
    middle = taps.apply("TopK", vector([side**2 // 2 + 1]), axis=4).take(4, side**2 // 2)
    if not x.is_float:
        return middle
    nans = _box_sums(image.holding(image.value.is_nan().to("int32")), side, call["border"])
    return where(nans > side**2 // 2, math.nan, middle)


def bilateral(call: Call) -> Value:
    image, radius = call.images[0].as_reals(), call.derived["radius"]
    assert isinstance(radius, int)
    batch, channels, height, width = image.shape
    x, padded = image.value, bordered(image, [radius] * 4, call["border"])
    squares = np.arange(-radius, radius + 1) ** 2
    distances = np.add.outer(squares, squares)
    rows, columns = (constant(places, "int64") for places in np.nonzero(distances <= radius**2))
    disc = distances[distances <= radius**2]
    nearness = constant(disc[:, None] / (-2 * call["sigma_space"] ** 2), x.dtype)
    gain = -0.5 / float(call.get("sigma_color", white(image.dtype) / 10)) ** 2

    def add_tap(tap: Value, sums: Value) -> Value:
        """The last channel of the sums has the weights."""
        change = padded.run(H, rows.take(0, tap), height).run(W, columns.take(0, tap), width) - x
        difference = abs(change).reduce("ReduceSum", C).unsqueeze(C)
        power = difference * difference * gain + nearness.take(0, tap)
        weight = where(power > _LEAST_POWER, power, _LEAST_POWER).apply("Exp")
        return sums + concat(C, [weight * change, weight])

    sums = loop(len(disc), x.like(0), [batch, channels + 1, height, width], add_tap)
    return where(abs(x) < math.inf, x + sums.slice(C, 0, -1) / sums.slice(C, -1), x)
