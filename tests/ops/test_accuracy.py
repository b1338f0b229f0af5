"""Long sums do not drift, and data far from zero loses no more than its own rounding."""

import numpy as np
import pytest
from programs import both_ways, filtered, fused, noise

LONG = 1_000_000


@both_ways
@pytest.mark.parametrize(("dtype", "value"), [("u1", 201), ("u2", 60001), ("f4", 0.7)])
def test_shrinking_a_long_flat_line_keeps_its_value(apply, dtype, value):
    for shape in (1, LONG), (LONG, 1):
        x = np.full(shape, value, dtype)
        np.testing.assert_allclose(apply("resize(size=1, method=area)", x), x[0, 0], rtol=2e-7)


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "lanczos", "area"])
def test_long_filters_round_the_exact_result(method):
    for length in 100, 300, 3000, 100_000:
        x = noise(2, length, 3, dtype=np.uint16) // 64 + 64000
        for picture in x, x.transpose(1, 0, 2).copy():
            call = f"resize(size=2, method={method})"
            assert np.abs(filtered(call, picture) - filtered(f"f64 | {call}", picture)).max() < 0.55


@both_ways
def test_large_kernels_keep_a_flat_picture_flat(apply):
    x = np.full((5, 40), 60001, np.uint16)
    line = "[" + ", ".join(["1/2049"] * 2049) + "]"
    square = "[" + ", ".join(["[" + ",".join(["1/10201"] * 101) + "]"] * 101) + "]"
    for weights in f"row={line}, column={line}", f"kernel={square}":
        np.testing.assert_array_equal(apply(f"convolve({weights})", x), x)


def far_and_near(*shape, seed=1):
    """The same noise about 1000, and less exactly 1000."""
    far = noise(*shape, dtype=np.float32, seed=seed) + 1000
    return far, far - 1000


@both_ways
@pytest.mark.parametrize("inputs", [1, 2])
def test_guided_filter_follows_an_offset(apply, inputs):
    far, near = zip(*(far_and_near(40, 50, 3, seed=seed) for seed in range(inputs)), strict=True)
    call = "guided_filter(radius=6, epsilon=1e-3)"
    np.testing.assert_allclose(apply(call, *far) - 1000, apply(call, *near), rtol=0, atol=1e-3)


def test_bilateral_follows_an_offset():
    far, near = far_and_near(40, 50)
    call = "bilateral(sigma_space=20, sigma_color=0.5)"
    np.testing.assert_allclose(filtered(call, far) - 1000, filtered(call, near), rtol=0, atol=1e-4)
    np.testing.assert_array_equal(
        filtered("bilateral(sigma_space=60)", np.full((3, 3), 60001, "u2")), 60001
    )


@both_ways
def test_adaptive_threshold_sees_the_deviation_of_bright_floats(apply):
    # The deviation is near half of white, so the threshold moves 200 times as far as it does.
    x = np.float32(1000 + (noise(40, 50, dtype=float) - 0.5) * 1.73)
    wanted = filtered("adaptive_threshold", np.float64(x))
    assert 0.1 < np.mean(wanted > 0) < 0.9
    np.testing.assert_array_equal(apply("adaptive_threshold", x), wanted)


def plain_scores(x, pattern):
    windows = np.lib.stride_tricks.sliding_window_view(np.float64(x), pattern.shape)
    windows = windows - windows.mean((2, 3), keepdims=True)
    pattern = pattern - pattern.mean(dtype=float)
    return (windows * pattern).sum((2, 3)) / np.sqrt((windows**2).sum((2, 3)) * (pattern**2).sum())


@pytest.mark.parametrize(("apply", "dtype"), [(filtered, "f4"), (filtered, "u2"), (fused, "f4")])
def test_match_template_ignores_an_offset(apply, dtype):
    x = (noise(70, 90) // 32 + np.where(np.arange(90) < 50, 60000, 0)).astype(dtype)
    for height in 1, 3, 24:
        pattern = np.arange(height * 24).reshape(height, 24).astype(dtype)
        got = apply("match_template", x, pattern)
        np.testing.assert_allclose(got.squeeze(), plain_scores(x, pattern), rtol=0, atol=2e-5)
