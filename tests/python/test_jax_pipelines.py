"""sylvite.jax.compile, on the CPU."""

import pickle
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sylvite
import sylvite.jax

# b has no gradient, since it is rounded. The inputs and outputs are not all floats.
TEXT = """
input mask: u8[h, w]
input a: f32[h, w]
input b: f32[h, w]
input c: f32[h, w]
param gain: f32 = 2
param rows: size = 2
output count = u8(mask + 1)
output y = gain * a * c * f32(mask) + f32(u8(b))
output top = a[:rows] * a[:rows]
"""
RANDOM = np.random.default_rng(0)
MASK = RANDOM.integers(0, 3, (4, 5), dtype="uint8")
A, B, C = RANDOM.uniform(1, 9, (3, 4, 5)).astype("float32")


@pytest.fixture(autouse=True)
def on_cpu():
    with jax.default_device(jax.devices("cpu")[0]):
        yield


@pytest.fixture
def fused():
    return sylvite.jax.compile(TEXT)


@pytest.mark.parametrize("params", [{}, {"gain": 0.5, "rows": 3}])
def test_results_are_the_plain_ones(fused, params):
    wanted = sylvite.compile(TEXT)(MASK, A, B, C, **params)
    for function in (
        fused,
        pickle.loads(pickle.dumps(fused)),
        jax.jit(fused, static_argnames="rows"),
    ):
        for got, one in zip(function(MASK, A, B, C, **params), wanted, strict=True):
            np.testing.assert_array_equal(got, one, strict=True)


def test_only_the_needed_gradients_are_computed_from_the_results_that_are_used(fused):
    def loss(a, c):
        return fused(MASK, a, B, c, gain=3)[1].sum()

    da, dc = jax.grad(loss, (0, 1))(A, C)
    np.testing.assert_allclose(da, 3 * C * MASK, 1e-6)
    np.testing.assert_allclose(dc, 3 * A * MASK, 1e-6)
    text = jax.jit(jax.grad(loss, 1)).lower(A, C).as_text()
    assert re.findall(r'inputs = "(\d+)", outputs = "(\d+)"', text) == [("111110", "001")]
    top = jax.grad(lambda a: fused(MASK, a, B, C, rows=1)[2].sum())(A)
    np.testing.assert_allclose(top, 2 * A * (np.arange(4) < 1)[:, None], 1e-6)


def test_vmap_of_a_gradient_over_an_input_and_a_param(fused):
    gradient = jax.grad(lambda a, c, gain: fused(MASK, a, B, c, gain=gain)[1].sum())
    mapped = jax.vmap(jax.vmap(gradient, (None, 0, None)), (None, None, 0))
    cs, gains = np.stack([B, C]), np.float32([1, 2, 5])
    wanted = gains[:, None, None, None] * cs * MASK
    np.testing.assert_allclose(jax.jit(mapped)(A, cs, gains), wanted, 1e-6, strict=True)


def test_a_gradient_of_a_vmap_that_shares_an_input(fused):
    mapped = jax.vmap(lambda a, c: fused(MASK, a, B, c)[1], (None, 1))
    da, dc = jax.grad(lambda a, cs: mapped(a, cs).sum(), (0, 1))(A, np.stack([B, C], 1))
    np.testing.assert_allclose(da, 2 * (B + C) * MASK, 1e-6)
    np.testing.assert_allclose(dc, np.stack([2 * A * MASK] * 2, 1), 1e-6, strict=True)


def test_an_executable_outlives_its_pipeline():
    text = "input x: f32[]\nparam step: i32\noutput y = x + f32(step)"
    fused = sylvite.jax.compile(text)
    with pytest.raises(ValueError, match="step has no default"):
        fused(1.0)
    executable = jax.jit(fused).lower(1.0, step=2).compile()
    del fused
    sylvite._jit.libraries_of.cache_clear()
    sylvite._jax.pipeline._differentiable.cache_clear()
    assert executable(1.0, step=4) == 5


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda f: f(MASK, A), ValueError, "but 2 were given"),
        (lambda f: f(MASK, A, B, C[:2]), ValueError, r"c has shape \(2, 5\)"),
        (lambda f: f(A, A, B, C), ValueError, "mask is float32 of rank 2, but must be uint8"),
        (lambda f: f(MASK, A, B, C, gian=1), ValueError, "no param called gian"),
        (lambda f: f(MASK, A, B, C, gain="x"), ValueError, "gain is 'x'"),
        (lambda f: f(MASK, A, B, C, gain=jnp.ones(2)), ValueError, "must be a number"),
        (lambda f: f(MASK, A, B, C, rows=1.5), ValueError, "rows is 1.5"),
        (lambda f: jax.jit(f)(MASK, A, B, C, rows=1), TypeError, "rows is traced"),
        (
            lambda f: jax.grad(lambda b: f(MASK, A, b, C)[1].sum())(B),
            ValueError,
            "d_b cannot be computed",
        ),
        (
            lambda f: jax.grad(lambda gain: f(MASK, A, B, C, gain=gain)[1].sum())(1.0),
            ValueError,
            "gain has no gradient: declare it as an input",
        ),
    ],
)
def test_bad_calls_are_refused_as_they_are_traced(fused, call, kind, cause):
    with pytest.raises(kind, match=cause):
        call(fused)
