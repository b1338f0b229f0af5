"""Compiled pipelines, as functions of arrays."""

from __future__ import annotations

import math
from typing import Any

from sylvite._arrays import call, target_of
from sylvite._jit import libraries_of


class Pipeline:
    """A fused function: inputs by position, params by name, and `out`. It pickles as its text.

    `inputs` and `outputs` are names, and `params` maps each name to its default or None. `halo` is
    how many pixels away an output pixel can depend on, or None if the pipeline is not local.
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"text is a {type(text).__name__}, but must be a pipeline's source")
        self._libraries = libraries_of(text)
        library = self._libraries.load()
        self.text = text
        self.inputs = tuple(name for name, _, _ in library.inputs)
        self.outputs = tuple(name for name, _, _ in library.outputs)
        self.params = {k: None if math.isnan(v) else v for k, v in library.params.items()}
        self.halo = library.halo if library.halo >= 0 else None

    def __call__(self, /, *inputs: Any, out: Any = None, **params: float) -> Any:
        return call(self._libraries.load(target_of(inputs)), inputs, params, out)

    def grad(self, /, *inputs: Any, out: Any = None, **params: float) -> Any:
        """Takes the inputs and then a gradient for each float output, and gives one for each float
        input. It is compiled on first use."""
        return call(self._libraries.load(target_of(inputs), "grad"), inputs, params, out)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.text,)

    def __repr__(self) -> str:
        arguments = ", ".join([*self.inputs, *(f"{k}={v}" for k, v in self.params.items())])
        return f"<sylvite.Pipeline ({arguments}) -> {', '.join(self.outputs)}>"


def compile(text: str) -> Pipeline:
    """Compiles a pipeline for this CPU, or finds it in the cache."""
    return Pipeline(text)
