"""Definitions by index. Each term becomes a tensor with an axis for each variable that it depends
on, so a read is a gather, and a reduction is one along axes. Where those tensors would be many
times larger than what they read, a Loop takes the outer variables one value at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sylvite.torch._onnx.functions import applied
from sylvite.torch._onnx.images import Tensor, only, source_of
from sylvite.torch._onnx.types import held, limits, named
from sylvite.torch._onnx.values import (
    END,
    Size,
    Value,
    arange,
    as_value,
    constant,
    loop,
    product,
    where,
)

# A reduction of up to this many steps is given axes, and no Loop.
_MOST_STEPS_AT_ONCE = 32
# Integers saturate here, so that the sum of two cannot overflow.
_LARGEST = 2**62 - 1
_JOINS = {"sum": "Add", "min": "Min", "max": "Max"}


@dataclass(frozen=True)
class _Field:
    """A term's values. `axes` has the variable that runs along each axis."""

    value: Value
    axes: tuple[int, ...] = ()

    def over(self, axes: Sequence[int]) -> Value:
        """Gives it an axis of 1 for each of `axes` that it lacks."""
        return self.value.unsqueeze(*(i for i, axis in enumerate(axes) if axis not in self.axes))


# The terms that are known within some loops, starting with the variables of those loops.
_Known = dict[int, _Field]


def number(value: Any, dtype: str) -> Value:
    """JSON has no NaN or infinity, so those come as text."""
    low, high = limits(dtype)
    if "float" in dtype:
        return constant(float(value), held(dtype)).to(dtype).to(held(dtype))
    return constant(int(min(max(float(value), low), high)), held(dtype))


def _extreme(op: str, value: Value, axes: Sequence[int]) -> Value:
    """ONNX Runtime's ReduceMin and ReduceMax may lose NaN."""
    found = value.reduce(f"Reduce{op}", *axes)
    if not value.is_float:
        return found
    return where(value.is_nan().to("int32").reduce("ReduceMax", *axes) > 0, math.nan, found)


class Definition:
    def __init__(self, described: dict[str, Any], operands: list[Tensor], sizes: list[Size]):
        self._described = described
        self._terms: list[dict[str, Any]] = described["terms"]
        self._indices: list[int] = described["indices"]
        self._operands = operands
        self._sizes = sizes

    def elements(self, dtype: str) -> Value:
        field = self._evaluate(self._described["value"], {})
        return self._filled(field, self._indices).to(held(dtype))

    def scattered(self, dtype: str) -> Value:
        """One more element after the result collects the amounts that are dropped."""
        shape = self._extents(self._indices)
        count = product(shape)
        totals = constant(0, "float64" if "float" in dtype else "int64").expand(count + 1)
        known: _Known = {}
        for deposit in self._described["deposits"]:
            targets = [self._evaluate(target, known) for target in deposit["targets"]]
            amount = self._evaluate(deposit["amount"], known)
            axes = self._joined([*targets, amount], self._described["loops"])
            place, is_dropped = as_value(0), constant(False, "bool")
            for target, size in zip(targets, shape, strict=True):
                index = source_of(target.over(axes).to("int64"), size, deposit["border"])
                place, is_dropped = place * size + index, is_dropped | index.equals(size)
            extents = self._extents(axes)
            places, amounts = (
                one.expand(*extents).reshape(product(extents))
                for one in (where(is_dropped, count, place), amount.over(axes).to(totals.dtype))
            )
            totals = totals.apply("ScatterElements", places, amounts, reduction="add")
        return totals.slice(0, 0, count).reshape(*shape).to(held(dtype))

    def _extents(self, variables: Iterable[int]) -> list[Size]:
        return [self._sizes[self._terms[variable]["size"]] for variable in variables]

    def _ordered(self, variables: Iterable[int]) -> tuple[int, ...]:
        """The result's indices go last, so that short loops do not make short rows."""
        wanted = set(variables)
        indices = [index for index in self._indices if index in wanted]
        return *sorted(wanted - set(indices)), *indices

    def _joined(self, fields: Iterable[_Field], more: Iterable[int] = ()) -> tuple[int, ...]:
        return self._ordered([*more, *(axis for field in fields for axis in field.axes)])

    def _filled(self, field: _Field, axes: Sequence[int]) -> Value:
        value = field.over(axes)
        return value if len(axes) == len(field.axes) else value.expand(*self._extents(axes))

    def _parts(self, root: int, enters_reductions: bool = False) -> list[int]:
        """The terms that `root` is made of, with each after its operands."""
        found = {root}
        for index in range(root, -1, -1):
            term = self._terms[index]
            if index in found and (enters_reductions or term["kind"] != "reduction"):
                found.update(term["operands"])
        return sorted(found)

    def _evaluate(self, root: int, known: _Known) -> _Field:
        for index in self._parts(root):
            if index not in known:
                known[index] = self._term(index, known)
        return known[root]

    def _term(self, index: int, known: _Known) -> _Field:
        term = self._terms[index]
        kind, dtype = term["kind"], named(term["type"])
        if kind == "number":
            return _Field(number(term["number"], dtype))
        if kind == "size":
            return _Field(as_value(self._sizes[term["size"]]).to(held(dtype)))
        if kind == "variable":
            return _Field(arange(self._sizes[term["size"]]), (index,))
        if kind == "reduction":
            return self._reduction(term, known)
        fields = [known[operand] for operand in term["operands"]]
        return self._read(term, fields) if kind == "read" else self._function(term, fields)

    def _function(self, term: dict[str, Any], fields: list[_Field]) -> _Field:
        name, dtype = term["function"], named(term["type"])
        axes = self._joined(fields)
        operands = [field.over(axes) for field in fields]
        if far := term["farthest_index"]:
            whole = operands[0]
            return _Field(where(whole > -far, whole.apply("Min", far), -far).to("int64"), axes)
        may_overflow = dtype == "int64" and max(abs(float(end)) for end in term["range"]) >= 2**63
        if may_overflow and name in ("add", "subtract", "negate", "abs"):
            operands = [one.to(dtype).clip(-_LARGEST, _LARGEST) for one in operands]
        source = named(self._terms[term["operands"][-1]]["type"])
        value = applied(name, operands, source, dtype, len(axes))
        if may_overflow and name == "multiply":
            rough = operands[0].to("float32") * operands[1].to("float32")
            value = where(rough > 2.0**62, 2**62, where(rough < -(2.0**62), -(2**62), value))
        return _Field(value.to(held(dtype)), axes)

    def _read(self, term: dict[str, Any], indices: list[_Field]) -> _Field:
        """Axes whose indices share no variable are gathered apart, so a window needs only an index
        for each row and one for each column. Those that share one are gathered as one flat axis."""
        tensor, dtype = self._operands[term["tensor"]], named(term["type"])
        x, shape = tensor.value.to(held(dtype)), list(tensor.shape)
        places, is_whole = [], []
        for axis, (operand, index) in enumerate(zip(term["operands"], indices, strict=True)):
            size = shape[axis]
            is_whole.append(index.axes == (operand,) and self._extents([operand]) == [size])
            if is_whole[-1]:
                places.append(index)
                continue
            places.append(
                _Field(source_of(index.value.to("int64"), size, term["border"]), index.axes)
            )
            if term["border"] == "constant":
                after = only(axis, 1, len(shape))
                x = x.pad([0] * len(shape), after, number(term["value"], dtype))
                shape[axis] = size + 1
        groups: list[list[int]] = []
        for axis, index in enumerate(indices):
            linked = [g for g in groups if any(set(indices[i].axes) & set(index.axes) for i in g)]
            groups = [group for group in groups if group not in linked]
            groups.append(sorted([axis, *(one for group in linked for one in group)]))
        groups.sort()
        x = x.transpose(*(axis for group in groups for axis in group))
        if len(groups) < len(shape):
            x = x.reshape(*(product([shape[axis] for axis in group]) for group in groups))
        found: list[int] = []
        for position, group in reversed(list(enumerate(groups))):
            axes = self._joined(indices[axis] for axis in group)
            found[:0] = axes
            if len(group) > 1 or not is_whole[group[0]]:
                flat = places[group[0]].over(axes)
                for axis in group[1:]:
                    flat = flat * shape[axis] + places[axis].over(axes)
                x = x.take(position, flat)
        axes = self._ordered(found)
        return _Field(x.transpose(*map(found.index, axes)), axes)

    def _reduction(self, term: dict[str, Any], known: _Known) -> _Field:
        element, *loops = term["operands"]
        kind, dtype = term["reduction"], named(term["type"])

        def values(inner: _Known) -> _Field:
            return self._evaluate(element, inner)

        if kind in _JOINS:
            return self._reduced(_JOINS[kind], dtype, values, term, known)
        compared = named(self._terms[element]["type"])
        best = self._reduced(_JOINS[kind[3:]], compared, values, term, known)

        def positions(inner: _Known) -> _Field:
            """Those of the elements that equal the extreme, which may be NaN."""
            own, steps = values(inner), [self._evaluate(one, inner) for one in loops]
            axes = self._joined([own, *steps])
            position = as_value(0)
            for step, extent in zip(steps, self._extents(loops), strict=True):
                position = position * extent + step.over(axes)
            value = own.over(axes)
            wins = value.equals(best.over(axes))
            return _Field(
                where(wins | value.is_nan() if value.is_float else wins, position, END), axes
            )

        first = self._reduced("Min", "int64", positions, term, known)
        return _Field(where(first.value.equals(END), 0, first.value), first.axes)

    def _looped(self, element: int, loops: list[int], known: _Known) -> int:
        """How many of the loops, from the outermost, are left to a Loop."""
        free = {one for one in self._terms[element]["variables"] if self._evaluate(one, known).axes}
        for part in map(self._terms.__getitem__, self._parts(element, enters_reductions=True)):
            # With an axis for each variable, it is no larger than a tensor that it reads.
            if part["kind"] == "read" and free <= set(part["operands"]):
                return 0
        for count in range(len(loops)):
            steps = product(self._extents(loops[count:]))
            if isinstance(steps, int) and steps <= _MOST_STEPS_AT_ONCE:
                return count
        return max(len(loops) - 1, 1)

    def _reduced(
        self,
        op: str,
        dtype: str,
        element: Callable[[_Known], _Field],
        term: dict[str, Any],
        known: _Known,
    ) -> _Field:
        """Joins `element` by `op` over the loops of a reduction."""
        loops = term["operands"][1:]
        looped = self._looped(term["operands"][0], loops, known)
        steps = product(self._extents(loops))
        is_short = isinstance(steps, int) and steps <= 64
        wide = "float64" if op == "Add" and "float" in dtype and not is_short else held(dtype)
        neutral = constant(0 if op == "Add" else limits(dtype)[op == "Min"], wide)

        def at_once(inner: _Known) -> _Field:
            field, rest = element(inner), loops[looped:]
            axes = self._joined([field], rest)
            value = self._filled(field, axes).to(wide)
            along = [axes.index(one) for one in rest]
            if along:
                value = (
                    value.reduce("ReduceSum", *along) if op == "Add" else _extreme(op, value, along)
                )
            return _Field(value, tuple(axis for axis in axes if axis not in rest))

        def within(index: Value) -> _Known:
            """What is known once the looped variables have the values of one iteration."""
            outer = set(loops[:looped])
            inner = {i: one for i, one in known.items() if not outer & set(one.axes)}
            for variable in reversed(loops[:looped]):
                [extent] = self._extents([variable])
                inner[variable] = _Field(index % extent)
                index = index / extent
            return inner

        if looped == 0:
            total = at_once(known)
            may_be_empty = op != "Add" and not (isinstance(steps, int) and steps > 0)
            value = total.value.apply(op, neutral) if may_be_empty else total.value
            return _Field(value.to(held(dtype)), total.axes)
        count = product(self._extents(loops[:looped]))
        axes = self._joined(self._evaluate(one, known) for one in term["variables"])

        def step(index: Value, so_far: Value) -> Value:
            return so_far.apply(op, at_once(within(index)).over(axes))

        value = loop(count, neutral, self._extents(axes), step)
        return _Field(value.to(held(dtype)), axes)
