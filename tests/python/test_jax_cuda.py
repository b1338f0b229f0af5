"""sylvite.jax on a CUDA device, beside the plain package and JAX on the host."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sylvite
import sylvite.jax
from python.jax_calls import CALLS, call_of

try:
    GPU = jax.devices("cuda")[0]
except RuntimeError:
    GPU = None
CPU = jax.devices("cpu")[0]

pytestmark = pytest.mark.skipif(GPU is None, reason="JAX has no CUDA device")


def assert_matches(got, wanted, tolerance=1e-5):
    assert got.devices() == {GPU}
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    got, wanted = np.asarray(got, np.float64), np.asarray(wanted, np.float64)
    np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * np.abs(wanted).max())


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


@pytest.mark.parametrize("layout", ["nhwc", "nchw"])
@pytest.mark.parametrize("name", sorted(CALLS.keys() & vars(sylvite.jax).keys()))
def test_operators_and_their_gradients(name, layout):
    inputs, arguments = call_of(name, layout)
    function = functools.partial(getattr(sylvite.jax, name), **arguments)
    on_gpu = jax.device_put(inputs, GPU)
    with jax.transfer_guard("disallow"):
        result = function(*on_gpu)
    assert_matches(result, getattr(sylvite, name)(*inputs, **arguments))

    for place in (place for place, array in enumerate(inputs) if array.dtype.kind == "f"):
        gradient = jax.jit(jax.grad(lambda *xs: (function(*xs) ** 2).sum(), place))
        assert_matches(gradient(*on_gpu), gradient(*jax.device_put(inputs, CPU)), 1e-4)


@pytest.mark.parametrize("axes", [(0, 0), (0, None)])
def test_vmap_of_a_gradient(axes):
    a, b = noise(3, 2, 12, 17, 8), noise(3, 2, 12, 17, 8, seed=1)
    b = b[0] if axes[1] is None else b
    arguments = {"max_displacement": 2, "pad": 2}
    loss = jax.grad(lambda a, b: sylvite.jax.correlation(a, b, **arguments).sum(), (0, 1))
    found = jax.jit(jax.vmap(loss, axes))(*jax.device_put((a, b), GPU))
    dy = np.ones((2, 12, 17, 25), "float32")
    for index in range(3):
        other = b if axes[1] is None else b[index]
        wanted = sylvite.correlation_grad(a[index], other, dy, **arguments)
        for got, one in zip(found, wanted, strict=True):
            assert_matches(got[index], one)


@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.float16, 1e-3), (jnp.bfloat16, 8e-3)])
def test_halves(dtype, tolerance):
    a, b = noise(2, 20, 24, 32).astype(dtype), noise(2, 20, 24, 32, seed=1).astype(dtype)
    got = sylvite.jax.correlation(*jax.device_put((a, b), GPU), max_displacement=4, pad=4)
    assert_matches(got, sylvite.correlation(a, b, max_displacement=4, pad=4), tolerance)


def test_calls_with_scratch_are_in_order_with_the_work_around_them():
    """Patches and pyramids go through scratch memory, which XLA's own steps then reuse."""
    a, b = noise(2, 48, 64, 32), noise(2, 48, 64, 32, seed=1)
    coords = 20 + 8 * noise(2, 48, 64, 2, seed=2)

    def step(module, x, b, coords):
        patches = module.correlation(x, b, kernel_size=3, max_displacement=3, pad=4)
        samples = module.correlation_lookup(x, b, coords, radius=2, levels=3)
        return 0.5 * x + patches[..., :32] + 0.1 * samples[..., :32]

    wanted = a
    for _ in range(6):
        wanted = step(sylvite, wanted, b, coords)
    looped = jax.jit(
        lambda a, *rest: jax.lax.fori_loop(0, 6, lambda _, x: step(sylvite.jax, x, *rest), a)
    )
    on_gpu = jax.device_put((a, b, coords), GPU)
    for result in [looped(*on_gpu) for _ in range(5)]:
        assert_matches(result, wanted, 1e-4)


def test_scratch_comes_from_xla_and_goes_back():
    a = jax.device_put(noise(4, 96, 128, 16), GPU)
    call = jax.jit(lambda a: sylvite.jax.correlation(a, a, kernel_size=3, max_displacement=4))
    light = jax.jit(lambda a: a + 1)

    def allocations(function):
        function(a).block_until_ready()
        before = GPU.memory_stats()["num_allocs"]
        function(a).block_until_ready()
        return GPU.memory_stats()["num_allocs"] - before

    assert allocations(call) > allocations(light)
    before = GPU.memory_stats()["bytes_in_use"]
    for _ in range(20):
        size = call(a).block_until_ready().nbytes
    # XLA may not yet have freed the latest results.
    assert GPU.memory_stats()["bytes_in_use"] - before < 4 * size


def test_a_lack_of_scratch_is_an_error_and_later_calls_work():
    # The result is one pixel, but its patch is the mean of a volume of 260 GB.
    a = jax.device_put(noise(1, 256, 256, 1), GPU)
    huge = {"kernel_size": 255, "max_displacement": 500, "stride_1": 2, "pad": 500}
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"RESOURCE_EXHAUSTED.*correlation"):
        sylvite.jax.correlation(a, a, **huge).block_until_ready()
    assert_matches(sylvite.jax.max_pool(a, kernel=2), sylvite.max_pool(np.asarray(a), kernel=2))


def test_a_pipeline_with_a_traced_param():
    fused = sylvite.jax.compile("""
        input a: f32[h, w, 3]
        input b: f32[h, w, 3]
        param amount: f32 = 1.5
        output y = a * b + amount * gaussian_blur(a, sigma=1.5)
    """)
    plain = sylvite.compile(fused.text)
    a, b, dy = (noise(40, 50, 3, seed=seed) for seed in range(3))
    on_gpu = jax.device_put((a, b), GPU)
    assert_matches(fused(*on_gpu), plain(a, b))
    amounts = jax.device_put(np.float32([0.5, 3]), GPU)
    swept = jax.jit(jax.vmap(lambda amount: fused(*on_gpu, amount=amount)))(amounts)
    assert_matches(swept, np.stack([plain(a, b, amount=amount) for amount in (0.5, 3)]))
    gradient = jax.jit(jax.grad(lambda a, b: (fused(a, b, amount=2) * dy).sum()))
    assert_matches(gradient(*on_gpu), plain.grad(a, b, dy, amount=2, wrt="a"))
    on_cpu = gradient(*jax.device_put((a, b), CPU))
    assert on_cpu.devices() == {CPU}
    assert_matches(gradient(*on_gpu), on_cpu)
