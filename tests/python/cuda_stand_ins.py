"""Stand-ins for PyTorch, CuPy and JAX on the fake CUDA driver. They record what calls ask of them.

The driver cannot be unloaded, so each call is made in a process of its own.
"""

import contextlib
import ctypes
import importlib.util
import json
import math
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import sylvite
from programs import BUILD

DRIVER = BUILD / "tests/fake_cuda/libcuda.so.1"
CUDA, CUDA_MANAGED = 2, 13  # As DLPack numbers them.
SIDE = ctypes.c_void_p()
STREAMS = {None: "default", 1: "default"}
events = []
driver = None


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)
def record(event, stream):
    events.append(f"{event.decode()} {STREAMS[stream]}")


def allocated(size):
    """It is never freed, and so is safe in any stream or graph."""
    memory, mode = ctypes.c_void_p(), ctypes.c_int(2)
    driver.cuThreadExchangeStreamCaptureMode(ctypes.byref(mode))
    assert driver.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(size)) == 0
    driver.cuThreadExchangeStreamCaptureMode(ctypes.byref(mode))
    return memory.value


def replayed(call):
    """Captures a call on the side stream, and replays it."""
    graph = ctypes.c_void_p()
    driver.cuStreamBeginCapture_v2(SIDE, 0)
    result = call()
    assert driver.cuStreamEndCapture(SIDE, ctypes.byref(graph)) == 0
    driver.cuGraphLaunch(graph, SIDE)
    driver.cuStreamSynchronize(SIDE)
    return result


class OnCuda:
    """An array on cuda:0."""

    device = contextlib.nullcontext()
    kind = CUDA

    def __init__(self, shape, dtype, device=None):
        size = math.prod(shape) * np.dtype(dtype).itemsize
        self.memory = np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(allocated(size)))

    def __dlpack_device__(self):
        return self.kind, 0

    def __dlpack__(self, *, stream=None, max_version=None):
        events.append(f"export {'unordered' if stream is None else STREAMS[stream]}")
        return self.capsule()

    def capsule(self):
        capsule = self.memory.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        # In a DLTensor, the device's type follows the pointer to the data.
        ctypes.c_int32.from_address(pointer_in(capsule, b"dltensor") + 8).value = self.kind
        return capsule


class Cupy(OnCuda):
    def __array_namespace__(self):
        return sys.modules["cupy"]


class Managed(Cupy):
    kind = CUDA_MANAGED


class CupyMemory:
    def __init__(self, size):
        events.append("take cupy")
        self.ptr = allocated(size)

    def __del__(self):
        events.append("return cupy")


class Tensor(OnCuda):
    is_cuda, is_cpu, requires_grad = True, False, False
    device = SimpleNamespace(index=0)
    shape = property(lambda self: self.memory.shape)
    dtype = property(lambda self: self.memory.dtype)

    def stride(self):
        return tuple(step // self.memory.itemsize for step in self.memory.strides)

    def data_ptr(self):
        return self.memory.ctypes.data

    def detach(self):
        return self

    def get_device(self):
        return 0

    def new_empty(self, shape, dtype):
        return Tensor(shape, dtype)

    def is_conj(self):
        return False

    is_neg = is_conj


class OutOfMemoryError(RuntimeError):
    pass


class CachingAllocator:
    """PyTorch's. It has `blocks` more to give."""

    blocks = math.inf

    def allocate(self, size, device, stream):
        if self.blocks == 0:
            raise OutOfMemoryError
        self.blocks -= 1
        events.append(f"take torch {STREAMS[stream]}")
        return allocated(size)

    def delete(self, address):
        events.append("return torch")

    def running_out(self, blocks, call):
        """Gives what the call raises if only so many blocks can be had."""
        self.blocks = blocks
        try:
            return call()
        except Exception as error:
            return error
        finally:
            self.blocks = math.inf


class Jax(OnCuda):
    """It has a stream that it does not show, and no 64-bit types."""

    def __array_namespace__(self):
        return SimpleNamespace(
            empty=Jax,
            __array_namespace_info__=lambda: SimpleNamespace(dtypes=lambda: ["uint8", "int32"]),
        )


def repeated(name, tensor, **values):
    """Gives a function that repeats an operator's call, as sylvite.torch does for a known shape.
    The package would import more of PyTorch than the stand-in has, so one file is loaded alone."""
    path = Path(sylvite.__file__).parent / "torch/_replay.py"
    spec = importlib.util.spec_from_file_location("replay", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    out = (Tensor(tensor.shape, tensor.dtype),)
    made = module.NativeCall(sylvite._native.find_operator(name), values, out)
    replay = module.Replay(made, (tensor,), out)
    return lambda: replay.run([tensor.data_ptr()])[0]


def start_driver():
    global driver
    driver = ctypes.CDLL(DRIVER, ctypes.RTLD_GLOBAL)
    driver.fake_driver_observe(record)
    context = ctypes.c_void_p()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxPushCurrent_v2(context)
    driver.cuStreamCreate(ctypes.byref(SIDE), 1)
    STREAMS[SIDE.value] = "side"


def install_libraries(allocator):
    current = SimpleNamespace(ptr=SIDE.value, cuda_stream=SIDE.value)
    sys.modules["cupy"] = SimpleNamespace(
        ndarray=Cupy,
        empty=Cupy,
        cuda=SimpleNamespace(
            get_current_stream=lambda device: current,
            Device=contextlib.nullcontext,
            alloc=CupyMemory,
        ),
    )
    sys.modules["torch"] = SimpleNamespace(
        Tensor=Tensor,
        uint8="uint8",
        get_num_threads=lambda: 1,
        empty_strided=lambda shape, strides, dtype, device: Tensor(shape, dtype),
        _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda device: SIDE.value),
        autograd=SimpleNamespace(forward_ad=SimpleNamespace(_current_level=-1)),
        utils=SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=Tensor.capsule)),
        cuda=SimpleNamespace(
            current_stream=lambda device: current,
            caching_allocator_alloc=allocator.allocate,
            caching_allocator_delete=allocator.delete,
        ),
    )
    sys.modules["torch.utils.dlpack"] = sys.modules["torch"].utils.dlpack


def main(expression):
    start_driver()
    allocator = CachingAllocator()
    install_libraries(allocator)
    kinds = {"cupy": Cupy, "managed": Managed, "torch": Tensor, "jax": Jax, "numpy": np.zeros}
    arrays = {name: kind((4, 5), "uint8") for name, kind in kinds.items()}
    helpers = {"replayed": replayed, "repeated": repeated, "running_out": allocator.running_out}
    result = eval(expression, {**vars(sylvite), **arrays, **helpers})
    print(json.dumps([type(result).__name__, events]))


if __name__ == "__main__":
    main(sys.argv[1])
