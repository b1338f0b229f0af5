"""Calls the prebuilt operators from JAX, and follows the gradient rules of their descriptions."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from sylvite._jax import ffi
from sylvite._jax.derivative import ByPlace, Places, differentiable
from sylvite._native import UPSTREAM, GradientCall, Operator, find_operator

Arrays = dict[str, jax.Array]  # By the inputs' names.


def call(name: str, inputs: Sequence[Any], values: dict[str, Any]) -> jax.Array:
    names, function = _differentiable(name, ffi.frozen(values))
    return function(*ffi.as_arrays(inputs, names))[0]


def _run(
    operator: Operator,
    inputs: Sequence[jax.Array],
    values: dict[str, Any],
    wanted: Sequence[bool] = (True,),
) -> list[Any]:
    types = [
        (array.dtype.name, [extent if isinstance(extent, int) else None for extent in array.shape])
        for array in inputs
    ]
    formulas, ports = operator.shape_rule(types, values)
    results = zip(ffi.result_types(ports, formulas, inputs), wanted, strict=True)
    chosen = [result if is_wanted else None for result, is_wanted in results]
    return ffi.run({"operator": operator.name}, inputs, values, chosen)


@functools.lru_cache(maxsize=1024)
def _differentiable(name: str, frozen_values: str) -> tuple[list[str], Callable[..., Any]]:
    """Gives the names of the operator's inputs, and a function of them."""
    operator = find_operator(name)
    values = json.loads(frozen_values)
    names = list(operator.required_inputs)

    def forward(*inputs: jax.Array) -> list[jax.Array]:
        return _run(operator, inputs, values)

    def saved_for(needed: Places) -> list[int]:
        read = _read_for(operator, {names[place] for place in needed}, values)
        return [names.index(key) for key in read]

    def backward(saved: ByPlace, dys: list[jax.Array], needed: Places) -> ByPlace:
        inputs = {names[place]: array for place, array in saved.items()}
        found = _gradients(operator, inputs, dys[0], {names[place] for place in needed}, values)
        return {names.index(key): gradient for key, gradient in found.items()}

    return names, differentiable(name, forward, saved_for, backward)


def _read_for(operator: Operator, needed: set[str], values: dict[str, Any]) -> list[str]:
    """Gives the inputs that must be saved for the needed gradients."""
    rule = operator.gradient
    reads_all = values.get(rule.squaring_flag) or rule.coordinates in needed
    steps = [step for step in rule.calls if needed.intersection(step.with_respect_to)]
    read = {operand for step in steps for operand in step.operands}
    return [name for name in operator.required_inputs if reads_all or name in read]


def _gradients(
    operator: Operator, inputs: Arrays, dy: jax.Array, needed: set[str], values: dict[str, Any]
) -> Arrays:
    rule = operator.gradient
    gradients: Arrays = {}
    for step in rule.calls:
        if needed.intersection(step.with_respect_to):
            gradients |= _run_step(step, inputs | {UPSTREAM: dy}, needed, values)
    if values.get(rule.squaring_flag):
        gradients = {name: 2 * inputs[name] * dx for name, dx in gradients.items()}
    if rule.coordinates in needed:
        gradients[rule.coordinates] = _for_coordinates(operator, inputs, dy, values)
    return gradients


def _run_step(
    step: GradientCall, arrays: Arrays, needed: set[str], values: dict[str, Any]
) -> Arrays:
    operator = find_operator(step.op)
    renamed = dict(step.renamed)
    sources = {key: renamed.get(key, key) for key in operator.parameters}
    given = {key: values[source] for key, source in sources.items() if source in values}
    results = _run(
        operator,
        [arrays[name] for name in step.operands],
        given | dict(step.words),
        [name in needed for name in step.with_respect_to],
    )
    named = zip(step.with_respect_to, results, strict=True)
    return {name: result for name, result in named if result is not None}


def _for_coordinates(
    operator: Operator, inputs: Arrays, dy: jax.Array, values: dict[str, Any]
) -> jax.Array:
    """Along each axis, the slope within a cell is the difference between the cell's ends."""
    name = operator.gradient.coordinates
    channels = -3 if values.get("layout") == "nchw" else -1
    dtype = jnp.promote_types(inputs[name].dtype, jnp.float32)
    wide = {key: inputs[key].astype(dtype) for key in operator.required_inputs}
    # An image of rank 2 has one channel, and no axis for it.
    positions = wide[name] if wide[name].ndim > 2 else jnp.expand_dims(wide[name], channels)
    axes = list(jnp.moveaxis(positions, channels, 0))

    def moved(axis: int, position: jax.Array) -> jax.Array:
        stacked = jnp.stack([*axes[:axis], position, *axes[axis + 1 :]], channels)
        given = wide | {name: stacked.reshape(wide[name].shape)}
        return _run(operator, list(given.values()), values)[0]

    def slope(axis: int) -> jax.Array:
        start = jnp.floor(axes[axis])
        products = dy.astype(dtype) * (moved(axis, start + 1) - moved(axis, start))
        return products.sum(channels) if products.ndim > 2 else products

    slopes = jnp.stack([slope(axis) for axis in range(len(axes))], channels)
    return slopes.reshape(wide[name].shape)
