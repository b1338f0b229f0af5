"""A call of each function of sylvite.torch, and what the tests of them share."""

import sylvite.torch as st
import torch
from torch.utils._python_dispatch import TorchDispatchMode

MAP = (2, 4, 5, 6)
REGIONS = torch.tensor([[1, 2, 2, 4, 1, 3], [2, 4, 1, 5, 6, 6]])
TEXT = """
input a: f64[n, 4, h, w]
input b: f64[n, 4, h, w]
param gain: f64 = 2
output y = gain * a * avg_pool(b, kernel=3, stride=1, padding=same, layout=nchw)
output small = max_pool(a, kernel=2, layout=nchw)
output signs = a > b
"""

# Each has a function, and the number of tensors of the shape MAP that it takes.
CALLS = {
    "correlation": (lambda a, b: st.correlation(a, b, max_displacement=2, pad=2, stride_1=2), 2),
    "spatial": (lambda a, b: st.spatial_correlation(a, b, patch_size=(2, 3), kernel_size=2), 2),
    "stereo": (lambda a, b: st.stereo_volume(a, b, disparities=3, groups=2), 2),
    "lookup": (lambda a, b, c: st.correlation_lookup(a, b, 5 * c[:, :2], radius=1, levels=2), 3),
    "lookup_nhwc": (
        lambda a, b, c: st.correlation_lookup(a, b, 5 * c[..., :2], radius=0, layout="nhwc"),
        3,
    ),
    "stereo_lookup": (lambda a, b: st.stereo_lookup(a, 5 * b[:, :1], radius=1, levels=2), 2),
    "warp": (lambda x, flow: st.warp(x, 6 * flow[:, :2] - 3), 2),
    "integral": (st.integral_image, 1),
    "squares": (lambda x: st.integral_image(x, squared=True), 1),
    "region": (lambda x: st.scale_sub_region(x, REGIONS, value=3), 1),
    "to_space": (lambda x: st.batch_to_space(x, block=[2, 1], crops=[1, 0, 0, 2]), 1),
    "to_batch": (lambda x: st.space_to_batch(x, block=2, pads=[1, 0, 0, 0]), 1),
    "pad": (lambda x: st.pad_same(x, kernel=[2, 3], value=1), 1),
    "max": (lambda x: st.max_pool(x, kernel=3, stride=2, padding="same"), 1),
    "mean": (lambda x: st.avg_pool(x, kernel=2, padding=[1, 0, 0, 1], ceil_mode=True), 1),
    "pipeline": (lambda a, b: st.compile(TEXT)(a, b, gain=3)[:2], 2),
}


def inputs(count, shape=MAP, dtype=torch.float64, seed=1):
    torch.manual_seed(seed)
    return [torch.rand(shape, dtype=dtype, requires_grad=True) for _ in range(count)]


def listed(results):
    return [results] if isinstance(results, torch.Tensor) else list(results)


class Recorder(TorchDispatchMode):
    """`calls` has each of our operators that was called, with its arguments."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, op, types, arguments=(), keywords=None):
        if op.namespace == "sylvite":
            self.calls.append((op, arguments))
        return op(*arguments, **keywords or {})
