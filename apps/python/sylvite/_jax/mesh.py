"""Where a call's arrays lie on a mesh of devices."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp


def placed_alike(arrays: Sequence[jax.Array]) -> list[jax.Array]:
    """Gives arrays that all lie in the same way, as one call's must. It uses only JAX's operators,
    so JAX itself takes each gradient back to where its input lies."""
    if jax.sharding.get_abstract_mesh().manual_axes:
        # Under shard_map, this makes each array vary along every axis that any of them does.
        flags = [jnp.zeros_like(array, bool, ()) for array in arrays]
        flag = functools.reduce(jnp.logical_or, flags)
        arrays = [jnp.where(flag, array, array) for array in arrays]
    return [
        jax.sharding.reshard(array, _whole(array))
        if any(jax.typeof(array).sharding.spec)
        else array
        for array in arrays
    ]


def type_beside(operand: jax.Array, result: jax.ShapeDtypeStruct) -> Any:
    """Gives the type of a result that lies as the operand does."""
    return jax.typeof(operand).update(
        shape=result.shape, dtype=result.dtype, weak_type=False, sharding=_whole(operand)
    )


def _whole(array: jax.Array) -> jax.NamedSharding:
    return jax.NamedSharding(jax.typeof(array).sharding.mesh, jax.sharding.PartitionSpec())
