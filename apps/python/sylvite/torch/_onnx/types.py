"""Sylvite's element types. ONNX Runtime has few operators for narrow ones, so each is held in a
wider type from the time that it enters until it leaves."""

from __future__ import annotations

import math

import numpy as np
from sylvite.torch._onnx.values import Value, where

HALVES = ("float16", "bfloat16")
_WIDEST = ("int64", "uint32", "uint64")


def named(word: str) -> str:
    """The dtype that the language writes as u8, bf16 and so on."""
    letters = word.rstrip("0123456789")
    return {"u": "uint", "i": "int", "f": "float", "bf": "bfloat"}[letters] + word[len(letters) :]


def held(dtype: str) -> str:
    if "float" in dtype:
        return real(dtype)
    return "int64" if dtype in _WIDEST else "int32"


def real(dtype: str) -> str:
    """The type of arithmetic on it."""
    return "float64" if dtype in ("float64", "int32", *_WIDEST) else "float32"


def limits(dtype: str) -> tuple[float, float]:
    if "float" in dtype:
        return -math.inf, math.inf
    return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)


def white(dtype: str) -> float:
    return 1 if "float" in dtype else limits(dtype)[1]


def converted(value: Value, dtype: str) -> Value:
    """What `dtype` keeps of a value. An integer saturates, and takes ties to even and NaN to 0."""
    if "float" in dtype:
        return value.to(dtype).to(held(dtype))
    low, high = limits(dtype)
    if not value.is_float:
        is_narrower = high < limits(value.dtype)[1]
        return (value.clip(low, high) if is_narrower else value).to(held(dtype))
    whole = where(value.is_nan(), 0, value).apply("Round")
    if dtype == "int64":
        below = whole.to("float64").clip(low, math.nextafter(2.0**63, 0)).to(dtype)
        return where(whole < 2.0**63, below, high)
    return (whole.to("float64") if dtype == "int32" else whole).clip(low, high).to(held(dtype))


def rescaled(value: Value, source: str, dtype: str) -> Value:
    """Converts from `source`, and takes white to white."""
    wide = "float64" if "float64" in (real(source), real(dtype)) else "float32"
    return converted(value.to(wide) * float(white(dtype)) / float(white(source)), dtype)
