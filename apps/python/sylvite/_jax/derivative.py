"""Gives a function its backward pass, which computes only the gradients that are needed.

JAX differentiates in two steps: it writes a linear map from the inputs' tangents to the results',
and then transposes that. Here the map is one primitive, which is never run, and whose transpose is
the backward pass.

jax.custom_vjp cannot serve. With symbolic_zeros, a traced function remembers only which gradients
its latest use needed, so two uses that need different ones would get each other's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero, zero_from_primal
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from sylvite._jax import mesh

Places = frozenset[int]  # Among a function's inputs.
ByPlace = dict[int, jax.Array]
# It takes the saved inputs, each float result's gradient or None for zeros, and the places that
# need a gradient. It leaves out a gradient that is zero.
Backward = Callable[[ByPlace, list[Any], Places], ByPlace]


def is_float(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def differentiable(
    name: str,
    forward: Callable[..., Sequence[jax.Array]],
    saved_for: Callable[[Places], Sequence[int]],
    backward: Backward,
) -> Callable[..., Sequence[jax.Array]]:
    """`saved_for` gives the places of the inputs that `backward` reads for those gradients."""

    def with_tangents(inputs: Sequence[jax.Array], tangents: Sequence[Any]) -> Any:
        results = forward(*inputs)
        moving = tuple(
            place
            for place, tangent in enumerate(tangents)
            if is_float(inputs[place]) and not isinstance(tangent, SymbolicZero)
        )
        types = tuple(jax.typeof(result) for result in results if is_float(result))
        if not (moving and types):
            return results, [zero_from_primal(result, symbolic_zeros=True) for result in results]
        saved = tuple(saved_for(frozenset(moving)))
        operands = [inputs[place] for place in saved] + [tangents[place] for place in moving]
        found = iter(
            _linear_map.bind(*operands, saved=saved, moving=moving, types=types, backward=backward)
        )
        return results, [
            next(found) if is_float(result) else zero_from_primal(result, symbolic_zeros=True)
            for result in results
        ]

    function = jax.custom_jvp(forward)
    function.defjvp(with_tangents, symbolic_zeros=True)

    def placed(*inputs: jax.Array) -> Any:
        return function(*mesh.placed_alike(inputs))

    placed.__name__ = name  # Profiles show it.
    compiled: Callable[..., Sequence[jax.Array]] = jax.jit(placed)
    return compiled


def refuse_second_derivative(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("Sylvite's gradients cannot be differentiated again")


def _refuse_forward_mode(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("sylvite.jax has no forward-mode derivatives: use grad or vjp")


def _transposed(
    cotangents: Sequence[Any],
    *operands: Any,
    saved: tuple[int, ...],
    moving: tuple[int, ...],
    backward: Backward,
    **_: Any,
) -> list[jax.Array | None]:
    tangents = dict(zip(moving, operands[len(saved) :], strict=True))
    needed = frozenset(place for place in moving if ad.is_undefined_primal(tangents[place]))
    dys = [None if isinstance(dy, ad.Zero) else dy for dy in cotangents]
    found = {}
    if needed and any(dy is not None for dy in dys):
        found = backward(dict(zip(saved, operands, strict=False)), dys, needed)
    gradients = [
        found[place].astype(tangents[place].aval.dtype) if place in found else None
        for place in moving
    ]
    return [None] * len(saved) + gradients


def _mapped(
    operands: Sequence[jax.Array],
    axes: Sequence[int | None],
    *,
    saved: tuple[int, ...],
    moving: tuple[int, ...],
    types: tuple[Any, ...],
    backward: Backward,
) -> tuple[Any, list[int]]:
    """Under vmap, every tangent gets the mapped axis first, and the backward pass is mapped too."""
    pairs = list(zip(operands, axes, strict=True))
    size = next(array.shape[axis] for array, axis in pairs if axis is not None)
    tangents = [
        jnp.broadcast_to(array, (size, *array.shape))
        if axis is None
        else jnp.moveaxis(array, axis, 0)
        for array, axis in pairs[len(saved) :]
    ]
    saved_axes = dict(zip(saved, axes, strict=False))

    def for_each(inputs: ByPlace, dys: list[Any], needed: Places) -> ByPlace:
        each = jax.vmap(lambda inputs, dys: backward(inputs, dys, needed), (saved_axes, 0))
        found: ByPlace = each(inputs, dys)
        return found

    results = _linear_map.bind(
        *operands[: len(saved)],
        *tangents,
        saved=saved,
        moving=moving,
        types=tuple(one.update(shape=(size, *one.shape)) for one in types),
        backward=for_each,
    )
    return results, [0] * len(types)


# Its operands are the inputs at the places `saved`, and then the tangents of those at `moving`.
_linear_map = Primitive("sylvite_linear_map")
_linear_map.multiple_results = True
_linear_map.def_abstract_eval(lambda *_, types, **__: types)
_linear_map.def_impl(_refuse_forward_mode)
mlir.register_lowering(_linear_map, _refuse_forward_mode)
ad.primitive_jvps[_linear_map] = refuse_second_derivative
ad.primitive_transposes[_linear_map] = _transposed
batching.primitive_batchers[_linear_map] = _mapped
