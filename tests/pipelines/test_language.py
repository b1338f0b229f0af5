"""The meaning of pipeline text, against NumPy."""

import numpy as np
import pytest
from programs import noise, piped

SPECIAL = np.float32([0, -0.0, 1, -1, 0.5, -2, 3, 1e-40, 88.5, -100, 3e38, np.inf, -np.inf, np.nan])


@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_functions_keep_numpys_rules_for_special_values(dtype):
    functions = {
        "a + b": np.add,
        "a - b": np.subtract,
        "a * b": np.multiply,
        "a / b": np.divide,
        "pow(a, b)": np.power,
        "min(a, b)": np.minimum,
        "max(a, b)": np.maximum,
        "a < b": np.less,
        "a >= b": np.greater_equal,
        "a == b": np.equal,
        "a != b": np.not_equal,
        "exp(a)": lambda a, _: np.exp(a),
        "log(a)": lambda a, _: np.log(a),
        "sqrt(a)": lambda a, _: np.sqrt(a),
        "a * 0 + (b - b)": lambda a, b: a * 0 + (b - b),
        "-abs(a) ** 3": lambda a, _: -(abs(a) ** 3),
        "select(a, b, 7)": lambda a, b: np.where(a != 0, b, 7),
        "clamp(a, -1, 2)": lambda a, _: np.clip(a, -1, 2),
    }
    a, b = np.meshgrid(*[SPECIAL.astype(f"f{int(dtype[1:]) // 8}")] * 2)
    outputs = "".join(f"output y{i} = {text}\n" for i, text in enumerate(functions))
    results = piped(
        f"input a: {dtype}[h, w]\ninput b: {dtype}[h, w]\n{outputs}", a, b, results=len(functions)
    )
    for (text, function), got in zip(functions.items(), results, strict=True):
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(got, function(a, b), rtol=2e-5, atol=1e-44, err_msg=text)


@pytest.mark.parametrize(("name", "function"), [("exp", np.exp), ("log", np.log)])
def test_exp_and_log_are_within_five_units_of_the_last_place(name, function):
    random = np.random.default_rng(1)
    x = np.concatenate(
        [
            random.integers(0, 2**32, 50_000, np.uint32).view(np.float32),
            np.float32(random.uniform(-110, 90, 50_000)),
            np.float32(random.uniform(0.5, 2, 50_000)),
        ]
    )
    got = piped(f"input x: f32[n]\noutput y = {name}(x)", x)
    with np.errstate(all="ignore"):
        exact = function(np.float64(x))
        wanted = np.float32(exact)
    finite = np.isfinite(wanted)
    np.testing.assert_array_equal(got[~finite], wanted[~finite])
    assert np.all(abs(got[finite] - exact[finite]) <= 5 * np.spacing(abs(wanted[finite])))


def test_arithmetic_never_wraps_and_casts_round_to_even():
    x = np.uint8([[0, 1, 3, 5, 200, 255]])
    outputs = {
        "x + x": np.float32([[0, 2, 6, 10, 400, 510]]),
        "u8(x / 2)": np.uint8([[0, 0, 2, 2, 100, 128]]),
        "u8(100 - x * 2)": np.uint8([[100, 98, 94, 90, 0, 0]]),
        "u16(x / x * 70000)": np.uint16([[0] + [65535] * 5]),
        "i32(x * -1e7)": np.int32([[0, -1e7, -3e7, -5e7, -2e9, -(2**31)]]),
        "i32(x) + 16777217": np.float64(x) + 16777217,
        "min(x, 4)": np.minimum(x, 4),
        "min(x, 4.5)": np.minimum(x, np.float32(4.5)),
        "x > 3": np.uint8(x > 3),
        "convert(x, type=f32)": x / np.float32(255),
        "x": x,
        "2 * 3": np.float32(6),
    }
    text = "input x: u8[1, w]\n" + "".join(f"output y{i} = {e}\n" for i, e in enumerate(outputs))
    for (expression, wanted), got in zip(
        outputs.items(), piped(text, x, results=len(outputs)), strict=True
    ):
        np.testing.assert_array_equal(got, wanted, err_msg=expression, strict=True)


def test_indexing_is_numpys():
    x = noise(9, 70, 3)
    indices = [
        "[..., 0]",
        "[..., ::-1]",
        "[1:-1, -30:]",
        "[::2, 5:900:7, 1:]",
        "[None, -1]",
        "[7:2:-2, ::-1, None]",
        "[:, 3]",
    ]
    text = "input x: u8[h, w, 3]\n" + "".join(
        f"output y{i} = x{e}\n" for i, e in enumerate(indices)
    )
    for index, got in zip(indices, piped(text, x, results=len(indices)), strict=True):
        np.testing.assert_array_equal(got, eval("x" + index), err_msg=index, strict=True)


def test_concat_transposition_and_broadcasting():
    # Products of these are exact, and so the same whether or not they are fused with a sum.
    x, row = noise(5, 40, 3), noise(40, 1) / np.float32(256)
    text = """
        input x: u8[h, w, 3]
        input row: f32[w, 1]
        output a = concat(x[..., 2:], x, x[..., :1])
        output b = concat([x, x[:, ::-1]], axis=1) | transpose(axes=[1, 2, 0])
        output c = x * row - [1, 2, 3]
        output d = concat(x[:1] * 0.5, x, axis=0)
    """
    wanted = [
        np.concatenate([x[..., 2:], x, x[..., :1]], -1),
        np.concatenate([x, x[:, ::-1]], 1).transpose(1, 2, 0),
        x * row - np.float32([1, 2, 3]),
        np.concatenate([x[:1] * np.float32(0.5), x]),
    ]
    for got, array in zip(piped(text, x, row, results=4), wanted, strict=True):
        np.testing.assert_array_equal(got, array, strict=True)


def test_params_feed_arithmetic_and_run_time_arguments():
    x = noise(4, 4, dtype=np.float32)
    text = "input x: f32[h, w]\nparam edge: f32 = 2\nparam count: i32\n"
    text += "output y = pad(x, pads=1, value=edge) * count"
    for edge, flags in [(2, []), (-5, ["--param", "edge=-5"])]:
        got = piped(text, x, flags=["--param", "count=3", *flags])
        np.testing.assert_array_equal(got, np.pad(x, 1, constant_values=edge) * 3)


def test_an_empty_batch_gives_an_empty_result():
    text = "input x: u8[n, h, w, 3]\noutput y = x | integral_image | f32 | resize(size=4)"
    assert piped(text, noise(0, 5, 6, 3)).shape == (0, 4, 4, 3)


def test_a_file_as_windows_saves_it_means_the_same():
    text = "\ufeff# Резкость, 锐化\r\ninput\tx : u8[h,w]\r\n\r\n"
    text += "output y = x  # é\r\n\t| sobel(output = dx,)"
    x = noise(5, 6)
    np.testing.assert_array_equal(
        piped(text, x), piped("input x: u8[h, w]\noutput y = sobel(x, output=dx)", x)
    )
