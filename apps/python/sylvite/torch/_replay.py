"""Repeats a native call on new tensors of the same shapes, strides and types, at little cost."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from sylvite._arrays import cpu_context
from sylvite._native import Library, Operator, PreparedCall
from sylvite._streams import context_on
from torch import Tensor, empty_strided, get_num_threads
from torch.utils.dlpack import to_dlpack


class NativeCall(NamedTuple):
    """What was passed beside the inputs. `out` has None for a result that was not computed."""

    function: Operator | Library
    values: dict[str, Any]
    out: tuple[Tensor | None, ...]


class Replay:
    def __init__(
        self, made: NativeCall, inputs: tuple[Tensor, ...], results: tuple[Tensor, ...]
    ) -> None:
        out = tuple(None if one is None else to_dlpack(one) for one in made.out)
        given = tuple(to_dlpack(tensor.detach()) for tensor in inputs)
        self._launch = PreparedCall(made.function, given, made.values, out).run
        self._device = inputs[0].device
        self._cuda_index = self._device.index if inputs[0].is_cuda else None
        self._results = [
            (tuple(result.shape), result.stride(), result.dtype, any(result is o for o in made.out))
            for result in results
        ]

    def run(self, addresses: list[int]) -> tuple[Tensor, ...]:
        """Takes the inputs' addresses, in a list that it may add to."""
        results: tuple[Tensor, ...] = ()
        for shape, strides, dtype, is_computed in self._results:
            result = empty_strided(shape, strides, dtype=dtype, device=self._device)
            results += (result,)
            if is_computed:
                addresses.append(result.data_ptr())
        if (index := self._cuda_index) is None:
            self._launch(cpu_context(get_num_threads()), addresses)
        else:
            # torch.cuda.current_stream takes microseconds to wrap this number in an object.
            stream = torch._C._cuda_getCurrentRawStream(index)
            self._launch(context_on(index, stream, "torch"), addresses)
        return results
