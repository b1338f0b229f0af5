"""Stand-ins for CuPy and JAX on the fake CUDA driver. They record what a call asks of them.

The driver cannot be unloaded, so each call is made in a process of its own.
"""

import contextlib
import ctypes
import json
import sys
from types import SimpleNamespace

import numpy as np
import sylvite
from programs import BUILD

DRIVER = BUILD / "tests/fake_cuda/libcuda.so.1"
CUDA = 2  # As DLPack numbers it.
events = []
# A fake stream is a pointer to its context, and a flag.
side_stream = (ctypes.c_void_p * 2)()
STREAMS = {None: "default", 1: "default", ctypes.addressof(side_stream): "side"}


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)
def record(event, stream):
    events.append(f"{event.decode()} {STREAMS[stream]}")


class OnCuda:
    """The host's memory, which claims to be on cuda:0."""

    device = contextlib.nullcontext()

    def __init__(self, shape, dtype, device=None):
        self.memory = np.zeros(shape, dtype)

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, *, stream=None, max_version=None):
        events.append(f"export {'unordered' if stream is None else STREAMS[stream]}")
        capsule = self.memory.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        # In a DLTensor, the device's type follows the pointer to the data.
        ctypes.c_int32.from_address(pointer_in(capsule, b"dltensor") + 8).value = CUDA
        return capsule


class Cupy(OnCuda):
    def __array_namespace__(self):
        return sys.modules["cupy"]


class Jax(OnCuda):
    """It has a stream that it does not show, and no 64-bit types."""

    def __array_namespace__(self):
        return SimpleNamespace(
            empty=Jax,
            __array_namespace_info__=lambda: SimpleNamespace(dtypes=lambda: ["uint8", "int32"]),
        )


def main(expression):
    driver = ctypes.CDLL(DRIVER, ctypes.RTLD_GLOBAL)
    driver.fake_driver_observe(record)
    driver.cuDevicePrimaryCtxRetain(side_stream, 0)
    current = SimpleNamespace(ptr=ctypes.addressof(side_stream))
    sys.modules["cupy"] = SimpleNamespace(
        ndarray=Cupy, empty=Cupy, cuda=SimpleNamespace(get_current_stream=lambda device: current)
    )
    kinds = {"cupy": Cupy, "jax": Jax, "numpy": np.zeros}
    arrays = {name: kind((4, 5), "uint8") for name, kind in kinds.items()}
    result = eval(expression, {**vars(sylvite), **arrays})
    print(json.dumps([type(result).__name__, events]))


if __name__ == "__main__":
    main(sys.argv[1])
