"""Makes a real call, on tensors that the stand-in driver pretends to allocate."""

from __future__ import annotations

import ctypes
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from native import DataType, Device, Library, Shape, Tensor

from gpu_model.launches import Launch, launches_of, load_driver

_CUDA = 2  # This and the codes of types are DLPack's.
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "bf": 4}
_MOST_OUTPUTS = 16


@dataclass(frozen=True)
class Recorded:
    launches: list[Launch]
    input_bytes: int
    output_bytes: int


def _shape(text: str) -> Shape:
    if not (found := re.fullmatch(r"(i|u|f|bf)(8|16|32|64):(\d+(x\d+){0,7})", text)):
        raise ValueError(f"a tensor is {text}, but must be written like f32:2x3x4")
    extents = [int(extent) for extent in found[3].split("x")]
    return Shape(DataType(_TYPE_CODES[found[1]], int(found[2]), 1), len(extents), (*extents,))


def _bytes(shape: Shape) -> int:
    return int(math.prod(shape.shape[: shape.ndim]) * shape.dtype.bits // 8)


def _allocated(library: Library, shapes: list[Shape]) -> Any:
    tensors = []
    for shape in shapes:
        data, size = ctypes.c_void_p(), ctypes.c_size_t(_bytes(shape))
        library.check(library.functions.sylvite_device_allocate(None, size, ctypes.byref(data)))
        tensors.append(Tensor(data, (_CUDA, 0), shape.ndim, shape.dtype, shape.shape))
    return (ctypes.POINTER(Tensor) * len(tensors))(*map(ctypes.pointer, tensors))


@cache
def _bridge(build: Path) -> Library:
    load_driver(build)
    library = Library(build / "lib/libsylvite_bridge.so", 1, 0, ctypes.RTLD_GLOBAL)
    library.check(library.functions.sylvite_context_set_device(None, Device(_CUDA, 0), None))
    return library


def recorded(call: str | Path, inputs: Sequence[str], build: Path) -> Recorded:
    """`call` is an operator as in a chain, or the library of a pipeline."""
    library = _bridge(build)
    prefix = "bridge_pipeline_" if isinstance(call, Path) else "bridge_"
    text, count = str(call).encode(), ctypes.c_size_t(len(inputs))
    given, shapes = [_shape(each) for each in inputs], (Shape * _MOST_OUTPUTS)()
    library.check(
        library.functions[prefix + "shapes"](
            text, _allocated(library, given), count, shapes, ctypes.c_size_t(len(shapes))
        )
    )
    outputs = [shape for shape in shapes if shape.dtype.bits > 0]
    run = partial(library.functions[prefix + "run"], text, _allocated(library, given + outputs))
    launches = launches_of(lambda: library.check(run(count)), build)
    return Recorded(launches, sum(map(_bytes, given)), sum(map(_bytes, outputs)))
