"""The real PyTorch, CuPy and JAX on a CUDA device. Each test skips without the device or library.

Tests of ordering hold a stream up with a kernel that spins, so that work which is out of order
reads memory before it has been written. Each first makes its calls once, since loading a kernel or
allocating memory may wait for the whole device.
"""

import os

import numpy as np
import pytest
import sylvite
import sylvite.torch
import torch
from programs import noise

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

SPIN_CYCLES = 200_000_000
X = noise(300, 400, 3, dtype=np.float32)


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    module = pytest.importorskip("jax")
    if module.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    return module


@pytest.fixture(params=["operator", "pipeline"])
def invert(request):
    if request.param == "operator":
        return sylvite.invert
    return sylvite.compile("input x: f32[h, w, 3]\noutput y = 1 - x")


def hold_up(handle=0):
    stream = torch.cuda.ExternalStream(handle) if handle else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(SPIN_CYCLES)


def test_pytorch_calls_run_on_its_current_stream(invert):
    source, side = torch.from_numpy(X).cuda(), torch.cuda.Stream()
    torch.cuda.synchronize()
    for held in (side.cuda_stream, side.cuda_stream, 0):
        with torch.cuda.stream(side):
            source = source.flip(0)
            hold_up(held)
            x = source / 2
            assert torch.equal(invert(x), 1 - x)


def test_cupy_calls_run_on_its_current_stream(cupy, invert):
    with cupy.cuda.Stream(non_blocking=True) as side:
        source = cupy.asarray(X)
        for scale, held in enumerate((side.ptr, side.ptr, 0), 1):
            hold_up(held)
            y = invert(source * scale)
            assert isinstance(y, cupy.ndarray)
            np.testing.assert_array_equal(y.get(), 1 - X * scale)


def test_jax_calls_wait_for_their_inputs_and_finish_before_their_results_are_read(jax, invert):
    @jax.jit
    def slowly_scaled(x, scale):
        square = jax.numpy.ones((4096, 4096)) * (x[0, 0, 0] + 1)
        for _ in range(20):
            square = jax.numpy.tanh(square @ square)
        return jax.numpy.where(square.min() > 0, x * scale, 0)

    source = jax.numpy.asarray(X)
    for scale in (1, 2, 4, 8):
        if scale > 2:
            hold_up()
        y = invert(slowly_scaled(source, scale))
        assert isinstance(y, jax.Array) and y.device == source.device
        np.testing.assert_array_equal(y + 0, 1 - X * scale)


def test_libraries_on_different_streams_can_be_mixed(cupy, invert):
    out = torch.empty(X.shape, device="cuda")
    side = torch.cuda.Stream()
    with cupy.cuda.Stream(non_blocking=True) as other, torch.cuda.stream(side):
        source = cupy.asarray(X)
        for scale, held in enumerate((other.ptr, other.ptr, side.cuda_stream), 1):
            hold_up(held)
            x = source * scale
            invert(x, out=out)
            x.fill(0)
            np.testing.assert_array_equal(out.cpu(), 1 - X * scale)


def test_cupy_views_are_read_where_they_lie(cupy, invert):
    view = (slice(None, None, -1), slice(1, None, 3), slice(None, None, -1))
    np.testing.assert_array_equal(invert(cupy.asarray(X)[view]).get(), 1 - X[view])


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_jax_loses_no_bits(jax, platform):
    x = jax.device_put(np.full((300, 300), 65535, np.uint16), jax.devices(platform)[0])
    for is_wide, kind in ((False, np.ndarray), (True, jax.Array)):
        with jax.enable_x64(is_wide):
            sums = sylvite.integral_image(x)
            assert isinstance(sums, kind) and int(sums[-1, -1]) == 300 * 300 * 65535
    with pytest.raises(ValueError, match="immutable"):
        sylvite.invert(x, out=x + 0)


def test_gradients_match_the_cpus():
    def gradients(device):
        maps = [noise(2, 16, 20, 40, dtype=np.float32, seed=seed) for seed in (1, 2)]
        a, b = (torch.tensor(values, device=device, requires_grad=True) for values in maps)
        volume = sylvite.torch.correlation(a, b, max_displacement=4, pad=4)
        pooled = sylvite.torch.avg_pool(volume, kernel=2)
        return torch.autograd.grad(pooled.square().sum(), (a, b))

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.testing.assert_close(gradients("cuda"), gradients("cpu"), check_device=False)


def test_a_captured_call_replays_on_new_values(invert):
    x, graph = torch.zeros(X.shape, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = invert(x)
    for scale in (1, 2):
        x.copy_(torch.from_numpy(X * scale))
        graph.replay()
        np.testing.assert_array_equal(y.cpu(), 1 - X * scale)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: sylvite.gaussian_blur(x, sigma=2),
        lambda x: sylvite.normalize(x, mean=[1, 2, 3]),
        lambda x: sylvite.integral_image(x),
        lambda x: sylvite.invert(X, out=x),
    ],
    ids=["scratch", "table", "scan", "host_input"],
)
def test_a_call_that_would_replay_wrongly_is_refused_in_a_capture(call):
    x, side = torch.from_numpy(X).cuda(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        wanted = call(x).clone()  # This leaves scratch in the pool, where a capture could find it.
    with torch.cuda.graph(torch.cuda.CUDAGraph(), stream=side):
        x.add_(1)
        with pytest.raises(ValueError, match="cannot be captured in a CUDA graph"):
            call(x)
    assert torch.equal(call(x), wanted)
