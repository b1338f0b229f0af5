"""Sylvite's built libraries, called on NumPy arrays through ctypes."""

from __future__ import annotations

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

KINDS = "iuf"  # In the order of DLPack's type codes.


class DataType(ctypes.Structure):
    _fields_ = (("code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16))


class Device(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int32), ("index", ctypes.c_int32))


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", DataType),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class Shape(ctypes.Structure):
    _fields_ = (("dtype", DataType), ("ndim", ctypes.c_int32), ("shape", ctypes.c_int64 * 8))

    def allocate(self) -> np.ndarray:
        kind = f"{KINDS[self.dtype.code]}{self.dtype.bits // 8}"
        return np.empty(self.shape[: self.ndim], kind)


ALLOCATE = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
DEALLOCATE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Allocator(ctypes.Structure):
    _fields_ = (("allocate", ALLOCATE), ("deallocate", DEALLOCATE), ("user", ctypes.c_void_p))


def pointers_to(arrays: Sequence[np.ndarray]) -> Any:
    """The arrays must outlive the result."""
    tensors = [
        Tensor(
            array.ctypes.data,
            (1, 0),
            array.ndim,
            DataType(KINDS.index(array.dtype.kind), 8 * array.itemsize, 1),
            (ctypes.c_int64 * array.ndim)(*array.shape),
            (ctypes.c_int64 * array.ndim)(*(stride // array.itemsize for stride in array.strides)),
        )
        for array in arrays
    ]
    return (ctypes.POINTER(Tensor) * len(tensors))(*map(ctypes.pointer, tensors))


class Library:
    def __init__(self, path: Path, threads: int, simd: int, mode: int = ctypes.RTLD_LOCAL) -> None:
        self.functions = ctypes.CDLL(str(path), mode)
        self.functions.sylvite_last_error.restype = ctypes.c_char_p
        self.check(self.functions.sylvite_context_set_threads(None, threads))
        self.check(self.functions.sylvite_context_set_simd(None, simd))

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.functions.sylvite_last_error().decode())


def loadable(build: Path, source: Path, library: Path, *options: str) -> Path:
    """Compiles a pipeline to a library that finds the runtime in whatever loads it."""
    with tempfile.TemporaryDirectory() as folder:
        compiler, archive = build / "bin/sylvite-gen", f"{folder}/libtuned.a"
        for command in (
            [compiler, "compile", source, "-o", folder, "--name", "tuned", *options],
            [
                "ld",
                "-shared",
                "-Bsymbolic",
                "-znoexecstack",
                "--whole-archive",
                archive,
                "-o",
                library,
            ],
        ):
            subprocess.run([str(word) for word in command], check=True)
    return library


Call = Callable[[], list[np.ndarray]]


class Sylvite:
    """Makes calls whose outputs are allocated once, or are the arrays given as `into`."""

    def __init__(self, build: Path, threads: int, simd: int) -> None:
        self.build = build
        self.threads = threads
        self.simd = simd
        self.bridge = Library(build / "lib/libsylvite_bridge.so", threads, simd)
        self.pipelines: dict[str, Library] = {}

    def set_everywhere(self, setting: str, value: Any) -> None:
        for library in (self.bridge, *self.pipelines.values()):
            library.check(getattr(library.functions, f"sylvite_context_set_{setting}")(None, value))

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        self.set_everywhere("threads", 1)
        yield
        self.set_everywhere("threads", self.threads)

    def scratch_of(self, call: Call) -> int:
        """The bytes that it allocates, starting with none."""
        blocks: list[np.ndarray] = []

        def allocate(_: int, size: int) -> int:
            blocks.append(block := np.empty(size, np.uint8))
            return int(block.ctypes.data)

        allocator = Allocator(ALLOCATE(allocate), DEALLOCATE(lambda *_: None))
        self.set_everywhere("allocator", ctypes.byref(allocator))
        call()
        self.set_everywhere("allocator", None)
        return sum(block.nbytes for block in blocks)

    def operator(
        self,
        name: str,
        inputs: list[np.ndarray],
        arguments: dict[str, Any],
        into: Sequence[np.ndarray] = (),
    ) -> Call:
        spelt = ", ".join(f"{key}={value}" for key, value in arguments.items())
        return self.operator_from_text(f"{name}({spelt})", inputs, into)

    def operator_from_text(
        self, call_text: str, inputs: list[np.ndarray], into: Sequence[np.ndarray] = ()
    ) -> Call:
        text = call_text.encode()
        bridge = self.bridge
        count = ctypes.c_size_t(len(inputs))
        shapes = (Shape * 2)()
        bridge.check(bridge.functions.bridge_shapes(text, pointers_to(inputs), count, shapes))
        outputs = list(into) or [shape.allocate() for shape in shapes if shape.ndim > 0]
        arrays = inputs + outputs
        tensors = pointers_to(arrays)

        def call() -> list[np.ndarray]:
            bridge.check(bridge.functions.bridge_run(text, tensors, count))
            return arrays[len(inputs) :]

        return call

    def compiled(self, text: str, *flags: str) -> Library:
        """On the default schedule, compiled and linked as a user would."""
        # Only the kernels that will run are worth the wait.
        options = ["--target", "host" if self.simd == 0 else "cpu", *flags]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "timed.syl").write_text(text)
            for command in (
                [self.build / "bin/sylvite-gen", "compile", "timed.syl", "-o", ".", *options],
                ["g++", "-shared", "-utimed", "-L.", "-ltimed", "-lsylvite_core", "-o", "timed.so"],
            ):
                subprocess.run([str(word) for word in command], cwd=folder, check=True)
            return Library(Path(folder, "timed.so"), self.threads, self.simd)

    def pipeline(
        self, text: str, inputs: list[np.ndarray], outputs: int = 1, into: Sequence[np.ndarray] = ()
    ) -> Call:
        if text not in self.pipelines:
            self.pipelines[text] = self.compiled(text)
        library = self.pipelines[text]
        shapes = [Shape() for _ in range(outputs)]
        library.check(
            library.functions.timed_shape(*pointers_to(inputs), *map(ctypes.byref, shapes))
        )
        arrays = [*inputs, *(into or [shape.allocate() for shape in shapes])]
        tensors = pointers_to(arrays)

        def call() -> list[np.ndarray]:
            library.check(library.functions.timed(None, *tensors))
            return arrays[len(inputs) :]

        return call

    def pipeline_and_gradient(self, text: str, inputs: list[np.ndarray]) -> Call:
        """Gives the one output, and then the gradient of its sum for each input."""
        library = self.pipelines[text] = self.compiled(text, "--grad")
        forward = self.pipeline(text, inputs)
        arrays = [*inputs, np.ones_like(forward()[0]), *map(np.empty_like, inputs)]
        tensors = pointers_to(arrays)

        def call() -> list[np.ndarray]:
            library.check(library.functions.timed_grad(None, *tensors))
            return forward() + arrays[-len(inputs) :]

        return call

    def unload(self, text: str) -> None:
        """Frees the scratch memory that a pipeline has kept."""
        library = self.pipelines.pop(text)
        library.check(library.functions.sylvite_context_set_scratch_limit(None, ctypes.c_size_t(0)))

    def flops_at_peak(self) -> float:
        program = self.build / "apps/bench/fma_peak"
        return float(subprocess.check_output([program, str(self.threads)]))
