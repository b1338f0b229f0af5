"""Arithmetic on bytes in narrow integers is exact, or keeps the promises on fixed point."""

import random

import numpy as np
import pytest
from programs import explained, noise, piped

GREY = "input x: u8[h, w]\n"


def bell(sigma, radius):
    weights = np.exp(-((np.arange(-radius, radius + 1) / sigma) ** 2) / 2)
    return np.outer(weights, weights) / weights.sum() ** 2


def sharpening(amount, sigma, radius):
    kernel = -amount * bell(sigma, radius)
    kernel[radius, radius] += 1 + amount
    return kernel


def correlated(image, kernel, mode="reflect"):
    padded = np.pad(image.astype(np.float64), len(kernel) // 2, mode)
    windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape)
    return np.tensordot(windows, kernel, 2)


def hard_pictures(kernel):
    """Side by side: noise of every level, of the darkest, of the brightest and of both ends, and
    the patterns that drive each product, and the whole sum, to their extremes."""
    rng = np.random.default_rng(3)
    shape = (256, 160)
    signs = np.where(kernel > 0, 255, 0)
    lobes = np.tile(signs, (256 // len(signs) + 1, 160 // len(signs) + 1))[:256, :160]
    noises = [rng.integers(low, high, shape) for low, high in [(0, 256), (0, 24), (232, 256)]]
    ends = 255 * rng.integers(0, 2, shape)
    return np.hstack([*noises, ends, lobes, 255 - lobes, np.eye(*shape) * 255]).astype(np.uint8)


TIES = [0.1, 0.8, 0.1]
FILTERS = {
    "gaussian_blur(x, sigma=0.6, radius=2)": bell(0.6, 2),
    "gaussian_blur(x, sigma=3, radius=9)": bell(3, 9),
    "gaussian_blur(x, sigma=5, radius=15)": bell(5, 15),
    "u8(2.5 * x - 1.5 * gaussian_blur(f32(x), sigma=1.5, radius=3))": sharpening(1.5, 1.5, 3),
    "unsharp(x, sigma=1, radius=3, amount=3)": sharpening(3, 1, 3),
    f"convolve(x, row={TIES}, column=[1])": np.outer([0, 1, 0], TIES),
    "convolve(x, kernel=[[-0.3, 0.1, 0], [0.1, 0.9, 0.7], [0, -0.6, 0.1]], flip=false)": np.array(
        [[-0.3, 0.1, 0], [0.1, 0.9, 0.7], [0, -0.6, 0.1]]
    ),
}
# No 16 bits can hold the first within the bound. The second has flat values that are nearly ties.
LEFT_IN_FLOATS = {
    "unsharp(x, sigma=3, radius=9, amount=40)": sharpening(40, 3, 9),
    "u8(0.777 * gaussian_blur(f32(x), sigma=1, radius=3))": 0.777 * bell(1, 3),
}


@pytest.mark.parametrize("expression", FILTERS | LEFT_IN_FLOATS)
def test_fixed_point_keeps_its_bounds_on_the_hardest_pictures(expression):
    kernel = (FILTERS | LEFT_IN_FLOATS)[expression]
    text = f"{GREY}output y = {expression}"
    assert ("of i16" in explained(text)) == (expression in FILTERS)
    image = hard_pictures(kernel)
    got, exact = piped(text, image), correlated(image, kernel).clip(0, 255)
    assert np.abs(got - exact).max() <= 0.5 + 0.25
    # Exact ties go either way at random.
    unbiased = np.rint(exact + 1e-6 * (noise(*image.shape, dtype=np.float64) - 0.5))
    for part in np.hsplit(got - unbiased, 7)[:3]:
        assert abs(part.mean()) < 0.02

    side = len(kernel)
    flats = np.repeat(np.arange(256, dtype=np.uint8), side)[None].repeat(side, 0)
    wanted = np.rint(np.arange(256) * kernel.sum())
    np.testing.assert_array_equal(piped(text, flats)[side // 2, side // 2 :: side], wanted)


def test_what_is_not_a_byte_is_never_approximated():
    text = f"{GREY}b = gaussian_blur(f32(x), sigma=1, radius=3)\n"
    text += "output y = u8(b)\noutput z = u16(b)\noutput over = b > 127.49"
    image = noise(40, 90)
    wanted = correlated(image, bell(1, 3))
    _, wide, over = piped(text, image, results=3)
    assert np.abs(wide - wanted).max() <= 0.5001
    is_clear = np.abs(wanted - 127.49) > 1e-3
    np.testing.assert_array_equal(over[is_clear], (wanted > 127.49)[is_clear])


class Expressions:
    """Random arithmetic on bytes that is exact in f32, as text and as NumPy's result."""

    def __init__(self, seed, image):
        self.rng = random.Random(seed)
        self.planes = image.astype(np.float32)

    def leaf(self):
        channel = self.rng.randrange(3)
        text, plane = f"f32(x[..., {channel}])", self.planes[..., channel]
        if self.rng.random() < 0.7:
            return text, plane
        row, column = ([self.rng.choice([-2, -1, 0, 0.5, 1, 3]) for _ in range(3)] for _ in "xy")
        border, mode = self.rng.choice([("reflect",) * 2, ("replicate", "edge"), ("constant",) * 2])
        # Adding zero leaves no negative zero, whose sign a filter does not promise.
        call = f"(convolve({text}, {row=}, {column=}, flip=false, border={border}) + 0)"
        return call, correlated(plane, np.outer(column, row), mode).astype(np.float32) + 0

    def draw(self, depth):
        if depth == 0:
            return self.leaf()
        (a, p), (b, q) = self.draw(depth - 1), self.draw(self.rng.randrange(depth))
        k = self.rng.choice([-3, -1, -0.5, 0, 0.25, 2, 5, 100.5, 128])
        gain = self.rng.choice([-3, -1, -0.5, 0.25, 2])
        return self.rng.choice(
            [
                (f"({a} + {b})", p + q),
                (f"({a} - {b})", p - q),
                (f"({a} * {gain} + {k})", p * gain + k),
                (f"({b} - {a} / 4)", q - p / 4),
                (f"(min({a}, {b}) + 0)", np.minimum(p, q) + 0),
                (f"(max({a}, {k}) + 0)", np.maximum(p, np.float32(k)) + 0),
                (f"abs({a})", np.abs(p)),
                (f"(-{a})", -p),
                (f"select({a} > {k}, {a}, {b})", np.where(p > k, p, q)),
                (f"select({a} <= {b}, {k}, {b})", np.where(p <= q, np.float32(k), q)),
                (f"(({a} == {b}) * {b})", (p == q) * q),
                (f"(({a} < 99.3) * ({b} >= {k}))", np.float32((p < 99.3) * (q >= k))),
                (f"f32(u8({a}))", np.rint(p).clip(0, 255) + 0),
            ]
        )


@pytest.mark.parametrize("seed", range(6))
def test_arithmetic_that_is_exact_in_floats_is_exact_in_integers(seed):
    image = noise(21, 131, 3, seed=seed)
    image[:7] = np.uint8([0, 1, 128, 254, 255])[image[:7] % 5]
    expressions = Expressions(seed, image)
    lines, wanted = [], []
    for i, (kind, top) in enumerate([("u8", 255), ("f32", 0), ("u16", 65535), ("u8", 255)] * 2):
        text, values = expressions.draw(1 + i % 3)
        lines.append(f"output y{i} = {kind}({text})")
        wanted.append(np.rint(values).clip(0, top) if top else values)
    results = piped("\n".join(["input x: u8[h, w, 3]", *lines]), image, results=len(lines))
    for line, got, values in zip(lines, results, wanted, strict=True):
        np.testing.assert_array_equal(got, values, err_msg=line)


def test_an_integer_stands_for_no_negative_zero():
    x = np.uint8([[0, 0, 3, 3] * 20])
    text = f"{GREY}d = x - x[:, ::-1]\noutput a = 1 / -(x + x)\noutput b = 1 / (d * (x - 3))"
    with np.errstate(divide="ignore"):
        real = x.astype(np.float32)
        wanted = 1 / -(real + real), 1 / ((real - real[:, ::-1]) * (real - 3))
    for got, values in zip(piped(text, x, results=2), wanted, strict=True):
        np.testing.assert_array_equal(got, values)


def test_every_product_of_bytes_is_divided_exactly():
    a, b = np.mgrid[:256, :256].astype(np.uint8)
    text = "input a: u8[h, w]\ninput b: u8[h, w]\noutput y = u8(a * b / 255)\n"
    text += "output z = u8(a * b / 510)"
    product = a.astype(np.float64) * b
    for got, divisor in zip(piped(text, a, b, results=2), [255, 510], strict=True):
        np.testing.assert_array_equal(got, np.rint(product / divisor))


@pytest.mark.parametrize("gain", [1, 0.25, 9, 128])
def test_a_sum_of_squares_of_bytes_has_the_bits_of_floats(gain):
    a, b = noise(9, 131, 3), noise(9, 131, 3, seed=2)
    a[:2], b[:2] = 255, 0
    text = f"input a: u8[h, w, 3]\ninput b: u8[h, w, 3]\nd = (a - b) * {gain}\n"
    text += "output two = d[..., 0] ** 2 + d[..., 1] ** 2\n"
    text += "output three = d[..., 0] * d[..., 0] + d[..., 1] * d[..., 1] + d[..., 2] * d[..., 2]\n"
    text += "output unlike = d[..., 0] ** 2 + (d[..., 1] / 2) ** 2"
    red, green, blue = np.moveaxis(((a.astype(np.float64) - b) * gain) ** 2, 2, 0)
    wanted = [red + green, red + green + blue, red + green / 4]
    for got, values in zip(piped(text, a, b, results=3), wanted, strict=True):
        np.testing.assert_array_equal(got, values.astype(np.float32))


@pytest.mark.parametrize("shape", [(1, 1, 3), (67, 131, 3), (130, 2750, 3)])
def test_squared_differences_of_bytes_are_summed_exactly(shape):
    a, b = noise(*shape), noise(*shape, seed=2)
    text = "input a: u8[h, w, 3]\ninput b: u8[h, w, 3]\noutput y = sum((a - b) ** 2, axis=0)"
    np.testing.assert_array_equal(piped(text, a, b), ((a.astype(np.int64) - b) ** 2).sum(0))
