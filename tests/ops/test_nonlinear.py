"""Morphology, medians and the filters that keep edges."""

import cv2
import numpy as np
import pytest
from programs import both_ways, filtered, fused, noise
from scipy import ndimage

SHAPES = [(1, 1, 3), (2, 3, 3), (150, 450, 3)]


def morphed(op, x, radius):
    square = np.ones(2 * np.broadcast_to(radius, 2) + 1, np.uint8)
    return cv2.morphologyEx(x, getattr(cv2, f"MORPH_{op.upper()}"), square)


def hills(*shape, dtype=np.uint8):
    """Noise whose extremes differ between wide windows too."""
    rows, columns = np.indices(shape)[:2]
    values = (
        noise(*shape, dtype=float) * 0.2 + 0.4 + 0.2 * (np.sin(rows / 31) + np.cos(columns / 67))
    )
    return (values * (1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max)).astype(dtype)


@pytest.mark.parametrize("op", ["erode", "dilate", "open", "close"])
@pytest.mark.parametrize("radius", [0, 1, 2, [3, 0], [0, 4], [16, 40], 200])
def test_morphology_matches_opencv(op, radius):
    for shape in SHAPES:
        x = hills(*shape)
        np.testing.assert_array_equal(filtered(f"{op}(radius={radius})", x), morphed(op, x, radius))


@pytest.mark.parametrize(
    ("op", "radius"), [("erode", 1), ("dilate", [9, 30]), ("open", 2), ("close", 5)]
)
def test_fused_morphology_matches_opencv(op, radius):
    for shape in SHAPES:
        x = hills(*shape)
        np.testing.assert_array_equal(fused(f"{op}(radius={radius})", x), morphed(op, x, radius))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.float64])
def test_morphology_of_planes(dtype):
    x = hills(40, 90, 6, dtype=dtype).transpose(2, 0, 1).reshape(2, 3, 40, 90)
    wanted = ndimage.grey_closing(x, (1, 1, 7, 11), mode="nearest")
    np.testing.assert_array_equal(filtered("close(radius=[3, 5], layout=nchw)", x), wanted)


@pytest.mark.parametrize("op", ["erode", "dilate"])
def test_nan_spreads_over_one_window(op):
    x = noise(30, 40, dtype=np.float32)
    x[11, 20] = np.nan
    wanted = ndimage.maximum_filter(np.isnan(x), 9)
    np.testing.assert_array_equal(np.isnan(filtered(f"{op}(radius=4)", x)), wanted)


@both_ways
@pytest.mark.parametrize("radius", [1, 2, 3, 8])
def test_median_matches_opencv(apply, radius):
    for shape in [(1, 1, 3), (2, 3, 3), (70, 300, 3)]:
        x = noise(*shape)
        np.testing.assert_array_equal(
            apply(f"median(radius={radius})", x), cv2.medianBlur(x, 2 * radius + 1)
        )


@pytest.mark.parametrize("radius", [0, 1, 2, 4])
@pytest.mark.parametrize(
    ("border", "mode"), [("constant",) * 2, ("reflect", "mirror"), ("wrap",) * 2]
)
def test_median_matches_scipy(radius, border, mode):
    for x in noise(20, 50, dtype=np.uint16), noise(20, 50, dtype=np.float32) - 0.5:
        wanted = ndimage.median_filter(x, 2 * radius + 1, mode=mode)
        np.testing.assert_array_equal(
            filtered(f"median(radius={radius}, border={border})", x), wanted
        )


def assert_medians(got, x, radius, mode):
    """Sorts the windows of the corners and of a few hundred other pixels, with NaN last."""
    padded = np.pad(x, [(radius, radius)] * 2 + [(0, 0)], mode)
    height, width = x.shape[:2]
    drawn = np.random.default_rng(3).integers(0, (height, width), (min(height * width, 200), 2))
    side = 2 * radius + 1
    for i, j in [(0, 0), (0, width - 1), (height - 1, 0), (height - 1, width - 1), *drawn]:
        window = padded[i : i + side, j : j + side].reshape(side * side, -1)
        wanted = np.partition(window, side * side // 2, axis=0)[side * side // 2]
        np.testing.assert_array_equal(got[i, j], wanted, f"{x.shape} at {i}, {j}")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize(
    ("border", "mode"), [("constant",) * 2, ("replicate", "edge"), ("reflect",) * 2, ("wrap",) * 2]
)
def test_a_wide_median_is_exact_at_any_size(dtype, border, mode):
    for radius, shape in [
        (6, (1, 1, 1)),
        (6, (13, 12, 3)),
        (9, (131, 531, 2)),
        (9, (3, 150, 1)),
        (40, (170, 85, 1)),
        (100, (2, 7, 1)),
    ]:
        x = noise(*shape, dtype=dtype)
        x[: shape[0] // 2, : shape[1] // 2] = x.max()  # Equal keys straddle many bins.
        got = filtered(f"median(radius={radius}, border={border})", x)
        assert_medians(got, x, radius, mode)


@both_ways
def test_a_wide_median_sorts_infinities_and_nan(apply):
    x = noise(2, 33, 75, 1, dtype=np.float32) - 0.5
    for seed, (value, share) in enumerate([(np.nan, 0.6), (-np.inf, 0.3), (np.inf, 0.2)]):
        x[noise(*x.shape, dtype=float, seed=seed + 2) < np.linspace(0, 2 * share, 75)[:, None]] = (
            value
        )
    x[1, :, :20] = -np.nan
    for got, image in zip(apply("median(radius=8)", x), x, strict=True):
        assert_medians(got, image, 8, "edge")


@pytest.mark.parametrize("radius", [50, 100])
def test_the_widest_medians_of_bytes_match_opencv(radius):
    x = noise(230, 1100, 1) // 2 + np.uint8(np.linspace(0, 128, 1100))[:, None]
    x[:, :250], x[:, -250:] = 0, 255
    wanted = cv2.medianBlur(x, 2 * radius + 1)
    np.testing.assert_array_equal(filtered(f"median(radius={radius})", x)[..., 0], wanted)


def test_median_sorts_nan_last():
    x = np.array([[-np.nan, -np.inf, 1, np.nan, np.nan]], np.float32)
    np.testing.assert_array_equal(filtered("median", x), [[np.nan, 1, 1, np.nan, np.nan]])


def plain_bilateral(x, radius, sigma_space, sigma_color):
    padded = np.pad(x * 1.0, [(radius, radius)] * 2 + [(0, 0)], "reflect")
    total = weights = 0
    for i, j in np.ndindex(2 * radius + 1, 2 * radius + 1):
        distance = np.hypot(i - radius, j - radius)
        other = padded[i : i + x.shape[0], j : j + x.shape[1]]
        gap = np.abs(other - x).sum(2, keepdims=True)
        weight = (distance <= radius) * np.exp(
            -((distance / sigma_space) ** 2 + (gap / sigma_color) ** 2) / 2
        )
        total, weights = total + weight * other, weights + weight
    return total / weights


@both_ways
@pytest.mark.parametrize("channels", [1, 3])
def test_bilateral_matches_opencv(apply, channels):
    x = hills(70, 300, channels)
    wanted = cv2.bilateralFilter(x, 0, 30, 2).reshape(x.shape)
    assert (
        np.abs(apply("bilateral(sigma_space=2, sigma_color=30)", x) - wanted.astype(int)).max() <= 1
    )


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_bilateral_matches_its_formula(channels, dtype, white):
    for size in [(1, 1), (21, 37)]:
        x = hills(*size, channels, dtype=dtype)
        error = filtered("bilateral", x) - plain_bilateral(x, 4, 3, white / 10)
        assert np.abs(error).max() <= 0.5 * (white > 1) + 2e-6 * white


def plain_guided(x, guide, radius, epsilon):
    def mean(v):
        return ndimage.uniform_filter(v, 2 * radius + 1, mode="mirror", axes=(0, 1))

    slope = (mean(guide * x) - mean(guide) * mean(x)) / (
        mean(guide**2) - mean(guide) ** 2 + epsilon
    )
    return mean(slope) * guide + mean(mean(x) - slope * mean(guide))


@both_ways
def test_guided_filter_matches_scipy(apply):
    for shape in SHAPES:
        x = hills(*shape)
        wanted = 255 * plain_guided(x / 255, x / 255, 4, 0.01)
        assert np.abs(apply("guided_filter", x) - wanted).max() <= 0.501
    x = noise(40, 50, 3, dtype=np.float32)
    for guide in hills(40, 50, 1, dtype=np.float32), hills(40, 50, 3, dtype=np.float32):
        wanted = plain_guided(np.float64(x), np.float64(guide), 2, 1e-3)
        np.testing.assert_allclose(
            apply("guided_filter(radius=2, epsilon=1e-3)", x, guide), wanted, atol=5e-5
        )
