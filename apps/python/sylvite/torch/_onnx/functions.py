"""The language's functions of elements, whose operands the compiler has given one type."""

from __future__ import annotations

import math
from collections.abc import Callable

from sylvite.torch._onnx.types import converted, rescaled
from sylvite.torch._onnx.values import Value, where


def truth(value: Value) -> Value:
    """Whether it is not zero."""
    if value.op == "Cast" and value.inputs[0].dtype == "bool":
        return value.inputs[0]
    return ~value.equals(0)


def _floored(a: Value, b: Value) -> tuple[Value, Value]:
    """The quotient that rounds down, and the remainder."""
    if not a.is_float:
        is_zero = b.equals(0)
        divisor = where(is_zero, 1, b)
        return where(is_zero, 0, a // divisor), a % divisor
    rest = a.apply("Mod", b, fmod=1)
    crosses = ~rest.equals(0) & (rest < 0).apply("Xor", b < 0)
    quotient = ((a - rest) / b).apply("Round") - crosses.to(a.dtype)
    return where(b.equals(0), a / b, quotient), where(crosses, rest + b, rest)


def _is_negative(value: Value) -> Value:
    """It is true of -0 too."""
    return (value < 0) | (1 / value < 0)


def _cube_root(a: Value) -> Value:
    return abs(a).to("float64").apply("Pow", 1 / 3).to(a.dtype) * where(a < 0, a.like(-1), 1)


def _ordered(a: Value, b: Value) -> tuple[Value, Value]:
    """The larger magnitude, and the ratio of the smaller to it."""
    large, small = abs(a).apply("Max", abs(b)), abs(a).apply("Min", abs(b))
    return large, where(large.equals(small), (large > 0).to(a.dtype), small / large)


def _hypotenuse(a: Value, b: Value) -> Value:
    large, ratio = _ordered(a, b)
    is_infinite = abs(a).equals(math.inf) | abs(b).equals(math.inf)
    return where(is_infinite, math.inf, large * (ratio * ratio + 1).apply("Sqrt"))


def _angle(y: Value, x: Value) -> Value:
    _, ratio = _ordered(y, x)
    angle = ratio.to("float32").apply("Atan").to(y.dtype)
    if y.dtype == "float64":
        # ONNX Runtime has no Atan of f64, so one step of Newton's method supplies the digits.
        sine, cosine = angle.apply("Sin"), angle.apply("Cos")
        angle = angle + (ratio * cosine - sine) / (cosine + ratio * sine)
    angle = where(abs(x) < abs(y), math.pi / 2 - angle, angle)
    angle = where(_is_negative(x), math.pi - angle, angle)
    return angle * where(_is_negative(y), y.like(-1), 1)


def _plain(op: str) -> Callable[..., Value]:
    return lambda first, *others: first.apply(op, *others)


def _rounding(op: str) -> Callable[..., Value]:
    return lambda a: a.apply(op) if a.is_float else a


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "add": _plain("Add"),
    "subtract": _plain("Sub"),
    "multiply": _plain("Mul"),
    "divide": _plain("Div"),
    "multiply_no_nan": lambda a, b: where(a.equals(0), a, a * b),
    "divide_no_nan": lambda a, b: where(a.equals(0), a, a / b),
    "floor_divide": lambda a, b: _floored(a, b)[0],
    "remainder": lambda a, b: _floored(a, b)[1],
    "pow": _plain("Pow"),
    "negate": _plain("Neg"),
    "abs": _plain("Abs"),
    "floor": _rounding("Floor"),
    "ceil": _rounding("Ceil"),
    "round": _rounding("Round"),
    "sqrt": _plain("Sqrt"),
    "cbrt": _cube_root,
    "hypot": _hypotenuse,
    "exp": _plain("Exp"),
    "log": _plain("Log"),
    # In f64, powers of two come out whole.
    "log2": lambda a: (a.to("float64").apply("Log") / math.log(2)).to(a.dtype),
    "sin": _plain("Sin"),
    "cos": _plain("Cos"),
    "atan2": _angle,
    "tanh": _plain("Tanh"),
    # ONNX Runtime's Sigmoid keeps no digits of a small result.
    "sigmoid": lambda a: 1 / ((-a).apply("Exp") + 1),
    "min": _plain("Min"),
    "max": _plain("Max"),
    "less": lambda a, b: (a < b).to("int32"),
    "less_equal": lambda a, b: (a <= b).to("int32"),
    "equal": lambda a, b: a.equals(b).to("int32"),
    "not_equal": lambda a, b: (~a.equals(b)).to("int32"),
    "detach": lambda a: a,
}


def applied(name: str, operands: list[Value], source: str, dtype: str, rank: int) -> Value:
    """`source` is the type of the last operand. Each operand has the result's rank."""
    if name in ("cast", "rescale") and source == dtype:
        return operands[0]
    if name == "cast":
        return converted(operands[0], dtype)
    if rank == 0 and operands[-1].is_float:
        # onnxscript's optimizer takes a scalar such as 1e-8 for zero, but not a list of one.
        return applied(name, [one.unsqueeze(0) for one in operands], source, dtype, 1).squeeze(0)
    if name == "rescale":
        return rescaled(operands[0], source, dtype)
    conditions, values = (operands[:1], operands[1:]) if name == "select" else ([], operands)
    # Exact arithmetic takes integers of any types.
    if not values[0].is_float and "int64" in (dtype, *(value.dtype for value in values)):
        values = [value.to("int64") for value in values]
    if conditions:
        return where(truth(conditions[0]), values[0], values[1])
    return _FUNCTIONS[name](*values)
