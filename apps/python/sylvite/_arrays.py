"""Calls native code on any library's arrays, and gives results of the first input's kind."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from sylvite._native import Context
from sylvite._streams import CUDA, OPENCL, Stream, device_of, is_cupy, is_tensor, stream_for

Arrays = tuple[Any, ...]
# Takes a shape and the name of a type, and gives an array.
Allocate = Callable[[list[int], str], Any]
# An operator or a compiled pipeline. It takes inputs, values and outputs.
Function = Callable[[Arrays, dict[str, Any], Arrays | None, Allocate, Context | None], Arrays]

# By DLPack's device type. Any other is the host's, or is refused by the call.
_TARGETS = {CUDA: "cuda", OPENCL: "opencl"}
# A library may be set up without these, and then narrows them. JAX does so by default.
_WIDE_TYPES = ("int64", "uint64", "float64")


def call(function: Function, inputs: Arrays, values: dict[str, Any], out: Any) -> Any:
    """A single result, and its `out`, are not in a tuple."""
    if out is not None:
        out = tuple(out) if isinstance(out, (tuple, list)) else (out,)
    for array in inputs + (out or ()):
        if not isinstance(array, np.ndarray):
            results = _call_on_any(function, inputs, values, out)
            break
    else:
        results = function(inputs, values, out, _in_numpy, None)
    return results[0] if len(results) == 1 else results


def target_of(inputs: Arrays) -> str:
    """What a pipeline is compiled for, to run where its inputs are."""
    for array in inputs:
        if (kind := device_of(array)[0]) in _TARGETS:
            return _TARGETS[kind]
    return "host"


def call_on_torch(
    function: Function,
    inputs: Arrays,
    values: dict[str, Any],
    out: Arrays | None = None,
    allocate: Allocate | None = None,
) -> Arrays:
    """With PyTorch's allocator, thread count and current stream."""
    torch = sys.modules["torch"]
    first = inputs[0]
    for array in inputs + (out or ()):
        if isinstance(array, torch.Tensor) and not (array.is_cpu or first.is_cuda):
            raise ValueError(f"a tensor is on {array.device}, but the call is on the CPU")
    return _exchange(
        function,
        inputs,
        values,
        out,
        allocate or (lambda shape, dtype: first.new_empty(shape, dtype=getattr(torch, dtype))),
        cpu_context(torch.get_num_threads()),
    )


def _in_numpy(shape: list[int], dtype: str) -> Any:
    if dtype != "bfloat16":
        return np.empty(shape, dtype)
    try:
        return np.empty(shape, importlib.import_module("ml_dtypes").bfloat16)
    except ImportError:
        raise ValueError(
            "a result is bf16, which NumPy does not have: install ml_dtypes, or pass PyTorch's "
            "tensors"
        ) from None


@functools.cache
def cpu_context(threads: int) -> Context:
    context = Context()
    context.set_threads(min(threads, 256))
    return context


def _call_on_any(
    function: Function, inputs: Arrays, values: dict[str, Any], out: Arrays | None
) -> Arrays:
    for number, array in enumerate(out or (), 1):
        _require_writable(array, number)
    if (torch := sys.modules.get("torch")) is None:
        return _call_on_others(function, inputs, values, out)
    for array in inputs + (out or ()):
        if isinstance(array, torch.Tensor):
            _require_no_derivative(torch, array)
    is_torch_call = inputs and isinstance(inputs[0], torch.Tensor)
    results = (call_on_torch if is_torch_call else _call_on_others)(function, inputs, values, out)
    # Autograd notices that a tensor which it has saved was overwritten only by its version.
    for array in out or ():
        if isinstance(array, torch.Tensor):
            torch.autograd.graph.increment_version(array)
    return results


def _require_no_derivative(torch: Any, tensor: Any) -> None:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ValueError("a tensor requires grad: use sylvite.torch, or detach it")
    forward_ad = torch.autograd.forward_ad
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None:
        raise ValueError("a tensor has a forward-mode tangent, which would be lost: detach it")


def _require_writable(array: Any, number: int) -> None:
    """Refuses outputs that DLPack shows as plain writable memory, although they are not."""
    if is_tensor(array):
        if array.is_conj() or array.is_neg():
            kind, cure = ("conjugate", "conj") if array.is_conj() else ("negation", "neg")
            raise ValueError(f"output {number} is a lazy {kind}: call resolve_{cure}")
    elif (jax := sys.modules.get("jax")) and isinstance(array, jax.Array):
        raise ValueError(f"output {number} is a JAX array, which is immutable")


def _call_on_others(
    function: Function, inputs: Arrays, values: dict[str, Any], out: Arrays | None
) -> Arrays:
    if out is not None or not inputs or isinstance(inputs[0], np.ndarray):
        return _exchange(function, inputs, values, out, _in_numpy)
    first = inputs[0]
    library: Any = (
        first.__array_namespace__()
        if hasattr(first, "__array_namespace__")
        else sys.modules.get(type(first).__module__.partition(".")[0])
    )
    if target_of(inputs[:1]) != "host":
        return _exchange(function, inputs, values, out, functools.partial(_beside, first, library))
    # The library's own arrays may be immutable.
    results = _exchange(function, inputs, values, out, _in_numpy)
    return tuple(_handed_to(library, result) for result in results)


def _beside(first: Any, library: Any, shape: list[int], dtype: str) -> Any:
    """Allocates on the device of `first`, or in NumPy if its library would narrow the type."""
    if is_cupy(first):
        with first.device:
            return library.empty(shape, dtype=dtype)
    if not hasattr(library, "__array_namespace_info__"):
        return library.empty(shape, dtype=dtype)
    if dtype in _WIDE_TYPES and dtype not in library.__array_namespace_info__().dtypes():
        return np.empty(shape, dtype)
    return library.empty(shape, dtype=dtype, device=first.device)


def _handed_to(library: Any, result: Any) -> Any:
    """Gives a NumPy result as the library's array, unless that cannot hold it exactly."""
    if not hasattr(library, "from_dlpack"):
        return result
    # NumPy cannot export this type by DLPack.
    if result.dtype.name == "bfloat16":
        return library.asarray(result) if hasattr(library, "asarray") else result
    converted = library.from_dlpack(result)
    is_narrowed = result.dtype in _WIDE_TYPES and np.from_dlpack(converted).dtype != result.dtype
    return result if is_narrowed else converted


def _exchange(
    function: Function,
    inputs: Arrays,
    values: dict[str, Any],
    out: Arrays | None,
    allocate: Allocate,
    on_cpu: Context | None = None,
) -> Arrays:
    """Makes the call, in order with whatever the arrays' libraries do before and after it."""
    stream = stream_for(inputs + (out or ()))
    torch = sys.modules.get("torch")
    made = []

    def allocate_exported(shape: list[int], dtype: str) -> Any:
        made.append(allocate(shape, dtype))
        return _exported(made[-1], torch, stream)

    given = []
    for array in inputs + (out or ()):
        given.append(_exported(array, torch, stream))
    outputs = None if out is None else tuple(given[len(inputs) :])
    context = on_cpu if stream is None else stream.context
    try:
        function(tuple(given[: len(inputs)]), values, outputs, allocate_exported, context)
    finally:
        if stream is not None and stream.must_wait:
            stream.context.synchronize()
    return out or tuple(made)


def _exported(array: Any, torch: Any, stream: Stream | None) -> Any:
    if torch is None or not isinstance(array, torch.Tensor):
        return array if stream is None else stream.ordered(array)
    # DLPack would give the memory behind a lazy conjugate or negation, and not its values.
    if array.is_conj() or array.is_neg():
        array = array.resolve_conj().resolve_neg()
    # This is far quicker than __dlpack__. The stream is PyTorch's own, so it need not wait.
    return torch.utils.dlpack.to_dlpack(array)
