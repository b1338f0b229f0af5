"""Otsu's threshold and equalisation, on floats of any range and on batches of any depth."""

import numpy as np
import pytest
from programs import both_ways, filtered, noise

RANGES = {
    "f4": [(40, 200), (-7, -2), (0, 1e-6), (999, 1001), (0.5, 0.500001), (-3e38, 3e38), (0, 1)],
    "f8": [(40, 200), (1e9, 1e9 + 1e-3), (-1.7e308, 1.7e308), (1e-200, 2e-200), (0.1, 0.9)],
}


def spread_over_ranges(unit, dtype):
    """A channel for each range, from one plane that runs from 0 to 1."""
    return np.dstack([low * (1 - unit) + high * unit for low, high in RANGES[dtype]]).astype(dtype)


def ranks(plane):
    """Exact equalisation of the finite samples."""
    finite = np.sort(plane[np.isfinite(plane)])
    below = np.searchsorted(finite, plane, side="right")
    darkest = np.sum(finite == finite[0])
    shares = (below - darkest) / (finite.size - darkest)
    return np.where(np.isfinite(plane), shares, plane > 0)


def spoil(x):
    x[0, :3] = np.array([np.nan, np.inf, -np.inf])[:, None]
    x[5:20] = np.nan


@both_ways
@pytest.mark.parametrize("dtype", RANGES)
def test_otsu_parts_two_groups_in_any_range(apply, dtype):
    is_bright = noise(37, 1100) > 180
    x = spread_over_ranges(0.2 * noise(37, 1100, dtype=float, seed=2) + 0.8 * is_bright, dtype)
    spoil(x)
    wanted = np.where(np.isfinite(x), is_bright[..., None], x > 0)
    np.testing.assert_array_equal(apply("threshold(method=otsu)", x), wanted)


@pytest.mark.parametrize("dtype", RANGES)
def test_otsu_parts_any_two_values(dtype):
    """They may be neighbouring floats, or lie on the edges of bins."""
    dark = np.array([0.1, 0.3, 0.5, 0, 1000, -1, -1e30], dtype)
    bright = np.where(np.arange(7) < 3, 1, np.nextafter(dark, np.inf)).astype(dtype)
    bright[3] = 1e-30
    got = filtered("threshold(method=otsu)", np.stack([dark, bright, dark])[None])
    np.testing.assert_array_equal(got[0].T, [[0, 1, 0]] * 7)


@both_ways
@pytest.mark.parametrize("dtype", RANGES)
def test_equalize_ranks_floats_of_any_range(apply, dtype):
    x = spread_over_ranges(noise(37, 1100, dtype=float) ** 0.5, dtype)
    spoil(x)
    wanted = np.dstack([ranks(plane) for plane in np.moveaxis(x, 2, 0)])
    # The fullest bin holds one or two of the 24000 samples on average, and so never twelve.
    np.testing.assert_allclose(apply("equalize", x), wanted, rtol=0, atol=5e-4)


def test_equalize_is_not_flattened_by_outliers():
    x = noise(100, 100, 3, dtype=np.float32)
    x[0, 0, 0], x[:9, :, 1] = 1e9, np.finfo(np.float32).min
    x[..., 2] = 10 ** (20 * x[..., 2] - 10)
    wanted = np.dstack([ranks(plane) for plane in np.moveaxis(x, 2, 0)])
    np.testing.assert_allclose(filtered("equalize", x), wanted, rtol=0, atol=0.01)


@pytest.mark.parametrize("dtype", RANGES)
def test_uniform_channels(dtype):
    x = np.tile(np.array([0, 0.3, 1000, -5, np.nan], dtype), (4, 9, 1))
    x[0, 0] = np.nan
    np.testing.assert_array_equal(filtered("equalize", x), np.nan_to_num(x))
    np.testing.assert_array_equal(filtered("threshold(method=otsu)", x), x > 0)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("shape", [(7, 3), (2, 19)])
def test_each_plane_of_a_deep_batch_has_its_own_histogram(dtype, shape):
    is_bright = noise(*shape, 6, 11) > 127
    x = (noise(*shape, 1, 1, seed=2) // 2 + 20 * is_bright).astype(dtype)
    wanted = is_bright * (1 if dtype == "f4" else np.iinfo(dtype).max)
    for call in "equalize(", "threshold(method=otsu, ":
        np.testing.assert_array_equal(filtered(call + "layout=nchw)", x), wanted)
        got = filtered(call + ")", x.transpose(0, 2, 3, 1).copy())
        np.testing.assert_array_equal(got.transpose(0, 3, 1, 2), wanted)
