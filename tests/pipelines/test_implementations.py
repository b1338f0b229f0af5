"""Pipelines choose from the same lists of implementations as prebuilt calls."""

import re
from pathlib import Path

import numpy as np
import pytest
from programs import explained, filtered, noise, piped, run, type_name

TILTED = "matrix=[[0.9, 0.2, -3], [-0.2, 0.9, 4]]"
SAME = "kernel=3, padding=same"
PLANES = "layout=nchw"
PIXELS = "layout=nhwc"
RGB = ((23, 37, 3), np.uint8)
MAPS = ((2, 5, 12, 19), np.float32)
WIDE_MAPS = ((2, 2, 9, 75), np.float32)
DEEP_MAPS = ((1, 6, 7, 35), np.float32)
DEEP_ROW = ((2, 1, 8, 600), np.float32)
PIXEL_MAPS = ((2, 12, 19, 11), np.float32)


def text_of(op, arguments, arrays, sizes=None):
    lines = [
        f"input x{i}: {type_name(array.dtype)}[{sizes or ', '.join(map(str, array.shape))}]"
        for i, array in enumerate(arrays)
    ]
    operands = ", ".join(f"x{i}" for i in range(len(arrays)))
    return "\n".join([*lines, f"output y = {op}({operands}, {arguments})"])


def implementations(text):
    return re.findall(r"implementation: (.*)", explained(text))


def assert_as_prebuilt(text, op, arguments, arrays):
    got = piped(text, *arrays).astype(np.float64)
    wanted = filtered(f"{op}({arguments})", *arrays)
    np.testing.assert_allclose(got, wanted, atol=1e-5 if wanted.dtype.kind == "f" else 1)


@pytest.mark.parametrize(
    ("op", "arguments", "tensors", "chosen"),
    [
        ("gamma", "gamma=2", [RGB], ["pointwise"]),
        ("resize", "size=[17, 50], method=bicubic", [RGB], ["rgb_pixels"]),
        ("resize", "size=[9, 8], method=lanczos", [((23, 63, 4), np.uint8)], ["rgba_pixels"]),
        ("resize", "size=[17, 50], method=bicubic", [((23, 37, 1), np.uint8)], ["blocks"]),
        ("resize", "size=[11, 18], method=area", [((22, 36, 3), np.uint8)], ["halving"]),
        ("warp_affine", TILTED, [RGB], ["pairs"]),
        ("warp", PLANES, [MAPS, ((2, 2, 12, 19), np.float32)], ["blocks"]),
        ("warp", "border=reflect", [PIXEL_MAPS, ((2, 9, 70, 2), np.float32)], ["channel_blocks"]),
        ("rotate", "turns=1", [RGB], ["pixels"]),
        ("flip", PLANES, [MAPS], ["rows"]),
        ("pad", "pads=[1, 2, 3, 4], value=9", [((5, 40, 3), np.uint8)], ["constant"]),
        ("pad_same", f"kernel=3, {PLANES}", [((2, 3, 4, 70), np.float32)], ["constant"]),
        ("pad_same", f"kernel=3, {PLANES}", [((2, 3, 4, 9), np.float32)], ["border"]),
        ("box_blur", "radius=20", [RGB], ["running_sums"]),
        ("box_blur", f"radius=20, {PLANES}", [MAPS], ["scanned"]),
        ("box_blur", "radius=2", [RGB], ["short_sums"]),
        ("box_blur", "radius=60", [RGB], ["scanned"]),
        ("gaussian_blur", "sigma=30", [RGB], ["banded"]),
        ("gaussian_blur", "sigma=30, border=constant", [((1, 1, 3), np.uint8)], ["banded"]),
        ("convolve", f"kernel={[[1 / 256] * 15] * 15}", [RGB], ["winograd"]),
        ("convolve", f"kernel={[[1 / 256] * 15] * 15}, {PLANES}", [MAPS], ["blocked"]),
        ("harris", "window=99", [RGB], ["scanned"]),
        ("guided_filter", "radius=30", [RGB, RGB], ["scanned"]),
        ("median", "radius=20, border=wrap", [RGB], ["histograms"]),
        ("median", f"radius=6, {PLANES}", [MAPS], ["histograms"]),
        ("close", "radius=[4, 5]", [RGB], ["scanned", "scanned"]),
        ("batch_to_space", f"block=[1, 2], crops=1, {PLANES}", [MAPS], ["moves"]),
        ("batch_to_space", "block=3, crops=[0, 1, 2, 0]", [((9, 5, 7, 3), np.uint8)], ["moves"]),
        ("batch_to_space", f"block=[1, 3], {PLANES}", [((6, 2, 4, 9), np.float32)], ["moves"]),
        ("space_to_batch", "block=3, pads=[1, 2, 2, 0]", [PIXEL_MAPS], ["moves"]),
        ("max_pool", f"{SAME}, stride=1, {PLANES}", [((2, 9, 7, 5), np.float32)], ["small_planes"]),
        ("avg_pool", f"{SAME}, stride=2, {PLANES}", [MAPS], ["stacked_planes"]),
        ("max_pool", f"kernel=9, stride=3, padding=4, {PLANES}", [MAPS], ["stacked_planes"]),
        ("avg_pool", f"{SAME}, stride=2, {PLANES}", [WIDE_MAPS], ["rows"]),
        ("max_pool", f"kernel=7, stride=3, padding=3, {PLANES}", [WIDE_MAPS], ["rows"]),
        ("max_pool", f"kernel=2, stride=11, dilation=3, {PLANES}", [WIDE_MAPS], ["rows"]),
        ("avg_pool", "kernel=[9, 2], padding=same", [((1, 12, 7, 35), np.float32)], ["channels"]),
        (
            "max_pool",
            f"kernel=[8, 11], stride=[13, 2], padding=same, {PIXELS}",
            [DEEP_ROW],
            ["channels"],
        ),
        ("avg_pool", f"{SAME}, stride=1", [PIXEL_MAPS], ["rows"]),
        ("max_pool", f"{SAME}, stride=2", [PIXEL_MAPS], ["pixels"]),
        ("avg_pool", f"{SAME}, stride=2", [((23, 37, 3), np.float32)], ["pixels"]),
        ("max_pool", f"{SAME}, stride=2", [DEEP_MAPS], ["channels"]),
        ("max_pool_grad", f"{SAME}, stride=1", [DEEP_MAPS] * 2, ["channel_winners"]),
        ("max_pool_grad", "kernel=5, stride=1, padding=2", [DEEP_MAPS] * 2, ["channel_winners"]),
        (
            "max_pool_grad",
            f"kernel=5, stride=1, padding=2, {PIXELS}",
            [DEEP_ROW] * 2,
            ["channel_winners"],
        ),
        (
            "max_pool_grad",
            f"kernel=2, {PLANES}",
            [MAPS, ((2, 5, 6, 9), np.float32)],
            ["row_winners"],
        ),
        (
            "avg_pool_grad",
            f"{SAME}, stride=1, {PLANES}",
            [((2, 9, 7, 5), np.float32)] * 2,
            ["small_planes"],
        ),
        ("correlation", f"max_displacement=2, pad=2, {PLANES}", [MAPS] * 2, ["pixels"]),
        (
            "correlation",
            "max_displacement=2, pad=3, kernel_size=3, stride_1=2",
            [PIXEL_MAPS] * 2,
            ["pixels", "channels"],
        ),
    ],
    ids=lambda value: value[:70] if isinstance(value, str) else "",
)
def test_a_call_alone_takes_the_implementation_that_suits_it(op, arguments, tensors, chosen):
    arrays = [noise(*shape, dtype=dtype, seed=i) for i, (shape, dtype) in enumerate(tensors)]
    text = text_of(op, arguments, arrays)
    assert implementations(text) == chosen
    assert_as_prebuilt(text, op, arguments, arrays)


@pytest.mark.parametrize(("dtype", "radius"), [(np.uint8, 5), (np.uint8, 6), (np.uint16, 3)])
def test_a_median_is_the_same_whether_its_rows_are_written_out_or_looped(dtype, radius):
    image = noise(21, 45, 3, dtype=dtype)
    text = text_of("median", f"radius={radius}", [image])
    np.testing.assert_array_equal(piped(text, image), filtered(f"median(radius={radius})", image))


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 5), (3, 19, 1), (130, 40, 3)])
def test_an_integral_image_of_fixed_sizes_may_have_empty_spans(shape):
    image = noise(*shape)
    sums = np.pad(image.cumsum(0).cumsum(1), [(1, 0), (1, 0), (0, 0)])
    text = text_of("integral_image", "squared=false", [image])
    np.testing.assert_array_equal(piped(text, image), sums)


@pytest.mark.parametrize("sizes", ["H, W", "9, 1029"])
def test_grey_rows_are_equalised_to_their_ends(sizes):
    text = f"input x: u8[{sizes}, 1]\ny = equalize(x)\noutput y\n"
    for width in [1, 7, 8, 45, 1029] if "W" in sizes else [1029]:
        image = noise(9, width, 1) // 3
        np.testing.assert_array_equal(piped(text, image), filtered("equalize()", image))


def test_free_sizes_leave_the_choice_to_the_call():
    arguments = "size=[8, 10], method=area"
    halved, shrunk, shrunk_far = (noise(*size, 3) for size in [(16, 20), (11, 13), (30, 70)])
    text = text_of("resize", arguments, [halved], "h, w, 3")
    assert implementations(text) == [
        "halving, rgb_pixels, blocks or separable, by the sizes of the call"
    ]
    for image in (halved, shrunk, shrunk_far):
        assert_as_prebuilt(text, "resize", arguments, [image])


@pytest.mark.parametrize(("radius", "kernels"), [(1, 1), (40, 3)])
def test_a_call_leaves_its_neighbours_only_for_a_large_gain(radius, kernels):
    text = f"input x: f32[h, w]\noutput y = dilate(x * 2, radius={radius}) + 1"
    assert f": {kernels} kernel" in explained(text)
    image = noise(50, 90, dtype=np.float32)
    wanted = filtered(f"dilate(radius={radius})", image * 2) + 1
    np.testing.assert_array_equal(piped(text, image), wanted)


@pytest.mark.parametrize("name", ["copy", "premultiply", "correlation_pixels"])
def test_text_cannot_name_an_internal_operator(name):
    Path("given.syl").write_text(f"input x: f32[h, w, 4]\noutput y = {name}(x)")
    assert name in run("sylvite-gen", "explain", "given.syl", status=1).stderr
