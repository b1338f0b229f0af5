"""Tables, cheap powers, fused products and shared channels keep the results of the text."""

from pathlib import Path

import numpy as np
import pytest
from programs import all_fused, explained, filtered, noise, piped, run

RGB = "input x: u8[h, w, 3]\n"
BYTES = np.arange(3 * 256 * 5).reshape(5, 256, 3).astype(np.uint8)


def assert_rounded(got, wanted):
    assert np.abs(got - np.clip(wanted, 0, 255)).max() <= 0.501


@pytest.mark.parametrize("power", [0.45, 2.2])
def test_a_table_follows_the_params_of_each_call(power):
    text = f"{RGB}param p: f32\noutput y = u8(255 * (x / 255) ** p)"
    assert "tables: 1" in explained(text)
    got = piped(text, BYTES, flags=["--param", f"p={power}"])
    assert_rounded(got, 255 * (BYTES / 255) ** power)


@pytest.mark.parametrize(
    ("text", "gains"),
    [
        (f"{RGB}g = [1.1, 1, 0.85]", np.array([1.1, 1, 0.85])),
        ("input x: u8[h, w, 3]\ng = [[[1]], [[2]], [[3]], [[4]], [[5]]]", np.c_[1:6][..., None]),
    ],
    ids=["by channel", "by row"],
)
def test_a_curve_may_differ_from_place_to_place(text, gains):
    got = piped(f"{text}\noutput y = u8(100 * log(1 + x * g / 25))", BYTES)
    assert_rounded(got, 100 * np.log1p(BYTES * gains / 25))


@pytest.mark.parametrize("gains", [[1.1, 0.9], [1.1, 1, 0.85], [1.1, 1, 0.85, 0.5]])
def test_a_curve_with_a_gain_for_each_channel_is_a_table(gains):
    text = f"input x: u8[h, w, {len(gains)}]\noutput y = u8(100 * log(1 + x * {gains} / 25))"
    assert "tables: 1" in explained(text)


@pytest.mark.parametrize("gains", ["g", "k * [2, 1, 3]", "mean(x, axis=[0, 1]) / 100"])
def test_a_curve_follows_gains_that_come_at_the_call(gains):
    text = f"{RGB}input g: f32[3]\nparam k: f32 = 0.5\n"
    text += f"output y = u8(60 * log(1 + x * ({gains}) / 25))\noutput z = g"
    image, given = noise(70, 131, 3), np.float32([1, 0.5, 1.5])
    wanted = image.mean((0, 1)) / 100 if "mean" in gains else given
    assert_rounded(piped(text, image, given, results=2)[0], 60 * np.log1p(image * wanted / 25))


def test_channels_that_share_a_curve_look_it_up_once_each():
    mixed = (
        "c[..., 0:1] * [0.4, 0.2, 0] + c[..., 1:2] * [0.3, 0.7, 0.1] + c[..., 2:3] * [0.3, 0, 1]"
    )
    text = f"{RGB}c = srgb_to_linear(x)\noutput y = {mixed}"
    assert "tables: 1" in explained(text)
    image = noise(9, 75, 3)
    matrix = np.array([[0.4, 0.2, 0], [0.3, 0.7, 0.1], [0.3, 0, 1]])
    wanted = filtered("srgb_to_linear", image) @ matrix
    np.testing.assert_allclose(piped(text, image), wanted, atol=2e-6)


@pytest.mark.parametrize("size", [(1, 1), (40, 75)])
def test_a_table_may_stand_between_two_filters(size):
    chain = "median | gamma(gamma=2.2) | median(border=reflect)"
    text = f"{RGB}output y = x | {chain}"
    Path("fused.json").write_text(all_fused(text))
    assert "table_index" in explained(text, "--schedule", "fused.json")
    image = noise(*size, 3)
    got = piped(text, image, flags=["--schedule", "fused.json"])
    np.testing.assert_array_equal(got, filtered(chain, image))


def test_constant_powers_keep_numpys_rules():
    powers = ["1 / 3", "2 / 3", "-1 / 3", "1.5", "-0.5", "0.25", "2.75", "7 / 3", "0.45", "-1.1"]
    special = [0, -0.0, -1, -1e-40, 1e-40, 3e38, np.inf, -np.inf, np.nan]
    x = np.float32([*special, *np.geomspace(1e-12, 1e12, 4000)])
    outputs = "".join(f"output y{i} = x ** ({power})\n" for i, power in enumerate(powers))
    results = piped(f"input x: f32[n]\n{outputs}", x, results=len(powers))
    for power, got in zip(powers, results, strict=True):
        with np.errstate(all="ignore"):
            wanted = np.power(x.astype(np.float64), eval(power)).astype(np.float32)
        np.testing.assert_allclose(got, wanted, rtol=4e-6, atol=1e-44, err_msg=power)


def test_a_guarded_power_is_right_on_both_sides_of_its_guard():
    x = np.float32([-np.inf, -8, 0, 1e-40, 0.001, 0.01, 0.0101, 27, np.inf, np.nan])
    text = "input x: f32[n]\nroot = x ** (1 / 3)\noutput y = select(x > 0.01, root, x)\noutput root"
    guarded, root = piped(text, x, results=2)
    with np.errstate(all="ignore"):
        wanted = np.power(x.astype(np.float64), 1 / 3)
    np.testing.assert_allclose(root, wanted, rtol=1e-6)
    np.testing.assert_allclose(guarded, np.where(x > np.float32(0.01), wanted, x), rtol=1e-6)


def test_products_that_are_fused_with_sums_keep_nan_and_infinity():
    values = np.float32([0, 1, -2, 3e38, np.inf, -np.inf, np.nan])
    a, b = np.meshgrid(values, values)
    with np.errstate(all="ignore"):
        mixed = a * b + 1
        outputs = {
            "a * b + 1": mixed,
            "a * 0.5 - b * 0.25": a * 0.5 - b * 0.25,
            "a * 0.5 - a * 0.5": a * 0.5 - a * 0.5,
            "a * 0.5 - a": a * 0.5 - a,
            "select(b * a + 2 != b * a + 2, 7, 0)": np.where(np.isnan(mixed), 7, 0),
            "b * a + 3 == inf": mixed == np.inf,
            "u8(b * a + 4)": np.nan_to_num(mixed + 3, nan=0).clip(0, 255),
        }
    text = "input a: f32[h, w]\ninput b: f32[h, w]\n"
    text += "".join(f"output y{i} = {one}\n" for i, one in enumerate(outputs))
    for (one, wanted), got in zip(outputs.items(), piped(text, a, b, results=7), strict=True):
        np.testing.assert_array_equal(got, wanted, err_msg=one)


def test_the_users_own_products_are_fused():
    text = "input x: f32[n]\nparam k: f32\noutput y = x * x - k"
    if "baseline" in explained(text):
        pytest.skip("this CPU has no FMA")
    x = np.full(40, 1 + 2.0**-12, np.float32)
    got = piped(text, x, flags=["--param", f"k={1 + 2.0**-11}"])
    np.testing.assert_array_equal(got, np.full(40, 2.0**-24))


def colour_matrices(count):
    step = "x = x[..., 0:1] * m[:, 0] + x[..., 1:2] * m[:, 1] + x[..., 2:3] * m[:, 2]\n"
    return f"{RGB}input m: f32[3, 3]\n{step * count}output y = u8(x)"


def test_colour_matrices_in_a_row_are_one_kernel_that_grows_with_their_number():
    sizes = []
    for count in (1, 5):
        assert ": 1 kernel" in explained(colour_matrices(count))
        run("sylvite-gen", "compile", "given.syl", "--target", "host", "-o", ".")
        sizes.append(Path("libgiven.a").stat().st_size)
    assert sizes[1] < 5 * sizes[0]
    image = noise(5, 77, 3)
    matrix = np.float32([[0.9, 0.2, -0.1], [0.1, 0.8, 0.1], [-0.2, 0.1, 1.1]])
    wanted = image @ np.linalg.matrix_power(matrix.T.astype(np.float64), 5)
    assert_rounded(piped(colour_matrices(5), image, matrix), wanted)


@pytest.mark.parametrize("channels", [3, 4])
def test_packed_pixels_are_shuffled_rightly_at_any_width(channels):
    text = f"input x: u8[h, w, {channels}]\n"
    parts = {
        "x[..., ::-1]": lambda x: x[..., ::-1],
        "x[:, ::2, :3]": lambda x: x[:, ::2, :3],
        "u8(x[1:, :, 1:2] * 0.375 + x[1:] * 0.3)": lambda x: x[1:, :, 1:2] * 0.375 + x[1:] * 0.3,
        "max(x[2:, :, :1], x[2:])": lambda x: np.maximum(x[2:, :, :1], x[2:]),
    }
    text += "".join(f"output y{i} = {part}\n" for i, part in enumerate(parts))
    for width in (1, 31, 64, 135):
        image = noise(4, width, channels)
        for got, part in zip(piped(text, image, results=4), parts.values(), strict=True):
            assert_rounded(got.astype(np.float64), part(image))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("border", "mode"),
    [("reflect",) * 2, ("replicate", "edge"), ("constant",) * 2, ("wrap",) * 2],
)
def test_packed_rows_are_summed_before_their_channels_are_parted(channels, border, mode):
    text = f"input x: f32[h, w, {channels}]\n"
    text += f"t = convolve(x, row=[1], column=[1, 2, 5, -3, 7], flip=false, border={border})\n"
    text += "output y = t[::2, ::2, ::-1]"
    for height in [2, 37]:
        x = noise(height, 91, channels).astype(np.float32)
        padded = np.pad(x, [(2, 2), (0, 0), (0, 0)], mode)
        wanted = sum(k * padded[i : i + height] for i, k in enumerate([1, 2, 5, -3, 7]))
        np.testing.assert_array_equal(piped(text, x), wanted[::2, ::2, ::-1])


@pytest.mark.parametrize(("kind", "dtype"), [("f32", np.float32), ("i32", np.int32)])
def test_wide_samples_keep_their_pixels_and_channels(kind, dtype):
    x = np.random.default_rng(1).permutation(5 * 131 * 3).reshape(5, 131, 3).astype(dtype)
    text = f"input x: {kind}[h, w, 3]\n"
    text += "output y = stack(x[..., 2], max(x[..., 0], x[..., 1]), x[..., 0], axis=-1)\n"
    text += "output z = x[:, :-1:2] - 3 * x[:, 1::2] + x[:, 2::2]"
    y, z = piped(text, x, results=2)
    np.testing.assert_array_equal(y, np.dstack([x[..., 2], x[..., :2].max(2), x[..., 0]]))
    np.testing.assert_array_equal(z, x[:, :-1:2] - 3 * x[:, 1::2] + x[:, 2::2])
