"""The examples that are written by index, against plain NumPy, at sizes from 1 x 1."""

import numpy as np
import pytest
from pipelines.test_definitions import at
from programs import EXAMPLES, noise, piped
from scipy import ndimage

SIZES = [(1, 1), (2, 3), (45, 131)]


def result_of(name, picture):
    return piped((EXAMPLES / f"{name}.syl").read_text(), picture)


def picture_of(*shape):
    """It is smooth enough for neighbours to matter to an edge-preserving filter."""
    return np.uint8(ndimage.uniform_filter(noise(*shape), 3, axes=(0, 1)) // 2 + noise(*shape) // 8)


def assert_rounds_to(got, wanted):
    assert got.dtype == np.uint8
    np.testing.assert_allclose(got, np.clip(wanted, 0, 255), rtol=0, atol=0.51, strict=False)


@pytest.mark.parametrize(
    "name", ["local_laplacian", "bilateral_grid", "non_local_means", "iir_blur", "camera"]
)
def test_each_is_short(name):
    assert len((EXAMPLES / f"{name}.syl").read_text().splitlines()) <= 40


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_local_laplacian(h, w):
    def resampled(t, positions, weights, sizes):
        for axis, size in enumerate(sizes):
            i = np.arange(size)
            t = sum(
                np.take(t, p, axis, mode="clip") * np.expand_dims(k + 0 * i, 1 - axis)
                for p, k in zip(positions(i), weights(i), strict=True)
            )
        return t

    def down(t):
        halves = [(side + 1) // 2 for side in t.shape]
        return resampled(t, lambda i: 2 * i + np.c_[-1:3], lambda i: np.r_[1, 3, 3, 1] / 8, halves)

    def up(t, like):
        return resampled(
            t, lambda i: [i // 2, i // 2 + 2 * (i % 2) - 1], lambda i: [0.75, 0.25], like.shape
        )

    def filtered(grey, remapped, depth):
        coarse = [down(t) for t in remapped]
        bands = [t - up(c, t) for t, c in zip(remapped, coarse, strict=True)] if depth else remapped
        own = sum(band * np.maximum(1 - abs(7 * grey - k), 0) for k, band in enumerate(bands))
        return own + up(filtered(down(grey), coarse, depth - 1), grey) if depth else own

    image = picture_of(h, w, 3)
    grey = image / 255 @ [0.299, 0.587, 0.114]
    remapped = [grey + (7 * grey - k) * np.exp(-((7 * grey - k) ** 2) / 2) / 7 for k in range(8)]
    gain = (filtered(grey, remapped, 7) + 0.01) / (grey + 0.01)
    assert_rounds_to(result_of("local_laplacian", image), image * gain[..., None])


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_bilateral_grid(h, w):
    image = picture_of(h, w)
    (y, x), z = np.indices((h, w)), np.float32(image) / 255 * 10

    def sliced(amounts):
        grid = np.zeros((12, (h - 1) // 8 + 2, (w - 1) // 8 + 2))
        np.add.at(grid, (np.rint(z).astype(int), (y + 4) // 8, (x + 4) // 8), amounts)
        for axis in range(3):
            grid = ndimage.convolve1d(grid, [1, 4, 6, 4, 1], axis, mode="constant")
        return ndimage.map_coordinates(grid, [z, y / 8, x / 8], order=1)

    assert_rounds_to(result_of("bilateral_grid", image), sliced(image) / sliced(1))


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_non_local_means(h, w):
    image = picture_of(h, w, 3)
    y, x = np.mgrid[-3 : h + 3, -3 : w + 3]
    total = weights = 0
    for j, i in np.ndindex(7, 7):
        other = at(image / 255, y + j - 3, x + i - 3)
        distance = ndimage.uniform_filter(((at(image / 255, y, x) - other) ** 2).sum(-1), 7)
        weight = np.exp(-distance / 0.12**2)[3:-3, 3:-3, None]
        total, weights = total + weight * other[3:-3, 3:-3], weights + weight
    assert_rounds_to(result_of("non_local_means", image), 255 * total / weights)


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_iir_blur(h, w):
    image = picture_of(h, w, 3)
    wanted = np.float64(image)
    for lines in (wanted, wanted[::-1], wanted.swapaxes(0, 1), wanted.swapaxes(0, 1)[::-1]):
        for i in range(1, len(lines)):
            lines[i] = 0.1 * lines[i] + 0.9 * lines[i - 1]
    assert_rounds_to(result_of("iir_blur", image), wanted)


@pytest.mark.parametrize(("h", "w"), SIZES)
def test_camera(h, w):
    def near(t, j, i):
        return np.pad(t, 2, "reflect")[2 + j : h + 2 + j, 2 + i : w + 2 + i]

    def mean(t, j, i):
        return (near(t, j, i) + near(t, -j, -i)) / 2

    def smoother(t, first, second):
        steps = [abs(near(d, j, i) - near(d, -j, -i)) for j, i in (first, second)]
        return np.where(steps[0] < steps[1], mean(t, *first), mean(t, *second))

    raw = np.uint16(picture_of(h, w)) * 5
    raw[h // 2, w // 2] = 4000
    around = [near(raw, j, i) for j, i in [(0, 2), (0, -2), (2, 0), (-2, 0)]]
    d = np.float64(np.minimum(np.minimum(raw, np.max(around, 0)), 1023))
    y, x = np.indices((h, w)) % 2
    green = np.where(x == y, d, smoother(d, (0, 1), (1, 0)))
    excess = d - green
    choices = [excess, mean(excess, 0, 1), mean(excess, 1, 0), smoother(excess, (1, -1), (1, 1))]
    red, blue = (green + np.choose(2 * (y != row) + (x == row), choices) for row in (0, 1))
    matrix = np.array([[1.7, -0.5, -0.2], [-0.3, 1.5, -0.2], [0, -0.6, 1.6]])
    linear = np.clip(np.floor(np.stack([red, green, blue], -1) @ matrix.T + 1e-6), 0, 1023)
    level = np.sqrt(np.clip((linear - 25) / 998, 0, 1))
    low = np.minimum(level, 1 - level)
    bent = low + (2 * low**2 - low) * (2**0.5 - 1)
    toned = np.rint(255 * np.where(level > 0.5, 1 - bent, bent))
    soft = ndimage.convolve(toned, np.outer([1, 2, 1], [1, 2, 1])[..., None] / 16, mode="mirror")
    error = abs(result_of("camera", raw) - np.clip(2 * toned - np.rint(soft), 0, 255))
    # Where the matrix gives a whole number, floats may take the curve's entry below it.
    assert np.mean(error > 0) < 0.03
    assert np.mean(error > 2) < 0.002
