"""Compiled pipelines, as functions that JAX can transform."""

from __future__ import annotations

import functools
import hashlib
import json
import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from sylvite import _compiled
from sylvite._jax import ffi
from sylvite._jit import libraries_of
from sylvite._native import Library, keep_for_xla
from sylvite._shape_query import TensorType, pipeline_params, pipeline_types
from sylvite._streams import CUDA, HOST

Arrays = tuple[jax.Array, ...]
Traced = dict[str, jax.Array]  # The params that are arrays, by name.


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
        function = _differentiable(self._compiled._bundle, self._compiled.record, known)
        results = function(tuple(ffi.as_arrays(inputs, self.inputs)), traced)
        return results[0] if len(results) == 1 else results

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


def _is_float(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.floating))


@functools.lru_cache(maxsize=256)
def _differentiable(bundle: str, record: bytes, frozen_values: str) -> Callable[..., Arrays]:
    values = json.loads(frozen_values)

    def pipeline(inputs: Arrays, traced: Traced) -> Arrays:
        name, library = _kept(bundle, record, "forward")
        params = pipeline_params(library, values | dict.fromkeys(traced, 0))
        for key, value in params.items():
            if value is None:
                raise ValueError(f"the param {key} has no default, so it must be given")
        pipeline_types(library, [TensorType.of(array) for array in inputs], values)
        results = ffi.result_types(library.outputs, library.formulas, inputs, list(params.values()))
        return tuple(ffi.run(name, inputs, values, results, traced))

    def forward(given: tuple[Any, ...], params: dict[str, Any]) -> tuple[Arrays, Any]:
        for key, param in params.items():
            if param.perturbed:
                raise ValueError(f"the param {key} has no gradient: declare it as an input")
        inputs = tuple(one.value for one in given)
        traced = {key: param.value for key, param in params.items()}
        return pipeline(inputs, traced), (inputs, traced, ffi.Needed.among(given))

    def backward(saved: tuple[Arrays, Traced, ffi.Needed], dys: Any) -> tuple[Any, None]:
        inputs, traced, needed = saved
        floats = [place for place, array in enumerate(inputs) if _is_float(array)]
        declared = libraries_of(bundle, record).load().outputs
        upstream = [
            None if ffi.is_zero(dy) else dy
            for dy, (_, dtype, _) in zip(dys, declared, strict=True)
            if jnp.issubdtype(jnp.dtype(dtype), jnp.floating)
        ]
        if all(dy is None for dy in upstream) or set(floats).isdisjoint(needed.places):
            return (None,) * len(inputs), None
        name, library = _kept(bundle, record, "grad")
        results = []
        for place, (port, _, _), cause in zip(
            floats, library.outputs, library.refusals, strict=True
        ):
            if place in needed.places and cause:
                raise ValueError(f"{port} cannot be computed: {cause}")
            like = jax.ShapeDtypeStruct(inputs[place].shape, inputs[place].dtype)
            results.append(like if place in needed.places else None)
        found = ffi.run(name, [*inputs, *upstream], values, results, traced)
        by_place = dict(zip(floats, found, strict=True))
        return tuple(by_place.get(place) for place in range(len(inputs))), None

    function = jax.custom_vjp(pipeline)
    function.defvjp(forward, backward, symbolic_zeros=True)
    compiled: Callable[..., Arrays] = jax.jit(function)
    return compiled
