"""Two ways to make the calls of a vmap: as one call on a larger batch, or one by one."""

from __future__ import annotations

import torch
from sylvite.torch._operation import Arguments, Operation, Tensors
from torch import Tensor


def one_call_of(tensors: Tensors, is_batched: list[bool]) -> Tensors:
    """Gives tensors with no data, of the shapes that one of the calls sees."""
    return tuple(
        torch.empty(t.shape[1:] if batched else t.shape, dtype=t.dtype, device="meta")
        for t, batched in zip(tensors, is_batched, strict=True)
    )


def folded(
    tensor: Tensor, is_batched: bool, size: int, axis: int, is_inner: bool = False
) -> Tensor:
    """Merges the calls into an axis of one call's tensor, as its outer or its inner part. A tensor
    that all calls share is repeated."""
    calls = tensor if is_batched else tensor.expand(size, *tensor.shape)
    return calls.movedim(0, axis + is_inner).flatten(axis, axis + 1)


def unfolded(result: Tensor, size: int, axis: int, is_inner: bool = False) -> Tensor:
    """Undoes `folded`."""
    own = result.shape[axis] // size
    return result.unflatten(axis, (own, size) if is_inner else (size, own)).movedim(
        axis + is_inner, 0
    )


def one_by_one(
    operation: Operation, size: int, tensors: Tensors, is_batched: list[bool], arguments: Arguments
) -> Tensors:
    if size == 0:
        results = operation.pretend(one_call_of(tensors, is_batched), arguments)
        return tuple(tensors[0].new_empty((0, *y.shape), dtype=y.dtype) for y in results)
    pairs = zip(tensors, is_batched, strict=True)
    calls = zip(*(t.unbind() if batched else [t] * size for t, batched in pairs), strict=True)
    found = [operation.dispatch(call, arguments) for call in calls]
    return tuple(torch.stack(results) for results in zip(*found, strict=True))
