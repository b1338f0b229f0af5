"""Records the launches of real calls, through a stand-in for CUDA's driver that runs nothing."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

_OBSERVER = ctypes.CFUNCTYPE(
    None,
    ctypes.c_char_p,
    ctypes.c_char_p,
    ctypes.POINTER(ctypes.c_uint),
    ctypes.POINTER(ctypes.c_void_p),
)


@dataclass(frozen=True)
class Launch:
    ptx: str
    entry: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: bytes  # Each is aligned to its size, as the kernel finds them.
    shared_bytes: int = 0


@cache
def load_driver(build: Path) -> ctypes.CDLL:
    """Once it is loaded, it is what this process finds under the real driver's name."""
    return ctypes.CDLL(str(build / "apps/bench/recorder/libcuda.so.1"))


def _packed(ptx: str, entry: str, values: Any) -> bytes:
    parameters = ptx.partition(f".entry {entry}(")[2].partition(")")[0]
    packed = b""
    for i, parameter in enumerate(re.findall(r"\.param[^,]*", parameters)):
        size = int(re.findall(r"\.[usfb](\d+)", parameter)[0]) // 8
        alignment = size
        if array := re.search(r"\.align (\d+).*\[(\d+)\]", parameter):
            alignment, size = int(array[1]), size * int(array[2])
        packed += bytes(-len(packed) % alignment) + ctypes.string_at(values[i], size)
    return packed


def launches_of(call: Callable[[], object], build: Path) -> list[Launch]:
    launches = []

    def observe(module: bytes, name: bytes, sizes: Any, values: Any) -> None:
        ptx, entry = module.decode(), name.decode()
        arguments = _packed(ptx, entry, values)
        launches.append(
            Launch(ptx, entry, tuple(sizes[:3]), tuple(sizes[3:6]), arguments, sizes[6])
        )

    observer = _OBSERVER(observe)
    load_driver(build).recorder_observe(observer)
    try:
        call()
    finally:
        load_driver(build).recorder_observe(None)
    return launches
