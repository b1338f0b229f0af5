"""The way round PyTorch's dispatcher, and the memory formats of results."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import sylvite
import sylvite.torch as st
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch_calls import CALLS, MAP, Recorder, inputs, listed

each_call = pytest.mark.parametrize("name", CALLS)
each_nchw_call = pytest.mark.parametrize("name", [name for name in CALLS if "nhwc" not in name])


def interleaved(tensor):
    return tensor.detach().contiguous(memory_format=torch.channels_last).requires_grad_()


def is_interleaved(tensor):
    return tensor.is_contiguous(memory_format=torch.channels_last) and not tensor.is_contiguous()


def both_passes(function, given):
    results = listed(function(*given))
    return results, torch.autograd.grad(sum(y.sin().sum() for y in results), given)


def pooled(x):
    return st.max_pool(x, kernel=2)


@each_call
def test_a_repeated_call_is_the_dispatchers(name):
    function, count = CALLS[name]
    for seed in range(3):
        given = inputs(count, seed=seed)
        with Recorder() as recorder:
            wanted = both_passes(function, given)
        assert len(recorder.calls) >= 2
        assert_close(both_passes(function, given), wanted, rtol=0, atol=0)


def test_a_repeated_call_follows_each_change():
    whole = torch.randn(4, 6, 6, 6)
    for x in 2 * [
        whole[:2],
        whole[2:],
        whole[::2],
        whole[:2].mT,
        whole[:2].double(),
        whole[:2, :1].expand(2, 6, 6, 6),
        whole[:0],
        torch.complex(whole, whole).conj().imag[:2],
        torch.complex(whole, whole).imag[:2],
        torch.nn.Parameter(whole[:2]),
    ]:
        for kernel in (2, 3, [2, 3]):
            assert torch.equal(st.max_pool(x, kernel=kernel), torch.max_pool2d(x, kernel))
    pairs = torch.complex(whole, whole)
    for x in (pairs, pairs.conj()):
        assert torch.equal(st.pad_same(x, kernel=1), x)
    value = torch.tensor(1.0)
    for number in (0.0, -0.0, 1.0):
        for given in (number, value.fill_(number)):
            corner = st.pad_same(whole, kernel=3, value=given)[0, 0, 0, 0]
            assert str(corner.item()) == str(number)


def test_a_repeated_pipeline_follows_its_params():
    scaled = st.compile("input x: f32[n]\nparam k: f32\noutput y = k * x")
    for k in (2, 0.0, -0.0, 2, 3.5):
        assert str(scaled(torch.ones(1), k=k).item()) == str(float(k))


def test_a_repeated_call_still_checks_its_data():
    x, regions = torch.ones(1, 1, 2, 2), torch.ones(1, 6, dtype=torch.int32)
    st.scale_sub_region(x, regions, value=2)
    with pytest.raises(ValueError, match=r"scale_sub_region: regions\[0, 0\] is 3"):
        st.scale_sub_region(x, 3 * regions, value=2)


def test_threads_share_a_repeated_call():
    images = torch.randn(200, 1, 3, 40, 40)
    with ThreadPoolExecutor(4) as threads:
        found = torch.cat(list(threads.map(pooled, images)))
    assert torch.equal(found, torch.max_pool2d(images[:, 0], 2))


def test_a_call_keeps_no_tensor_that_its_gradient_does_not_read():
    (leaf,) = inputs(1)
    for _ in range(2):
        x = leaf + 1
        held, y = weakref.ref(x), st.pad_same(x, kernel=2)
        del x
        gc.collect(0)
        assert held() is None and y.requires_grad


def test_a_saved_input_that_was_overwritten_is_noticed():
    x = inputs(1)[0] + 1
    y = pooled(x)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


class Module(torch.nn.Module):
    def forward(self, x):
        return pooled(x)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no torch.jit.trace")
def test_the_jit_tracer_sees_the_operator():
    assert "sylvite::max_pool" in str(torch.jit.trace(pooled, torch.rand(MAP)).graph)


def test_whatever_watches_the_dispatcher_sees_the_operator():
    x = torch.rand(MAP)
    wanted = pooled(x)
    for traced in (
        make_fx(pooled)(x),
        torch.fx.symbolic_trace(pooled),
        torch.export.export(Module(), (x,)).graph_module,
    ):
        assert "sylvite.max_pool" in traced.code
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        pooled(x)
    assert "sylvite::max_pool" in [event.name for event in profile.events()]
    assert pooled(x.to("meta")).shape == wanted.shape
    assert torch.equal(torch.func.functionalize(pooled)(x), wanted)

    class Marked(torch.Tensor):
        pass

    assert type(pooled(x.as_subclass(Marked))) is Marked


def test_a_meta_tensor_beside_a_real_one_is_refused():
    x = torch.rand(MAP)
    with pytest.raises(ValueError, match="a tensor is on meta, but the call is on cpu"):
        st.correlation(x, x.to("meta"), max_displacement=1)


def test_a_tensor_that_outlives_its_transform_is_still_taken():
    escaped, x = [], torch.rand(MAP)
    torch.func.grad(lambda x: escaped.append(2 * x) or x.sum())(x)
    assert torch.equal(pooled(escaped[0]), pooled(2 * x))


@each_nchw_call
def test_channels_last_is_kept(name):
    function, count = CALLS[name]
    planar = inputs(count)
    wanted = both_passes(function, planar)
    assert all(t.is_contiguous() for t in (*wanted[0], *wanted[1]))
    for _ in range(2):
        results, gradients = both_passes(function, [*map(interleaved, planar)])
        assert_close((results, gradients), wanted)
        # Coordinates and flows are slices, so PyTorch makes their gradients.
        assert all(map(is_interleaved, (*results, gradients[0])))


@pytest.mark.parametrize("name", ["correlation", "lookup", "pipeline"])
def test_each_gradient_has_its_inputs_format(name):
    function, count = CALLS[name]
    for i in range(2):
        given = inputs(count)
        given[i] = interleaved(given[i])
        total = sum(y.sum() for y in listed(function(*given)))
        found = torch.autograd.grad(total, given[:2])
        assert is_interleaved(found[i]) and found[1 - i].is_contiguous()


def test_slices_and_widened_halves_keep_channels_last_and_nhwc_has_no_formats():
    x = interleaved(torch.rand(2, 32, 9, 9)).detach()
    wanted = sylvite.avg_pool(x.permute(0, 2, 3, 1), kernel=3, layout="nhwc")
    assert torch.equal(st.avg_pool(x, kernel=3).permute(0, 2, 3, 1), wanted)
    assert is_interleaved(st.avg_pool(x[:, :8, 1:], kernel=3))
    assert is_interleaved(st.integral_image(x.half()))
    assert st.avg_pool(x, kernel=3, layout="nhwc").is_contiguous()


@each_nchw_call
def test_fake_results_have_the_real_strides(name):
    function, count = CALLS[name]
    with Recorder() as recorder:
        both_passes(function, [*map(interleaved, inputs(count))])
    for op, arguments in recorder.calls:
        given = torch.utils._pytree.tree_map_only(torch.Tensor, torch.Tensor.detach, arguments)
        meta = torch.utils._pytree.tree_map_only(
            torch.Tensor,
            lambda t: torch.empty_strided(t.shape, t.stride(), dtype=t.dtype, device="meta"),
            given,
        )
        real, fake = ([(y.shape, y.stride()) for y in listed(op(*one))] for one in (given, meta))
        assert real == fake


def test_a_compiled_model_keeps_channels_last_at_every_size():
    def model(a, b):
        return pooled(st.correlation(st.warp(a, b[:, :2]), b, max_displacement=1, pad=1))

    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for shape, stance in (((2, 4, 9, 11), "default"), ((3, 4, 14, 7), "fail_on_recompile")):
        given = [*map(interleaved, inputs(2, shape))]
        with torch.compiler.set_stance(stance):
            found = both_passes(compiled, given)
        assert_close(found, both_passes(model, given))
        assert is_interleaved(found[0][0])
