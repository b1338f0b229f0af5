"""Compiled pipelines as modules. PyTorch's operators for them take the text as an argument,
with its imports bundled in."""

from __future__ import annotations

from typing import Any

import sylvite
import sylvite._pipeline
import torch
from sylvite._arrays import call_on_torch
from sylvite._jit import libraries_of
from sylvite._native import Library
from sylvite.torch._library import (
    DEVICES,
    empty_results,
    no_second_derivative,
    ops,
    register_autocast,
    register_autograd,
)
from torch import Tensor

# The values of the params that are sizes, which may be symbols. `params` has those of the others.
Sizes = list[int] | None

_CASTABLE = (torch.float16, torch.bfloat16, torch.float32)


def _values(library: Library, params: list[float], sizes: Sizes) -> dict[str, Any]:
    """Gives all params by name, in the pipeline's order."""
    values: dict[str, Any] = library.params
    size_names = library.sizes
    others = [name for name in values if name not in size_names]
    values.update(zip(others, params, strict=True))
    values.update(zip(size_names, sizes or (), strict=True))
    return values


def _run(
    part: str, inputs: list[Tensor], text: str, params: list[float], sizes: Sizes, out: Any = None
) -> Any:
    library = libraries_of(text).load("cuda" if inputs[0].is_cuda else "host", part)
    return call_on_torch(library, tuple(inputs), _values(library, params, sizes), out)


def _forward(
    inputs: list[Tensor], text: str, params: list[float], sizes: Sizes = None
) -> list[Tensor]:
    return list(_run("forward", inputs, text, params, sizes))


def _pretend_forward(
    inputs: list[Tensor], text: str, params: list[float], sizes: Sizes = None
) -> list[Tensor]:
    library = libraries_of(text).load()
    for tensor, (name, _, extents) in zip(inputs, library.inputs, strict=True):
        if tensor.dim() != len(extents):
            raise ValueError(f"{name} has rank {tensor.dim()}, but must have rank {len(extents)}")
    values = list(_values(library, params, sizes).values())
    return empty_results(inputs[0], library.outputs, library.formulas, inputs, values)


def _autocast(device: str, inputs: list[Tensor], text: str, *rest: Any) -> tuple[Any, ...]:
    """Autocast chooses the types of a network's tensors, so each gets the type that is declared."""
    declared = [getattr(torch, dtype) for _, dtype, _ in libraries_of(text).load().inputs]
    cast = [
        t.to(dtype)
        if t.device.type == device and t.dtype in _CASTABLE and dtype in _CASTABLE
        else t
        for t, dtype in zip(inputs, declared, strict=True)
    ]
    return cast, text, *rest


def _empty_gradients(
    inputs: list[Tensor],
    upstream: list[Tensor],
    text: str,
    params: list[float],
    needs: list[bool],
    sizes: Sizes = None,
) -> list[Tensor]:
    return [t.new_empty(t.shape) for t, needed in zip(inputs, needs, strict=True) if needed]


def _gradients(
    inputs: list[Tensor],
    upstream: list[Tensor],
    text: str,
    params: list[float],
    needs: list[bool],
    sizes: Sizes = None,
) -> list[Tensor]:
    gradients = _empty_gradients(inputs, upstream, text, params, needs)
    spread = zip(inputs, _spread(gradients, needs), strict=True)
    out = tuple(d for t, d in spread if t.is_floating_point())
    _run("grad", inputs + upstream, text, params, sizes, out)
    return gradients


def _spread(gradients: list[Tensor], needs: list[bool]) -> list[Tensor | None]:
    remaining = iter(gradients)
    return [next(remaining) if needed else None for needed in needs]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    tensors, ctx.text, ctx.params, ctx.sizes = inputs
    ctx.save_for_backward(*tensors)
    ctx.are_floats = [result.is_floating_point() for result in output]


def _backward(ctx: Any, dys: list[Tensor]) -> tuple[Any, ...]:
    needs = list(ctx.needs_input_grad[0])
    upstream = [dy for dy, is_float in zip(dys, ctx.are_floats, strict=True) if is_float]
    found = ops.pipeline_grad(
        list(ctx.saved_tensors), upstream, ctx.text, ctx.params, needs, ctx.sizes
    )
    # PyTorch takes an empty list of params for a list of tensors.
    gradients: tuple[Any, ...] = _spread(found, needs), None, None if ctx.params else [], None
    # It leaves out a last argument that has its default.
    return gradients[: len(ctx.needs_input_grad)]


for _name, _arguments, _real, _fake in (
    ("sylvite::pipeline", "str text, float[] params", _forward, _pretend_forward),
    (
        "sylvite::pipeline_grad",
        "Tensor[] upstream, str text, float[] params, bool[] needs",
        _gradients,
        _empty_gradients,
    ),
):
    _schema = f"(Tensor[] inputs, {_arguments}, SymInt[]? sizes=None) -> Tensor[]"
    torch.library.define(_name, _schema, tags=torch.Tag.pt2_compliant_tag)
    torch.library.impl(_name, DEVICES, _real)
    torch.library.register_fake(_name, _fake)
register_autograd("pipeline", _backward, _save)
register_autograd("pipeline_grad", no_second_derivative)
register_autocast("pipeline", _autocast)


def _whole(name: str, value: Any) -> Any:
    if not (value >= 1 and value % 1 == 0):
        raise ValueError(f"{name} is {value}, but must be a whole number from 1")
    return value if isinstance(value, (int, torch.SymInt)) else int(value)


class Pipeline(torch.nn.Module):
    """A fused, differentiable function: inputs by position, and params by name."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._compiled = sylvite.compile(text)  # Holding it keeps its libraries loaded.
        self.text = text
        self.inputs = self._compiled.inputs
        self.params = self._compiled.params
        self._read_compiled()

    def _read_compiled(self) -> None:
        self._bundle = self._compiled._bundle
        self._sizes = tuple(self._compiled._libraries.load().sizes)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_compiled" not in state:  # Version 0.1.0 pickled only the text.
            self._compiled = sylvite._pipeline.Pipeline(self.text)
            self.text = self._compiled.text
        self._read_compiled()

    def forward(self, /, *inputs: Tensor, **params: float) -> Tensor | tuple[Tensor, ...]:
        if len(inputs) != len(self.inputs):
            raise ValueError(f"the inputs are {self.inputs}, but {len(inputs)} were given")
        values = {**self.params, **params}
        for name, value in values.items():
            if name not in self.params:
                raise ValueError(f"there is no param called {name}")
            if value is None:
                raise ValueError(f"the param {name} has no default, so it must be given")
            if isinstance(value, Tensor):
                raise ValueError(f"the param {name} is a tensor: declare it as an input")
        sizes = [_whole(name, values.pop(name)) for name in self._sizes]
        results = ops.pipeline(list(inputs), self._bundle, list(values.values()), sizes or None)
        return results[0] if len(results) == 1 else tuple(results)


def compile(text: str) -> Pipeline:
    """Compiles a pipeline. Its gradient and its CUDA kernels are compiled on first use."""
    return Pipeline(text)
