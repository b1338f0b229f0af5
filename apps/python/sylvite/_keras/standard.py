"""The correlation in Keras's own operators, for graphs that must run without Sylvite."""

from __future__ import annotations

import functools
import operator
import sys
import traceback
from typing import Any

from keras import ops


def is_keras_exporting() -> bool:
    """Keras gives a layer no sign that it is being exported, so this looks at who has called."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = str(frame.f_globals.get("__name__")).split(".")
        if module[0] == "keras" and "export" in module:
            return True
    return False


def correlation(
    a: Any,
    b: Any,
    *,
    kernel_size: int,
    max_displacement: int,
    stride_1: int,
    stride_2: int,
    pad: int,
    compat: str,
    layout: str,
) -> Any:
    """It reads no size, since each slice counts its end from the back. So sizes may be unknown."""
    dtype = ops.dtype(a)
    # The CPU kernel of TensorFlow Addons places every patch this much further up and left.
    shift = pad * (stride_1 - 1) if compat == "tfa_cpu" else 0

    def padded(x: Any) -> Any:
        x = ops.cast(x, "float64" if dtype == "float64" else "float32")
        x = ops.transpose(x, (0, 2, 3, 1)) if layout == "nchw" else x
        return ops.pad(x, [(0, 0), (pad + shift, pad), (pad + shift, pad), (0, 0)])

    def moved(by: int) -> slice:
        return slice(max_displacement + by, by - max_displacement - shift or None)

    a, b = padded(a)[:, moved(0), moved(0)], padded(b)
    radius = max_displacement // stride_2
    moves = [moved(step * stride_2) for step in range(-radius, radius + 1)]
    means = [ops.mean(a * b[:, rows, columns], axis=-1) for rows in moves for columns in moves]
    y = ops.stack(means, axis=-1)

    taps = [slice(tap, tap + 1 - kernel_size or None, stride_1) for tap in range(kernel_size)]
    y = functools.reduce(operator.add, (y[:, rows] for rows in taps))
    y = functools.reduce(operator.add, (y[:, :, columns] for columns in taps))
    y = ops.cast(y / kernel_size**2, dtype)
    return ops.transpose(y, (0, 3, 1, 2)) if layout == "nchw" else y
