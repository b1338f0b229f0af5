"""PyTorch's operators for a pipeline, its gradient and its tangent. They take the text as an
argument, with its imports bundled in.

Their other arguments are `sizes`, the values of the params that are sizes, which may be symbols,
and `params`, those of the others.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import torch
from sylvite._arrays import call_on_torch
from sylvite._jit import libraries_of
from sylvite._native import Library
from sylvite.torch._batching import folded, one_by_one, one_call_of, unfolded
from sylvite.torch._formats import empty, is_channels_last
from sylvite.torch._library import HALVES, allocator, empty_results
from sylvite.torch._operation import Arguments, Derivatives, Operation, Tensors, frozen
from sylvite.torch._replay import NativeCall
from torch import Tensor

if TYPE_CHECKING:
    from sylvite._native import Port

_CASTABLE = (*HALVES, torch.float32)


def _values(library: Library, arguments: Arguments) -> dict[str, Any]:
    """Gives all params by name, in the pipeline's order."""
    values: dict[str, Any] = library.params
    size_names = library.sizes
    others = [name for name in values if name not in size_names]
    values.update(zip(others, arguments[1], strict=True))
    values.update(zip(size_names, arguments[-1] or (), strict=True))
    return values


def _floats(ports: list[Port]) -> list[Port]:
    return [port for port in ports if "float" in port[1]]


def _results_are_channels_last(inputs: Tensors) -> bool:
    """Results of four axes follow the first input that has four."""
    return next((is_channels_last(t) for t in inputs if t.ndim == 4), False)


def _empty_outputs(inputs: Tensors, arguments: Arguments, only_floats: bool = False) -> Tensors:
    library = libraries_of(arguments[0]).load()
    for tensor, (name, _, extents) in zip(inputs, library.inputs, strict=True):
        if tensor.dim() != len(extents):
            raise ValueError(f"{name} has rank {tensor.dim()}, but must have rank {len(extents)}")
    ports = _floats(library.outputs) if only_floats else library.outputs
    values = list(_values(library, arguments).values())
    channels_last = _results_are_channels_last(inputs)
    return empty_results(inputs, channels_last, ports, library.formulas, values)


def _call(
    part: str, tensors: Tensors, arguments: Arguments, out: tuple[Tensor | None, ...] | None = None
) -> NativeCall:
    library = libraries_of(arguments[0]).load("cuda" if tensors[0].is_cuda else "host", part)
    values = _values(library, arguments)
    allocate = allocator(tensors[0], _results_are_channels_last(tensors))
    return NativeCall(library, values, call_on_torch(library, tensors, values, out, allocate))


def _spread(found: Tensors, is_there: Sequence[bool]) -> list[Tensor | None]:
    remaining = iter(found)
    return [next(remaining) if there else None for there in is_there]


def _key_of(arguments: Arguments) -> Hashable:
    """Only a param of zero needs more than its value, which hides its sign."""
    return (arguments, repr(arguments[1])) if 0 in arguments[1] else arguments


class _PipelineOperation(Operation):
    def __init__(self, name: str, declared: str) -> None:
        super().__init__(name, f"(Tensor[] inputs, {declared}, SymInt[]? sizes=None) -> Tensor[]")
        self.key_of = _key_of

    @abstractmethod
    def ports(self, library: Library, arguments: Arguments) -> tuple[list[Port], list[Port]]:
        """Gives the port of the forward pipeline that each tensor is like, and each result."""

    def returned(self, results: Sequence[Any]) -> Any:
        return list(results)

    def batched(
        self, size: int, tensors: Tensors, is_batched: list[bool], arguments: Arguments
    ) -> Tensors:
        """The calls can be folded into a named size along which the pipeline mixes nothing, if
        every batched tensor and every result has it."""
        libraries = libraries_of(arguments[0])
        given, made = (
            [extents for _, _, extents in ports]
            for ports in self.ports(libraries.load(), arguments)
        )
        is_valid = [t.ndim for t in one_call_of(tensors, is_batched)] == [*map(len, given)]
        for formula, overlap in libraries.overlaps.items() if is_valid and size > 0 else ():
            counts = [extents.count(formula) for extents in (*compress(given, is_batched), *made)]
            if overlap == 0 and set(counts) == {1} and all(e.count(formula) < 2 for e in given):
                merged = tuple(
                    folded(t, batched, size, extents.index(formula)) if formula in extents else t
                    for t, batched, extents in zip(tensors, is_batched, given, strict=True)
                )
                pairs = zip(self.dispatch(merged, arguments), made, strict=True)
                return tuple(unfolded(y, size, extents.index(formula)) for y, extents in pairs)
        return one_by_one(self, size, tensors, is_batched, arguments)


class _Forward(_PipelineOperation):
    """Its arguments are text, params and sizes."""

    def __init__(self) -> None:
        super().__init__("pipeline", "str text, float[] params")
        self.cast_under_autocast(_as_declared)

    def split(self, given: Sequence[Any]) -> tuple[Tensors, Arguments]:
        return tuple(given[0]), frozen(given[1:], 3)

    def join(self, tensors: Tensors, arguments: Arguments) -> Sequence[Any]:
        return list(tensors), *arguments

    def ports(self, library: Library, arguments: Arguments) -> tuple[list[Port], list[Port]]:
        return library.inputs, library.outputs

    def compute(self, tensors: Tensors, arguments: Arguments) -> tuple[Tensors, NativeCall]:
        made = _call("forward", tensors, arguments)
        return tuple(y for y in made.out if y is not None), made

    def pretend(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        return _empty_outputs(tensors, arguments)

    def saved(self, tensors: Tensors) -> Tensors:
        return tensors

    def gradients(
        self, saved: Tensors, dys: Tensors, needs: list[bool], arguments: Arguments
    ) -> Derivatives:
        return _spread(_gradient.of_inputs(saved, dys, needs, arguments), needs)

    def tangents(
        self, tensors: Tensors, dxs: Derivatives, dtype: torch.dtype, arguments: Arguments
    ) -> Derivatives:
        given = tuple(dx for dx in dxs if dx is not None)
        return _tangent.of_inputs(tensors, given, [dx is not None for dx in dxs], arguments)


def _as_declared(device: str, inputs: Tensors, arguments: Arguments) -> Tensors:
    """Autocast chooses the types of a network's tensors, so each gets the type that is declared."""
    declared = [getattr(torch, dtype) for _, dtype, _ in libraries_of(arguments[0]).load().inputs]
    return tuple(
        t.to(dtype)
        if t.device.type == device and t.dtype in _CASTABLE and dtype in _CASTABLE
        else t
        for t, dtype in zip(inputs, declared, strict=True)
    )


class _Derivative(_PipelineOperation):
    """Its tensors are the inputs and then a second list. Its arguments are text, params, a flag for
    each input that says whether the derivative is taken for it, and sizes."""

    def __init__(self, name: str, second_list: str, flags: str) -> None:
        super().__init__(name, f"Tensor[] {second_list}, str text, float[] params, bool[] {flags}")

    def of_inputs(
        self, inputs: Tensors, more: Tensors, flags: list[bool], forward: Arguments
    ) -> Tensors:
        text, params, sizes = forward
        call = self.dispatch if torch.compiler.is_compiling() else self
        return call((*inputs, *more), (text, params, tuple(flags), sizes))

    def split(self, given: Sequence[Any]) -> tuple[Tensors, Arguments]:
        return (*given[0], *given[1]), frozen(given[2:], 4)

    def join(self, tensors: Tensors, arguments: Arguments) -> Sequence[Any]:
        count = len(arguments[2])
        return list(tensors[:count]), list(tensors[count:]), *arguments


class _Gradient(_Derivative):
    def ports(self, library: Library, arguments: Arguments) -> tuple[list[Port], list[Port]]:
        return library.inputs + _floats(library.outputs), [*compress(library.inputs, arguments[2])]

    def compute(self, tensors: Tensors, arguments: Arguments) -> tuple[Tensors, NativeCall]:
        results = self.pretend(tensors, arguments)
        spread = zip(tensors, _spread(results, arguments[2]), strict=False)
        out = tuple(dx for x, dx in spread if x.is_floating_point())
        return results, _call("grad", tensors, arguments, out)

    def pretend(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        needed = compress(tensors, arguments[2])
        return tuple(empty(x.shape, x.dtype, x, is_channels_last(x)) for x in needed)


class _Tangent(_Derivative):
    """It is compiled for each choice of the inputs that have tangents."""

    def ports(self, library: Library, arguments: Arguments) -> tuple[list[Port], list[Port]]:
        return [*library.inputs, *compress(library.inputs, arguments[2])], _floats(library.outputs)

    def compute(self, tensors: Tensors, arguments: Arguments) -> tuple[Tensors, NativeCall]:
        results = self.pretend(tensors, arguments)
        bits = "".join("1" if flag else "0" for flag in arguments[2])
        return results, _call(f"tangent_{bits}", tensors, arguments, results)

    def pretend(self, tensors: Tensors, arguments: Arguments) -> Tensors:
        return _empty_outputs(tensors[: len(arguments[2])], arguments, only_floats=True)


forward_pass = _Forward()
_gradient = _Gradient("pipeline_grad", "upstream", "needs")
_tangent = _Tangent("pipeline_tangent", "tangents", "given")
