"""Expressions of ONNX operators. They belong to no graph until an exporter writes them into one,
so what no result needs costs nothing, and what no loop changes is computed outside it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

# TensorProto's number for each type. PyTorch and NumPy share these names.
TYPE_CODES = {
    "float32": 1,
    "uint8": 2,
    "int8": 3,
    "uint16": 4,
    "int16": 5,
    "int32": 6,
    "int64": 7,
    "bool": 9,
    "float16": 10,
    "float64": 11,
    "uint32": 12,
    "uint64": 13,
    "bfloat16": 16,
}
END = 2**63 - 1  # A slice that stops here runs to the end of its axis.

# Each value and each loop is numbered after all that it depends on.
_serials = itertools.count()


class Value:
    """The result of one operator. `loops` has the loops whose iterations it changes with."""

    def __init__(self, op: str, dtype: str, *inputs: Value, **attributes: Any) -> None:
        self.op = op
        self.dtype = dtype
        self.inputs = inputs
        self.attributes = attributes
        self.serial = next(_serials)
        self.loops: frozenset[int] = frozenset().union(*(one.loops for one in inputs))

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    def apply(self, op: str, *others: Operand, **attributes: Any) -> Value:
        """An operator whose operands and result all have this value's type."""
        return Value(op, self.dtype, self, *map(self.like, others), **attributes)

    def like(self, operand: Operand) -> Value:
        return operand if isinstance(operand, Value) else constant(operand, self.dtype)

    def to(self, dtype: str) -> Value:
        return self if dtype == self.dtype else Value("Cast", dtype, self, to=TYPE_CODES[dtype])

    def _with(self, op: str, operand: Operand, neutral: int) -> Value:
        if isinstance(operand, Value) or abs(operand - neutral) > 1e-4:
            return self.apply(op, operand)
        # onnxscript's optimizer drops a scalar that is nearly neutral, but keeps a list of one.
        return self if operand == neutral else self.apply(op, constant([operand], self.dtype))

    def __add__(self, other: Operand) -> Value:
        return self._with("Add", other, 0)

    def __sub__(self, other: Operand) -> Value:
        return self._with("Sub", other, 0)

    def __mul__(self, other: Operand) -> Value:
        return self._with("Mul", other, 1)

    def __truediv__(self, other: Operand) -> Value:
        """Of integers, it rounds towards zero."""
        return self._with("Div", other, 1)

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Value:
        return self.like(other) / self

    def __mod__(self, other: Size) -> Value:
        """Of integers. It has the sign of the divisor."""
        return self.apply("Mod", other)

    def __floordiv__(self, other: Size) -> Value:
        return self if other == 1 else (self - self % other) / other

    def __rfloordiv__(self, other: int) -> Value:
        return self.like(other) // self

    def __neg__(self) -> Value:
        return self.apply("Neg")

    def __abs__(self) -> Value:
        return self.apply("Abs")

    def __lt__(self, other: Operand) -> Value:
        return Value("Less", "bool", self, self.like(other))

    def __le__(self, other: Operand) -> Value:
        return Value("LessOrEqual", "bool", self, self.like(other))

    def __gt__(self, other: Operand) -> Value:
        return self.like(other) < self

    def __ge__(self, other: Operand) -> Value:
        return self.like(other) <= self

    def equals(self, other: Operand) -> Value:
        return Value("Equal", "bool", self, self.like(other))

    def is_nan(self) -> Value:
        return Value("IsNaN", "bool", self)

    def __and__(self, other: Value) -> Value:
        return self.apply("And", other)

    def __or__(self, other: Value) -> Value:
        return self.apply("Or", other)

    def __invert__(self) -> Value:
        return self.apply("Not")

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the model runs")

    def clip(self, low: Operand, high: Operand) -> Value:
        """The bounds are scalars."""
        return self.apply("Clip", low, high)

    def reshape(self, *shape: Size) -> Value:
        return self.apply("Reshape", vector(shape), allowzero=1)

    def expand(self, *shape: Size) -> Value:
        return self.apply("Expand", vector(shape))

    def unsqueeze(self, *axes: int) -> Value:
        return self.apply("Unsqueeze", vector(axes)) if axes else self

    def squeeze(self, *axes: int) -> Value:
        return self.apply("Squeeze", vector(axes)) if axes else self

    def transpose(self, *order: int) -> Value:
        if list(order) == sorted(order):
            return self
        if self.op == "Transpose":
            return self.inputs[0].transpose(*(self.attributes["perm"][axis] for axis in order))
        return self.apply("Transpose", perm=order)

    def slice(self, axis: int, start: Size, stop: Size = END, step: int = 1) -> Value:
        """As in Python, a negative start or stop counts from the end."""
        return self.apply("Slice", *(vector([one]) for one in (start, stop, axis, step)))

    def run(self, axis: int, start: Size, count: Size, step: int = 1) -> Value:
        """`count` elements along an axis, `step` apart. The step is positive."""
        return self.slice(axis, start, count * step + start, step)

    def take(self, axis: int, indices: Size) -> Value:
        """The axes of `indices` take the place of `axis`."""
        return self.apply("Gather", as_value(indices), axis=axis)

    def pad(self, before: Sequence[Size], after: Sequence[Size], value: Operand = 0) -> Value:
        pads = [*before, *after]
        return self if all(one == 0 for one in pads) else self.apply("Pad", vector(pads), value)

    def reduce(self, op: str, *axes: int) -> Value:
        return self.apply(op, axes=axes, keepdims=0)


Size: TypeAlias = int | Value  # A value is a scalar of int64.
Operand: TypeAlias = float | Value


def constant(numbers: Any, dtype: str) -> Value:
    with np.errstate(over="ignore"):
        return Value("Constant", dtype, value=np.array(numbers, dtype))


def given(handle: Any, dtype: str) -> Value:
    """A value that the exporter's graph already has."""
    return Value("given", dtype, handle=handle)


def as_value(size: Size) -> Value:
    return size if isinstance(size, Value) else constant(size, "int64")


def concat(axis: int, parts: Sequence[Value]) -> Value:
    return parts[0] if len(parts) == 1 else parts[0].apply("Concat", *parts[1:], axis=axis)


def vector(sizes: Sequence[Size]) -> Value:
    if not any(isinstance(size, Value) for size in sizes):
        return constant(sizes, "int64")
    return concat(0, [s.unsqueeze(0) if isinstance(s, Value) else vector([s]) for s in sizes])


def arange(count: Size) -> Value:
    return as_value(0).apply("Range", count, 1)


def product(sizes: Sequence[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = size * result
    return result


def least(a: Size, b: Size) -> Size:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else as_value(a).apply("Min", b)


def most(a: Size, b: Size) -> Size:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else as_value(a).apply("Max", b)


def where(condition: Value, a: Operand, b: Operand) -> Value:
    typed = a if isinstance(a, Value) else b
    assert isinstance(typed, Value)
    return Value("Where", typed.dtype, condition, typed.like(a), typed.like(b))


def loop(
    count: Size,
    start: Value,
    shape: Sequence[Size],
    step: Callable[[Value, Value], Value],
    keeps_all: bool = False,
) -> Value:
    """Replaces `start`, which is broadcast to `shape`, by step(i, so_far) for each i below `count`.
    It gives the last of those, or if it `keeps_all`, all of them along a new first axis."""
    number = next(_serials)
    index, so_far = Value("index", "int64"), Value("so_far", start.dtype)
    index.loops = so_far.loops = frozenset([number])
    # The body must compute its result, even one that no iteration changes.
    result = step(index, so_far).apply("Identity")
    result.loops |= {number}
    inputs = as_value(count), constant(True, "bool"), start.expand(*shape), index, so_far, result
    made = Value("Loop", start.dtype, *inputs, number=number, rank=len(shape), keeps_all=keeps_all)
    made.loops -= {number}
    return made


def sizes_from(
    formulas: Sequence[Sequence[int]], shapes: Sequence[Sequence[Size]], params: Sequence[Any] = ()
) -> list[Size]:
    """The value of each formula of runtime/base/formula.h."""

    def quotient(a: Size, b: Size) -> Size:
        if isinstance(b, int):
            return a // b if b > 0 else 0
        return where(b > 0, a // b.apply("Max", 1), 0)

    operations: list[Callable[[Size, Size], Size]] = [
        lambda a, b: a + b,
        lambda a, b: a * b,
        quotient,
        least,
        most,
        lambda a, b: most(least(b - a, 1), 0),
    ]
    sizes: list[Size] = []
    for kind, a, b in formulas:
        if 2 <= kind < 2 + len(operations):
            sizes.append(operations[kind - 2](sizes[a], sizes[b]))
        else:
            sizes.append(a if kind == 0 else shapes[a][b] if kind == 1 else params[a])
    return sizes
