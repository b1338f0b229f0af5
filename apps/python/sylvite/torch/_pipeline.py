"""Compiled pipelines as modules. PyTorch's operators for them take the text as an argument."""

from __future__ import annotations

from typing import Any

import sylvite
import sylvite._pipeline
import torch
from sylvite._arrays import call_on_torch
from sylvite._jit import libraries_of
from sylvite.torch._library import (
    DEVICES,
    autocast_to_float32,
    empty_results,
    no_second_derivative,
    ops,
    register_autograd,
)
from torch import Tensor


def _run(part: str, inputs: list[Tensor], text: str, params: list[float], out: Any = None) -> Any:
    library = libraries_of(text).load("cuda" if inputs[0].is_cuda else "host", part)
    values = dict(zip(library.params, params, strict=True))
    return call_on_torch(library, tuple(inputs), values, out)


def _forward(inputs: list[Tensor], text: str, params: list[float]) -> list[Tensor]:
    return list(_run("forward", inputs, text, params))


def _pretend_forward(inputs: list[Tensor], text: str, params: list[float]) -> list[Tensor]:
    library = libraries_of(text).load()
    for tensor, (name, _, sizes) in zip(inputs, library.inputs, strict=True):
        if tensor.dim() != len(sizes):
            raise ValueError(f"{name} has rank {tensor.dim()}, but must have rank {len(sizes)}")
    return empty_results(inputs[0], library.outputs, library.formulas, inputs)


def _empty_gradients(
    inputs: list[Tensor], upstream: list[Tensor], text: str, params: list[float], needs: list[bool]
) -> list[Tensor]:
    return [t.new_empty(t.shape) for t, needed in zip(inputs, needs, strict=True) if needed]


def _gradients(
    inputs: list[Tensor], upstream: list[Tensor], text: str, params: list[float], needs: list[bool]
) -> list[Tensor]:
    gradients = _empty_gradients(inputs, upstream, text, params, needs)
    out = zip(inputs, _spread(gradients, needs), strict=True)
    _run("grad", inputs + upstream, text, params, tuple(d for t, d in out if t.is_floating_point()))
    return gradients


def _spread(gradients: list[Tensor], needs: list[bool]) -> list[Tensor | None]:
    remaining = iter(gradients)
    return [next(remaining) if needed else None for needed in needs]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    tensors, ctx.text, ctx.params = inputs
    ctx.save_for_backward(*tensors)
    ctx.are_floats = [result.is_floating_point() for result in output]


def _backward(ctx: Any, dys: list[Tensor]) -> tuple[Any, ...]:
    needs = list(ctx.needs_input_grad[0])
    upstream = [dy for dy, is_float in zip(dys, ctx.are_floats, strict=True) if is_float]
    found = ops.pipeline_grad(list(ctx.saved_tensors), upstream, ctx.text, ctx.params, needs)
    # PyTorch takes an empty list of params for a list of tensors.
    return _spread(found, needs), None, None if ctx.params else []


for _name, _arguments, _real, _fake in (
    ("sylvite::pipeline", "str text, float[] params", _forward, _pretend_forward),
    (
        "sylvite::pipeline_grad",
        "Tensor[] upstream, str text, float[] params, bool[] needs",
        _gradients,
        _empty_gradients,
    ),
):
    _schema = f"(Tensor[] inputs, {_arguments}) -> Tensor[]"
    torch.library.define(_name, _schema, tags=torch.Tag.pt2_compliant_tag)
    torch.library.impl(_name, DEVICES, _real)
    torch.library.register_fake(_name, _fake)
register_autograd("pipeline", _backward, _save)
register_autograd("pipeline_grad", no_second_derivative)
autocast_to_float32("pipeline")


class Pipeline(torch.nn.Module):
    """A fused, differentiable function: inputs by position, and params by name."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._compiled = sylvite.compile(text)  # Holding it keeps its libraries loaded.
        self.text = text
        self.inputs = self._compiled.inputs
        self.params = self._compiled.params

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_compiled" not in state:  # Version 0.1.0 pickled only the text.
            self._compiled = sylvite._pipeline.Pipeline(self.text)
            self.text = self._compiled.text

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
        results = ops.pipeline(list(inputs), self.text, list(values.values()))
        return results[0] if len(results) == 1 else tuple(results)


def compile(text: str) -> Pipeline:
    """Compiles a pipeline. Its gradient and its CUDA kernels are compiled on first use."""
    return Pipeline(text)
