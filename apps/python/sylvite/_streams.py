"""Orders a call's work on a CUDA device with the work of its arrays' libraries."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from sylvite._native import Context

# These are DLPack's device types, and its number for CUDA's legacy default stream.
HOST, CUDA, OPENCL = 1, 2, 4
_LEGACY_STREAM = 1


def device_of(array: Any) -> tuple[int, int]:
    """Gives DLPack's device type and index. Whatever names no device counts as the host's."""
    # PyTorch takes microseconds to answer __dlpack_device__, so its attributes come first.
    if isinstance(array, np.ndarray) or getattr(array, "is_cpu", False):
        return HOST, 0
    if is_tensor(array) and array.is_cuda:
        return CUDA, array.get_device()
    return array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (HOST, 0)


def is_tensor(array: Any) -> bool:
    """Tells whether this is PyTorch's, without importing PyTorch."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def is_cupy(array: Any) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(array, cupy.ndarray)


@dataclass
class Stream:
    """The CUDA stream that one call runs on."""

    device: int
    handle: int
    # A library that works on another stream may read a result, or reuse an input's memory, as soon
    # as the call returns. So the call then has to wait for its own work.
    must_wait: bool

    @property
    def context(self) -> Context:
        return _context_on(self.device, self.handle)

    def ordered(self, array: Any) -> Any:
        """Wraps an array so that, as it is exported, this stream waits for its pending writes."""
        if device_of(array)[0] != CUDA:
            return array
        return _ExportedTo(array, self.handle or _LEGACY_STREAM)


def stream_for(arrays: tuple[Any, ...]) -> Stream | None:
    """Chooses PyTorch's current stream, or else CuPy's, or else the default stream, as far as the
    arrays on a CUDA device are those libraries'. Gives None if there are no such arrays."""
    on_cuda = []
    for array in arrays:
        if device_of(array)[0] == CUDA:
            on_cuda.append(array)
    if not on_cuda:
        return None
    device = device_of(on_cuda[0])[1]
    if count := sum(map(is_tensor, on_cuda)):
        handle = sys.modules["torch"].cuda.current_stream(device).cuda_stream
    elif count := sum(map(is_cupy, on_cuda)):
        handle = sys.modules["cupy"].cuda.get_current_stream(device).ptr
    else:
        handle = 0
    return Stream(device, handle, must_wait=count < len(on_cuda))


@dataclass
class _ExportedTo:
    array: Any
    stream: int

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(stream=self.stream, **options)


# The cache is bounded because CuPy's streams come and go, and each context keeps scratch memory.
@functools.lru_cache(maxsize=256)
def _context_on(device: int, stream: int) -> Context:
    context = Context()
    context.set_cuda_stream(device, stream)
    return context
