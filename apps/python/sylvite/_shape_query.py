"""The shapes and types of results, worked out with no data."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sylvite._compiled import Pipeline
from sylvite._native import Library, find_operator
from sylvite._shapes import EXTENT, shapes_of

if TYPE_CHECKING:
    from sylvite._native import Formula, Port

_LARGEST_SIZE = 2**63 - 1


class TensorType(NamedTuple):
    """A shape, with None for each unknown size, and NumPy's name for the type of the elements."""

    shape: tuple[int | None, ...]
    dtype: str

    @staticmethod
    def of(given: Any) -> TensorType:
        """Takes a pair (shape, dtype), or anything with those attributes, such as any library's
        array. A size that is a framework's symbol counts as unknown."""
        if hasattr(given, "shape") and hasattr(given, "dtype"):
            given = given.shape, given.dtype
        if not (isinstance(given, (tuple, list)) and len(given) == 2 and np.iterable(given[0])):
            raise TypeError(f"an input is {given!r}, but must be an array or (shape, dtype)")
        shape, dtype = given
        for size in shape:
            is_whole = isinstance(size, numbers.Integral) and 0 <= int(size) <= _LARGEST_SIZE
            if isinstance(size, numbers.Number) and not is_whole:
                raise ValueError(f"a size is {size}, but must be None or a whole number from 0")
        sizes = tuple(int(size) if isinstance(size, numbers.Integral) else None for size in shape)
        name = np.dtype(dtype).name if isinstance(dtype, type) else getattr(dtype, "name", dtype)
        return TensorType(sizes, str(name).removeprefix("torch."))


def shape_of(function: str | Callable[..., Any], /, *inputs: Any, **arguments: Any) -> Any:
    """Gives the TensorType of what function(*inputs, **arguments) would give, or a tuple of them
    for several results. It refuses what the call would, as far as the known sizes show that.

    `function` is a compiled pipeline, an operator of this package, or an operator's name. Each
    input is a pair (shape, dtype), in which None is an unknown size, or anything with those two
    attributes. A size of a result is None if it depends on an unknown one.
    """
    compiled = getattr(function, "_compiled", function)  # The frameworks' pipelines hold one.
    while inputs and inputs[-1] is None and not isinstance(compiled, Pipeline):
        inputs = inputs[:-1]  # It is an optional input that is left out.
    types = [TensorType.of(given) for given in inputs]
    if isinstance(compiled, Pipeline):
        results = pipeline_types(compiled._libraries.load(), types, arguments)
    else:
        operator = find_operator(_name_of(function))
        # sylvite.torch has its own default for the layout.
        defaults = getattr(function, "__kwdefaults__", None) or {}
        layout = {"layout": defaults["layout"]} if "layout" in defaults else {}
        given = [(one.dtype, one.shape) for one in types]
        formulas, ports = operator.shape_rule(given, layout | arguments)
        results = _evaluated(ports, formulas, [one.shape for one in types])
    return results[0] if len(results) == 1 else tuple(results)


def _name_of(function: Any) -> str:
    if isinstance(function, str):
        return function
    if not str(getattr(function, "__module__", "")).startswith("sylvite."):
        raise TypeError(f"{function!r} is none of Sylvite's operators or pipelines")
    return str(getattr(function, "__name__", type(function).__name__))


def pipeline_params(library: Library, given: dict[str, Any]) -> dict[str, Any]:
    """Gives every param in the pipeline's order, with None for one that has no value."""
    params: dict[str, Any] = {k: None if math.isnan(v) else v for k, v in library.params.items()}
    for name, value in given.items():
        if name not in params:
            raise ValueError(f"there is no param called {name}")
        if value is not None:
            if not isinstance(value, numbers.Real):
                raise ValueError(f"{name} is {value!r}, but must be a number")
            params[name] = value
    for name in library.sizes:
        if (size := params[name]) is not None:
            if not (size >= 1 and size % 1 == 0):
                raise ValueError(f"{name} is {size}, but must be a whole number from 1")
            params[name] = int(size)
    return params


def pipeline_types(
    library: Library, inputs: Sequence[TensorType], values: dict[str, Any]
) -> list[TensorType]:
    """A `size` param that has no value counts as unknown."""
    ports, formulas = library.inputs, library.formulas
    if len(inputs) != len(ports):
        names = tuple(name for name, _, _ in ports)
        raise ValueError(f"the inputs are {names}, but {len(inputs)} were given")
    params = pipeline_params(library, values)
    for given, (name, dtype, extents) in zip(inputs, ports, strict=True):
        if (given.dtype, len(given.shape)) != (dtype, len(extents)):
            raise ValueError(
                f"{name} is {given.dtype} of rank {len(given.shape)}, but must be {dtype} of rank "
                f"{len(extents)}"
            )
    # A named size is read from its first use, but any use of it may be the one that is known.
    shapes = [list(given.shape) for given in inputs]
    for given, (_, _, extents) in zip(inputs, ports, strict=True):
        for size, index in zip(given.shape, extents, strict=True):
            kind, tensor, axis = formulas[index]
            if kind == EXTENT and shapes[tensor][axis] is None:
                shapes[tensor][axis] = size
    declared = _evaluated(ports, formulas, shapes, list(params.values()))
    for given, wanted, (name, _, _) in zip(inputs, declared, ports, strict=True):
        pairs = zip(given.shape, wanted.shape, strict=True)
        if any(None not in pair and pair[0] != pair[1] for pair in pairs):
            raise ValueError(f"{name} has shape {given.shape}, but must have {wanted.shape}")
    known = [(one.dtype, [size for size in one.shape if size is not None]) for one in declared]
    if not any(None in one.shape for one in declared) and all(
        params[name] is not None for name in library.sizes
    ):
        library.check_types(known, values)
    return _evaluated(library.outputs, formulas, shapes, list(params.values()))


def _evaluated(
    ports: list[Port],
    formulas: list[Formula],
    inputs: Sequence[Sequence[int | None]],
    params: Sequence[Any] = (),
) -> list[TensorType]:
    shapes = shapes_of(ports, formulas, inputs, params)
    return [TensorType(tuple(shape), port[1]) for port, shape in zip(ports, shapes, strict=True)]
