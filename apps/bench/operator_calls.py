"""Usual calls of every operator, with one more for each case that has a kernel of its own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Operand:
    """A tensor of uniform noise. Floats lie in [low, high), and integers fill their type."""

    type: str
    shape: tuple[int, ...]
    low: float = 0
    high: float = 1
    values: tuple[int, ...] = ()  # If given, each row holds these in place of noise.

    def array(self, random: np.random.Generator) -> np.ndarray:
        dtype = np.dtype(f"{self.type[0]}{int(self.type[1:]) // 8}")
        if self.values:
            return np.ascontiguousarray(np.broadcast_to(np.array(self.values, dtype), self.shape))
        if dtype.kind == "f":
            return random.uniform(self.low, self.high, self.shape).astype(dtype)
        return random.integers(0, np.iinfo(dtype).max, self.shape, dtype, endpoint=True)


@dataclass(frozen=True)
class OperatorCall:
    op: str
    arguments: str
    operands: tuple[Operand, ...]

    @property
    def title(self) -> str:
        first = self.operands[0]
        return f"{self.op}({self.arguments}) of {first.type}{list(first.shape)}"


def u8(*shape: int) -> Operand:
    return Operand("u8", shape)


def f32(*shape: int, low: float = 0, high: float = 1) -> Operand:
    return Operand("f32", shape, low, high)


def call(op: str, arguments: str, *operands: Operand) -> OperatorCall:
    return OperatorCall(op, arguments, operands)


def with_gradient(op: str, arguments: str, dy: Operand, *inputs: Operand) -> list[OperatorCall]:
    return [call(op, arguments, *inputs), call(f"{op}_grad", arguments, *inputs, dy)]


RGB, RGBA, GREY = u8(1080, 1920, 3), u8(1080, 1920, 4), u8(1080, 1920)
REAL, REAL_GREY = f32(1080, 1920, 3), f32(1080, 1920)
NCHW, NHWC = f32(8, 64, 112, 112), f32(8, 112, 112, 64)
SMALL = f32(8, 512, 14, 14)
FLOWNET, PWC, STEREO = f32(1, 256, 48, 64), f32(1, 32, 112, 256), f32(1, 64, 64, 128)
RAFT, COORDS = f32(1, 256, 46, 62), f32(1, 2, 46, 62, high=46)
REGIONS = Operand("i32", (8, 6), values=(3, 40, 10, 90, 10, 90))
MOTION = f32(1080, 1920, 2, low=-3, high=3)
PLANES = "layout=nchw"
PIXELS = "layout=nhwc"
TILTED = "matrix=[[0.98, 0.17, -40], [-0.17, 0.98, 90]]"
KEYSTONE = "matrix=[[1, 0.1, 0], [0.02, 1, 0], [0.00005, 0, 1]]"
SHARPEN = "kernel=[[0.5, -1, 0.5], [-1, 3, -1], [0.5, -1, 0.5]]"

CORRELATIONS = [
    *with_gradient(
        "correlation",
        f"max_displacement=20, pad=20, stride_2=2, {PLANES}",
        f32(1, 441, 48, 64),
        FLOWNET,
        FLOWNET,
    ),
    *with_gradient(
        "correlation", f"max_displacement=4, pad=4, {PLANES}", f32(1, 81, 112, 256), PWC, PWC
    ),
    *with_gradient(
        "correlation",
        f"max_displacement=4, pad=4, {PIXELS}",
        f32(1, 112, 256, 81),
        *[f32(1, 112, 256, 32)] * 2,
    ),
    *with_gradient(
        "correlation",
        f"max_displacement=4, pad=5, kernel_size=3, {PLANES}",
        f32(1, 81, 112, 256),
        PWC,
        PWC,
    ),
    *with_gradient(
        "correlation",
        f"max_displacement=8, pad=8, stride_1=2, stride_2=2, {PLANES}",
        f32(1, 81, 56, 128),
        PWC,
        PWC,
    ),
    *with_gradient(
        "correlation",
        f"max_displacement=4, pad=4, stride_1=2, {PLANES}",
        f32(1, 81, 56, 128),
        PWC,
        PWC,
    ),
    *with_gradient(
        "spatial_correlation", f"patch_size=9, {PLANES}", f32(1, 81, 112, 256), PWC, PWC
    ),
    *with_gradient(
        "stereo_volume", f"disparities=48, groups=8, {PLANES}", f32(1, 384, 64, 128), STEREO, STEREO
    ),
    call("correlation_lookup", PLANES, RAFT, RAFT, COORDS),
    call("correlation_lookup_grad", f"wrt=a, {PLANES}", RAFT, COORDS, f32(1, 324, 46, 62)),
    *with_gradient(
        "stereo_lookup", PIXELS, f32(1, 80, 180, 36), f32(1, 80, 180, 180), f32(1, 80, 180, 1)
    ),
]

OTHER_FAMILIES = [
    call("integral_image", "", GREY),
    call("integral_image", "", RGB),
    call("integral_image", PLANES, NCHW),
    call("integral_image_grad", PLANES, NCHW),
    call("scale_sub_region", f"value=0.5, {PLANES}", NCHW, REGIONS),
    call("scale_sub_region", f"value=0.5, {PIXELS}", NHWC, REGIONS),
    call("scale_sub_region_grad", f"value=0.5, {PLANES}", NCHW, REGIONS),
    *[
        call(op, f"block={block}, {layout}", x)
        for layout, x in ((PLANES, NCHW), (PIXELS, NHWC))
        for op, block in (("batch_to_space", 2), ("space_to_batch", 2), ("space_to_batch", 4))
    ],
    call("pad_same", f"kernel=3, {PLANES}", NCHW),
    call("pad_same_grad", f"kernel=3, {PIXELS}", NHWC),
    *[
        each
        for op in ("max_pool", "avg_pool")
        for arguments, x, dy in (
            (f"kernel=3, stride=2, padding=same, {PLANES}", NCHW, f32(8, 64, 56, 56)),
            (f"kernel=3, stride=2, padding=same, {PIXELS}", NHWC, f32(8, 56, 56, 64)),
            (f"kernel=3, stride=1, padding=same, {PLANES}", SMALL, SMALL),
            ("kernel=2", REAL, f32(540, 960, 3)),
        )
        for each in with_gradient(op, arguments, dy, x)
    ],
    call("max_pool", "kernel=3, stride=1, padding=same", RGB),
]

PICTURES = [
    call("convert", "type=f32", RGB),
    call("convert", "type=u8", REAL),
    call("normalize", "mean=[0.4, 0.5, 0.6], std=0.2", RGB),
    *[
        call(op, arguments, x)
        for op, arguments in (
            ("gray", ""),
            ("invert", ""),
            ("gamma", "gamma=2.2"),
            ("levels", "black=0.1, gamma=1.4"),
            ("srgb_to_linear", ""),
            ("threshold", ""),
            ("crop", "top=100, left=100"),
            ("pad", "pads=8, border=reflect"),
            ("resize", "size=[720, 1280]"),
            ("resize", "size=[540, 960], method=area"),
            ("flip", ""),
            ("rotate", ""),
            ("warp_affine", TILTED),
            ("box_blur", "radius=1"),
            ("box_blur", "radius=5"),
            ("box_blur", "radius=20"),
            ("gaussian_blur", "sigma=2"),
            ("erode", "radius=1"),
            ("dilate", "radius=7"),
            ("sobel", ""),
        )
        for x in (RGB, REAL)
    ],
    call("linear_to_srgb", "", REAL),
    call("canny", "low=50, high=150", GREY),
    call("equalize", "", GREY),
    call("equalize", "", RGB),
    call("threshold", "method=otsu", GREY),
    call("nv12_to_rgb", "", u8(1620, 1920)),
    call("i420_to_rgb", "", u8(1620, 1920)),
    call("resize", "size=[224, 224], antialias=false", RGB),
    call("resize", "size=[720, 1280], method=nearest", RGB),
    call("resize", "size=[2160, 3840], method=bicubic", RGB),
    call("resize", "size=[720, 1280], alpha=true", RGBA),
    call("letterbox", "size=640", RGB),
    call("warp_perspective", KEYSTONE, RGB),
    call("warp", "", RGB, MOTION),
    *with_gradient("warp", "", REAL, REAL, MOTION),
    call("box_blur", "radius=5, alpha=true", RGBA),
    call("gaussian_blur", "sigma=1, alpha=true", RGBA),
    call("unsharp", "", RGB),
    call("convolve", SHARPEN, RGB),
    call("convolve", "row=[0.25, 0.5, 0.25], column=[0.25, 0.5, 0.25]", REAL),
    call("median", "", RGB),
    call("median", "radius=3", GREY),
    call("bilateral", "sigma_space=1", RGB),
    call("guided_filter", "", RGB),
    call("open", "radius=1", RGB),
    call("close", "radius=7", GREY),
    call("laplacian", "", RGB),
    call("harris", "", GREY),
    call("harris", "", REAL_GREY),
    call("adaptive_threshold", "", GREY),
    call("match_template", "", u8(540, 960), u8(16, 16)),
    call("disparity", "", *[u8(375, 1242)] * 2),
    call("flow", "", *[u8(436, 1024, 3)] * 2),
    call("flow_color", "", MOTION),
]

OPERATOR_CALLS = CORRELATIONS + OTHER_FAMILIES + PICTURES
