"""Filters whose windows are wide, or far wider than the image, have loops of their own."""

import numpy as np
import pytest
from programs import both_ways, filtered, fused, noise
from scipy import ndimage, signal

PADS = {"constant": "constant", "replicate": "edge", "reflect": "reflect", "wrap": "wrap"}
# Windows fit the last shape, and are longer than one or both sides of the others.
SHAPES = [(1, 1, 3), (2, 3, 1), (5, 131, 2), (90, 7, 3), (150, 301, 3)]
WHITES = {"u1": 255, "u2": 65535, "f4": 1, "f8": 1}


def slanted(*shape, dtype, seed=1):
    """Noise on a slope, so that wide windows differ too."""
    rows, columns = np.indices(shape)[:2]
    slope = (rows / shape[0] + columns / shape[1]) / 2
    return ((noise(*shape, dtype=float, seed=seed) + slope) / 2 * WHITES[dtype]).astype(dtype)


def correlated(x, kernel, border="reflect"):
    pads = [(side // 2, (side - 1) // 2) for side in kernel.shape] + [(0, 0)]
    padded = np.pad(np.float64(x), pads, PADS[border])
    return signal.fftconvolve(padded, kernel[::-1, ::-1, None], "valid")


def separable(x, column, row, border="reflect"):
    return correlated(correlated(x, column[:, None], border), row[None], border)


def mean(x, side, border="reflect"):
    line = np.full(side, 1 / side)
    return separable(x, line, line, border)


def blurred(x, sigma, border):
    bell = signal.windows.gaussian(6 * sigma + 1, sigma)
    return separable(x, bell / bell.sum(), bell / bell.sum(), border)


def assert_rounds(got, wanted, error=2e-6):
    """`error` is a share of white. Integers may be half a level further out."""
    white = WHITES[got.dtype.str[1:]]
    if white > 1:
        wanted = wanted.clip(0, white)
    allowed = 1e-12 if got.dtype == np.float64 else error * white + 0.5 * (white > 1)
    np.testing.assert_allclose(got, wanted, rtol=0, atol=allowed)


@pytest.mark.parametrize("border", PADS)
@pytest.mark.parametrize("dtype", WHITES)
def test_gaussian_blur(dtype, border):
    for shape, sigma in [*((shape, 9) for shape in SHAPES), (SHAPES[2], 300)]:
        x = slanted(*shape, dtype=dtype)
        got = filtered(f"gaussian_blur({sigma=}, border={border})", x)
        assert_rounds(got, blurred(x, sigma, border))


@pytest.mark.parametrize("dtype", WHITES)
def test_unsharp(dtype):
    x = slanted(70, 90, 4, dtype=dtype)
    wanted = x + 0.5 * (x - blurred(x, 12, "reflect"))
    assert_rounds(filtered("unsharp(sigma=12, amount=0.5)", x), wanted)
    wanted[..., 3] = x[..., 3]
    assert_rounds(filtered("unsharp(sigma=12, amount=0.5, alpha=true)", x), wanted)


@pytest.mark.parametrize("border", PADS)
@pytest.mark.parametrize("dtype", WHITES)
def test_box_blur(dtype, border):
    for shape, radius in [*((shape, 60) for shape in SHAPES), (SHAPES[3], 1024)]:
        x = slanted(*shape, dtype=dtype)
        got = filtered(f"box_blur({radius=}, border={border})", x)
        assert_rounds(got, mean(x, 2 * radius + 1, border), 2e-6 if dtype == "f4" else 1e-12)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_the_widest_box_of_white_does_not_overflow(dtype):
    x = np.full((1100, 9), WHITES[dtype], dtype)
    np.testing.assert_array_equal(filtered("box_blur(radius=1024)", x), x)
    np.testing.assert_array_equal(filtered("adaptive_threshold(radius=1024)", x), 255)


@pytest.mark.parametrize("dtype", WHITES)
def test_adaptive_threshold(dtype):
    for shape in SHAPES:
        x = slanted(*shape, dtype=dtype)
        real = x / np.float64(WHITES[dtype])
        middle = mean(real, 121)
        deviation = np.sqrt(np.maximum(mean(real**2, 121) - middle**2, 0))
        excess = real - middle * (1 + 0.2 * (2 * deviation - 1))
        is_clear = np.abs(excess) > 1e-6
        got = filtered("adaptive_threshold(radius=60)", x)
        np.testing.assert_array_equal(got[is_clear], 255 * (excess > 0)[is_clear])


def weights(*shape):
    drawn = noise(*shape, dtype=float, seed=3) - 0.3
    return drawn / drawn.sum()


@pytest.mark.parametrize("border", PADS)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_separable_convolve(dtype, border):
    column, row = weights(30), weights(41)
    rest = f"column={column.tolist()}, flip=false, border={border})"
    for shape in SHAPES:
        x = slanted(*shape, dtype=dtype)
        got = filtered(f"convolve(row={row.tolist()}, {rest}", x)
        assert_rounds(got, separable(x, column, row, border))
    assert_rounds(filtered(f"convolve({rest}", x), correlated(x, column[:, None], border))


@pytest.mark.parametrize("border", PADS)
@pytest.mark.parametrize("size", [(6, 9), (13, 4), (31, 30)])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_convolve(dtype, size, border):
    kernel = weights(*size)
    for shape in SHAPES[1], SHAPES[-1]:
        x = slanted(*shape, dtype=dtype)
        got = filtered(f"convolve(kernel={kernel.tolist()}, flip=false, border={border})", x)
        assert_rounds(got, correlated(x, kernel, border), 2e-5 if dtype == "u1" else 2e-6)


@pytest.mark.parametrize("window", [17, 32, 255])
@pytest.mark.parametrize("dtype", WHITES)
def test_harris(dtype, window):
    for shape in SHAPES[1:]:
        x = slanted(*shape, dtype=dtype)
        real = x / np.float64(WHITES[dtype])
        smooth, step = np.array([0.25, 0.5, 0.25]), np.array([-1.0, 0, 1])
        dx, dy = separable(real, smooth, step), separable(real, step, smooth)
        xx, xy, yy = (mean(product, window) for product in (dx * dx, dx * dy, dy * dy))
        wanted = xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
        got = filtered(f"harris({window=})", x)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-5 * np.max(xx + yy) ** 2)


def guided(x, guide, radius):
    white, side = WHITES[x.dtype.str[1:]], 2 * radius + 1
    x, guide = np.float64(x), np.float64(guide)
    own, lead = mean(x, side), mean(guide, side)
    variance = mean(guide**2, side) - lead**2
    slope = (mean(guide * x, side) - lead * own) / (variance + 0.01 * white**2)
    return mean(slope, side) * guide + mean(own - slope * lead, side)


@pytest.mark.parametrize("radius", [0, 8, 100])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_guided_filter(dtype, radius):
    call = f"guided_filter({radius=})"
    for shape in SHAPES:
        x = slanted(*shape, dtype=dtype)
        assert_rounds(filtered(call, x), guided(x, x, radius))
        for channels in {1, shape[2]}:
            guide = slanted(*shape[:2], channels, dtype=dtype, seed=2)
            assert_rounds(filtered(call, x, guide), guided(x, guide, radius))


@both_ways
def test_guided_filter_follows_an_offset(apply):
    far = noise(40, 50, 3, dtype=np.float32) + 1000
    call = "guided_filter(radius=20, epsilon=1e-3)"
    np.testing.assert_allclose(apply(call, far) - 1000, apply(call, far - 1000), rtol=0, atol=1e-3)


# Each call has the distance that it reads.
CALLS = {
    "gaussian": ("gaussian_blur(sigma=10", 30),
    "unsharp": ("unsharp(sigma=10, border=replicate", 30),
    "box": ("box_blur(radius=55", 55),
    "threshold": ("adaptive_threshold(radius=55", 55),
    "separable": (f"convolve(row={weights(41).tolist()}, column={weights(41).tolist()}", 20),
    "convolve": (f"convolve(kernel={weights(15, 15).tolist()}", 7),
    "harris": ("harris(window=41", 21),
    "guided": ("guided_filter(radius=20", 40),
}


@pytest.mark.parametrize("name", CALLS)
def test_nan_and_infinity_stay_within_their_windows(name):
    call, halo = CALLS[name]
    x = noise(170, 190, dtype=np.float32)
    clean = filtered(call + ")", x)
    x[4, 4], x[100, 90], x[169, 189] = np.inf, np.nan, -np.inf
    got = filtered(call + ")", x)
    is_near = ndimage.maximum_filter(~np.isfinite(x), 2 * halo + 1)
    np.testing.assert_array_equal(got[~is_near], clean[~is_near])
    assert got.dtype == np.uint8 or not np.isfinite(got[is_near]).any()


def test_a_long_line_skips_its_zero_weights():
    row = [1] + [0] * 29 + [2]
    x = noise(9, 80, dtype=np.float32)
    x[4, 40] = np.nan
    wanted = ndimage.convolve(x, [row], mode="mirror")
    np.testing.assert_allclose(filtered(f"convolve({row=})", x), wanted, atol=1e-6)


@pytest.mark.parametrize("name", CALLS)
def test_planes_and_pipelines_give_the_same(name):
    call, _ = CALLS[name]
    x = noise(2, 45, 70, 3)
    wanted = np.stack([filtered(call + ")", image) for image in x])
    planes = filtered(call + ", layout=nchw)", x.transpose(0, 3, 1, 2).copy())
    allowed = 1e-5 * np.abs(wanted).max() if name == "harris" else 1
    for got in planes.transpose(0, 2, 3, 1), fused(call + ")", x):
        np.testing.assert_allclose(np.float64(got), wanted, rtol=0, atol=allowed)
