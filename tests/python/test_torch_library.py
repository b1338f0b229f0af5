"""The operators of sylvite.torch under autograd, autocast and torch.compile."""

import pytest
import sylvite
import sylvite.torch as st
import torch
from torch_calls import CALLS, TEXT, Recorder, inputs

PLAIN = "input a: f32[n, c, h, w]\noutput y = a * a"


def opcheck(function, tensors):
    with Recorder() as recorder:
        function(*tensors)
    op, arguments = recorder.calls[-1]
    leaves = torch.utils._pytree.tree_map_only(
        torch.Tensor, lambda t: t.detach().requires_grad_(t.is_floating_point()), arguments
    )
    assert set(torch.library.opcheck(op, leaves).values()) == {"SUCCESS"}


@pytest.mark.parametrize("name", CALLS)
def test_gradcheck_and_opcheck(name):
    function, count = CALLS[name]
    assert torch.autograd.gradcheck(function, inputs(count))
    opcheck(function, inputs(count))


def test_values_are_the_plain_operators():
    (x,) = inputs(1)
    window = {"kernel": [2, 3], "stride": 2, "padding": "same_lower"}
    for name, more in (
        ("max_pool", {"dilation": [2, 1]}),
        ("avg_pool", {"count_include_pad": True}),
    ):
        wanted = getattr(sylvite, name)(x.detach(), layout="nchw", **window, **more)
        assert torch.equal(getattr(st, name)(x, **window, **more), wanted)


def test_a_pipeline_skips_gradients_that_nobody_needs():
    a, b = inputs(2)
    st.compile(TEXT)(a.detach(), b)[0].sum().backward()
    (wanted,) = torch.autograd.grad(st.compile(TEXT)(a, b)[0].sum(), b)
    assert torch.equal(b.grad, wanted)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_floats_are_summed_in_float32(dtype):
    x = torch.full((1, 256, 3, 3), 20, dtype=dtype, requires_grad=True)
    y = st.correlation(x, x, max_displacement=0)
    assert y.dtype == dtype and (y == 400).all()
    y.sum().backward()
    assert x.grad.dtype == dtype and (x.grad == 40 / 256).all()
    assert st.max_pool(x, kernel=2).dtype == dtype
    assert st.integral_image(x).dtype == torch.float32


def test_autocast_gives_float32():
    (x,) = inputs(1, dtype=torch.float32)
    layer = torch.nn.Conv2d(4, 4, 1)
    with torch.autocast("cpu"):
        features = layer(x)
        y = st.correlation(features, x, max_displacement=1)
        squares = st.compile(PLAIN)(features)
    assert features.dtype == torch.bfloat16
    assert torch.equal(y, st.correlation(features.float(), x, max_displacement=1))
    assert torch.equal(squares, features.float() ** 2)
    (y.sum() + squares.sum()).backward()
    assert layer.weight.grad.abs().min() > 0


def test_one_compiled_graph_serves_every_size():
    pipeline = st.compile(PLAIN)
    sampler = st.SpatialCorrelationSampler(patch_size=3)

    def model(a, b):
        volume = sampler(pipeline(a), b).flatten(1, 2)
        looked_up = st.CorrBlock(a, b, 2, 1)(b[:, :2].detach())
        return st.max_pool(torch.cat([volume, looked_up], 1), kernel=3, stride=2, padding="same")

    compiled = torch.compile(model, fullgraph=True, dynamic=True)
    for shape, stance in (((2, 4, 9, 11), "default"), ((3, 4, 14, 7), "fail_on_recompile")):
        given = inputs(2, shape, torch.float32)
        with torch.compiler.set_stance(stance):
            got = compiled(*given)
        wanted = model(*given)
        torch.testing.assert_close(got, wanted)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), given) for y in (got, wanted)))


def test_refusals():
    a, b = inputs(2)
    with pytest.raises(ValueError, match="kernel_size is 2, but must be odd"):
        st.correlation(a, b, kernel_size=2, max_displacement=0)
    with pytest.raises(ValueError, match="no param called gian"):
        st.compile(TEXT)(a, b, gian=1)
    loss = st.correlation(a, b, max_displacement=1).sum()
    with pytest.raises(RuntimeError, match="cannot be differentiated again"):
        torch.autograd.grad(loss, a, create_graph=True)[0].sum().backward()


def test_forward_mode_may_pass_an_operator_by():
    x = inputs(1)[0].detach()
    scale = torch.tensor(2.0, dtype=x.dtype)
    _, tangent = torch.func.jvp(lambda k: k * st.max_pool(x, kernel=2), (scale,), (scale / 2,))
    assert torch.equal(tangent, st.max_pool(x, kernel=2))
