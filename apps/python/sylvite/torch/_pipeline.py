"""Compiled pipelines as modules."""

from __future__ import annotations

from typing import Any

import sylvite
import sylvite._pipeline
import torch
from sylvite.torch._pipeline_operations import forward_pass
from torch import Tensor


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
        sizes = tuple(_whole(k, values.pop(k)) for k in self._sizes) if self._sizes else None
        arguments = self._bundle, tuple(values.values()), sizes
        if torch.compiler.is_compiling():
            results = torch.ops.sylvite.pipeline(list(inputs), *arguments)
        else:
            results = forward_pass(inputs, arguments)
        return results[0] if len(results) == 1 else tuple(results)


def compile(text: str) -> Pipeline:
    """Compiles a pipeline. Its derivatives and its CUDA kernels are compiled on first use."""
    return Pipeline(text)
