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


@pytest.mark.parametrize("seed", range(1000, 1000 + 16 * ROUNDS))
def test_random_graphs(seed):
    graph = RandomGraph(seed, np.float64, steps=4)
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
