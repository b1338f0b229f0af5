"""The real PyTorch, CuPy and JAX on a CUDA device. Each test skips without the device or library.

Tests of ordering hold a stream up with a kernel that spins, so that work which is out of order
reads memory before it has been written. Each first makes its calls once, since loading a kernel or
allocating memory may wait for the whole device.
"""

import os
from concurrent.futures import ThreadPoolExecutor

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


def test_a_repeated_layer_follows_the_current_stream_and_can_be_captured():
    def layer(x):
        return sylvite.torch.integral_image(sylvite.torch.max_pool(x, kernel=2))

    source = torch.rand(2, 16, 40, 40).contiguous(memory_format=torch.channels_last)
    x, side, graph = source.cuda(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    wanted = layer(source)
    layer(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        hold_up(side.cuda_stream)
        torch.testing.assert_close(layer(2 * x).cpu(), 2 * wanted)
    with torch.cuda.graph(graph):
        y = layer(x)
    x.mul_(4)
    graph.replay()
    torch.testing.assert_close(y.cpu(), 4 * wanted)
    assert y.is_contiguous(memory_format=torch.channels_last)


def test_transforms_match_the_cpus():
    edges = sylvite.torch.compile("input x: f32[n, 2, h, w]\noutput y = sobel(x, layout=nchw)")

    def loss(a, b):
        volume = sylvite.torch.correlation(edges(a), sylvite.torch.warp(a, b), max_displacement=1)
        return sylvite.torch.max_pool(volume, kernel=2).square().mean()

    def derivatives(a, b):
        return torch.func.grad(loss, (0, 1))(a, b), torch.func.jvp(loss, (a, b), (b, a))

    given = torch.from_numpy(noise(2, 3, 1, 2, 12, 20, dtype=np.float32))
    found, wanted = (torch.func.vmap(derivatives)(*given.to(device)) for device in ("cuda", "cpu"))
    torch.testing.assert_close(found, wanted, check_device=False, rtol=1e-4, atol=1e-4)


def test_a_captured_call_replays_on_new_values(invert):
    x, graph = torch.zeros(X.shape, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = invert(x)
    for scale in (1, 2):
        x.copy_(torch.from_numpy(X * scale))
        graph.replay()
        np.testing.assert_array_equal(y.cpu(), 1 - X * scale)


@pytest.fixture(params=["scratch", "table", "large_table", "scan", "pipeline"])
def demanding(request):
    """A call that needs scratch memory, or a table from the host."""
    if request.param == "pipeline":
        return sylvite.compile("input x: f32[h, w, 3]\noutput y = x | integral_image | sobel")
    weights = noise(101, 101, dtype=np.float64).tolist()
    return {
        "scratch": lambda x: sylvite.gaussian_blur(x, sigma=20),
        "table": lambda x: sylvite.normalize(x, mean=[1, 2, 3]),
        "large_table": lambda x: sylvite.convolve(x, kernel=weights),
        "scan": sylvite.integral_image,
    }[request.param]


def test_a_call_with_scratch_or_tables_replays_after_other_calls(demanding):
    x, graph = torch.zeros(X.shape, device="cuda"), torch.cuda.CUDAGraph()
    demanding(x)
    with torch.cuda.graph(graph):
        y = demanding(x)
    for scale in (1, 2):
        x.copy_(torch.from_numpy(X * scale))
        wanted = demanding(x)
        sylvite.normalize(x, mean=[4, 5, 6])
        torch.cuda.empty_cache()
        bystanders = [torch.full_like(x, 7) for _ in range(8)]
        graph.replay()
        assert torch.equal(y, wanted)
        assert all((tensor == 7).all() for tensor in bystanders)


def test_a_graph_allocates_its_own_scratch_for_cupy(cupy, demanding):
    with cupy.cuda.Stream(non_blocking=True) as side:
        x = cupy.zeros(X.shape, "float32")
        demanding(x)
        side.begin_capture()
        y = demanding(x)
        graph = side.end_capture()
        for scale in (1, 2):
            x.set(X * scale)
            wanted = demanding(x)
            graph.launch(side)
            np.testing.assert_array_equal(y.get(), wanted.get())


def test_a_call_with_scratch_or_tables_does_not_wait(demanding):
    x = torch.from_numpy(X).cuda()
    demanding(x)
    torch.cuda.synchronize()
    hold_up()
    held_up = torch.cuda.Event()
    held_up.record()
    demanding(x)
    assert not held_up.query()


def test_a_capture_survives_a_refusal_and_another_threads_first_call():
    x, graph = torch.from_numpy(X).cuda(), torch.cuda.CUDAGraph()
    other, side = torch.zeros(X.shape, device="cuda", dtype=torch.float64), torch.cuda.Stream()
    out = torch.empty_like(other)

    def elsewhere():
        with torch.cuda.stream(side):
            sylvite.gamma(other, gamma=2, out=out)

    with torch.cuda.graph(graph), ThreadPoolExecutor(1) as threads:
        with pytest.raises(ValueError, match="cannot be captured in a CUDA graph"):
            sylvite.invert(X, out=x)
        threads.submit(elsewhere).result()
        y = x + 1
    graph.replay()
    assert torch.equal(y, x + 1)


def test_reduce_overhead_replays_operators_pipelines_and_their_gradients():
    from torch._dynamo.utils import counters

    blur = sylvite.torch.compile(
        "input x: f32[n, c, h, w]\noutput y = gaussian_blur(x, sigma=2, layout=nchw)"
    )

    def loss(a, b):
        volume = sylvite.torch.correlation(blur(a), b, max_displacement=4, pad=4)
        return sylvite.torch.avg_pool(volume, kernel=2).square().mean()

    def step(function, seed):
        maps = [noise(2, 16, 20, 40, dtype=np.float32, seed=seed + i) for i in (0, 1)]
        a, b = (torch.tensor(values, device="cuda", requires_grad=True) for values in maps)
        value = function(a, b)
        return [t.clone() for t in (value.detach(), *torch.autograd.grad(value, (a, b)))]

    counters.clear()
    compiled = torch.compile(loss, mode="reduce-overhead", fullgraph=True)
    for seed in range(0, 10, 2):  # The first steps warm up and capture, and the rest replay.
        torch.compiler.cudagraph_mark_step_begin()
        torch.testing.assert_close(step(compiled, seed), step(loss, seed))
    assert counters["inductor"]["cudagraph_skips"] == 0


def test_scratch_is_pytorchs_and_none_is_kept():
    x = torch.zeros(4096, 4096, device="cuda")
    out = torch.empty_like(x)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
    sylvite.gaussian_blur(x, sigma=20, out=out)
    assert torch.cuda.max_memory_allocated() >= before[0] + x.nbytes
    torch.cuda.empty_cache()
    assert (torch.cuda.memory_allocated(), torch.cuda.memory_reserved()) == before


def test_running_out_of_scratch_is_pytorchs_error():
    x = torch.zeros(4096, 4096, device="cuda")
    out = torch.empty_like(x)
    torch.cuda.empty_cache()
    total = torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**23) / total)
    try:
        with pytest.raises(torch.OutOfMemoryError):
            sylvite.gaussian_blur(x, sigma=20, out=out)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert not sylvite.gaussian_blur(x, sigma=20).any()


def test_managed_memory_is_accepted(cupy, invert):
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        y = invert(cupy.asarray(X))
    np.testing.assert_array_equal(y.get(), 1 - X)
