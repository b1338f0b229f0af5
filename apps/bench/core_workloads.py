"""The five core families and their gradients, at any shape, beside their peers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime
import torch
import torch.nn.functional as F
import xnnpack
from torch_forms import banded_matmul, shifted_products
from workload import Images, Peers, Workload, aligned, f32, u8


def onnx_node(kind: str, x: np.ndarray, **attributes: Any) -> Callable[[], Any]:
    h = onnx.helper
    graph = h.make_graph(
        [h.make_node(kind, ["x"], ["y"], **attributes)],
        kind,
        [h.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x.shape)],
        [h.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
    )
    model = h.make_model(graph, opset_imports=[h.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, {"x": x})[0]


def in_torch(
    images: Images, form: Callable[..., Any], inputs: list[np.ndarray], dy: np.ndarray | None = None
) -> Callable[[], Any]:
    """Calls `form`, which takes NCHW tensors, or if given `dy` only its backward pass."""
    leaves = [torch.from_numpy(x).requires_grad_(dy is not None) for x in inputs]

    def forward() -> Any:
        return images.from_nchw(form(*map(images.as_nchw, leaves)))

    if dy is None:
        return forward
    result = cache(forward)
    return lambda: torch.autograd.grad(result(), leaves, torch.from_numpy(dy), retain_graph=True)


def correlation(
    images: Images, reach: int, step: int, kernel: int = 1, stride: int = 1, grad: bool = False
) -> Workload:
    inputs = [f32(*images.shape), f32(*images.shape)]
    args = dict(
        kernel_size=kernel,
        max_displacement=reach,
        stride_1=stride,
        stride_2=step,
        pad=reach + kernel // 2,
        layout=images.layout,
    )
    offsets = (2 * reach // step + 1) ** 2
    volume = replace(images, c=offsets, h=-(-images.h // stride), w=-(-images.w // stride))
    dy = f32(*volume.shape) if grad else None

    def patches(way: Callable[..., Any], a: Any, b: Any) -> Any:
        if kernel == 1 and stride == 1:
            return way(a, b, reach, step)
        if kernel == 1 and step % stride == 0:
            a, b = a[..., ::stride, ::stride], b[..., ::stride, ::stride]
            return way(a, b, reach // stride, step // stride)
        return F.avg_pool2d(way(a, b, reach, step), kernel, stride, kernel // 2)

    ways = {"torch matmul": banded_matmul, "torch shifts": shifted_products}
    peers = {name: in_torch(images, partial(patches, w), inputs, dy) for name, w in ways.items()}
    # Patches that overlap share their products.
    flops = 2 * volume.size * images.c * min(kernel, stride) ** 2
    if dy is None:
        return Workload("correlation", inputs, args, peers, flops)
    return Workload("correlation_grad", [*inputs, dy], args, peers, 2 * flops)


def integral(images: Images, of_bytes: bool, grad: bool = False) -> Workload:
    args = dict(layout=images.layout)
    sums = replace(images, h=images.h + 1, w=images.w + 1)
    x = u8(*images.shape) if of_bytes else np.abs(f32(*images.shape))
    dy = np.abs(f32(*sums.shape)) if grad else None
    kind = torch.int32 if of_bytes else torch.float32

    def cumulative(t: Any) -> Any:
        return F.pad(t.cumsum(3, dtype=kind).cumsum(2, dtype=kind), (1, 0, 1, 0))

    peers: Peers = {"torch": in_torch(images, cumulative, [x], dy)}
    if dy is not None:
        return Workload("integral_image_grad", [dy], args, peers)
    out = np.empty(sums.shape, np.int32 if of_bytes else np.float32)

    def pictures(array: np.ndarray) -> np.ndarray:
        return array.reshape(-1, *array.shape[2:]) if images.layout == "nchw" else array

    def opencv() -> np.ndarray:
        for picture, target in zip(pictures(x), pictures(out), strict=True):
            cv2.integral(picture, target, cv2.CV_32S if of_bytes else cv2.CV_32F)
        return out

    return Workload("integral_image", [x], args, {"opencv": opencv, **peers})


def scale_sub_region(images: Images, grad: bool = False) -> Workload:
    x = f32(*images.shape)
    out = torch.empty(x.shape)
    c, h, w = images.c, images.h, images.w
    box = [(c // 8, c - c // 8), (h // 7, h - h // 7), (w // 7, w - w // 7)]

    def slices() -> torch.Tensor:
        out.copy_(torch.from_numpy(x))
        images.as_nchw(out)[(slice(None), *(slice(*ends) for ends in box))] *= 0.5
        return out

    regions = np.tile(np.array([(first + 1, end) for first, end in box], np.int32).flat, images.n)
    return Workload(
        "scale_sub_region_grad" if grad else "scale_sub_region",
        [x, regions.reshape(-1, 6)],
        dict(value=0.5, layout=images.layout),
        {"torch": slices},
    )


def batch_to_space(images: Images, block: int = 2, grad: bool = False) -> Workload:
    """`images` is the result, less what no block covers."""
    n, c, h, w = images.n, images.c, images.h // block, images.w // block
    dealt = f32(*replace(images, n=n * block**2, h=h, w=w).shape)
    joined = f32(*replace(images, h=h * block, w=w * block).shape)
    by_phase = images.as_nchw(torch.from_numpy(dealt)).view(block, block, n, c, h, w)
    by_place = images.as_nchw(torch.from_numpy(joined)).view(n, c, h, block, w, block)
    source, target = by_phase.permute(2, 3, 4, 0, 5, 1), by_place
    if grad:
        source, target, dealt, joined = target, source, joined, dealt

    def permuted() -> np.ndarray:
        target.copy_(source)
        return joined

    args = dict(block=block, layout=images.layout)
    op = "space_to_batch" if grad else "batch_to_space"
    return Workload(op, [dealt], args, {"torch": permuted})


def pad_same(images: Images, kernel: int = 3, grad: bool = False) -> Workload:
    x = f32(*images.shape)
    t = torch.from_numpy(x)
    sides = ((kernel - 1) // 2, kernel // 2) * 2
    margins = sides if images.layout == "nchw" else (0, 0, *sides)
    args = dict(kernel=kernel, layout=images.layout)
    if grad:
        crop = [-margin for margin in margins]
        return Workload("pad_same_grad", [x], args, {"torch": lambda: F.pad(t, crop)})
    return Workload("pad_same", [x], args, {"torch": lambda: F.pad(t, margins)})


def pool(images: Images, kind: str, stride: int, kernel: int = 3, grad: bool = False) -> Workload:
    """Every side has tensors that start a cache line, since XNNPACK works in buffers of its own."""
    x = aligned(f32(*images.shape))
    pad = (kernel - 1) // 2
    h, w = ((size + 2 * pad - kernel) // stride + 1 for size in (images.h, images.w))
    y = aligned(f32(*replace(images, h=h, w=w).shape))
    dy = aligned(y) if grad else None

    def form(t: torch.Tensor) -> torch.Tensor:
        if kind == "max":
            return F.max_pool2d(t, kernel, stride, pad)
        return F.avg_pool2d(t, kernel, stride, pad, count_include_pad=False)

    args = dict(kernel=kernel, stride=stride, padding=pad, layout=images.layout)
    peers: Peers = {"torch": in_torch(images, form, [x], dy)}
    forward = Workload(f"{kind}_pool", [x], args, peers, into=[y])
    if dy is not None and kind == "avg":
        return replace(forward, op="avg_pool_grad", inputs=[x, dy], into=[aligned(x)])
    if dy is not None:
        # PyTorch's forward pass saves where each maximum is, which is half its gradient's work.
        leaf = torch.from_numpy(x).requires_grad_()

        def both_passes() -> tuple[torch.Tensor, ...]:
            maxima = images.from_nchw(form(images.as_nchw(leaf)))
            return maxima.detach(), *torch.autograd.grad(maxima, leaf, torch.from_numpy(dy))

        peers = {"torch": both_passes}
        return Workload("max_pool_grad", [x, dy], args, peers, earlier=forward, into=[aligned(x)])
    if images.layout == "nchw":
        window = dict(kernel_shape=[kernel] * 2, strides=[stride] * 2, pads=[pad] * 4)
        peers["onnxruntime"] = onnx_node("MaxPool" if kind == "max" else "AveragePool", x, **window)
    elif peer := xnnpack.pooling(kind, x, kernel, stride, pad, torch.get_num_threads()):
        peers["xnnpack"] = peer
    return forward
