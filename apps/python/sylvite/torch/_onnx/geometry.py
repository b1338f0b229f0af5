"""The operators that move pixels, and those that sample between them."""

from __future__ import annotations

import math

import numpy as np
from sylvite.torch._onnx.images import (
    C,
    Call,
    H,
    Tensor,
    W,
    along,
    as_real,
    bordered,
    only,
    source_of,
    weighted_by_alpha,
)
from sylvite.torch._onnx.values import END, Size, Value, arange, as_value, most, where

# A warp takes a position that is further than this, or is NaN, to be this far.
_FAR = 2.0**28


def pad(call: Call) -> Value:
    return bordered(call.images[0], call["pads"], call["border"], call["value"])


def pad_same(call: Call) -> Value:
    pads = [side for k in call["kernel"] for side in ((k - 1) // 2, k // 2)]
    return bordered(call.images[0], pads, "constant", call["value"])


def _rectangle(x: Value, top: Size, left: Size, call: Call) -> Value:
    return x.run(H, top, call.shape[H]).run(W, left, call.shape[W])


def pad_same_grad(call: Call) -> Value:
    top, left = ((k - 1) // 2 for k in call["kernel"])
    return _rectangle(call.images[0].value, top, left, call)


def crop(call: Call) -> Value:
    return _rectangle(call.images[0].value, call.derived["top"], call.derived["left"], call)


def reversed_along(x: Value, *axes: int) -> Value:
    for axis in axes:
        x = x.slice(axis, -1, -END, -1)
    return x


def flip(call: Call) -> Value:
    axes = {"horizontal": [W], "vertical": [H], "both": [H, W]}[call["axis"]]
    return reversed_along(call.images[0].value, *axes)


def rotate(call: Call) -> Value:
    turns = call["turns"] % 4
    x = reversed_along(call.images[0].value, *([], [W], [H, W], [H])[turns])
    return x.transpose(0, 1, 3, 2) if turns % 2 else x


def batch_to_space(call: Call) -> Value:
    x = call.images[0]
    down, across = [*call["block"], 1][:2]
    top, _, left = [*call["crops"], 0][:3]
    batch, (_, channels, height, width) = call.shape[0], x.shape
    phases = x.value.reshape(down, across, batch, channels, height, width)
    whole = phases.transpose(2, 3, 4, 0, 5, 1)
    whole = whole.reshape(batch, channels, height * down, width * across)
    return _rectangle(whole, top, left, call)


def space_to_batch(call: Call) -> Value:
    x = call.images[0]
    down, across = [*call["block"], 1][:2]
    _, channels, height, width = call.shape
    padded = bordered(x, [*call["pads"], 0, 0][:4], "constant")
    blocks = padded.reshape(x.shape[0], channels, height, down, width, across)
    return blocks.transpose(3, 5, 0, 1, 2, 4).reshape(*call.shape)


def _sinc(t: Value) -> Value:
    """It is exactly 0 at whole numbers, so that those samples are left out."""
    angle = t * math.pi
    return where(t.equals(t.apply("Round")), t.equals(0).to(t.dtype), angle.apply("Sin") / angle)


def _band(call: Call, own: Size, wanted: Size, taps: Size) -> tuple[Value, Value]:
    """The pixels that each result reads along an axis, and their weights, as (result, tap).
    Positions count in steps of 1 / (2 * wanted) of a pixel, so no rounding can break a tie."""
    method, antialias, radius = call["method"], call["antialias"], call.derived["radius"]
    unit = 2 * (most(own, wanted) if antialias else wanted)
    support = own + wanted if method == "area" else radius * unit
    centres = ((2 * arange(wanted) + 1) * own).unsqueeze(1)
    first = (centres - support - wanted) // (2 * wanted) + 1
    is_cut_off = antialias or method == "area"
    sources = (first.apply("Max", 0) if is_cut_off else first) + arange(taps)
    distance = abs((2 * sources + 1) * wanted - centres)
    t = distance.to("float64") / as_real(unit, "float64")
    if method == "bicubic":
        a = -0.5 if antialias else -0.75
        weights = where(t < 1, ((a + 2) * t - (a + 3)) * t * t + 1, (((t - 5) * t + 8) * t - 4) * a)
    elif method == "lanczos":
        weights = _sinc(t) * _sinc(t / as_real(radius, "float64"))
    elif method == "area":
        weights = (support - distance).apply("Min", 2 * own, 2 * wanted).to("float64")
    else:
        weights = 1 - t
    counts = (distance < support) & (sources < own) if is_cut_off else distance < support
    weights = where(counts, weights, 0)
    weights = weights / weights.reduce("ReduceSum", 1).unsqueeze(1)
    # A tap of no weight reads a row of zeros after the image, in case its own is NaN.
    return where(weights.equals(0), own, sources.clip(0, own - 1)), weights


def _nearest(call: Call, sides: list[tuple[int, Size]]) -> Value:
    image, factors = call.images[0], call.arguments.get("scale")
    x = image.value
    is_kept = [as_value(wanted).equals(image.shape[axis]) for axis, wanted in sides]
    for i, (axis, wanted) in enumerate(sides):
        own = image.shape[axis]
        if call["method"] == "nearest":
            x = x.take(axis, (2 * arange(wanted) + 1) * own / (2 * wanted))
            continue
        # These are OpenCV's very operations, whose rounding decides ties.
        scale = as_real(wanted, "float64").unsqueeze(0) / as_real(own, "float64")
        if factors is not None:
            scale = where(is_kept[0] & is_kept[1], scale, float(factors.flat[-i]))
        places = (arange(wanted).to("float64") * (1 / scale)).to("int64")
        x = x.take(axis, places.apply("Min", own - 1))
    return x


def resize(call: Call) -> Value:
    sides = [(H, call.derived["resized_height"]), (W, call.derived["resized_width"])]

    def filtered(image: Tensor) -> Value:
        x = image.value
        # Each pass gathers whole rows, and then transposes them for the other.
        for (axis, wanted), taps in zip(sides, ("row_taps", "column_taps"), strict=True):
            sources, weights = _band(call, image.shape[axis], wanted, call.derived[taps])
            rows = x.pad([0] * 4, only(H, 1)).take(H, sources)
            x = (rows * weights.to(x.dtype).unsqueeze(2)).reduce("ReduceSum", 3)
            x = x.transpose(0, 1, 3, 2)
        return x

    if call["method"].startswith("nearest"):
        return _nearest(call, sides)
    return weighted_by_alpha(call, filtered)


def letterbox(call: Call) -> Value:
    down = call.shape[H] - call.derived["resized_height"]
    across = call.shape[W] - call.derived["resized_width"]
    before: list[Size] = [0, 0, down // 2, across // 2]
    after: list[Size] = [0, 0, down - down // 2, across - across // 2]
    return resize(call).pad(before, after, call["value"])


def _sampled(
    image: Tensor,
    places: list[tuple[Size, Value]],
    border: str,
    outside: float = 0,
    is_nearest: bool = False,
) -> Value:
    """`places` has the rows and then the columns, as (image, row, column). Each is a whole base
    and an offset, so that a large base costs no precision.

    GridSample has no border that wraps, and spreads NaN from pixels of no weight."""
    batch, channels, height, width = image.shape
    # After the image comes a row and a column for what is outside, and then one of zeros.
    margin: list[Size] = [0, 0, 1, 1]
    x = image.as_reals().value.pad([0] * 4, margin, outside).pad([0] * 4, margin)
    x = x.transpose(1, 0, 2, 3).reshape(channels, batch * (height + 2) * (width + 2))
    taps, fractions = [], []
    for (base, offset), size in zip(places, (height, width), strict=True):
        offset = where(offset > -_FAR, offset.apply("Min", _FAR), -_FAR)
        floored = (offset + 0.5 if is_nearest else offset).apply("Floor")
        whole = floored.to("int64") + base
        fractions.append((offset - floored).to(x.dtype))
        second = where(fractions[-1].equals(0), size + 1, source_of(whole + 1, size, border))
        taps.append([source_of(whole, size, border), second])
    first_rows = (arange(batch) * (height + 2)).unsqueeze(1, 2)
    rows = [(row + first_rows) * (width + 2) for row in taps[0]]
    if is_nearest:
        return x.take(1, rows[0] + taps[1][0]).transpose(1, 0, 2, 3)

    def blend(pair: list[Value], fraction: Value) -> Value:
        return pair[0] * (1 - fraction) + pair[1] * fraction

    lines = [blend([x.take(1, row + column) for column in taps[1]], fractions[1]) for row in rows]
    return blend(lines, fractions[0]).transpose(1, 0, 2, 3)


def warp(call: Call) -> Value:
    image, flow = call.images
    places: list[tuple[Size, Value]] = [
        (along(axis, arange(call.shape[axis])), flow.value.take(C, W - axis)) for axis in (H, W)
    ]
    return _sampled(image, places, call["border"])


def warp_by_matrix(call: Call) -> Value:
    matrix = np.vstack([call["matrix"], [0, 0, 1]])[:3]
    backward = matrix if call["inverse"] else np.linalg.inv(matrix)
    rows, columns = (along(axis, arange(call.shape[axis]).to("float64")) for axis in (H, W))
    x, y, scale = (columns * a + (rows * b + c) for a, b, c in backward.tolist())
    places: list[tuple[Size, Value]] = [(0, y / scale), (0, x / scale)]
    is_nearest = call["method"] == "nearest"
    return _sampled(call.images[0], places, call["border"], call["value"], is_nearest)
