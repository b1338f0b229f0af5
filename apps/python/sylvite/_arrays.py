"""Calls native code on any library's arrays, and gives results of the first input's kind."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np
from sylvite._native import Context, Library, Operator

Arrays = tuple[Any, ...]

# By DLPack's device type. Any other is the host's, or is refused by the call.
_TARGETS = {2: "cuda", 4: "opencl"}


def call(function: Operator | Library, inputs: Arrays, values: dict[str, Any], out: Any) -> Any:
    """A single result, and its `out`, are not in a tuple."""
    if out is not None:
        out = tuple(out) if isinstance(out, (tuple, list)) else (out,)
    if not inputs or isinstance(inputs[0], np.ndarray):
        results = function(inputs, values, out, np.empty, None)
    elif (torch := sys.modules.get("torch")) and isinstance(inputs[0], torch.Tensor):
        for tensor in inputs + (out or ()):
            if getattr(tensor, "requires_grad", False) and torch.is_grad_enabled():
                raise ValueError("a tensor requires grad: use sylvite.torch, or detach it")
        results = call_on_torch(function, inputs, values, out)
    else:
        results = _call_on_others(function, inputs, values, out)
    return results[0] if len(results) == 1 else results


def target_of(inputs: Arrays) -> str:
    """What a pipeline is compiled for, to run where its inputs are."""
    for array in inputs:
        if isinstance(array, np.ndarray) or getattr(array, "is_cpu", False):
            continue  # Asking a tensor for its DLPack device takes microseconds.
        if (
            hasattr(array, "__dlpack_device__")
            and (kind := array.__dlpack_device__()[0]) in _TARGETS
        ):
            return _TARGETS[kind]
    return "host"


def call_on_torch(
    function: Operator | Library, inputs: Arrays, values: dict[str, Any], out: Arrays | None = None
) -> Arrays:
    """With PyTorch's allocator, thread count and current stream."""
    torch = sys.modules["torch"]
    export = torch.utils.dlpack.to_dlpack  # Far quicker than __dlpack__, and waits for no stream.
    first = inputs[0]
    if first.is_cuda:
        device = first.device
        context = _cuda_context(device.index, torch.cuda.current_stream(device).cuda_stream)
    else:
        context = _cpu_context(torch.get_num_threads())
    capsules = []
    for array in inputs + (out or ()):
        is_tensor = isinstance(array, torch.Tensor)
        if is_tensor and (array.is_neg() or not (array.is_cpu or first.is_cuda)):
            raise ValueError(
                "a tensor is a lazy negation: call resolve_neg"
                if array.is_neg()
                else f"a tensor is on {array.device}, but the call is on the CPU"
            )
        capsules.append(export(array) if is_tensor else array)
    made = []

    def allocate(shape: list[int], dtype: str) -> Any:
        made.append(first.new_empty(shape, dtype=getattr(torch, dtype)))
        return export(made[-1])

    outputs = None if out is None else tuple(capsules[len(inputs) :])
    function(tuple(capsules[: len(inputs)]), values, outputs, allocate, context)
    return out or tuple(made)


@functools.cache
def _cpu_context(threads: int) -> Context:
    context = Context()
    context.set_threads(min(threads, 256))
    return context


@functools.cache
def _cuda_context(device: int, stream: int) -> Context:
    context = Context()
    context.set_cuda_stream(device, stream)
    return context


def _call_on_others(
    function: Operator | Library, inputs: Arrays, values: dict[str, Any], out: Arrays | None
) -> Arrays:
    first = inputs[0]
    library: Any = (
        first.__array_namespace__()
        if hasattr(first, "__array_namespace__")
        else sys.modules.get(type(first).__module__.partition(".")[0])
    )
    if target_of(inputs[:1]) != "host":
        return function(inputs, values, out, lambda s, dtype: library.empty(s, dtype=dtype), None)
    # The library's own arrays may be immutable.
    results = function(inputs, values, out, np.empty, None)
    if out is None and hasattr(library, "from_dlpack"):
        return tuple(map(library.from_dlpack, results))
    return results
