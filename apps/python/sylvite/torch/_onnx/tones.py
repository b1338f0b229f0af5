"""The operators that change tones and colours."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from sylvite.torch._onnx.images import C, Call, H, NotExpressible, W, along, but_alpha
from sylvite.torch._onnx.types import converted, rescaled, white
from sylvite.torch._onnx.values import Value, arange, constant, where

# YUV is converted in fixed point, with this many fractional bits.
_YUV_BITS = 20


def convert(call: Call) -> Value:
    x = call.images[0]
    if call["rescale"] and x.dtype != call.dtype:
        return rescaled(x.value, x.dtype, call.dtype)
    return converted(x.value, call.dtype)


def normalize(call: Call) -> Value:
    x = call.images[0].as_reals()
    scale = white(x.dtype) if call["rescale"] else 1
    mean, std = (np.reshape(call[name], (-1, 1, 1)) * scale for name in ("mean", "std"))
    return (x.value - constant(mean, call.dtype)) * constant(1 / std, call.dtype)


def gray(call: Call) -> Value:
    image = call.images[0].as_reals()
    x, channels = image.value, image.shape[C]

    def luma(red: Value, green: Value, blue: Value) -> Value:
        return red * 0.299 + green * 0.587 + blue * 0.114

    first = x.run(C, 0, 1)
    if isinstance(channels, int):
        return first if channels < 3 else luma(first, x.run(C, 1, 1), x.run(C, 2, 1))
    others = (x.run(C, (channels - 1).apply("Min", i), 1) for i in (1, 2))
    return where(channels < 3, first, luma(first, *others))


def invert(call: Call) -> Value:
    x = call.images[0].value
    return but_alpha(call, white(call.dtype) - x, x)


def _mirrored(call: Call, curve: Callable[[Value], Value]) -> tuple[Value, Value]:
    """Gives the samples as fractions of white, with and without a curve mirrored about 0."""
    image = call.images[0].as_reals()
    x = image.value / white(image.dtype)
    size = curve(abs(x))
    return (size if "int" in image.dtype else where(x < 0, -size, size)), x


def gamma(call: Call) -> Value:
    curved, _ = _mirrored(call, lambda v: v.apply("Pow", 1 / call["gamma"]))
    return but_alpha(call, curved * white(call.dtype), call.images[0].value)


def srgb_to_linear(call: Call) -> Value:
    def curve(v: Value) -> Value:
        return where(v > 0.04045, ((v + 0.055) / 1.055).apply("Pow", 2.4), v / 12.92)

    return but_alpha(call, *_mirrored(call, curve))


def linear_to_srgb(call: Call) -> Value:
    def curve(v: Value) -> Value:
        return where(v > 0.0031308, v.apply("Pow", 1 / 2.4) * 1.055 - 0.055, v * 12.92)

    return but_alpha(call, *_mirrored(call, curve))


def levels(call: Call) -> Value:
    x, top = call.images[0].as_reals().value, white(call.dtype)
    gain = 1 / max(call.get("white", top) - call["black"], 1e-30)
    curved = ((x - call["black"]) * gain).clip(0, 1).apply("Pow", 1 / call["gamma"])
    spread = call.get("output_white", top) - call["output_black"]
    return but_alpha(call, curved * spread + call["output_black"], x)


def threshold(call: Call) -> Value:
    if call["method"] != "fixed":
        raise NotExpressible(f"threshold has no translation for method={call['method']}")
    x, top = call.images[0].value, white(call.dtype)
    level = call.get("value", top / 2)
    is_bright = x > (level if x.is_float else math.floor(min(max(level, -1), top)))
    return but_alpha(call, is_bright.to(x.dtype) * top, x)


def equalize(call: Call) -> Value:
    if "float" in call.dtype:
        raise NotExpressible("equalize has a translation only for integers")
    batch, channels, height, width = call.shape
    planes, pixels, top = batch * channels, height * width, int(white(call.dtype))
    samples = call.images[0].value.reshape(planes, pixels)
    zeros, ones = samples.like(0).expand(planes, top + 1), samples.like(1).expand(planes, pixels)
    counts = zeros.apply("ScatterElements", samples, ones, axis=1, reduction="add")
    darkest = counts.apply("GatherElements", samples.reduce("ReduceMin", 1).unsqueeze(1), axis=1)
    below = (counts.apply("CumSum", constant(1, "int64")) - darkest).to("float64")
    rest = below.slice(1, -1)
    table = where(rest > 0, (below / rest * top).apply("Round"), arange(top + 1).to("float64"))
    even = table.to("int32").apply("GatherElements", samples, axis=1).reshape(*call.shape)
    return but_alpha(call, even, call.images[0].value)


def scale_sub_region(call: Call) -> Value:
    """Regions that are out of range are clamped."""
    x = call.images[0].as_reals().value
    regions = converted(call.tensors[1].value, "int64").reshape(call.shape[0], 6, 1, 1, 1)

    def covers(axis: int) -> Value:
        places = along(axis, arange(call.shape[axis]) + 1)
        return (places >= regions.take(1, 2 * axis - 2)) & (places <= regions.take(1, 2 * axis - 1))

    return where(covers(C) & covers(H) & covers(W), x * call["value"], x)


def _rgb(call: Call, u: Value, v: Value) -> Value:
    red, blue = (0.2126, 0.0722) if call["matrix"] == "bt709" else (0.299, 0.114)
    green = 1 - red - blue
    is_full = call["range"] == "full"
    black, gain = (0, 2) if is_full else (16, 2 * 255 / 224)
    of_y = round((1 if is_full else 255 / 219) * 2**_YUV_BITS)
    luma = call.images[0].value.run(H, 0, call.shape[H]).apply("Max", black)
    total: Value = (luma - black) * of_y + 2 ** (_YUV_BITS - 1)
    for chroma, weights in (
        (u, [0, (blue - 1) * blue / green, 1 - blue]),
        (v, [1 - red, (red - 1) * red / green, 0]),
    ):
        for axis in (H, W):
            chroma = chroma.take(axis, arange(call.shape[axis]) / 2)
        fixed = np.round(np.multiply(weights, gain * 2**_YUV_BITS))
        total = total + (chroma - 128) * along(C, constant(fixed, "int32"))
    return (total / (1 << _YUV_BITS)).clip(0, 255)


def nv12_to_rgb(call: Call) -> Value:
    last = call.images[-1].value
    if len(call.images) > 1:
        return _rgb(call, last.run(C, 0, 1), last.run(C, 1, 1))
    chroma = last.slice(H, call.shape[H])
    return _rgb(call, chroma.slice(W, 0, step=2), chroma.slice(W, 1, step=2))


def i420_to_rgb(call: Call) -> Value:
    if len(call.images) > 1:
        return _rgb(call, call.images[1].value, call.images[2].value)
    batch, _, height, width = call.shape
    planes = call.images[0].value.slice(H, height).reshape(batch, 2, height // 2, width // 2)
    return _rgb(call, planes.run(C, 0, 1), planes.run(C, 1, 1))
