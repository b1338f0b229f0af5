"""Gradients match finite differences. SYLVITE_TEST_ROUNDS multiplies the seeds."""

import os

import numpy as np
import pytest
from pipelines.random_graph import RandomGraph
from programs import EXAMPLES, noise, piped

ROUNDS = int(os.environ.get("SYLVITE_TEST_ROUNDS", "1"))


def listed(results):
    return results if isinstance(results, list) else [results]


def check_gradient(text, inputs, outputs=1, tables=()):
    """Compares slopes along random directions, one input at a time."""
    rng = np.random.default_rng(5)

    def results(arrays):
        return listed(piped(text, *arrays, *tables, results=outputs))

    weights = [rng.standard_normal(result.shape) for result in results(inputs)]
    gradients = listed(
        piped(text, *inputs, *tables, *weights, results=len(inputs), flags=["--grad"])
    )
    for i, gradient in enumerate(gradients):
        direction = rng.standard_normal(inputs[i].shape)
        step = 1e-7
        ahead, behind = (
            results([x + sign * step * direction if j == i else x for j, x in enumerate(inputs)])
            for sign in (1, -1)
        )
        changes = [(a - b) / (2 * step) * w for a, b, w in zip(ahead, behind, weights, strict=True)]
        scale = sum(np.sqrt(np.square(change).sum()) for change in changes)
        slope = sum(change.sum() for change in changes)
        assert (gradient * direction).sum() == pytest.approx(slope, abs=1e-5 * scale + 1e-6), (
            f"{inputs[i].shape}\n{text}"
        )


@pytest.mark.parametrize("by_index", [False, True])
@pytest.mark.parametrize("seed", range(1000, 1000 + 16 * ROUNDS))
def test_random_graphs(seed, by_index):
    graph = RandomGraph(seed, np.float64, steps=4, by_index=by_index)
    for size in [(1, 1, 1), (2, 3, 2), (1, 23, 41)]:
        check_gradient(graph.text, graph.inputs(*size), outputs=2)


@pytest.mark.parametrize(
    "expression",
    [
        "sobel(x)",
        "harris(x, window=4)",
        "x | unsharp(sigma=0.6, amount=2) | invert(alpha=true) | rotate | flip",
        "warp(x, 7 * x[..., :2] - 3, border=reflect)",
        "letterbox(x, size=[9, 14], method=bicubic)",
        "resize(x, size=[40, 3], method=lanczos, antialias=false)",
        "resize(x, scale=[3.3, 0.7], method=nearest_floor)",
        "max_pool(x, kernel=3, stride=2, dilation=[2, 1], padding=same)",
        "integral_image(x, squared=true)",
        "pad(x, pads=[30, 1, 0, 25], border=reflect)",
        "pow(x + 1, x[..., :1]) + transpose(x, [2, 0, 1])[1, :, :, None]",
        "concat(x[1::2, ::-3], min(x, 0.5)[:, ::-3], axis=0)",
        "correlation(x[None], sqrt(x)[None], max_displacement=2, pad=3, kernel_size=3, stride_1=2)",
    ],
)
def test_each_adjoint(expression):
    for shape in [(4, 3, 3), (75, 130, 3)]:
        check_gradient(
            f"input x: f64[h, w, 3]\noutput y = {expression}", [noise(*shape, dtype=np.float64)]
        )


def test_a_broadcast_input_sums_its_gradient():
    text = (
        "input x: f64[h, w, 3]\ninput gain: f64[3]\ninput bias: f64[]\noutput y = x * gain + bias"
    )
    check_gradient(text, [noise(9, 40, 3, dtype=np.float64), np.array([1.0, 2, 3]), np.array(0.5)])


def test_the_five_families():
    text = (EXAMPLES / "five_families.syl").read_text().replace("f32[", "f64[")
    inputs = [noise(2, 10, 14, 4, dtype=np.float64, seed=seed) for seed in (1, 2)]
    check_gradient(text, inputs, tables=[np.tile(np.int32([2, 8, 1, 3, 2, 99]), (8, 1))])


@pytest.mark.parametrize(("name", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_a_discarded_value_adds_nothing_though_it_is_not_finite(name, dtype):
    x = dtype([-4, -1, 0, 4] * 9)
    slopes = {
        "select({0} > 0, sqrt({0}), {0})": [1, 1, 1, 1 / 4],
        "select({0} <= 0, 0, {0} * log({0}))": [0, 0, 0, np.log(4) + 1],
        "select({0} != 0, 8 / {0}, 0)": [-1 / 2, -8, 0, -1 / 2],
        "select({0} > 0, {0} ** -0.5, 0)": [0, 0, 0, -1 / 16],
        "select({0} > 0, pow({0}, {0}), 0)": [0, 0, 0, 256 * (np.log(4) + 1)],
        "select({0} > 0, sqrt(sqrt({0} * 4)), select({0} < 0, log(-{0}), 0))": [
            -1 / 4,
            -1,
            0,
            1 / 8,
        ],
        "select({0} > 9, {0} * inf + {0} / 0, {0})": [1, 1, 1, 1],
        "min(exp(500 * {0}), 0.5)": [0, 0, 0, 0],
        "max(log(abs({0})), 1)": [-1 / 4, 0, 0, 1 / 4],
        "clamp(1 / {0}, -0.5, 0.5)": [-1 / 16, 0, 0, -1 / 16],
        "({0} > 0) * sqrt(max({0}, 0))": [0, 0, 0, 1 / 4],
        "sqrt({0} * ({0} > 0))": [0, 0, 0, 1 / 4],
        "log({0})[3::4]": [0, 0, 0, 1 / 4],
    }
    text = "".join(
        f"input x{i}: {name}[n]\noutput y{i} = {expression.format(f'x{i}')}\n"
        for i, expression in enumerate(slopes)
    )
    upstream = [np.ones(9 if "::" in expression else 36, dtype) for expression in slopes]
    found = piped(text, *[x] * len(slopes), *upstream, results=len(slopes), flags=["--grad"])
    for (expression, wanted), got in zip(slopes.items(), found, strict=True):
        np.testing.assert_allclose(got, wanted * 9, rtol=1e-5, atol=1e-30, err_msg=expression)


@pytest.mark.parametrize(
    "expression",
    [
        "gaussian_blur(sqrt(x), sigma=0.5)",
        "sobel(x)",
        "harris(x)",
        "f32(integral_image(x, squared=true)[1:, 1:])",
        "warp(x, x * 0.5)",
        "max_pool(x * x, kernel=3, stride=1, padding=same)",
    ],
)
def test_a_masked_hole_does_not_reach_the_gradient_through_an_operator(expression):
    text = (
        f"input x: f32[h, w, 2]\ninput kept: u8[h, w, 1]\noutput y = select(kept, {expression}, 0)"
    )
    x = noise(20, 24, 2, dtype=np.float32) + 0.1
    holed = x.copy()
    holed[16, 18] = np.nan
    kept = np.zeros((20, 24, 1), np.uint8)
    kept[:10] = 1
    wanted, got = (piped(text, given, kept, x, flags=["--grad"]) for given in (x, holed))
    assert wanted.any()
    np.testing.assert_array_equal(got, wanted)


def test_a_slope_that_is_used_may_still_be_infinite():
    x, dy = np.float32([0, -1]), np.float32([1, 1])
    got = piped("input x: f32[n]\noutput y = sqrt(x)", x, dy, flags=["--grad"])
    np.testing.assert_array_equal(got, [np.inf, np.nan])
