"""The calls that the GPU report models, at sizes that fill a large card."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).parent
PIPELINES = BENCH / "pipelines"
EXAMPLES = BENCH.parent / "examples"


@dataclass(frozen=True)
class Row:
    kind: str
    call: str | Path  # An operator as in a chain, or a pipeline's file.
    inputs: tuple[str, ...]  # Each is written like f32:2x3x4.


def _rows(kind: str, **calls: tuple[Any, ...]) -> dict[str, Row]:
    return {name: Row(kind, call, tuple(inputs)) for name, (call, *inputs) in calls.items()}


def _everyday(**inputs: list[str]) -> dict[str, Row]:
    calls = {f"everyday_{n}": (PIPELINES / f"{n}.syl", *each) for n, each in inputs.items()}
    return _rows("everyday", **calls)


RGB, PLANAR, GREY = "u8:16x2160x3840x3", "u8:16x3x2160x3840", "u8:16x2160x3840x1"
RGB_F32, PLANAR_F32 = "f32:16x1080x1920x3", "f32:16x3x1080x1920"
# The everyday pipelines and the examples take one image, so theirs is 8K.
ONE_RGB, ONE_GREY, ONE_F32 = "u8:4320x7680x3", "u8:4320x7680", "f32:4320x7680"
NHWC, NCHW = "f32:128x112x112x64", "f32:128x64x112x112"
IMAGENET = "mean=[0.485, 0.456, 0.406], std=[0.229, 0.224, 0.225]"
OVERLAPPING = "kernel=3, stride=2, padding=[1, 1, 1, 1]"
PWC, PWC_MAP = "(max_displacement=4, pad=4, layout=nchw)", "f32:32x32x112x256"
FLOWNET = "(max_displacement=20, stride_2=2, pad=20, layout=nchw)"
FLOWNET_MAP = "f32:32x256x48x64"
RAFT_MAP, RAFT_COORDS, RAFT_SAMPLES = (f"f32:8x{c}x56x128" for c in (256, 2, 324))

ROWS = {
    **_rows(
        "pointwise",
        invert_u8_rgb=("invert()", RGB),
        invert_u8_planar=("invert(layout=nchw)", PLANAR),
        invert_f32_rgb=("invert()", RGB_F32),
        convert_u8_f32=("convert(type=f32)", RGB),
        convert_f32_u8=("convert(type=u8)", RGB_F32),
        normalize_u8_rgb=(f"normalize({IMAGENET})", RGB),
        normalize_f32_planar=(f"normalize({IMAGENET}, layout=nchw)", PLANAR_F32),
        gray_u8_rgb=("gray()", RGB),
        gray_u8_planar=("gray(layout=nchw)", PLANAR),
        gray_f32_rgb=("gray()", RGB_F32),
        gamma_u8_rgb=("gamma(gamma=2.2)", RGB),
        threshold_u8=("threshold(value=127)", GREY),
        fused_gain=(PIPELINES / "gain.syl", ONE_RGB),
    ),
    # A power of a float is a logarithm and an exponential, which alone are past the bound above.
    **_rows(
        "power",
        gamma_f32_planar=("gamma(gamma=2.2, layout=nchw)", PLANAR_F32),
    ),
    **_rows(
        "copying",
        crop_u8_rgb=("crop(top=8, left=16, bottom=8, right=16)", RGB),
        pad_u8_rgb=("pad(pads=[16, 16, 16, 16])", RGB),
        pad_f32_planar=("pad(pads=[4, 4, 4, 4], layout=nchw)", PLANAR_F32),
        pad_same=("pad_same(kernel=3)", "f32:512x56x56x64"),
        batch_to_space_c64=("batch_to_space(block=2)", "f32:512x56x56x64"),
        batch_to_space_c3=("batch_to_space(block=2)", "f32:512x256x256x3"),
        scale_sub_region=(
            "scale_sub_region(value=0.5, layout=nchw)",
            "f32:512x64x56x56",
            "i32:512x6",
        ),
        flip_vertical_u8_rgb=("flip(axis=vertical)", RGB),
        flip_horizontal_u8_rgb=("flip()", RGB),
        flip_horizontal_f32_planar=("flip(layout=nchw)", PLANAR_F32),
        fused_copy=(PIPELINES / "copy.syl", RGB),
    ),
    **_rows(
        "pooling",
        max_pool_2x2_nhwc=("max_pool(kernel=2)", NHWC),
        max_pool_2x2_nchw=("max_pool(kernel=2, layout=nchw)", NCHW),
        max_pool_3x3_nhwc=(f"max_pool({OVERLAPPING})", NHWC),
        max_pool_3x3_nchw=(f"max_pool({OVERLAPPING}, layout=nchw)", NCHW),
        avg_pool_2x2_nhwc=("avg_pool(kernel=2)", NHWC),
        avg_pool_2x2_nchw=("avg_pool(kernel=2, layout=nchw)", NCHW),
        avg_pool_3x3_nhwc=(f"avg_pool({OVERLAPPING})", NHWC),
        avg_pool_3x3_nchw=(f"avg_pool({OVERLAPPING}, layout=nchw)", NCHW),
    ),
    **_rows(
        "unsharp",
        unsharp=("unsharp(sigma=1.5, amount=1.5, radius=3)", RGB),
        fused_unsharp=(EXAMPLES / "unsharp.syl", ONE_RGB),
    ),
    **_rows(
        "stencil",
        gaussian_blur_u8_rgb=("gaussian_blur(sigma=1.5, radius=3)", RGB),
        gaussian_blur_f32_planar=("gaussian_blur(sigma=1, radius=2, layout=nchw)", PLANAR_F32),
        box_blur_u8_rgb=("box_blur(radius=2)", RGB),
        erode_u8=("erode()", GREY),
        median_u8=("median()", GREY),
        sobel_u8=("sobel()", GREY),
        harris_u8=("harris()", GREY),
        fused_harris=(BENCH / "harris.syl", GREY),
        fused_corners=(EXAMPLES / "corners.syl", ONE_RGB),
    ),
    **_everyday(
        blur_and_clean=[ONE_GREY],
        sharpen=[ONE_RGB],
        wide_box=[ONE_RGB],
        colour_matrix=[ONE_RGB, "f32:3x3"],
        tone_curve=[ONE_RGB],
        hsv=[ONE_RGB],
        lab=[ONE_RGB],
        composite=["u8:4320x7680x4", ONE_RGB],
        demosaic=[ONE_GREY],
        ssim_map=[ONE_F32, ONE_F32],
        detector_input=[ONE_RGB],
    ),
    **_rows(
        "correlation",
        corr_pwc=("correlation" + PWC, PWC_MAP, PWC_MAP),
        corr_pwc_grad=("correlation_grad" + PWC, PWC_MAP, PWC_MAP, "f32:32x81x112x256"),
        corr_flownet=("correlation" + FLOWNET, FLOWNET_MAP, FLOWNET_MAP),
        corr_flownet_grad=(
            "correlation_grad" + FLOWNET,
            FLOWNET_MAP,
            FLOWNET_MAP,
            "f32:32x441x48x64",
        ),
    ),
    **_rows(
        "lookup",
        lookup=("correlation_lookup(layout=nchw)", RAFT_MAP, RAFT_MAP, RAFT_COORDS),
        **{
            f"lookup_grad_{wrt}": (
                f"correlation_lookup_grad(wrt={wrt}, layout=nchw)",
                RAFT_MAP,
                RAFT_COORDS,
                RAFT_SAMPLES,
            )
            for wrt in "ab"
        },
    ),
    **_rows(
        "halves",
        f16_corr_pwc=("correlation" + PWC, "f16:32x32x112x256", "f16:32x32x112x256"),
        f16_max_pool_nhwc=(f"max_pool({OVERLAPPING})", "f16:128x112x112x64"),
        bf16_avg_pool_nchw=("avg_pool(kernel=2, layout=nchw)", "bf16:128x64x112x112"),
    ),
    **_rows(
        "integral",
        integral_u8=("integral_image()", GREY),
        integral_f32=("integral_image(layout=nchw)", "f32:128x3x512x512"),
    ),
    **_rows(
        "language",
        reduction=(PIPELINES / "energy.syl", "f32:16x2160x3840"),
        scatter=(PIPELINES / "histogram.syl", ONE_GREY),
    ),
}
