"""Registers operators with torch.library as sylvite::NAME, from their descriptions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from sylvite._arrays import call_on_torch
from sylvite._native import Operator, find_operator
from sylvite._shapes import shapes_of
from sylvite.torch._batching import folded, one_by_one, one_call_of, unfolded
from sylvite.torch._formats import empty, is_channels_last
from sylvite.torch._operation import Arguments, Operation, Tensors, frozen
from sylvite.torch._operation import no_second_derivative as no_second_derivative
from sylvite.torch._replay import NativeCall
from torch import Tensor
from torch.compiler import is_compiling

# These are called as torch.ops.sylvite is, and cost less if all arguments are given by position.
ops = SimpleNamespace()

HALVES = (torch.float16, torch.bfloat16)
# By Parameter::Kind. A word or a list is two arguments, as in C.
_SCHEMAS = ("int? {0}", "float? {0}", "bool? {0}", "str? {0}", "int[]? {0}")
_WORD_OR_LIST = "str? {0}, int[]? {0}_list"
REAL = 1  # This is the kind of a real number.

NamedTensors = dict[str, Tensor]  # By the inputs' names.


def empty_results(
    inputs: Tensors, channels_last: bool, ports: Any, formulas: Any, params: Any = ()
) -> Tensors:
    shapes = shapes_of(
        ports, formulas, [t.shape for t in inputs], params, torch.sym_min, torch.sym_max
    )
    return tuple(
        empty(shape, getattr(torch, dtype), inputs[0], channels_last)
        for (_, dtype, _), shape in zip(ports, shapes, strict=True)
    )


def allocator(beside: Tensor, channels_last: bool) -> Callable[[list[int], str], Tensor]:
    return lambda shape, dtype: empty(shape, getattr(torch, dtype), beside, channels_last)


def _declarations(operator: Operator) -> list[str]:
    return [
        declaration
        for key, kind in operator.parameters.items()
        for declaration in (*_SCHEMAS, _WORD_OR_LIST)[kind].format(key).split(", ")
    ]


def keywords_of(operator: Operator) -> list[str]:
    """The names of the arguments that follow the tensors in the operator's schema."""
    return [declaration.split()[1] for declaration in _declarations(operator)]


def _as_taken(types: dict[str, list[str]], given: Tensors) -> Tensors:
    """Widens the halves that an operator does not take, or that meet another type."""
    tensors = dict(zip(types, given, strict=True))
    # Beside halves, the fast kernels take positions in f32, and a flow in either type.
    if "coords" in tensors and tensors["coords"].dtype in HALVES:
        tensors["coords"] = tensors["coords"].float()
    is_direct = given[0].dtype in HALVES and all(
        "float16" in types[key]
        and (t.dtype == given[0].dtype or (key in ("coords", "flow") and t.dtype == torch.float32))
        for key, t in tensors.items()
    )
    return tuple(
        t.float() if t.dtype in HALVES and types[key] and not is_direct else t
        for key, t in tensors.items()
    )


class PrebuiltOperation(Operation):
    """An operator of the catalogue. If it `rounds`, its result is narrowed again where halves were
    widened for it. One with two results gives the gradients for its first two inputs."""

    def __init__(self, name: str, *, rounds: bool = False) -> None:
        self.operator = find_operator(name)
        self._types = self.operator.required_inputs
        self._rounds = rounds
        self.keywords = keywords_of(self.operator)
        self._layout_place = self.keywords.index("layout")
        self._has_pair = self.operator.result_count > 1
        declared = [f"Tensor {tensor}" for tensor in self._types] + _declarations(self.operator)
        if self._has_pair:
            declared.append("bool[]? wanted=None")  # A result that is not wanted is empty.
            self.keywords.append("wanted")
        if REAL in self.operator.parameters.values():
            self.key_of = repr
        results = "(Tensor, Tensor)" if self._has_pair else "Tensor"
        super().__init__(name, f"({', '.join(declared)}) -> {results}")
        setattr(ops, name, self._function())

    def _function(self) -> Callable[..., Any]:
        op, count, has_pair, call = self.op, len(self._types), self._has_pair, self.__call__
        total = count + len(self.keywords)
        inputs, arguments = slice(count), slice(count, None)

        def function(*given: Any, **named: Any) -> Any:
            if is_compiling() or len(given) != total:
                return op(*given, **named)
            results = call(given[inputs], given[arguments])
            return results if has_pair else results[0]

        return function

    def dispatch(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        # Under torch.fx a result is a proxy, whose type does not say how many tensors it holds.
        found = self.op(*tensors, *arguments)
        return (found[0], found[1]) if self._has_pair else (found,)

    def split(self, given: Sequence[Any]) -> tuple[Tensors, Arguments]:
        count = len(self._types)
        return tuple(given[:count]), frozen(given[count:], len(self.keywords))

    def join(self, tensors: Tensors, arguments: Arguments) -> Sequence[Any]:
        return tensors + arguments

    def returned(self, results: Sequence[Any]) -> Any:
        return tuple(results) if self._has_pair else results[0]

    def has_formats(self, arguments: Arguments) -> bool:
        return bool(arguments[self._layout_place] == "nchw")

    def compute(self, tensors: Tensors, arguments: Arguments) -> tuple[Tensors, NativeCall | None]:
        taken, values = _as_taken(self._types, tensors), self._values(arguments)
        out: tuple[Tensor | None, ...]
        if self._has_pair:
            results = self._empty_pair(taken, arguments)
            wanted = arguments[-1] or (True, True)
            out = tuple(one if keeps else None for one, keeps in zip(results, wanted, strict=True))
            call_on_torch(self.operator, taken, values, out)
        else:
            allocate = allocator(taken[0], self._is_channels_last(tensors[0], arguments))
            out = results = call_on_torch(self.operator, taken, values, None, allocate)
        if all(one is other for one, other in zip(taken, tensors, strict=True)):
            return results, NativeCall(self.operator, values, out)
        return self._narrowed(results, taken[0], tensors[0]), None

    def pretend(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        taken = _as_taken(self._types, tensors)
        types = [
            (str(t.dtype).removeprefix("torch."), [e if type(e) is int else None for e in t.shape])
            for t in taken
        ]
        formulas, ports = self.operator.shape_rule(types, self._values(arguments))
        if self._has_pair:
            return self._empty_pair(taken, arguments)
        channels_last = self._is_channels_last(tensors[0], arguments)
        results = empty_results(taken, channels_last, ports, formulas)
        return self._narrowed(results, taken[0], tensors[0])

    def batched(
        self, size: int, tensors: Tensors, is_batched: list[bool], arguments: Arguments
    ) -> Tensors:
        own = one_call_of(tensors, is_batched)
        # The first axis counts the images in a tensor of four axes, and in a table of integers.
        has_batch = own[0].ndim == 4 and all(
            t.ndim == 4 or (t.ndim == 2 and "int32" in types)
            for t, types in zip(own[1:], list(self._types.values())[1:], strict=True)
        )
        if not has_batch or size == 0:
            return one_by_one(self, size, tensors, is_batched, arguments)
        expected = self.pretend(own, arguments)
        # An operator that moves pixels between images deals whole batches out, so the calls must
        # be the inner part of the batch.
        is_inner = not self._has_pair and bool(expected[0].shape[0] != own[0].shape[0])
        pairs = zip(tensors, is_batched, strict=True)
        results = self.dispatch(
            tuple(folded(*pair, size, 0, is_inner) for pair in pairs), arguments
        )
        return tuple(unfolded(result, size, 0, is_inner) for result in results)

    def _values(self, arguments: Arguments) -> dict[str, Any]:
        return {
            key.removesuffix("_list"): value
            for key, value in zip(self.keywords, arguments, strict=True)
            if value is not None and key != "wanted"
        }

    def _is_channels_last(self, tensor: Tensor, arguments: Arguments) -> bool:
        return self.has_formats(arguments) and is_channels_last(tensor)

    def _empty_pair(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        return tuple(
            empty(t.shape if keeps else (0,), t.dtype, t, self._is_channels_last(t, arguments))
            for t, keeps in zip(tensors[:2], arguments[-1] or (True, True), strict=True)
        )

    def _narrowed(self, results: Tensors, taken: Tensor, given: Tensor) -> Tensors:
        return (results[0].to(given.dtype),) if self._rounds and taken is not given else results
