"""Pooling. The padding is written out, since it may depend on sizes that are free."""

from __future__ import annotations

import math
from typing import NamedTuple

from sylvite.torch._onnx.images import Call, H, W, along, windows
from sylvite.torch._onnx.types import limits
from sylvite.torch._onnx.values import Size, Value, arange, most


class _Windows(NamedTuple):
    """Those along one axis."""

    axis: int
    taps: int
    stride: int
    dilation: int
    before: Size
    after: Size
    overhang: Size  # With ceil_mode, the last window may reach past the padding.


def _windows(call: Call, axis: int) -> _Windows:
    i, size, rule = axis - H, call.images[0].shape[axis], call["padding"]
    taps, stride = call["kernel"][i], call.get("stride", call["kernel"])[i]
    dilation = call.arguments.get("dilation", (1, 1))[i]
    span = (taps - 1) * dilation + 1
    if isinstance(rule, str):
        same = most((size - 1) // stride * stride + span - size, 0)
        total = {"valid": 0, "centered": span - 1, "same": same, "same_lower": same}[rule]
        before = total - total // 2 if rule == "same_lower" else total // 2
        after = total - before
    else:
        before, after = rule[2 * i : 2 * i + 2]
    end = (call.shape[axis] - 1) * stride + span - before
    overhang = most(end - size - after, 0) if call["ceil_mode"] else 0
    return _Windows(axis, taps, stride, dilation, before, after, overhang)


def _padded(call: Call, both: list[_Windows], value: float) -> Value:
    before, after = zip(*((one.before, one.after + one.overhang) for one in both), strict=True)
    return call.images[0].value.pad([0, 0, *before], [0, 0, *after], value)


def _joined(op: str, x: Value, call: Call, both: list[_Windows]) -> Value:
    for one in both:
        x = windows(op, x, one.axis, call.shape[one.axis], one.taps, one.stride, one.dilation)
    return x


def max_pool(call: Call) -> Value:
    """ONNX Runtime's MaxPool loses NaN, and gives a finite number for a window of -inf."""
    both = [_windows(call, axis) for axis in (H, W)]
    return _joined("Max", _padded(call, both, limits(call.dtype)[0]), call, both)


def avg_pool(call: Call) -> Value:
    both = [_windows(call, axis) for axis in (H, W)]
    x, kernel = _padded(call, both, 0), tuple(call["kernel"])
    if x.dtype == "float32":
        means = x.apply(
            "AveragePool", kernel_shape=kernel, strides=(both[0].stride, both[1].stride)
        )
    else:  # ONNX Runtime has no AveragePool of f64.
        means = _joined("Add", x, call, both) / math.prod(kernel)
    # Those means count every tap, so windows with taps that do not count are scaled up.
    for one in both:
        left_out = [one.overhang] + ([] if call["count_include_pad"] else [one.before, one.after])
        if all(size == 0 for size in left_out):
            continue
        size = call.images[0].shape[one.axis]
        low, high = (-one.before, size + one.after) if call["count_include_pad"] else (0, size)
        starts = arange(call.shape[one.axis]) * one.stride - one.before
        counts = (starts + one.taps).apply("Min", high) - starts.apply("Max", low)
        means = means * along(one.axis, one.taps / counts.to(x.dtype))
    return means
