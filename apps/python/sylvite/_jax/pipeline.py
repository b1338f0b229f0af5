"""Compiled pipelines, as functions that JAX can transform."""

from __future__ import annotations

import functools
import hashlib
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from sylvite import _compiled
from sylvite._jax import ffi
from sylvite._jax.derivative import ByPlace, Places, differentiable, is_float
from sylvite._jit import libraries_of
from sylvite._native import Library, keep_for_xla
from sylvite._shape_query import TensorType, pipeline_params, pipeline_types
from sylvite._streams import CUDA, HOST


class Pipeline:
    """A fused, differentiable function: inputs by position, and params by name. It pickles.

    `inputs`, `outputs`, `params` and `text` are as in sylvite.Pipeline.
    """

    def __init__(self, compiled: _compiled.Pipeline) -> None:
        self._compiled = compiled
        self.text = compiled.text
        self.inputs = compiled.inputs
        self.outputs = compiled.outputs
        self.params = compiled.params

    def __call__(self, /, *inputs: jax.typing.ArrayLike, **params: Any) -> Any:
        if len(inputs) != len(self.inputs):
            raise ValueError(f"the inputs are {self.inputs}, but {len(inputs)} were given")
        sizes = self._compiled._libraries.load().sizes
        traced = {
            name: value
            for name, value in params.items()
            if isinstance(value, jax.Array) and name in self.params and name not in sizes
        }
        for name, value in traced.items():
            if value.ndim != 0 or jnp.issubdtype(value.dtype, jnp.complexfloating):
                raise ValueError(
                    f"{name} is {value.dtype}{list(value.shape)}, but must be a number"
                )
        known = ffi.frozen({name: params[name] for name in params if name not in traced})
        compiled = self._compiled
        function = _differentiable(compiled._bundle, compiled.record, known, tuple(traced))
        results = function(*ffi.as_arrays(inputs, self.inputs), *traced.values())
        return results[0] if len(results) == 1 else tuple(results)

    def __repr__(self) -> str:
        return repr(self._compiled).replace("sylvite.", "sylvite.jax.", 1)


def compile(text: str, schedule: str | os.PathLike[str] | None = None) -> Pipeline:
    """Compiles a pipeline, as sylvite.compile does. Its gradient and its CUDA kernels are compiled
    when they are first traced."""
    return Pipeline(_compiled.compile(text, schedule))


@functools.cache
def _targets() -> dict[str, int]:
    """Gives what to compile for, with DLPack's device types. While JAX traces a call, it has not
    yet chosen among its devices."""
    try:
        jax.devices("cuda")
    except RuntimeError:
        return {"host": HOST}
    return {"host": HOST, "cuda": CUDA}


def _kept(bundle: str, record: bytes, part: str) -> tuple[dict[str, str], Library]:
    """Hands a pipeline's forward or grad part to XLA's handler. It gives the attribute that names
    that part, which is the same in every process, as JAX's compilation cache needs."""
    key = f"{part} {hashlib.sha256(record + bundle.encode()).hexdigest()}"
    libraries = libraries_of(bundle, record)
    for target, device_type in _targets().items():
        keep_for_xla(key, device_type, libraries.load(target, part))
    return {"pipeline": key}, libraries.load("host", part)


@functools.lru_cache(maxsize=256)
def _differentiable(
    bundle: str, record: bytes, frozen_values: str, traced: tuple[str, ...]
) -> Callable[..., Sequence[jax.Array]]:
    """Gives a function of the inputs, and then of the params that `traced` names."""
    values = json.loads(frozen_values)
    count = len(libraries_of(bundle, record).load().inputs)

    def split(operands: Sequence[jax.Array]) -> tuple[Sequence[jax.Array], dict[str, jax.Array]]:
        return operands[:count], dict(zip(traced, operands[count:], strict=True))

    def forward(*operands: jax.Array) -> list[jax.Array]:
        inputs, scalars = split(operands)
        name, library = _kept(bundle, record, "forward")
        params = pipeline_params(library, values)
        for key, value in params.items():
            if value is None and key not in traced:
                raise ValueError(f"the param {key} has no default, so it must be given")
        pipeline_types(library, [TensorType.of(array) for array in inputs], values)
        results = ffi.result_types(library.outputs, library.formulas, inputs, list(params.values()))
        return ffi.run(name, inputs, values, results, scalars)

    def backward(saved: ByPlace, dys: list[Any], needed: Places) -> ByPlace:
        inputs, scalars = split([saved[place] for place in sorted(saved)])
        if (last := max(needed)) >= count:
            key = traced[last - count]
            raise ValueError(f"the param {key} has no gradient: declare it as an input")
        name, library = _kept(bundle, record, "grad")
        floats = [place for place, array in enumerate(inputs) if is_float(array)]
        for place, port, cause in zip(floats, library.outputs, library.refusals, strict=True):
            if place in needed and cause:
                raise ValueError(f"{port[0]} cannot be computed: {cause}")
        results = [inputs[place] if place in needed else None for place in floats]
        found = ffi.run(name, [*inputs, *dys], values, results, scalars)
        return {place: one for place, one in zip(floats, found, strict=True) if place in needed}

    return differentiable("pipeline", forward, lambda _: range(count + len(traced)), backward)
