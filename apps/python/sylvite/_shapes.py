"""Shape rules, as the formulas of runtime/base/formula.h."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sylvite._native import Formula, Port

CONSTANT, EXTENT, PARAM = 0, 1, 8


def shapes_of(
    ports: list[Port],
    formulas: list[Formula],
    inputs: Sequence[Sequence[Any]],
    params: Sequence[Any] = (),
    least: Callable[[Any, Any], Any] = min,
    most: Callable[[Any, Any], Any] = max,
) -> list[list[Any]]:
    """From the inputs' shapes and the params in their order, of which only sizes are read. Both
    may hold symbols that `least` and `most` can compare, and None for a size that is unknown."""
    operations: list[Callable[[Any, Any], Any]] = [
        lambda a, b: a + b,
        lambda a, b: a * b,
        lambda a, b: a // b if b > 0 else 0,
        least,
        most,
        lambda a, b: most(least(b - a, 1), 0),
    ]
    needed = {index for _, _, extents in ports for index in extents}
    for index, (kind, a, b) in reversed(list(enumerate(formulas))):
        if index in needed and EXTENT < kind < PARAM:
            needed |= {a, b}
    values: dict[int, Any] = {}
    for index in sorted(needed):
        kind, a, b = formulas[index]
        if kind == PARAM:
            values[index] = params[a]
        elif kind > EXTENT:
            is_known = values[a] is not None and values[b] is not None
            operation = operations[kind - EXTENT - 1]
            values[index] = operation(values[a], values[b]) if is_known else None
        else:
            values[index] = inputs[a][b] if kind == EXTENT else a
    return [[values[index] for index in extents] for _, _, extents in ports]
