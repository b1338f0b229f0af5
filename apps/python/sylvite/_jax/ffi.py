"""Calls native code through XLA's FFI. apps/python/xla_call.h describes the calls' attributes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from sylvite._jax import mesh
from sylvite._jax.derivative import refuse_second_derivative
from sylvite._native import xla_handlers
from sylvite._shapes import shapes_of

if TYPE_CHECKING:
    from sylvite._native import Formula, Port

_TARGET = "sylvite"

for _platform, _handler in xla_handlers().items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)


def as_arrays(given: Iterable[Any], names: Iterable[str]) -> list[jax.Array]:
    arrays = []
    for array, name in zip(given, names, strict=True):
        if not hasattr(array, "dtype") and not isinstance(array, (int, float)):
            raise TypeError(f"{name} is a {type(array).__name__}, but must be an array")
        arrays.append(array if isinstance(array, jax.Array) else jnp.asarray(array))
    return arrays


def frozen(values: dict[str, Any]) -> str:
    """Gives arguments in a form that can key a cache, and that json.loads reads. It leaves out
    those that are None."""
    for name, value in values.items():
        entries = value if isinstance(value, (list, tuple)) else (value,)
        if any(isinstance(entry, jax.core.Tracer) for entry in entries):
            raise TypeError(
                f"{name} is traced, but must be known when the call is compiled: close over it, "
                "or list it in static_argnames"
            )
    return json.dumps(
        {name: value for name, value in values.items() if value is not None},
        default=lambda value: value.tolist() if hasattr(value, "tolist") else repr(value),
    )


def result_types(
    ports: list[Port],
    formulas: list[Formula],
    inputs: Sequence[jax.Array],
    params: Sequence[Any] = (),
) -> list[jax.ShapeDtypeStruct]:
    """The inputs' extents may be the symbols of jax.export."""
    for name, dtype, _ in ports:
        if jax.dtypes.canonicalize_dtype(dtype) != jnp.dtype(dtype):
            raise ValueError(f"{name} is {dtype}, which JAX has only if jax_enable_x64 is set")
    extents = [array.shape for array in inputs]
    shapes = shapes_of(ports, formulas, extents, params, jax.core.min_dim, jax.core.max_dim)
    return [
        jax.ShapeDtypeStruct(tuple(shape), jnp.dtype(dtype))
        for (_, dtype, _), shape in zip(ports, shapes, strict=True)
    ]


def run(
    function: dict[str, str],
    inputs: Sequence[jax.Array | None],
    values: dict[str, Any],
    results: Sequence[jax.ShapeDtypeStruct | None],
    traced: dict[str, jax.Array] | None = None,
) -> list[Any]:
    """`function` has the attribute that names an operator or a pipeline. An input that is None is
    not passed, and a result that is None is not computed, and stays None."""
    traced = traced or {}
    operands = [array for array in (*inputs, *traced.values()) if array is not None]
    wanted = [mesh.type_beside(operands[0], one) for one in results if one is not None]
    attributes: dict[str, Any] = function | {
        "inputs": _mask(inputs),
        "outputs": _mask(results),
        "rank": np.float64(len(wanted[0].shape)),
        "params": " ".join(traced),
    }
    for name, value in values.items():
        attributes[f"value.{name}"] = value if isinstance(value, str) else np.float64(value)

    custom_call = jax.ffi.ffi_call(_TARGET, wanted, vmap_method="expand_dims")
    call = jax.custom_jvp(lambda *arrays: custom_call(*arrays, **attributes))
    # A first derivative never comes here, since the callers give JAX their own.
    call.defjvp(refuse_second_derivative)
    found = iter(call(*operands))
    return [None if result is None else next(found) for result in results]


def _mask(tensors: Sequence[Any]) -> str:
    return "".join("0" if tensor is None else "1" for tensor in tensors)
