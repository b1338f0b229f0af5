"""Compiled pipelines, as functions of arrays."""

from __future__ import annotations

import math
import os
import warnings
from pathlib import Path
from typing import Any

from sylvite._arrays import call, target_of
from sylvite._jit import libraries_of


class Pipeline:
    """A fused function: inputs by position, params by name, and `out`. It pickles as its text,
    and the `record` of its schedule if it has one.

    `inputs` and `outputs` are names, and `params` maps each name to its default or None. `halo` is
    how many pixels away an output pixel can depend on, or None if the pipeline is not local.
    """

    def __init__(self, text: str, record: bytes = b"") -> None:
        if not isinstance(text, str):
            raise TypeError(f"text is a {type(text).__name__}, but must be a pipeline's source")
        self._libraries = libraries_of(text, record)
        library = self._libraries.load()
        self.text = text
        self.record = record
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
        return (_scheduled, (self.text, self.record)) if self.record else (Pipeline, (self.text,))

    def __repr__(self) -> str:
        arguments = ", ".join([*self.inputs, *(f"{k}={v}" for k, v in self.params.items())])
        return f"<sylvite.Pipeline ({arguments}) -> {', '.join(self.outputs)}>"


def _scheduled(text: str, record: bytes) -> Pipeline:
    """A pickle may be opened on another kind of CPU than its schedule is for."""
    try:
        return Pipeline(text, record)
    except ValueError as refusal:
        pipeline = Pipeline(text)
        warnings.warn(f"a pickled pipeline has the default schedule: {refusal}", stacklevel=2)
        return pipeline


def compile(text: str, schedule: str | os.PathLike[str] | None = None) -> Pipeline:
    """Compiles a pipeline for this CPU, or finds it in the cache. `schedule` is the path of a
    record, as sylvite-tune writes."""
    if schedule is None:
        return Pipeline(text)
    if not (record := Path(schedule).read_bytes()):
        raise ValueError(f"cannot use the schedule: {os.fspath(schedule)} is empty")
    return Pipeline(text, record)
