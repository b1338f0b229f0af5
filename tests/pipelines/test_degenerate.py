"""Signed zeros, constants that are zero or not finite, and filters that reach nowhere."""

import numpy as np
import pytest
from programs import filtered, noise, piped

SPECIAL = [0, -0.0, 1, -1, 0.5, -2, 3, np.inf, -np.inf, np.nan]
NAMES = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log")},
    "pow": np.power,
    "min": np.minimum,
    "max": np.maximum,
    "select": np.where,
    "inf": np.inf,
}
both_floats = pytest.mark.parametrize(("name", "dtype"), [("f32", np.float32), ("f64", np.float64)])


def check_against_numpy(expressions, name, dtype):
    """T is a cast to the type. They share kernels, where the compiler could mix them up."""
    a, b = (grid.reshape(-1, 1) for grid in np.meshgrid(*[dtype(SPECIAL)] * 2))
    rows = [expression.replace("T(", f"{name}(") for expression in expressions]
    text = f"input a: {name}[n, 1]\ninput b: {name}[n, 1]\n"
    text += f"output y = concat({', '.join(f'transpose({row}, [1, 0])' for row in rows)}, axis=0)"
    for expression, got in zip(expressions, piped(text, a, b), strict=True):
        with np.errstate(all="ignore"):
            wanted = eval(expression, {**NAMES, "a": a, "b": b, "T": dtype}).ravel()
        np.testing.assert_allclose(got, wanted, rtol=2e-5, err_msg=expression)
        zero = wanted == 0
        np.testing.assert_array_equal(np.signbit(got[zero]), np.signbit(wanted[zero]), expression)


@both_floats
def test_zeros_keep_numpys_signs(name, dtype):
    expressions = ["abs(a)", "1 / abs(a)", "abs(a * b)", "-abs(-a)", "-a", "a + b", "a - b"]
    expressions += ["a * b", "a / b", "sqrt(a)", "pow(a, b)", "a ** 3", "a ** -1", "a ** -2"]
    expressions += ["a ** 9", "exp(a)", "log(a)", "select(b, a, -a)", "min(a, 1)", "max(a, -1)"]
    check_against_numpy(expressions, name, dtype)


@both_floats
def test_literal_zeros_keep_their_signs(name, dtype):
    expressions = ["a * 0", "a * -0.0", "a + 0", "a + -0.0", "0 - a", "-0.0 - a", "a - 0"]
    expressions += ["1 / select(a, T(0), T(-0.0))", "a / abs(T(-0.0))", "a / sqrt(T(-0.0))"]
    check_against_numpy(expressions, name, dtype)


@both_floats
def test_division_by_a_constant_zero(name, dtype):
    divisors = ["0", "-0.0", "(1 - 1)", "T(0)", "(T(2) - 2)", "abs(T(0))", "min(T(0), 1)"]
    divisors += ["select(b, T(0), 0)", "(b * 0)", "log(T(1))", "sqrt(T(0))"]
    expressions = [f"a / {divisor}" for divisor in divisors]
    expressions += ["a + T(1) / 0", "a + T(0) / 0", "a * T(0) ** -1", "a * pow(T(-0.0), -3)"]
    check_against_numpy(expressions, name, dtype)


@both_floats
@pytest.mark.parametrize("value", ["inf", "-inf", "(inf - inf)"])
def test_constants_that_are_not_finite(name, dtype, value):
    forms = ["a + K", "a * K", "a / K", "K / a", "min(a, K)", "max(K, a)", "pow(a, K)", "pow(K, a)"]
    forms += ["select(a < K, b, K)", "select(T(K), a, b)", "a * exp(T(K))", "a * log(T(K))"]
    forms += ["a * sqrt(T(K))", "a * abs(T(K))", "a * (T(K) == K)"]
    check_against_numpy([form.replace("K", value) for form in forms], name, dtype)


@pytest.mark.parametrize("shape", ["h, w, 4", "n, 4"])
def test_lists_and_integers(shape):
    x = np.uint8([[[0, 0, 0, 0], [7, 7, 7, 7]] * 9])
    x = x if shape.startswith("h") else x[0]
    with np.errstate(all="ignore"):
        outputs = {
            "x / 0": x / np.float32(0),
            "x / u8(0)": x / np.float32(0),
            "i32(x) / i32(0)": x / np.float64(0),
            "u8(x / 0)": np.uint8(x > 0) * 255,
            "i32(-x / 0)": np.int32(x > 0) * np.int32(-(2**31)),
            "x / [0, -0.0, 1, 0]": x / np.float32([0, -0.0, 1, 0]),
            "x / [0, 0, 0, 0]": x / np.float32(0),
            "x * [inf, -inf, 0 / 0, 1]": x * np.float32([np.inf, -np.inf, np.nan, 1]),
            "max(x, u8(0 / 0))": x,
            "min(x, u8(inf))": x,
            "min(i32(x), i32(inf))": np.int32(x),
            "max(i32(x), i32(0 / 0))": np.int32(x),
        }
    text = f"input x: u8[{shape}]\n" + "".join(
        f"output y{i} = {e}\n" for i, e in enumerate(outputs)
    )
    results = piped(text, x, results=len(outputs))
    for (expression, wanted), got in zip(outputs.items(), results, strict=True):
        np.testing.assert_array_equal(got, wanted, err_msg=expression, strict=True)


DIFFERENTIABLE = [
    "gaussian_blur(sigma=0)",
    "gaussian_blur(sigma=2, radius=0, border=constant)",
    "unsharp(sigma=0)",
    "box_blur(radius=0)",
    "box_blur(radius=0, border=wrap)",
    "convolve(kernel=[[2]])",
    "convolve(row=[2], border=replicate)",
    "pad(pads=0, border=reflect)",
    "pad_same(kernel=1)",
    "max_pool(kernel=1)",
    "avg_pool(kernel=1)",
]
OTHERS = [
    "gaussian_blur(sigma=0, alpha=true)",
    "box_blur(radius=0, alpha=true)",
    "median(radius=0)",
    "bilateral(radius=0)",
    "guided_filter(radius=0)",
    "adaptive_threshold(radius=0)",
    "erode(radius=0)",
    "close(radius=0)",
]


@pytest.mark.parametrize("call", DIFFERENTIABLE + OTHERS)
def test_a_filter_of_no_reach_beside_other_stages(call):
    x = noise(9, 21, 4, dtype=np.float32)
    chains = [f"{call} | resize(scale=0.5) | {call}", f"{call} | max_pool(kernel=2)"]
    text = "input x: f32[h, w, 4]\n" + "".join(
        f"output y{i} = x | {c}\n" for i, c in enumerate(chains)
    )
    for chain, got in zip(chains, piped(text, x, results=len(chains)), strict=True):
        np.testing.assert_allclose(got, filtered(chain, x), atol=1e-5, err_msg=chain)


def test_the_gradient_of_filters_of_no_reach_around_a_resize():
    x, dy = noise(8, 20, 3, dtype=np.float32), noise(4, 10, 3, dtype=np.float32)

    def gradient(chain):
        return piped(f"input x: f32[h, w, 3]\noutput y = x | {chain}", x, dy, flags=["--grad"])

    plain = gradient("resize(scale=0.5)")
    for call in DIFFERENTIABLE:
        got = gradient(f"{call} | resize(scale=0.5) | {call}")
        np.testing.assert_allclose(
            got, plain * (4 if "convolve" in call else 1), 1e-5, 0, True, call
        )
