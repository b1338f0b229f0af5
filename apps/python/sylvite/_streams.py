"""Orders a call's work on a CUDA device with the work of its arrays' libraries, and takes its
scratch memory from them."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from sylvite._native import Context

# These are DLPack's device types, and its number for CUDA's legacy default stream.
HOST, CUDA, OPENCL, _CUDA_MANAGED = 1, 2, 4, 13
_LEGACY_STREAM = 1


def device_of(array: Any) -> tuple[int, int]:
    """Gives DLPack's device type and index. Whatever names no device counts as the host's."""
    # PyTorch takes microseconds to answer __dlpack_device__, so its attributes come first.
    if isinstance(array, np.ndarray) or getattr(array, "is_cpu", False):
        return HOST, 0
    if is_tensor(array) and array.is_cuda:
        return CUDA, array.get_device()
    kind, index = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (HOST, 0)
    return CUDA if kind == _CUDA_MANAGED else kind, index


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
    library: str  # This is "torch" or "cupy" if the stream is that library's, or else empty.
    # A library that works on another stream may read a result, or reuse an input's memory, as soon
    # as the call returns. So the call then has to wait for its own work.
    must_wait: bool

    @property
    def context(self) -> Context:
        return context_on(self.device, self.handle, self.library)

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
        library, handle = "torch", sys.modules["torch"].cuda.current_stream(device).cuda_stream
    elif count := sum(map(is_cupy, on_cuda)):
        library, handle = "cupy", sys.modules["cupy"].cuda.get_current_stream(device).ptr
    else:
        library, handle = "", 0
    return Stream(device, handle, library, must_wait=count < len(on_cuda))


@dataclass
class _ExportedTo:
    array: Any
    stream: int

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(stream=self.stream, **options)


# The cache is bounded because CuPy's streams come and go.
@functools.lru_cache(maxsize=256)
def context_on(device: int, stream: int, library: str) -> Context:
    context = Context()
    context.set_cuda_stream(device, stream)
    if library == "torch":
        # In a capture, PyTorch allocates from a pool that it reserves for the graph.
        cuda = sys.modules["torch"].cuda
        allocate = functools.partial(cuda.caching_allocator_alloc, device=device, stream=stream)
        context.allocate_with(allocate, cuda.caching_allocator_delete, serves_captures=True)
    elif library == "cupy":
        _allocate_with_cupy(context, device)
    return context


def _allocate_with_cupy(context: Context, device: int) -> None:
    """CuPy allocates for its current stream, which is the call's, and knows nothing of graphs."""
    cuda = sys.modules["cupy"].cuda
    held: dict[int, Any] = {}

    def allocate(size: int) -> int:
        with cuda.Device(device):
            memory = cuda.alloc(size)
        held[memory.ptr] = memory
        return int(memory.ptr)

    context.allocate_with(allocate, held.pop, serves_captures=False)
