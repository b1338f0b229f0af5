"""What instructions compute, for many threads at once.

A value is an array with an element for each thread, or one for all. A 32-bit word is not negative,
and a predicate is 0 or 1. A negative element is unknown: it is DATA if it comes from memory, and
otherwise -1 - i, where instruction i is one that has no meaning here. The least of some values so
tells whether all are known, and DATA wins.

Each function takes an instruction's modifiers and its inputs, and gives its results.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Value = NDArray[np.int64]
Modifiers = tuple[str, ...]
WORD = 0xFFFFFFFF


def uniform(number: int) -> Value:
    return np.array([number], np.int64)


DATA = uniform(-(1 << 40))
ZERO, ONE = uniform(0), uniform(1)

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


def _number(word: Value, is_signed: bool) -> Value:
    return word.astype(np.int32).astype(np.int64) if is_signed else word


def _float(word: Value) -> Any:
    return word.astype(np.uint32).view(np.float32).astype(np.float64)


def _bits(value: Any) -> Value:
    return np.asarray(value, np.float32).view(np.uint32).astype(np.int64)


def _with_carries(total: Value) -> list[Value]:
    return [total & WORD, np.minimum(total >> 32, 1), total >> 33]


def _add(_: Modifiers, *terms: Value) -> list[Value]:
    return _with_carries(sum(terms, ZERO))


def _multiply_add(modifiers: Modifiers, a: Value, b: Value, *rest: Value) -> list[Value]:
    if "WIDE" not in modifiers and "HI" not in modifiers:
        return _add(modifiers, a * b & WORD, *rest)
    is_signed = "U32" not in modifiers
    product = _number(a, is_signed) * _number(b, is_signed)
    low = sum(rest[2:], (product & WORD) + rest[0])
    high, carry, _ = _with_carries((product >> 32 & WORD) + rest[1] + (low >> 32))
    return [high, carry] if "HI" in modifiers else [low & WORD, high, carry]


def _shift_add(modifiers: Modifiers, a: Value, b: Value, *rest: Value) -> list[Value]:
    high = _number(a, True) >> 32 & WORD
    if "HI" in modifiers and "SX32" not in modifiers:
        high, rest = rest[0], rest[1:]
    shifted = (high << 32 | a) << rest[0] >> (32 if "HI" in modifiers else 0) & WORD
    # A sign that is written on the first operand applies after the shift.
    if "~" in modifiers or "-" in modifiers:
        shifted = (shifted ^ WORD) + ("-" in modifiers)
    return _add(modifiers, shifted, b, *rest[1:])


def _funnel_shift(modifiers: Modifiers, low: Value, count: Value, high: Value) -> list[Value]:
    bits = 64 if "U64" in modifiers or "S64" in modifiers else 32
    count = count % bits if "W" in modifiers else np.minimum(count, bits)
    both = high << 32 | low
    if "L" in modifiers:
        both = both << count
    elif "S32" in modifiers or "S64" in modifiers:
        both = both >> count
    else:
        both = (both.view(np.uint64) >> count.view(np.uint64)).view(np.int64)
    return [both >> (32 if "HI" in modifiers else 0) & WORD]


def _by_table(table: int, a: Value, b: Value, c: Value) -> Value:
    result = ZERO
    for row in range(8):
        if table >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (
                c if row & 1 else ~c
            )
    return result & WORD


def _logic(_: Modifiers, a: Value, b: Value, c: Value, table: Value, also: Value) -> list[Value]:
    result = _by_table(int(table[0]), a, b, c)
    return [result, (result != 0) | also]


def predicate_logic(table: int, inputs: Sequence[Value]) -> Value:
    """It is known wherever the unknown inputs make no difference, as in `false and x`."""
    a, b, c = inputs
    least = np.minimum(np.minimum(a, b), c)
    if least.min() >= 0:
        return table >> (4 * a + 2 * b + c) & 1
    outcomes = sum(
        _by_table(table, *(np.where(p < 0, case >> i & 1, p) for i, p in enumerate(inputs))) & 1
        for case in range(8)
    )
    return np.where(outcomes % 8 == 0, outcomes // 8, least)


def _compare(modifiers: Modifiers, a: Value, b: Value, *low_words: Value) -> list[Value]:
    is_signed = "U32" not in modifiers
    result = _COMPARISONS[modifiers[0]](_number(a, is_signed), _number(b, is_signed)) * ONE
    return [np.where(a == b, low_words[0], result) if low_words else result]


def _compare_floats(modifiers: Modifiers, a: Value, b: Value) -> list[Value]:
    x, y, kind = _float(a), _float(b), modifiers[0]
    is_unordered = np.isnan(x) | np.isnan(y)
    if kind in ("NAN", "NUM"):
        return [(is_unordered == (kind == "NAN")) * ONE]
    return [np.where(is_unordered, kind.endswith("U"), _COMPARISONS[kind[:2]](x, y)) * ONE]


def _min_or_max(modifiers: Modifiers, a: Value, b: Value, is_min: Value) -> list[Value]:
    x, y = (_number(word & WORD, "U32" not in modifiers) for word in (a, b))
    result = np.where(is_min, np.minimum(x, y), np.maximum(x, y))
    return [(np.maximum(result, 0) if "RELU" in modifiers else result) & WORD]


def _permute(_: Modifiers, low: Value, selector: Value, high: Value) -> list[Value]:
    result = ZERO
    for place in range(4):
        choice = selector >> 4 * place
        byte = (high << 32 | low) >> 8 * (choice & 7) & 255
        result = result | np.where(choice & 8, 255 * (byte >> 7), byte) << 8 * place
    return [result]


def _extend(modifiers: Modifiers, a: Value, bits: Value) -> list[Value]:
    kept = a & (1 << bits) - 1
    sign = ZERO if "U32" in modifiers else 1 << bits >> 1
    return [(kept ^ sign) - sign & WORD]


def _to_float(modifiers: Modifiers, low: Value, *high: Value) -> list[Value]:
    is_signed = "U32" not in modifiers and "U64" not in modifiers
    exact = _number(high[0], is_signed) * 2.0**32 + low if high else _number(low, is_signed) * 1.0
    nearest = _bits(exact)
    if "RP" not in modifiers:
        return [nearest]
    return [nearest + (_float(nearest) < exact) * np.sign(exact).astype(np.int64)]


def _rounded(modifiers: Modifiers, a: Value) -> Any:
    ways = {"TRUNC": np.trunc, "FLOOR": np.floor, "CEIL": np.ceil}
    return next((ways[way] for way in modifiers if way in ways), np.rint)(_float(a))


def _to_integer(modifiers: Modifiers, a: Value) -> list[Value]:
    whole = np.nan_to_num(_rounded(modifiers, a))
    if "U64" in modifiers:
        wide = whole.clip(0, 2.0**64 - 2048).astype(np.uint64).view(np.int64)
        return [wide & WORD, wide >> 32 & WORD]
    low, high = (0, WORD) if "U32" in modifiers else (-(2**31), 2**31 - 1)
    return [whole.clip(low, high).astype(np.int64) & WORD]


def _of_floats(function: Callable[..., Any]) -> Callable[..., list[Value]]:
    return lambda _, *words: [_bits(function(*map(_float, words)))]


# Each function comes with the modifiers that it allows for. Dividing integers takes floats.
_ORDERS = "EQ NE LT LE GT GE"
MEANINGS: dict[str, tuple[Callable[..., list[Value]], str]] = {
    "MOV": (lambda _, a: [a], ""),
    "R2UR": (lambda _, a: [a], ""),
    "IADD3": (_add, "X"),
    "VIADD": (_add, ""),
    "IMAD": (_multiply_add, "MOV IADD SHL U32 X WIDE HI"),
    "LEA": (_shift_add, "HI X SX32 - ~"),
    "SHF": (_funnel_shift, "L R W U32 S32 U64 S64 HI"),
    "LOP3": (_logic, "LUT"),
    "PRMT": (_permute, ""),
    "SGXT": (_extend, "U32"),
    "IABS": (lambda _, a: [np.abs(_number(a, True))], ""),
    "VIMNMX": (_min_or_max, "U32 RELU"),
    "VIADDMNMX": (lambda m, a, b, c, p: _min_or_max(m, a + b, c, p), "U32 RELU"),
    "VIMNMX3": (lambda m, a, b, c, p: _min_or_max(m, _min_or_max(m, a, b, p)[0], c, p), "U32 RELU"),
    "ISETP": (_compare, f"{_ORDERS} U32 AND OR XOR EX"),
    "FSETP": (_compare_floats, f"{_ORDERS} EQU NEU LTU LEU GTU GEU NAN NUM FTZ AND OR XOR"),
    "I2F": (_to_float, "U32 U64 S64 RP"),
    "I2FP": (_to_float, "F32 U32 S32"),
    "F2I": (_to_integer, "FTZ NTZ U32 U64 TRUNC FLOOR CEIL"),
    "FRND": (lambda m, a: [_bits(_rounded(m, a))], "FTZ TRUNC FLOOR CEIL"),
    "MUFU": (_of_floats(np.reciprocal), "RCP"),
    "FADD": (_of_floats(operator.add), "FTZ"),
    "FMUL": (_of_floats(operator.mul), "FTZ"),
    "FFMA": (_of_floats(lambda a, b, c: a * b + c), "FTZ"),
}
