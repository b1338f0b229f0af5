"""A call that leaves out `layout` is refused where the channels evidently come first."""

from pathlib import Path

import numpy as np
import pytest
from programs import filtered, noise, piped, run

BLUR = "gaussian_blur(x, sigma=1)"


def explain(shape, expression, status):
    Path("p.syl").write_text(f"input x: f32[{shape}]\noutput y = {expression}")
    return run("sylvite-gen", "explain", "p.syl", status=status)


@pytest.mark.parametrize(
    "shape",
    [
        "n, 3, h, w",
        "n, c, h, w",
        "n, 1, h, w",
        "n, 64, h, w",
        "N, C, H, W",
        "b, c, height, width",
        "batch, in_channels, rows, cols",
        "n, k, imageHeight, imageWidth",
        "n, 3, p, q",
        "n, c, 224, 224",
        "n, 3, h, 640",
        "1, 3, 224, 224",
        "1, 3, 9, 9",
        "8, 1, 28, 28",
        "n, 4, 48, 64",
        "3, h, w",
        "c, h, w",
        "3, 480, 640",
    ],
)
def test_shapes_with_channels_first(shape):
    assert "layout=nchw" in explain(shape, BLUR, 1).stderr
    explain(shape, "gaussian_blur(x, sigma=1, layout=nhwc)", 0)


@pytest.mark.parametrize(
    "shape",
    [
        "n, h, w, c",
        "h, w, c",
        "h, w",
        "3, w",
        "w, h, 3",
        "c, r, 3",
        "n, h, w, 64",
        "n, p, q, k",
        "n, 1, w, c",
        "n, 3, w, k",
        "1, 224, 224, 3",
        "1, 48, 64, 64",
        "1, 4, 4, 512",
        "2, 3, 5, 7",
        "1, 3, 3, 3",
        "3, 40, 3",
    ],
)
def test_shapes_with_channels_last(shape):
    explain(shape, BLUR, 0)


@pytest.mark.parametrize(
    ("shape", "expression"),
    [
        ("n, 3, h, w", "sqrt(x * 2 + 1) | gamma(gamma=2) | sobel"),
        ("n, 3, h, w", "x[:, :2, 1:-1, ::2] | median(radius=1)"),
        ("n, 3, h, w", "concat(x, x, axis=1) | max_pool(kernel=2)"),
        ("n, 3, h, w", "x[0] | resize(scale=2)"),
        ("n, 3, h, w", "flip(x)"),
        ("n, 3, h, w", "gray(x)"),
        ("n, 3, h, w", "equalize(x)"),
        ("n, 3, h, w", "crop(x, bottom=1)"),
        ("n, 3, h, w", "normalize(x, mean=[1, 2, 3])"),
        ("n, 3, h, w", "correlation(x, x, max_displacement=1, pad=1)"),
        ("n, k, p, q", "(x - box_blur(x, radius=1, layout=nchw)) | sobel"),
        ("h, w, 3", "transpose(x, axes=[2, 0, 1])[None] | sobel"),
    ],
)
def test_other_operators_and_steps_before_them(shape, expression):
    assert "layout=nchw" in explain(shape, expression, 1).stderr


@pytest.mark.parametrize(
    ("shape", "expression"),
    [
        ("n, 3, h, w", "x | invert | gamma(gamma=2) | normalize(mean=1, std=2) | u8"),
        ("n, 3, h, w", "transpose(x, axes=[0, 2, 3, 1]) | sobel"),
        ("n, 3, h, w", "x[0, 0] | sobel"),
        ("n, h, w, 64", "x | resize(size=[3, 32]) | sobel"),
        ("1, 224, 224, 64", "x[:, :3] | sobel"),
    ],
)
def test_steps_that_leave_no_doubt(shape, expression):
    explain(shape, expression, 0)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_a_stated_layout_is_followed(layout):
    x = noise(2, 3, 9, 11, dtype=np.float32)
    call = f"box_blur(radius=1, layout={layout})"
    got = piped(f"input x: f32[n, 3, h, w]\noutput y = x | {call}", x)
    np.testing.assert_allclose(got, filtered(call, x), atol=1e-6)
