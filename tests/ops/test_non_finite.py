"""NaN and infinity reach only the results that they have a share in."""

import numpy as np
import pytest
from programs import both_ways, filtered, fused, noise, piped
from scipy import ndimage


def spoilt(*shape, dtype=np.float32):
    x = noise(*shape, dtype=dtype)
    x[4, 4], x[17, 0], x[9, 30] = np.nan, np.inf, -np.inf
    return x


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("antialias", ["true", "false"])
@pytest.mark.parametrize("method", ["bilinear", "bicubic", "lanczos", "area"])
def test_a_resize_to_the_same_size_changes_nothing(method, antialias, dtype):
    x = spoilt(49, 103, 3, dtype=dtype)  # 49 times its reciprocal is not 1, and nor is 103.
    for call in "resize(scale=1", "letterbox(size=[49, 103]":
        got = filtered(f"{call}, method={method}, antialias={antialias})", x)
        np.testing.assert_array_equal(got, x)


@both_ways
@pytest.mark.parametrize("method", ["method=lanczos", "antialias=false"])
def test_an_axis_that_keeps_its_size_is_not_mixed(apply, method):
    call = f"resize(size=[49, 30], {method})"
    x = noise(49, 103, dtype=np.float32)
    x[4] = np.nan
    np.testing.assert_array_equal(np.isnan(apply(call, x)), np.isnan(x[:, :30]))
    x = noise(20, 30, dtype=np.float32)
    x[:, 4] = np.inf
    assert (np.isfinite(apply(call, x)) == np.isfinite(x[0])).all()


def test_a_shrinking_filter_skips_its_zeros():
    x = spoilt(24, 33)
    np.testing.assert_array_equal(
        filtered("resize(size=[8, 11], antialias=false)", x), x[1::3, 1::3]
    )


@both_ways
@pytest.mark.parametrize("size", [(3, 3), (2, 5), (8, 9)])
def test_convolve_skips_zero_weights(apply, size):
    kernel = noise(*size, dtype=float) * (noise(*size, seed=2) > 127)
    x = spoilt(30, 50)
    got = apply(f"convolve(kernel={kernel.tolist()}, border=replicate)", x)
    np.testing.assert_allclose(got, ndimage.convolve(x, kernel, mode="nearest"), atol=1e-5)


@both_ways
def test_separable_convolve_skips_zero_weights(apply):
    row, column = [1, 0, 2], [0, 1] + [0] * 14 + [3]
    x = spoilt(30, 50, dtype=np.float64)
    wanted = ndimage.convolve(x, np.outer(column, row), mode="mirror")
    np.testing.assert_allclose(apply(f"convolve(row={row}, column={column})", x), wanted)


@both_ways
@pytest.mark.parametrize("call", ["gaussian_blur(sigma=0, radius=2)", "unsharp(amount=0)"])
def test_a_filter_of_no_strength_changes_nothing(apply, call):
    x = spoilt(30, 50)
    np.testing.assert_array_equal(apply(call, x), x)


def test_nor_does_a_blur_whose_param_is_zero():
    text = "input x: f32[h, w]\nparam s: f32 = 0\noutput y = gaussian_blur(x, sigma=s, radius=2)"
    np.testing.assert_array_equal(piped(text, spoilt(30, 50)), spoilt(30, 50))


@both_ways
def test_a_transparent_nan_has_no_weight(apply):
    x = np.ones((9, 20, 2), np.float32)
    x[4, 4] = np.nan, 0
    np.testing.assert_allclose(apply("box_blur(radius=1, alpha=true)", x)[..., 0], 1, rtol=1e-6)


@pytest.mark.parametrize(("apply", "centered"), [(filtered, "true"), (fused, "false")])
def test_match_template_spoils_only_the_windows_that_hold_one(apply, centered):
    call = f"match_template(centered={centered})"
    x = spoilt(30, 50, 1)
    for height in 1, 2, 3, 6:
        pattern = noise(height, 5, 1, dtype=np.float32, seed=2)
        windows = np.lib.stride_tricks.sliding_window_view(x, pattern.shape)
        clean = apply(call, np.where(np.isfinite(x), x, 0.5), pattern)
        wanted = np.where(np.isfinite(windows).all((3, 4, 5)), clean, np.nan)
        np.testing.assert_allclose(apply(call, x, pattern), wanted, atol=1e-6)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_gradient_of_warp_spoils_only_the_pixels_that_were_read(dtype):
    dy = spoilt(30, 50, 1, dtype=dtype)
    dy[9, 31] = np.inf
    flow = np.tile(np.array([0.5, 0], dtype), (30, 50, 1))
    t = f"f{8 * dy.itemsize}"
    text = f"input x: {t}[h, w, 1]\ninput flow: {t}[h, w, 2]\noutput y = warp(x, flow)"
    got, _ = piped(text, np.ones_like(dy), flow, dy, results=2, flags=["--grad"])
    with np.errstate(invalid="ignore"):
        wanted = (dy + np.pad(dy, [(0, 0), (1, 0), (0, 0)])[:, :-1]) / 2
    np.testing.assert_allclose(got, wanted, atol=1e-6)
