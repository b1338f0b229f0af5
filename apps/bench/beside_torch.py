"""Times Sylvite beside PyTorch, eager and compiled, on PyTorch's own tensors and stream."""

from __future__ import annotations

import argparse
import ctypes
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import everyday_in_torch
import torch
import torch._functorch.config
import torch.nn.functional as F
from native import DataType, Device, Library, Shape, Tensor
from torch_forms import banded_matmul, harris, shifted_products, unsharp

TYPES = {torch.uint8: (1, 8), torch.int32: (0, 32), torch.float32: (2, 32)}
CPU, CUDA, OPENCL = 1, 2, 4  # As DLPack numbers them.


@dataclass
class Row:
    call: str  # an operator as in a chain, or a compiled pipeline's name
    inputs: list[Any]
    forms: list[Callable[..., Any]]  # each takes the inputs
    is_everyday: bool = False  # Then `call` is the path of the pipeline's library.


def rows(shrink: int) -> dict[str, Callable[[], Row]]:
    def real(batch: int, *shape: int) -> Any:
        return torch.rand(max(batch // shrink, 1), *shape)

    def byte(batch: int, *shape: int) -> Any:
        return (256 * real(batch, *shape)).to(torch.uint8)

    def correlation(shape: tuple[int, ...], d: int, step: int, grad: bool) -> Row:
        arguments = f"(max_displacement={d}, stride_2={step}, pad={d}, layout=nchw)"
        forms = [partial(form, d=d, step=step) for form in (banded_matmul, shifted_products)]
        inputs = [real(32, *shape), real(32, *shape)]
        if not grad:
            return Row("correlation" + arguments, inputs, [*forms])
        dy = real(32, (2 * d // step + 1) ** 2, *shape[1:])
        return Row("correlation_grad" + arguments, [*inputs, dy], [*forms])

    def integral(x: Any, dtype: Any) -> Row:
        def sums(x: Any) -> Any:
            return F.pad(x.cumsum(3, dtype=dtype).cumsum(2, dtype=dtype), (1, 0, 1, 0))

        return Row("integral_image(layout=nchw)", [x], [sums])

    def scale_sub_region() -> Row:
        def slices(x: Any, _: Any) -> Any:
            y = x.clone()
            y[:, 8:56, 8:48, 8:48] *= 0.5
            return y

        x = real(512, 64, 56, 56)
        regions = torch.tensor([9, 56, 9, 48, 9, 48], dtype=torch.int32).repeat(len(x), 1)
        return Row("scale_sub_region(value=0.5, layout=nchw)", [x, regions], [slices])

    def batch_to_space(c: int, side: int) -> Row:
        def shuffle(x: Any) -> Any:
            blocks = x.view(2, 2, -1, side, side, c).permute(2, 3, 0, 4, 1, 5)
            return blocks.reshape(-1, 2 * side, 2 * side, c)

        x = real(128, 4, side, side, c).flatten(0, 1)
        return Row("batch_to_space(block=2)", [x], [shuffle])

    def pool(kind: str, x: Any, stride: int, layout: str) -> Row:
        options = {} if kind == "max" else {"count_include_pad": False}
        planar = partial(
            getattr(F, f"{kind}_pool2d"), kernel_size=3, stride=stride, padding=1, **options
        )
        call = f"{kind}_pool(kernel=3, stride={stride}, padding=[1, 1, 1, 1], layout={layout})"
        if layout == "nchw":
            return Row(call, [x], [lambda x: planar(x)])
        return Row(call, [x], [lambda x: planar(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)])

    return {
        "corr_flownet": lambda: correlation((256, 48, 64), 20, 2, False),
        "corr_flownet_grad": lambda: correlation((256, 48, 64), 20, 2, True),
        "corr_pwc": lambda: correlation((32, 112, 256), 4, 1, False),
        "corr_pwc_grad": lambda: correlation((32, 112, 256), 4, 1, True),
        "integral_u8": lambda: integral(byte(16, 1, 2160, 3840), torch.int32),
        "integral_f32": lambda: integral(real(128, 3, 512, 512), torch.float32),
        "scale_sub_region": scale_sub_region,
        "batch_to_space_c64": lambda: batch_to_space(64, 56),
        "batch_to_space_c3": lambda: batch_to_space(3, 256),
        "pad_same": lambda: Row(
            "pad_same(kernel=3)", [real(512, 56, 56, 64)], [lambda x: F.pad(x, (0, 0, 1, 1, 1, 1))]
        ),
        "max_pool_nhwc": lambda: pool("max", real(128, 112, 112, 64), 2, "nhwc"),
        "max_pool_nchw": lambda: pool("max", real(128, 64, 112, 112), 2, "nchw"),
        "avg_pool_nhwc": lambda: pool("avg", real(256, 35, 35, 256), 1, "nhwc"),
        "avg_pool_nchw": lambda: pool("avg", real(256, 256, 35, 35), 1, "nchw"),
        "fused_unsharp": lambda: Row("unsharp", [byte(16, 2160, 3840, 3)], [unsharp]),
        "fused_harris": lambda: Row("harris", [byte(16, 2160, 3840, 1)], [harris]),
    }


def everyday_rows(folder: Path, device: str, shrink: int) -> dict[str, Callable[[], Row]]:
    """`folder` has the libraries that sylvite-pack-sweep writes."""
    unit = max(120 // math.isqrt(shrink), 2)  # An image is 8K, or of that shape.

    def row(name: str) -> Row:
        form, make_inputs = everyday_in_torch.PIPELINES[name]
        library = folder.resolve() / name / device / "default.so"
        return Row(str(library), make_inputs(36 * unit, 64 * unit), [form], is_everyday=True)

    return {f"everyday_{name}": partial(row, name) for name in everyday_in_torch.PIPELINES}


def pointers_to(tensors: list[Any]) -> Any:
    described = [
        Tensor(
            tensor.data_ptr(),
            (CUDA if tensor.is_cuda else CPU, 0),
            tensor.ndim,
            DataType(*TYPES[tensor.dtype], 1),
            (ctypes.c_int64 * tensor.ndim)(*tensor.shape),
        )
        for tensor in tensors
    ]
    return (ctypes.POINTER(Tensor) * len(described))(*map(ctypes.pointer, described))


def our_call(library: Library, row: Row) -> Callable[[], list[Any]]:
    functions, text, count = library.functions, row.call.encode(), ctypes.c_size_t(len(row.inputs))
    is_bridged = row.is_everyday or "(" in row.call
    prefix = "bridge_pipeline_" if row.is_everyday else "bridge_"
    shapes = (Shape * 2)()
    given = pointers_to(row.inputs)
    library.check(
        functions[prefix + "shapes"](text, given, count, shapes, ctypes.c_size_t(len(shapes)))
        if is_bridged
        else functions[row.call + "_shape"](*given, shapes)
    )
    types = {code: dtype for dtype, code in TYPES.items()}
    outputs = [
        torch.empty(shape.shape[: shape.ndim], dtype=types[shape.dtype.code, shape.dtype.bits])
        for shape in shapes
        if shape.ndim > 0
    ]
    tensors = pointers_to(row.inputs + outputs)
    function = (
        partial(functions[prefix + "run"], text, tensors, count)
        if is_bridged
        else partial(functions[row.call], None, *tensors)
    )

    def call() -> list[Any]:
        library.check(function())
        return outputs

    return call


def peer_calls(row: Row, wrap: Callable[..., Any]) -> list[Callable[[], Any]]:
    if not row.call.startswith("correlation_grad"):
        return [partial(wrap(form), *row.inputs) for form in row.forms]
    leaves = [tensor.detach().requires_grad_() for tensor in row.inputs[:2]]
    return [
        partial(torch.autograd.grad, wrap(form)(*leaves), leaves, row.inputs[2], retain_graph=True)
        for form in row.forms
    ]


def seconds_for(call: Callable[[], Any]) -> float:
    def time_of(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    time_of(1)
    calls = min(max(int(0.02 / time_of(1)), 1), 100)
    return statistics.median(time_of(calls) for _ in range(5))


def best_checked(calls: list[Callable[[], Any]], ours: list[Any], row: Row) -> float:
    for call in calls:
        results = call()
        for got, wanted in zip(
            ours, results if isinstance(results, tuple) else [results], strict=True
        ):
            allowed = 1e-4 * wanted.abs().max() if got.is_floating_point() else 1
            errors = (got.double() - wanted.double()).abs()
            is_right = errors.max() <= allowed
            if row.is_everyday:
                is_right = everyday_in_torch.agrees(errors, got.is_floating_point())
            if not is_right:
                sys.exit(f"{row.call} differs from PyTorch's result by up to {errors.max()}")
    return min(map(seconds_for, calls))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="run the workloads whose names contain these")
    parser.add_argument("--library", type=Path, default=Path("build/lib/libsylvite_bridge.so"))
    parser.add_argument("--everyday", type=Path, help="the sweep's folder, to add its pipelines")
    parser.add_argument("--shrink", type=int, default=1, help="divide the batches by this")
    parser.add_argument(
        "--device",
        choices=["cuda", "opencl"],
        default="cuda",
        help="opencl leaves PyTorch on the CPU, and so only tries this script out",
    )
    options = parser.parse_args()
    on_cuda = options.device == "cuda"
    torch.set_default_device("cuda" if on_cuda else "cpu")
    torch.backends.cudnn.allow_tf32 = False
    torch._functorch.config.donated_buffer = False  # A backward pass is timed many times.
    library = Library(options.library.resolve(), 0, 0, ctypes.RTLD_GLOBAL)
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream if on_cuda else None)
    device = Device(CUDA if on_cuda else OPENCL, 0)
    library.check(library.functions.sylvite_context_set_device(None, device, stream))
    where = torch.cuda.get_device_name() if on_cuda else "the CPU"
    print(
        f"PyTorch {torch.__version__} on {where}.\n\n"
        "| Workload | Sylvite, ms | Eager, ms | Compiled, ms | Speed-up |\n|---|--:|--:|--:|--:|",
        flush=True,
    )
    chosen = rows(options.shrink)
    if options.everyday:  # These come first, since PyTorch compiles them soonest.
        chosen = everyday_rows(options.everyday, options.device, options.shrink) | chosen
    for name, make in chosen.items():
        if any(part in name for part in options.rows or [""]):
            torch.compiler.reset()
            row = make()
            ours = our_call(library, row)
            eager, compiled = (
                best_checked(peer_calls(row, wrap), ours(), row)
                for wrap in (lambda form: form, torch.compile)
            )
            own = seconds_for(ours)
            times = " | ".join(f"{1000 * seconds:.3f}" for seconds in (own, eager, compiled))
            print(f"| {name} | {times} | {min(eager, compiled) / own:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
